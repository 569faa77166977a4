"""The learners and the splits of a selection, from what the user gave."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from foldwise.core.errors import InputError, check_choice, listed
from foldwise.experiment.loop import Candidates
from foldwise.experiment.nested import Experiment
from foldwise.learners.catalogue import DEFAULTS, Problem
from foldwise.learners.entry import BLEND_MEMBERS
from foldwise.learners.fitting import takes_weights
from foldwise.splits import FiveByTwo, ForwardInTime, HalfSplits, KFold, Scheme, Splits, parse_scheme
from foldwise.stats import row_t
from foldwise.stats.fold_tests import HALVINGS, LEARNER_TESTS, check_design, design_for
from foldwise.studies.task import Task

# k-NN's time grows with the square of the rows, and on many rows it does not win.
_KNN_ROWS = 5_000
# Up to this many tokens, fitting a tagger is quick enough to repeat the folds.
_FEW_TOKENS = 10_000


def default_learners(problem: Problem) -> dict[str, str]:
    return {name: name for name in DEFAULTS[problem.task] if name != "knn" or problem.rows <= _KNN_ROWS}


def with_members(specs: Mapping[str, Any], task: str) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The learners to fit, and the names that each blend's members have among them."""
    blends = [name for name, spec in specs.items() if getattr(spec, "name", spec) == "blend"]
    fitted = {name: spec for name, spec in specs.items() if name not in blends}
    members = []
    for member in BLEND_MEMBERS[task] if blends else ():
        # The user may have given the member's name to another learner.
        name = member if specs.get(member, member) == member else f"{blends[0]}'s {member}"
        fitted[name] = member
        members.append(name)
    return fitted, dict.fromkeys(blends, members)


def candidates_of(task: Task, specs: Mapping[str, Any], trials: int | None) -> dict[str, Candidates]:
    # An inner training set has at least half of the outer one's rows; the first in time has a quarter.
    task.problem.fewest_training_rows = task.training_rows // (5 if task.in_time else 2)
    found = {}
    for name, spec in specs.items():
        learner = task.learner(spec)
        if trials is not None and learner.trials is None:
            learner = replace(learner, trials=trials)
        try:
            found[name] = Candidates(learner, seed=task.seed, name=name)
        except InputError:
            raise
        except (TypeError, ValueError, RuntimeError, AttributeError) as error:
            raise InputError(f"The learner {name!r} cannot be copied with its settings: {error}") from error
    unweighted = [name for name, one in found.items() if not takes_weights(one.estimators[0])]
    if unweighted and task.data.weights is not None:
        names = listed(unweighted, quote=False)
        task.notes.append(f"Fitting cannot use weights for {names}; tuning and scoring do.")
    return found


def default_splits(test: str | None, rows: int, timed: bool) -> Scheme:
    """The design on which the test was validated."""
    if timed:
        return ForwardInTime(5)
    if test == "conservative_z":
        return HalfSplits(HALVINGS)
    design = design_for(test or row_t.METHOD, rows)
    return FiveByTwo() if (design.repeats, design.folds) == (5, 2) else KFold(design.folds, design.repeats)


def stratified(splits: Any, stratify: bool) -> Scheme:
    if not isinstance(splits, Scheme | str | Integral):
        raise InputError("Your own splits are used as they are, so leave stratify= out.")
    return replace(splits if isinstance(splits, Scheme) else parse_scheme(str(splits)), stratify=stratify)


def chosen_test(test: str | None, splits: Splits, rope: float) -> str:
    """The test's name, once it is known to suit the splits."""
    name = test or ("conservative_z" if splits.kind == "halves" else row_t.METHOD)
    check_choice("test", name, LEARNER_TESTS)
    if test is not None:
        check_design(name, splits=len(splits), folds=splits.folds, test_share=splits.test_share)
    if name == "conservative_z" and splits.kind != "halves":
        raise InputError(
            "The conservative Z test needs its own splits, 'halves'. Leave the splits out to get them."
        )
    if rope and name != "bayesian_t":
        raise InputError(f"A rope belongs to the test bayesian_t, not to {name}.")
    return name


def default_splits_of_sentences(sentences: Sequence[Sequence[str]]) -> Scheme:
    return KFold(5, repeats=3 if sum(map(len, sentences)) <= _FEW_TOKENS else 1)


def check_inner(inner: Any) -> None:
    applies_anywhere = inner is None or isinstance(inner, str | int) or hasattr(inner, "split")
    if isinstance(inner, Splits) or not applies_anywhere:
        raise InputError(
            "inner= is applied to each training set, so it must be a scheme, a splitter or a number of folds."
        )


def search_in_words(experiment: Experiment) -> str:
    """Also refuses, before any fit, inner splits that do not suit the data."""
    tuned = list(filter(experiment.tunes, experiment.learners))
    if not tuned:
        return ""
    inner = experiment.inner_splits(0)
    tuning = experiment.tuning
    if inner is None:
        return "none, for lack of rows or groups"
    own_folds = inner.splits.description + (" with racing" if tuning.race else "")
    ways = {"the other outer folds" if experiment.shares_folds(name) else own_folds for name in tuned}
    parts = [f"for {tuning.metric.name} inside each training set, by {' or '.join(sorted(ways))}"]
    if tuning.one_se:
        parts.append("the one-standard-error rule")
    if tuning.costs is not None:
        parts.append("decisions tuned to the costs")
    return "; ".join(parts)
