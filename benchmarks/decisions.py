"""python -m benchmarks.decisions: the error rates of chosen thresholds, of subgroups, of the gate and of curves' bands.

The two models of each setting are equally good, so every difference found is a false alarm. A pass is false when
the gate has no margin. Coverage is of what the threshold that was reported scores on the whole population.
"""

import argparse
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

import foldwise as fw
from benchmarks.tables import POPULATIONS

GOALS = ("precision>=0.8", "recall>=0.9", "specificity>=0.9", "f1", "youden", "cost")
_POPULATION = 200_000
_GROUP_SIZE = 5


@dataclass(frozen=True)
class Setting:
    """`scores` names a population. `share` of it is positive, and the models' errors have this `correlation`.

    `skill` is the distance between the classes' mean scores: 2 gives an AUC of 0.92.
    """

    scores: str
    rows: int
    share: float = 0.3
    correlation: float = 0.5
    design: str = ""
    skill: float = 2.0

    def __str__(self):
        parts = [self.scores, f"{self.rows:,} rows"]
        if self.share != Setting.share:
            parts.append(f"{self.share:.0%} positive")
        if self.correlation != Setting.correlation:
            parts.append(f"r = {self.correlation}")
        if self.skill != Setting.skill:
            parts.append(f"AUC {special.ndtr(self.skill / np.sqrt(2)):.3f}")
        return ", ".join(filter(None, [*parts, self.design]))


SETTINGS = (
    Setting("normal", 100),
    Setting("normal", 500),
    Setting("normal", 500, correlation=0.95),
    Setting("normal", 1000, share=0.05),
    Setting("normal", 5000),
    Setting("normal", 1000, design="groups"),
    Setting("normal", 1000, design="weights"),
    Setting("normal", 500, design="folds"),
    Setting("coarse", 300),
    Setting("coarse", 2000),
    Setting("boosting", 300),
    Setting("boosting", 2000),
    Setting("neighbours", 1000),
)
BANDED = (
    Setting("normal", 30),
    Setting("normal", 200, skill=0.5),
    Setting("normal", 200, skill=4),
    Setting("normal", 2000),
    Setting("normal", 200, share=0.03),
    Setting("normal", 2000, share=0.01),
    Setting("normal", 100, design="groups"),
    Setting("normal", 1000, design="groups", skill=4),
    Setting("normal", 300, design="weights"),
    Setting("normal", 300, share=0.02, design="case-control"),
    Setting("three grades", 300),
    Setting("three grades", 3000),
    Setting("neighbours", 100),
    Setting("neighbours", 2000),
    Setting("boosting", 500),
)
# False positive rates, or recalls, at which a band is read.
PLACES = np.array([0.1, 1.1, 3.1, 5.1, 7.1, 10.1, 30.1, 50.1, 70.1, 90.1, 95.1, 99.1]) / 100


def normal_scores(random, rows, share, correlation, groups=None, skill=2.0):
    """Two exchangeable models. Rows of a group share half of their variance."""

    def noise():
        own = random.normal(size=rows)
        return own if groups is None else (own + random.normal(size=rows)[groups]) / np.sqrt(2)

    truth = (noise() > special.ndtri(1 - share)).astype(int)
    common = skill * truth + np.sqrt(correlation) * noise()
    return truth, [common + np.sqrt(1 - correlation) * noise() for _ in "ab"]


