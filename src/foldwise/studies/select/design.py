"""The learners and the splits of a selection, from what the user gave."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from foldwise.core.errors import InputError, check_choice
from foldwise.core.inputs import library_of
from foldwise.experiment.data import copy_of
from foldwise.experiment.loop import Candidates
from foldwise.experiment.nested import Experiment
from foldwise.learners.catalogue import DEFAULTS, Problem, learner_of
from foldwise.splits import FiveByTwo, ForwardInTime, HalfSplits, KFold, Scheme, Splits
from foldwise.stats import folds
from foldwise.stats.fold_tests import FOLD_TESTS, HALVINGS, check_design, design_for
from foldwise.studies.target import Target


def own_table(X: Any) -> Any:
    """A copy, because the winner may be fitted after the caller has changed the original."""
    if isinstance(X, Mapping):
        import polars as pl

        from foldwise.core.inputs import check_aligned
        from foldwise.learners.columns import as_series, columns_of

        check_aligned({f"column {name!r}": column for name, column in X.items()})
        return pl.DataFrame([as_series(name, column) for name, column in columns_of(X).items()])
    if isinstance(X, str | bytes) or not (hasattr(X, "shape") or isinstance(X, list | tuple)):
        raise InputError(
            f"Expected an array, a data frame or a sparse matrix for X; got a {type(X).__name__}."
        )
    return copy_of(X)


def candidates_of(
    specs: Mapping[str, Any] | None,
    X: Any,
    target: Target,
    keep: Collection[str],
    trials: int | None,
    seed: int,
) -> tuple[dict[str, Candidates], Problem]:
    problem = Problem(X, target.y, target.task, [keep] if isinstance(keep, str) else keep)
    found = {}
    for name, spec in (specs or {name: name for name in DEFAULTS[target.task]}).items():
        learner = learner_of(spec, problem)
        if trials is not None and learner.trials is None:
            learner = replace(learner, trials=trials)
        try:
            found[name] = Candidates(learner, seed=seed, name=name)
        except InputError:
            raise
        except (TypeError, ValueError, RuntimeError, AttributeError) as error:
            raise InputError(f"The learner {name!r} cannot be copied with its settings: {error}") from error
    return found, problem


def default_splits(test: str | None, rows: int, timed: bool) -> Scheme:
    """The design on which the test was validated."""
    if timed:
        return ForwardInTime(5)
    if test == "conservative_z":
        return HalfSplits(HALVINGS)
    design = design_for(test or folds.METHOD, rows)
    return FiveByTwo() if (design.repeats, design.folds) == (5, 2) else KFold(design.folds, design.repeats)


def chosen_test(test: str | None, splits: Splits, rope: float) -> str:
    """The test's name, once it is known to suit the splits."""
    name = test or ("conservative_z" if splits.kind == "halves" else folds.METHOD)
    check_choice("test", name, FOLD_TESTS)
    if test is not None:
        check_design(name, splits=len(splits), folds=splits.folds, test_share=splits.test_share)
    if name == "conservative_z" and splits.kind != "halves":
        raise InputError(
            "The conservative Z test needs its own splits, 'halves'. Leave the splits out to get them."
        )
    if rope and name != "bayesian_t":
        raise InputError(f"A rope belongs to the test bayesian_t, not to {name}.")
    return name


def runs_forward(scheme: Any, splits: Splits) -> bool:
    """Whether the order of the rows is time, so that the inner folds must respect it too."""
    return splits.kind == "time" or (library_of(scheme), type(scheme).__name__) == (
        "sklearn",
        "TimeSeriesSplit",
    )


def search_in_words(experiment: Experiment) -> str:
    """Also refuses, before any fit, inner splits that do not suit the data."""
    if not any(map(experiment.tunes, experiment.learners)):
        return ""
    inner, tuning = experiment.inner_splits(0), experiment.tuning
    if inner is None:
        return "none, for lack of rows or groups"
    parts = [f"for {tuning.metric.name} inside each training set, by {inner.splits.description}"]
    parts += ["racing"] * tuning.race + ["the one-standard-error rule"] * tuning.one_se
    return "; ".join(parts + ["decisions tuned to the costs"] * (tuning.costs is not None))
