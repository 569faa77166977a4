"""The simulated problems. Each learner sees its own block of features, and the blocks are exchangeable,
so at any training size the learners are exactly equal unless `signals` differ."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from foldwise.core.errors import counted


@dataclass(frozen=True)
class Setting:
    """`signal` is the shift between the classes in each feature, or each feature's slope under MSE.

    All learners also see `shared` common features. `rival_signal`, if given, is that of all but the first.
    `splits` names a scheme other than the default. With `memory`, the rows are a series in which each
    number is correlated by that much with the one before. `weighted` rows are scored with lognormal weights.
    """

    learner: str
    metric: str
    rows: int
    signal: float
    features: int = 5
    positives: float = 0.5
    groups: int = 0
    shared: int = 0
    heavy_tails: bool = False
    rival_signal: float | None = None
    splits: str | None = None
    memory: float = 0.0
    weighted: bool = False

    @property
    def classifies(self):
        return self.metric not in ("MSE", "RMSE", "MAE", "R2")

    def __str__(self):
        signal = f"signal {self.signal:g}" if self.signal else "pure noise"
        traits = {
            signal if self.rival_signal is None else f"{signal} against {self.rival_signal:g}": True,
            counted(self.features, "feature"): self.features != 5,
            f"{self.shared} shared features": self.shared,
            f"{self.positives:.0%} positive": self.positives != 0.5,
            f"{self.groups} groups": self.groups,
            "heavy tails": self.heavy_tails,
            "weights": self.weighted,
            f"splits {self.splits}": self.splits,
            f"memory {self.memory:g}": self.memory,
        }
        return ", ".join(
            [self.learner, self.metric, f"{self.rows:,} rows", *(t for t in traits if traits[t])]
        )

    def draw(self, rng, learners):
        """Each learner's features, the target, and the groups or None."""
        group = np.arange(self.rows) % self.groups if self.groups else None

        def noise(*shape):
            values = rng.standard_normal((self.rows, *shape))
            if self.memory:
                return lfilter([np.sqrt(1 - self.memory**2)], [1, -self.memory], values, axis=0)
            if group is None:
                return values
            return (values + rng.standard_normal((self.groups, *shape))[group]) / np.sqrt(2)

        if not self.classifies:
            y = target = rng.standard_t(3, self.rows) if self.heavy_tails else noise()
        else:
            y = np.zeros(self.rows)
            while min(y.sum(), (1 - y).sum()) < 10:  # Each test fold needs both classes.
                chance = self.positives if group is None else rng.beta(2, 2, self.groups)[group]
                y = (rng.random(self.rows) < chance).astype(float)
            if group is None and self.splits is None:
                y = np.sort(y)
            target = y - 0.5
        common = noise(self.shared) + self.signal * target[:, None]
        rival = self.signal if self.rival_signal is None else self.rival_signal
        signals = [self.signal] + [rival] * (learners - 1)
        return [np.hstack([common, noise(self.features) + s * target[:, None]]) for s in signals], y, group