@cache
def real_scores(learner):
    """Two fits to different rows of a real table. Each row is there twice, the second time with the scores swapped."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.neighbors import KNeighborsClassifier

    frame = POPULATIONS["diamonds"].load().sample(frac=1, random_state=0)
    truth = (frame["cut"] == "Ideal").to_numpy().astype(int)
    features = frame[["carat", "depth", "table", "x", "y", "z"]].to_numpy(float)
    features = (features - features.mean(0)) / features.std(0)
    model = HistGradientBoostingClassifier(max_iter=40) if learner == "boosting" else KNeighborsClassifier(15)
    a, b = (
        model.fit(features[rows], truth[rows]).predict_proba(features[2000:])[:, 1]
        for rows in (slice(1000), slice(1000, 2000))
    )
    return np.tile(truth[2000:], 2), [np.append(a, b), np.append(b, a)]


@cache
def population(setting, goal):
    if setting.scores in ("boosting", "neighbours"):
        return real_scores(setting.scores)
    truth, (a, b) = normal_scores(
        np.random.default_rng(1), _POPULATION, setting.share, setting.correlation, skill=setting.skill
    )
    if setting.scores == "coarse":
        # Two grades, split at the population's best threshold: as good at best, and with nothing to overfit.
        b = np.where(b >= fw.metrics.best_threshold(truth, b, goal, cost="fn=5").threshold, 0.9, 0.1)
    elif setting.scores == "three grades":
        a, b = np.digitize([a, b], [0.5, 1.5])
    return truth, [a, b]


def drawn(setting, everyone, scores, seed):
    """A test set's truth, its two models' scores, and the keywords of its design."""
    random = np.random.default_rng([seed, setting.rows])
    rows, design = random.integers(len(everyone), size=setting.rows), {}
    if setting.design == "groups":
        groups = np.arange(setting.rows) // _GROUP_SIZE
        made = normal_scores(random, setting.rows, setting.share, setting.correlation, groups, setting.skill)
        return *made, {"groups": groups}
    if setting.design == "weights":
        design = {"weights": random.lognormal(sigma=0.7, size=setting.rows)}
    elif setting.design == "folds":
        design = {"folds": np.arange(setting.rows) % 5}
    elif setting.design == "case-control":
        classes = [np.flatnonzero(everyone == label) for label in (0, 1)]
        rows = np.concatenate([random.choice(members, setting.rows // 2) for members in classes])
        design = {"weights": np.bincount(everyone)[everyone[rows]]}
    return everyone[rows], [own[rows] for own in scores], design


def threshold_trial(setting, goal, seed):
    """A false alarm, a false pass of either model, and whether each metric's interval covers."""
    everyone, scores = population(setting, goal if setting.scores == "coarse" else "")
    truth, (a, b), design = drawn(setting, everyone, scores, seed)
    cost = {"cost": "fn=5,fp=1"} if goal == "cost" else {}
    result = fw.compare(truth, {"a": a, "b": b}, threshold=goal, baseline="b", seed=seed, **cost, **design)
    gain = result.gate.challenges[0].gain
    flagged = scores[0] >= result.thresholds["a"].threshold
    cells = np.bincount(2 * everyone + flagged, minlength=4)
    covered = []
    for name in list(result.models["a"])[: 1 + (">=" in goal)]:
        estimate, options = result.models["a"][name], cost if name == "cost_error" else {}
        if estimate.defined:
            true = fw.metrics.find_metric(name)([0, 0, 1, 1], [0, 1, 0, 1], weights=cells, **options)
            covered.append(estimate.low <= true <= estimate.high)
    floor = covered[1] if len(covered) > 1 else np.nan
    return len(result.tied) == 1, result.gate.passed, gain.high <= 0, covered[0] if covered else np.nan, floor


def threshold_rates(setting, goal, trials, seed=0):
    """False alarms, false passes of the luckier model, coverage, and coverage of the floor's metric."""
    outcomes = np.array([threshold_trial(setting, goal, seed + trial) for trial in range(trials)], float)
    alarms, a_passes, b_passes, covered, floor = np.ma.masked_invalid(outcomes).mean(0).filled(np.nan)
    passes = max(a_passes, b_passes) if setting.scores == "coarse" else (a_passes + b_passes) / 2
    return alarms, passes, covered, floor


def band_rates(setting, trials, seed=0):
    """For the ROC and then the P-R curve: the band's least coverage among `PLACES`, and its mean height there."""
    everyone, scores = population(setting, "")
    roc = fw.metrics.roc_curve(everyone, scores[0])
    alarms_per_positive = np.interp(PLACES, roc.y, roc.x) * (1 / everyone.mean() - 1)
    true = [np.interp(PLACES, roc.x, roc.y), PLACES / (PLACES + alarms_per_positive)]
    bands = []
    for trial in range(seed, seed + trials):
        truth, (a, _), design = drawn(setting, everyone, scores, trial)
        if truth.any():
            result = fw.compare(truth, {"a": a}, metric="roc_auc", resamples=200, seed=trial, **design)
            curves = [result.curve("roc"), result.curve("precision_recall")]
            bands.append(
                [[np.interp(PLACES, c.x, end, left=np.nan) for end in (c.low, c.high)] for c in curves]
            )
    low, high = np.moveaxis(bands, 2, 0)
    # Where no band is drawn, as before a P-R curve's first point, it cannot miss.
    misses = ((true < low - 1e-9) | (true > high + 1e-9)).mean(0)
    return np.column_stack([1 - misses.max(1), np.nanmean(high - low, axis=(0, 2))]).ravel()


