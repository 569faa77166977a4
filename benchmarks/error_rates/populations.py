"""Data sets drawn from large public tables, and scikit-learn learners' out-of-fold predictions on them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import sklearn
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Lasso, LogisticRegression, RidgeCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.tables import POPULATIONS, TABLES, Table
from foldwise.core.seeds import generator
from foldwise.splits import ForwardInTime, KFold
from foldwise.stats.folds import default_design

# Each table, with the columns that the learners see.
SOURCES = {
    "insurance": (POPULATIONS["insurance"], "whrswk hhi education race experience kidslt6 kids618 husby"),
    "diamonds": (POPULATIONS["diamonds"], "carat cut color clarity depth table"),
    "crashes": (
        Table("DAAG/nassCDS", "dead", "classification", 800, "imbalanced"),
        "dvcat airbag seatbelt frontal sex ageOFocc yearVeh occRole",
    ),
    "work": (
        Table("COUNT/rwm5yr", "outwork", "classification", 600, "groups", group="id"),
        "docvis hospvis age female married kids hhninc educ",
    ),
    "flights": (
        Table("openintro/nycflights", "arr_delay", "regression", 600, "time", time="month"),
        "dep_delay origin distance hour air_time",
    ),
    "earnings": (POPULATIONS["earnings"], "education experience ethnicity smsa region parttime"),
    "election": (
        Table("stevedata/TV16", "votetrump", "classification", 300, ""),
        "age female collegeed famincr ideo bornagain religimp whiteadv",
    ),
    "clinics": (
        Table("Ecdat/VietNamI", "insurance", "classification", 2500, "weak signal"),
        "pharvis lnhhexp age sex married educ illness illdays actdays",
    ),
    "schools": (
        Table("mlmRev/Chem97", "score", "regression", 600, "unequal groups", group="school"),
        "gender age gcsescore",
    ),
    "unions": (
        Table("sampleSelection/nlswork", "union", "classification", 600, "groups", group="idcode"),
        "age race grade not_smsa south ind_code occ_code ttl_exp tenure hours ln_wage",
    ),
    "hotel": (
        TABLES["hotel"],
        "lead_time adults children meal market_segment total_of_special_requests historical_adr",
    ),
}


def _fitted(model):
    """A learner is a function of the training rows and the rows to predict."""

    def predict(x, y, new):
        model.fit(x, y)
        return model.predict_proba(new)[:, 1] if hasattr(model, "predict_proba") else model.predict(new)

    return predict


def _tuned(*models):
    """Chooses by squared error on every third training row, and is then fitted to all of them."""
    learners = [_fitted(model) for model in models]

    def predict(x, y, new):
        held = np.arange(len(y)) % 3 == 0
        errors = [np.mean((learner(x[~held], y[~held], x[held]) - y[held]) ** 2) for learner in learners]
        return learners[np.argmin(errors)](x, y, new)

    return predict


def _learners(classes, seed):
    # One generator for all fits: seeding each anew would cost more than a small tree.
    random = {"random_state": np.random.RandomState(seed)}
    forest = {"n_estimators": 6, "min_samples_leaf": 5, **random}
    if classes:
        return {
            "logistic": _fitted(LogisticRegression(solver="liblinear", **random)),
            "knn": _fitted(KNeighborsClassifier(15, algorithm="kd_tree")),
            "naive_bayes": _fitted(GaussianNB()),
            "tree": _fitted(DecisionTreeClassifier(max_depth=4, **random)),
            "tuned_tree": _tuned(*(DecisionTreeClassifier(min_samples_leaf=n, **random) for n in (8, 30))),
            "forest": _fitted(RandomForestClassifier(**forest)),
        }
    return {
        "tuned_ridge": _fitted(RidgeCV(np.logspace(-1, 3, 5))),
        "lasso": _fitted(Lasso(0.05)),
        "knn": _fitted(KNeighborsRegressor(10, algorithm="kd_tree")),
        "tree": _fitted(DecisionTreeRegressor(**random)),
        "tuned_tree": _tuned(*(DecisionTreeRegressor(min_samples_leaf=n, **random) for n in (5, 25))),
        "forest": _fitted(RandomForestRegressor(**forest)),
    }


@cache
def _arrays(name):
    """Features and a regression target are standardised once, by the whole population."""
    table, features = SOURCES[name]
    frame = table.load().dropna(subset=features.split())
    x = pd.get_dummies(frame[features.split()], drop_first=True).to_numpy(float)
    target = frame[table.target]
    if table.task == "classification":
        y = (target == target.value_counts().idxmin()).to_numpy(np.int32)
    else:
        y = ((target - target.mean()) / target.std()).to_numpy(float)
    groups = pd.factorize(frame[table.group])[0] if table.group else None
    time = frame[table.time].to_numpy() if table.time else None
    return (x - x.mean(axis=0)) / x.std(axis=0), y, groups, time


@dataclass(frozen=True)
class Population:
    """Data sets of about `rows` rows from a table. Groups are drawn whole."""

    table: str
    rows: int

    def __str__(self):
        table = SOURCES[self.table][0]
        design = ", groups" if table.group else ", forward in time" if table.time else ""
        return f"{self.table}, {self.rows:,} rows{design}"

    def draw(self, number):
        """One data set's target, groups and splits, and each learner's predictions, split after split."""
        rng = generator(number, str(self))
        x, y, groups, time = _arrays(self.table)
        if groups is None:
            rows = rng.choice(len(y), self.rows, replace=False)
        else:
            count = groups.max() + 1
            chosen = rng.choice(count, round(self.rows * count / len(y)), replace=False)
            rows = rng.permutation(np.flatnonzero(np.isin(groups, chosen)))
            groups = np.unique(groups[rows], return_inverse=True)[1]
        x, y = x[rows], y[rows]
        classes = y.dtype.kind == "i"
        if time is None:
            design = default_design(self.rows)
            scheme = KFold(design.folds, design.repeats)
            splits = scheme.make(len(y), y if classes else None, groups, seed=number)
        else:
            splits = ForwardInTime(5).make(len(y), time=time[rows])
        parts = [(x[train], y[train], x[test]) for train, test in splits]
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            predicted = {
                name: np.concatenate([learner(*part) for part in parts])
                for name, learner in _learners(classes, number).items()
            }
        return y, groups, splits, predicted


CHOOSING = [
    Population("insurance", 250),
    Population("insurance", 800),
    Population("diamonds", 300),
    Population("crashes", 800),
    Population("work", 600),
    Population("flights", 600),
]
CONFIRMING = [
    Population("earnings", 600),
    Population("election", 300),
    Population("clinics", 2500),
    Population("schools", 600),
    Population("unions", 600),
    Population("hotel", 1000),
]
