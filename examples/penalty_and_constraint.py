"""Ridge's penalty λ·|w|² and the constraint |w|² ≤ t give the same solution: λ is the Lagrange multiplier."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.optimize import minimize

rng = np.random.default_rng(0)
X = rng.normal(size=(50, 2)) @ [[1.0, 0.5], [0.0, 0.6]]
y = X @ [1.0, 2.0] + rng.normal(size=50)


def ridge(penalty):
    return np.linalg.solve(X.T @ X + penalty * np.eye(2), X.T @ y)


def squared_error(weights):
    return np.mean((weights @ X.T - y) ** 2, axis=-1)


penalised = ridge(40)
budget = penalised @ penalised
within_budget = {"type": "ineq", "fun": lambda weights: budget - weights @ weights}
constrained = minimize(squared_error, np.zeros(2), constraints=within_budget, tol=1e-12).x
print(f"penalty λ = 40:          w = {penalised.round(5)}")
print(f"constraint |w|² ≤ {budget:.3f}: w = {constrained.round(5)}")
assert np.allclose(penalised, constrained, atol=1e-5)

axes = Figure(layout="constrained").add_subplot(xlabel="w₁", ylabel="w₂", aspect="equal")
grid = np.stack(np.meshgrid(np.linspace(-2, 3, 80), np.linspace(-1.8, 3.6, 80)), axis=-1)
levels = [squared_error(ridge(penalty)) for penalty in (5, 15, 40, 100)]
axes.contour(grid[..., 0], grid[..., 1], squared_error(grid), levels, colors="grey", linewidths=0.8)
axes.add_patch(Circle((0, 0), np.sqrt(budget), alpha=0.2, label="allowed by the constraint"))
axes.plot(*np.transpose([ridge(penalty) for penalty in np.geomspace(0.01, 1e5, 80)]), label="ridge, every λ")
axes.plot(*ridge(0), "s", label="least squares")
axes.plot(*constrained, "o", label="both solutions")
axes.legend(loc="lower left")
axes.figure.savefig("penalty_and_constraint.png")