CHOOSING = [
    Setting("centroid", "accuracy", 200, 0.5),
    Setting("centroid", "accuracy", 200, 0),
    Setting("1-NN", "accuracy", 200, 0.5),
    Setting("1-NN", "accuracy", 50, 0),
    Setting("centroid", "accuracy", 60, 0.1, features=200),
    Setting("centroid", "AUC", 100, 0, features=150),
    Setting("centroid", "AUC", 300, 0.5, positives=0.07),
    Setting("centroid", "AUC", 2000, 0),
    Setting("stump", "accuracy", 150, 0),
    Setting("tree", "accuracy", 100, 0.5, features=3),
    Setting("least squares", "MSE", 100, 0.4),
    Setting("least squares", "MSE", 600, 0),
    Setting("1-NN", "MSE", 600, 0.5, features=2),
    Setting("centroid", "accuracy", 240, 0.3, groups=30),
]
# The worst of some thirty further settings, in which a first fold t test failed and was revised.
HARDEST = [
    Setting("centroid", "AUC", 200, 0.3, features=2, positives=0.06),
    Setting("centroid", "AUC", 200, 0.15, features=1),
    Setting("ridge", "MSE", 50, 0.1, features=60),
    Setting("5-NN", "AUC", 100, 0.4, features=3),
]
# Written down after the fold t test was fixed, and before any of them was run.
CONFIRMING = [
    Setting("5-NN", "accuracy", 80, 0.3, features=4),
    Setting("1-NN", "AUC", 300, 0, features=2),
    Setting("5-NN", "MSE", 520, 0.4, features=1),
    Setting("ridge", "AUC", 60, 0.15, features=12),
    Setting("ridge", "AUC", 1200, 0.2, features=3, positives=0.02),
    Setting("ridge", "accuracy", 350, 1.0, features=4, positives=0.15),
    Setting("least squares", "MSE", 700, 0.3, features=8, heavy_tails=True),
    Setting("least squares", "AUC", 240, 0.2, features=1, shared=2),
    Setting("centroid", "AUC", 150, 0.4, features=3, positives=0.08),
    Setting("centroid", "AUC", 70, 0.05, features=300),
    Setting("centroid", "accuracy", 2000, 0.05, features=6),
    Setting("centroid", "AUC", 3000, 0.05, features=3),
    Setting("stump", "accuracy", 600, 0.1, features=2),
    Setting("tree", "AUC", 90, 0, features=2),
    Setting("ridge", "MSE", 140, 1.0, features=1, groups=7),
    Setting("centroid", "AUC", 400, 0.1, features=4, groups=25),
]
# Other designs, which chose the rule for a single run and the one for time.
DESIGNS = [
    Setting("centroid", "AUC", 200, 0.15, features=1, splits="1x5"),
    Setting("ridge", "MSE", 50, 0.1, features=60, splits="1x5"),
    Setting("centroid", "AUC", 200, 0.15, features=1, splits="1x10"),
    Setting("centroid", "AUC", 200, 0.15, features=1, splits="3x10"),
    Setting("centroid", "AUC", 100, 0, features=150, splits="5x2"),
    Setting("5-NN", "AUC", 100, 0.4, features=3, splits="3x3"),
    Setting("centroid", "AUC", 300, 0.15, features=1, splits="time:5"),
    Setting("tree", "accuracy", 300, 0.5, features=3, splits="time:5"),
    Setting("ridge", "MSE", 120, 0.1, features=30, splits="time:5"),
    Setting("least squares", "MSE", 600, 0.4, splits="time:5", memory=0.8),
    Setting("tree", "MSE", 600, 0.6, features=2, splits="time:5", memory=0.95),
]
# Written down after the row t test was fixed, and before any of them was run.
FRESH = [
    Setting("ridge", "AUC", 280, 0.12, features=2),
    Setting("centroid", "AUC", 900, 0.25, features=2, positives=0.03),
    Setting("centroid", "AUC", 6000, 0.03, features=2),
    Setting("5-NN", "AUC", 300, 0.3, features=3, groups=20),
    Setting("ridge", "AUC", 320, 0.25, features=3, weighted=True),
    Setting("centroid", "average_precision", 400, 0.4, features=3, positives=0.1),
    Setting("centroid", "F1", 300, 0.5, features=4, positives=0.15),
    Setting("5-NN", "precision", 260, 0.7, features=3, positives=0.2),
    Setting("stump", "balanced_accuracy", 520, 0.3, features=3, weighted=True),
    Setting("ridge", "R2", 300, 0.5, features=4, groups=12),
    Setting("tree", "RMSE", 260, 0.5, features=3, heavy_tails=True),
    Setting("5-NN", "MAE", 1500, 0.3, features=2),
    Setting("centroid", "accuracy", 120, 0.1, features=2, splits="2x10"),
    Setting("ridge", "AUC", 250, 0.15, features=2, splits="10x10"),
    Setting("centroid", "AUC", 300, 0.3, features=2, positives=0.1, splits="3x8"),
    Setting("1-NN", "accuracy", 600, 0.3, features=2, splits="1x10"),
    Setting("centroid", "accuracy", 60, 0.1, features=3, splits="loo"),
    Setting("ridge", "MAE", 900, 0.4, features=3, splits="time:8", memory=0.9),
]
ALTERNATIVES = [
    Setting("centroid", "accuracy", 200, 0.7, rival_signal=0.35),
    Setting("1-NN", "accuracy", 200, 0.9, rival_signal=0.45),
    Setting("ridge", "AUC", 900, 0.4, rival_signal=0.27),
    Setting("least squares", "MSE", 100, 0.5, rival_signal=0.3),
]
