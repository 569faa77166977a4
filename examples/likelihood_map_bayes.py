"""Three ways to predict a coin's next toss: maximum likelihood, MAP and the Bayesian predictive.

The coin's bias is drawn from a Beta(2, 2) prior, and every outcome is enumerated, so nothing is simulated.
"""

import numpy as np
from matplotlib.figure import Figure
from scipy.special import betaln, comb

A = B = 2
rules = {
    "maximum likelihood": lambda heads, tosses: heads / tosses,
    "MAP": lambda heads, tosses: (heads + A - 1) / (tosses + A + B - 2),
    "Bayesian predictive": lambda heads, tosses: (heads + A) / (tosses + A + B),
}


def expected_brier(rule, tosses):
    heads = np.arange(tosses + 1)
    chance = comb(tosses, heads) * np.exp(betaln(heads + A, tosses - heads + B) - betaln(A, B))
    next_is_heads = np.exp(betaln(heads + A + 1, tosses - heads + B) - betaln(heads + A, tosses - heads + B))
    said = rule(heads, tosses)
    return chance @ (next_is_heads * (1 - said) ** 2 + (1 - next_is_heads) * said**2)


tosses = np.arange(1, 31)
axes = Figure(layout="constrained").add_subplot(
    xlabel="tosses seen", ylabel="expected Brier score of the next"
)
scores = {name: np.array([expected_brier(rule, count) for count in tosses]) for name, rule in rules.items()}
for name, rule in rules.items():
    print(
        f"{name:20} after 3 heads in 3: P(heads) = {rule(3, 3):.2f}; expected Brier score {scores[name][2]:.4f}"
    )
    axes.plot(tosses, scores[name], label=name)
assert (scores["Bayesian predictive"] < scores["MAP"]).all() and (
    scores["MAP"] < scores["maximum likelihood"]
).all()
axes.legend()
axes.figure.savefig("likelihood_map_bayes.png")
