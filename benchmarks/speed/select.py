"""`select` against scikit-learn's nested search, with the same folds, grids and cores."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.datasets import make_classification, make_regression
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    StratifiedKFold,
    cross_val_score,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from benchmarks.speed import REFERENCE_DATA, Case
from benchmarks.tables import TABLES
from foldwise.core.threads import cores

GRIDS = {
    "logistic": (LogisticRegression(max_iter=1000), "C", np.logspace(-3, 2, 8).tolist()),
    "knn": (KNeighborsClassifier(), "n_neighbors", [1, 3, 5, 9, 15, 25, 41, 65]),
    "tree": (DecisionTreeClassifier(random_state=0), "max_depth", [1, 2, 3, 4, 6, 8, 12, 16]),
    "boosting": (HistGradientBoostingClassifier(random_state=0), "max_iter", [25, 50, 75, 100]),
    "naive_bayes": (GaussianNB(), "var_smoothing", [1e-9, 1e-5, 1e-1]),
}


def five_pipelines(X):
    numbers = X.select_dtypes("number").columns.tolist()
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    prepare = ColumnTransformer(
        [("numbers", StandardScaler(), numbers), ("text", one_hot, X.columns.drop(numbers).tolist())]
    )
    return {
        name: (Pipeline([("prepare", prepare), ("model", model)]), {f"model__{parameter}": values})
        for name, (model, parameter, values) in GRIDS.items()
    }


def nested(file, target, folds, race):
    """Each call gives a row of outer scores for each learner."""
    table = pd.read_csv(REFERENCE_DATA / file, skipinitialspace=True)
    X, y = table.drop(columns=target), pd.factorize(table[target], sort=True)[0]
    outer, inner = (StratifiedKFold(folds, shuffle=True, random_state=seed) for seed in (0, 1))
    pipelines = five_pipelines(X)

    def ours():
        learners = {name: fw.Learner(pipeline, grid) for name, (pipeline, grid) in pipelines.items()}
        result = fw.select(X, y, learners, metric="roc_auc", splits=outer, inner=inner, race=race)
        return np.array(list(result.to_dict()["fold_scores"].values()))

    def theirs():
        searches = [GridSearchCV(*pair, scoring="roc_auc", cv=inner) for pair in pipelines.values()]
        return np.array(
            [cross_val_score(s, X, y, scoring="roc_auc", cv=outer, n_jobs=cores()) for s in searches]
        )

    # Imports and compiled kernels are loaded before the clock starts.
    fw.select(X[:200], y[:200], ["logistic", "tree"], splits=3, inner=2).to_dict()
    return {"foldwise": ours, "scikit-learn": theirs}


def within_solver_tolerance(ours, theirs):
    return bool(np.abs(ours.mean(axis=1) - theirs.mean(axis=1)).max() < 1e-3)


def within_a_standard_error(ours, theirs):
    error = theirs.std(axis=1, ddof=1) / np.sqrt(theirs.shape[1])
    return bool((np.abs(ours.mean(axis=1) - theirs.mean(axis=1)) <= error).all())


def value_of(X, y, estimator, metric, splits):
    return fw.select(X, y, {"only": estimator}, metric=metric, splits=splits).to_dict()["models"]["only"][
        metric
    ]["value"]


def plain(estimator, rows, splits):
    X, y = make_classification(rows, 10, random_state=0)
    return {
        "foldwise": partial(value_of, X, y, estimator, "accuracy", splits),
        # Workers would only slow fits as small as these.
        "scikit-learn": lambda: cross_validate(estimator, X, y, scoring="accuracy", cv=splits)[
            "test_score"
        ].mean(),
    }


def ridge_left_out():
    X, y = make_regression(2000, 10, noise=10, random_state=0)
    scores = partial(
        cross_val_score, Ridge(), X, y, scoring="neg_mean_squared_error", cv=LeaveOneOut(), n_jobs=cores()
    )
    return {
        "foldwise": partial(value_of, X, y, Ridge(), "mse", LeaveOneOut()),
        "scikit-learn": lambda: -scores().mean(),
    }


def importance(rows):
    """Both score five folds. The peer gets its spread from five shuffles, and foldwise its interval from the rows."""
    X, y = make_classification(rows, 20, random_state=0)
    model = HistGradientBoostingClassifier(early_stopping=False, random_state=0)
    folds = StratifiedKFold(5)

    def theirs():
        fits = cross_validate(
            model, X, y, scoring="roc_auc", cv=folds, return_estimator=True, return_indices=True
        )
        test = fits["indices"]["test"][-1]
        return permutation_importance(fits["estimator"][-1], X[test], y[test], scoring="roc_auc")

    return {
        "foldwise": partial(fw.select, X, y, [model], splits=folds, importance=True),
        "scikit-learn": theirs,
    }


def default_run(name, weighted):
    table = TABLES[name]
    rows = table.split()[0]
    weights = np.random.default_rng(0).uniform(1, 9, len(rows)) if weighted else None
    X = rows.drop(columns=table.target)
    return {"foldwise": lambda: fw.select(X, rows[table.target], weights=weights).model}


def stored_run(rows):
    X, y = make_classification(rows, 10, random_state=0)
    folder = tempfile.TemporaryDirectory()
    fw.select(X, y, ["logistic", "naive_bayes"], splits=3, inner=2, out=Path(folder.name, "run"))
    return X, folder


def predicting(rows):
    X, folder = stored_run(1000)
    new = np.resize(X, (rows, X.shape[1]))
    return {"foldwise": lambda: fw.predict(Path(folder.name, "run"), new)}


def rescoring(rows):
    folder = stored_run(rows)[1]
    return {"foldwise": lambda: fw.load(Path(folder.name, "run"), "log_loss").to_dict()}


def command(*arguments):
    line = [sys.executable, "-m", "foldwise", *map(str, arguments)]
    return {"foldwise": partial(subprocess.run, line, check=True, capture_output=True)}


def cases():
    if REFERENCE_DATA.exists():
        credit = "german_credit.csv", "class", 5
        for name, (file, target, folds), race, goal in (
            (
                "german_credit.csv, five pipelines, 5×5 folds, no racing, both starting their workers",
                credit,
                False,
                5,
            ),
            ("the same again, workers running", credit, False, 5),
            ("the same with racing", credit, True, 8),
            ("adult.csv, five pipelines, 3×3 folds, racing", ("adult.csv", "income", 3), True, 4),
        ):
            agree = within_a_standard_error if race else within_solver_tolerance
            yield Case(
                name, partial(nested, file, target, folds, race), {"scikit-learn": goal}, agree, warm_up=False
            )
        for file, target in (("titanic.csv", "Survived"), ("adult.csv", "income")):
            run = partial(command, "select", REFERENCE_DATA / file, "--target", target)
            yield Case(f"`foldwise select {file}`, default options", run, warm_up=False)
    for weighted in (False, True):
        name = f"default learners and final model, 1,000 rows, {'with' if weighted else 'no'} weights"
        yield Case(name, partial(default_run, "credit", weighted), warm_up=False)
    yield Case("five folds and importance, 10,000 rows", partial(importance, 10_000), agree=None)
    trivial = partial(plain, DummyClassifier(), 1000, KFold(100))
    yield Case("a trivial learner, 100 folds", trivial, {"scikit-learn": 5})
    yield Case("leave-one-out ridge, 2,000 rows", ridge_left_out, {"scikit-learn": 100})
    neighbours = partial(plain, KNeighborsClassifier(), 2000, LeaveOneOut())
    yield Case("leave-one-out k-NN, 2,000 rows", neighbours, {"scikit-learn": 100})
    for rows in (100, 10_000, 100_000):
        pipeline = make_pipeline(StandardScaler(), LogisticRegression())
        yield Case(
            f"one untuned pipeline, 10 folds, {rows:,} rows",
            partial(plain, pipeline, rows, StratifiedKFold(10)),
        )
        yield Case(f"`predict` from a run folder, {rows:,} rows", partial(predicting, rows))
        yield Case(f"`load` with another metric, {rows:,} rows", partial(rescoring, rows))
    yield Case("`foldwise learners`", partial(command, "learners"))