SLICED = {
    "accuracy": {"metric": "accuracy", "threshold": 1.0},
    "roc_auc": {"metric": "roc_auc"},
    "f1": {"metric": "f1", "threshold": 1.0},
    "log_loss": {"metric": "log_loss"},
    "three metrics": {"metric": ["roc_auc", "brier", "accuracy"]},
    "recall at precision>=0.8": {"threshold": "precision>=0.8"},
}


def subgroup_rates(name, subgroups, rows, trials, seed=0):
    """How often any subgroup differs, a subgroup fails the gate, and the gain is said to vary. Sizes are Zipf's."""
    outcomes, options = [], SLICED[name]
    shares = 1 / np.arange(1, subgroups + 1)
    for trial in range(seed, seed + trials):
        random = np.random.default_rng([trial, subgroups, rows])
        truth, scores = normal_scores(random, rows, 0.3, 0.5)
        if "threshold" not in options:
            scores = [special.expit(2 * own - 2.85) for own in scores]
        by = random.choice(subgroups, size=rows, p=shares / shares.sum())
        models = dict(zip("ab", scores, strict=True))
        result = fw.compare(truth, models, by=by, bins=0, baseline="a", resamples=500, seed=trial, **options)
        outcomes.append(
            (
                any(len(each.standings.tied) == 1 for each in result.subgroups.values()),
                any(check.kind == "subgroup" and not check.passed for check in result.gate.checks),
                any(each.p_adjusted < 0.05 for each in result.differences.variation),
            )
        )
    return np.mean(outcomes, axis=0)


def select_rates(rows, trials, seed=0):
    """False alarms of `select` with costs, between two learners that each see one of two equally good features."""
    from sklearn.naive_bayes import GaussianNB

    class OnOneFeature(GaussianNB):
        def fit(self, X, y):
            return super().fit(X[:, [self.feature]], y)

        def predict_proba(self, X):
            return super().predict_proba(X[:, [self.feature]])

        def predict(self, X):
            return super().predict(X[:, [self.feature]])

    learners = {name: type(name, (OnOneFeature,), {"feature": place})() for place, name in enumerate("ab")}
    alarms = []
    for trial in range(seed, seed + trials):
        truth, scores = normal_scores(np.random.default_rng([trial, rows]), rows, 0.3, 0.5)
        result = fw.select(np.column_stack(scores), truth, learners, cost="fn=5,fp=1", seed=trial, jobs=1)
        alarms.append(len(result.tied) == 1)
    return np.mean(alarms)


def row(*cells):
    texts = [cell if isinstance(cell, str) else "" if np.isnan(cell) else f"{cell:.1%}" for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["thresholds", "subgroups", "select", "bands"])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the rows that hold this text")
    options = parser.parse_args()
    if options.part == "thresholds":
        row("Goal", "Setting", "False alarms", "False passes", "Coverage", "Coverage of the floor's metric")
        for goal in GOALS:
            found = []
            for setting in SETTINGS:
                if options.only in f"{goal} {setting}":
                    found.append(threshold_rates(setting, goal, options.trials, options.seed))
                    row(f"`{goal}`", str(setting), *found[-1])
            if found:
                row(f"`{goal}`", "mean", *np.mean(found, axis=0))
    elif options.part == "bands":
        row("Setting", "ROC: least coverage", "Mean height", "P-R: least coverage", "Mean height")
        for setting in BANDED:
            if options.only in str(setting):
                row(str(setting), *band_rates(setting, options.trials, options.seed))
    elif options.part == "select":
        row("select with costs, 1,100 rows", select_rates(1100, options.trials, options.seed))
    else:
        row("Metric", "Subgroups", "Some subgroup differs", "A subgroup fails the gate", "The gain varies")
        for name in SLICED:
            for subgroups, rows in ((20, 10_000), (40, 4_000)):
                if options.only in f"{name} {subgroups}":
                    rates = subgroup_rates(name, subgroups, rows, options.trials, options.seed)
                    row(name, f"{subgroups} in {rows:,} rows", *rates)


if __name__ == "__main__":
    main()
