"""Changes to a learner that might lower its error, each measured against it on the same splits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from sklearn import ensemble
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from foldwise.core.arrays import Floats, Indices
from foldwise.core.errors import InputError
from foldwise.core.estimate import Estimate, plain
from foldwise.core.out_of_fold import OutOfFold
from foldwise.core.predictions import joined
from foldwise.learners.augmented import Augment, Augmented, Jitter
from foldwise.learners.boosters import unfitted
from foldwise.learners.expansion import Bends
from foldwise.learners.learner import Learner, Setting, describe
from foldwise.splits import Splits
from foldwise.stats.adjust import holm
from foldwise.stats.result import TestResult
from foldwise.studies.diagnose.capacity import Hyperparameter, length_parameter, named
from foldwise.studies.diagnose.penalties import penalised
from foldwise.studies.diagnose.pipelines import ModelInput, inner_model, with_last_steps, with_model
from foldwise.studies.diagnose.task import DiagnosisTask

Cure = Literal["under-fit", "over-fit"]
NAMES = (
    "less capacity", "more capacity", "L1 penalty", "L2 penalty", "weight decay", "smoothing", "early stopping",
    "bagging", "augmentation", "another model", "your grid",
)  # fmt: skip
_MOST_COLUMNS = 600


@dataclass(frozen=True)
class Trial:
    """One remedy at one or more strengths; `changes` says each in words."""

    name: str
    cures: Cure | None
    learner: Learner
    changes: Sequence[str]
    settings: Sequence[Setting] = ({},)


@dataclass(frozen=True)
class Remedy:
    """`gain` is how much better than the learner it scored. `estimator` is unfitted, and ready to use."""

    name: str
    cures: Cure | None
    change: str
    setting: Setting
    score: Estimate
    gain: TestResult
    estimator: Any = field(repr=False)
    p_adjusted: float = np.nan
    helped: bool = False

    def to_dict(self) -> dict[str, Any]:
        gain = {"gain": self.gain.effect, "low": self.gain.low, "high": self.gain.high, "p": self.gain.p}
        said = {name: getattr(self, name) for name in ("name", "cures", "change", "setting", "score")}
        return plain(said | gain | {"p_adjusted": self.p_adjusted, "helped": self.helped})


def _by_hyperparameter(learner: Learner, each: Hyperparameter) -> Iterator[Trial]:
    sides: list[tuple[str, Cure, Sequence[Any]]] = [
        (each.remedy, "over-fit", each.simpler),
        ("more capacity", "under-fit", each.richer),
    ]
    for name, cures, values in sides:
        if values:
            yield Trial(
                name,
                cures,
                learner,
                [named(each.parameter, v) for v in values],
                each.settings(values),
            )


def _for_linear_models(
    task: DiagnosisTask, estimator: Any, hyperparameters: Sequence[Hyperparameter], inputs: ModelInput
) -> Iterator[Trial]:
    core = inner_model(estimator)[1]
    if (
        type(core).__name__ in ("LinearRegression", "Ridge", "Lasso", "LogisticRegression")
        and inputs.width > 1
    ):
        for penalty in ("l1", "l2"):
            name = f"{penalty.upper()} penalty"
            if (inputs.dense or inputs.sparse) and all(each.remedy != name for each in hyperparameters):
                learner, parameter, values = penalised(task, estimator, penalty, inputs, 8)
                kind = type(inner_model(learner.estimator)[1]).__name__
                changes = [f"{kind}, {named(parameter, value)}" for value in values]
                yield Trial(name, "over-fit", learner, changes, [{parameter: value} for value in values])
    family = f"{type(core).__module__}.{type(core).__name__}"
    linear = (
        any(mark in family for mark in ("linear_model", "Linear", "Descent"))
        or getattr(core, "kernel", "") == "linear"
    )
    if not linear or not inputs.dense or any(each.parameter.endswith("degree") for each in hyperparameters):
        return
    room = min(_MOST_COLUMNS, int(task.splits.sizes[0].min()) // 3) - inputs.width
    if counts := [knots for knots in (2, 5, 11, 23) if 0 < knots * inputs.measured <= room]:
        changes = [f"splines with {knots} knots" for knots in counts]
        learner = with_last_steps(estimator, [("bends", Bends())])
        yield Trial(
            "more capacity", "under-fit", learner, changes, [{"bends__knots": knots} for knots in counts]
        )
    if 1 < inputs.width * (inputs.width + 1) // 2 <= room:
        steps = [("standardise", StandardScaler()), ("products", PolynomialFeatures(include_bias=False))]
        yield Trial("more capacity", "under-fit", with_last_steps(estimator, steps), ["squares and products"])


def _for_any_model(
    task: DiagnosisTask, estimator: Any, inputs: ModelInput, augment: Augment | None
) -> Iterator[Trial]:
    core, classifies = inner_model(estimator)[1], task.labels is not None
    if (inputs.dense or inputs.sparse) and not (
        "n_estimators" in core.get_params(deep=False) or length_parameter(core)
    ):
        bag, size = (
            ensemble.BaggingClassifier if classifies else ensemble.BaggingRegressor,
            20 if task.rows <= 2_000 else 10,
        )
        yield Trial(
            "bagging",
            "over-fit",
            with_model(estimator, lambda model: bag(model, size)),
            [f"{size} bagged copies"],
        )
    if augment is not None:
        change = getattr(augment, "__name__", None) or repr(augment)
        yield Trial("augmentation", "over-fit", Learner(Augmented(unfitted(estimator), augment)), [change])
    elif inputs.measured:
        jittered = with_model(estimator, lambda model: Augmented(model, Jitter(0.2, 3)))
        yield Trial("augmentation", "over-fit", jittered, ["3 copies with 0.2 SD of noise"])
    if inputs.dense and not type(core).__name__.startswith("HistGradientBoosting"):
        boost = (
            ensemble.HistGradientBoostingClassifier if classifies else ensemble.HistGradientBoostingRegressor
        )
        leaf = min(max(task.rows // 30, 1), 20)
        model = boost(
            max_iter=80, max_leaf_nodes=8, min_samples_leaf=leaf, early_stopping=False, learning_rate=0.15
        )
        learner, lengths = with_last_steps(estimator, [], model), (10, 20, 40, 80)
        settings = [{inner_model(learner.estimator)[0] + "max_iter": length} for length in lengths]
        yield Trial(
            "another model", "under-fit", learner, [f"{n} boosted trees instead" for n in lengths], settings
        )


def trials_for(
    task: DiagnosisTask,
    learner: Learner,
    hyperparameters: Sequence[Hyperparameter],
    inputs: ModelInput,
    augment: Augment | None,
    own_grid: bool,
) -> list[Trial]:
    trials = [trial for each in hyperparameters for trial in _by_hyperparameter(learner, each)]
    trials += _for_linear_models(task, learner.estimator, hyperparameters, inputs)
    trials += _for_any_model(task, learner.estimator, inputs, augment)
    if own_grid and learner.grid:
        settings = learner.settings(task.seed)
        trials.append(
            Trial("your grid", None, learner, [describe(setting) for setting in settings], settings)
        )
    return trials


def chosen_elsewhere(losses: Floats, splits: Splits, in_time: bool) -> Indices:
    """For each split, the setting with the lowest loss on the other folds of its repeat.

    No row then helps to choose the setting that it scores. In time, only earlier folds count. A split
    without such folds takes the middle setting.
    """
    middle = len(losses) // 2
    if splits.folds == 1:
        return np.full(losses.shape[1], middle)
    by_repeat = losses.reshape(len(losses), splits.repeats, -1)
    totals = by_repeat.cumsum(axis=2) if in_time else by_repeat.sum(axis=2, keepdims=True)
    chosen = (totals - by_repeat).argmin(axis=0)
    if in_time:
        chosen[:, 0] = middle
    return chosen.ravel()


def measured(task: DiagnosisTask, own: OutOfFold, trials: Sequence[Trial]) -> list[Remedy]:
    """Each trial against the learner's own predictions, with Holm's adjustment over all of them."""
    remedies = []
    for trial in trials:
        try:
            tested = [variant.tested for variant in task.variants(trial.learner, trial.settings)]
            scores = task.validation(*tested)
        except InputError as error:
            task.notes.append(f"The remedy {trial.name!r} could not be tried. {error}")
            continue
        losses = task.sign * np.array(list(scores.deciding.by_fold.values()))
        chosen = chosen_elsewhere(losses, task.splits, task.in_time)[task.places(scores)]
        parts = [tested[setting].by_split[split] for split, setting in enumerate(chosen)]
        honest = replace(own, predictions=joined(parts))
        best = int(losses.sum(axis=1).argmin() if task.splits.folds > 1 else chosen[0])
        setting: Mapping[str, Any] = trial.settings[best]
        remedy = Remedy(
            name=trial.name,
            cures=trial.cures,
            change=trial.changes[best],
            setting=setting,
            score=task.intervals(honest)[0],
            gain=task.gain(own, honest),
            estimator=unfitted(trial.learner.estimator).set_params(**unfitted(dict(setting))),
        )
        remedies.append(remedy)
    adjusted = holm([remedy.gain.p for remedy in remedies]).tolist() if remedies else []
    return [
        replace(remedy, p_adjusted=p, helped=remedy.gain.effect > 0 and p < 1 - task.confidence)
        for remedy, p in zip(remedies, adjusted, strict=True)
    ]
