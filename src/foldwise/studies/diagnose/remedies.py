"""Changes to a learner that might lower its error, each measured against it on the same splits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from sklearn import ensemble
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from foldwise.core.arrays import Floats, Indices
from foldwise.core.errors import InputError
from foldwise.core.estimate import Estimate, plain
from foldwise.core.notes import Note
from foldwise.core.out_of_fold import OutOfFold
from foldwise.core.predictions import joined
from foldwise.inference.elimination import simultaneous_interval
from foldwise.learners.augmented import Augmented, Jitter
from foldwise.learners.boosters import unfitted
from foldwise.learners.expansion import Bends
from foldwise.learners.learner import Learner, Setting, describe, short_name
from foldwise.splits import Splits
from foldwise.stats.adjust import holm
from foldwise.stats.result import TestResult
from foldwise.studies.curves import value_text
from foldwise.studies.diagnose.capacity import Hyperparameter, length_parameter
from foldwise.studies.diagnose.penalties import penalised
from foldwise.studies.diagnose.pipelines import ModelInput, inner_model, with_last_steps, with_model
from foldwise.studies.diagnose.task import DiagnosisTask

Cure = Literal["under-fit", "over-fit"]
NAMES = (
    "less capacity", "more capacity", "L1 penalty", "L2 penalty", "weight decay", "smoothing", "early stopping",
    "bagging", "augmentation", "another model", "your grid",
)  # fmt: skip
_PLAIN_LINEAR = ("LinearRegression", "Ridge", "Lasso", "LogisticRegression")
_MOST_COLUMNS = 600


@dataclass(frozen=True)
class Trial:
    """One remedy at one or more strengths. `label` says what differs from the learner, apart from the `settings`."""

    name: str
    cures: Cure | None
    learner: Learner
    label: str = ""
    settings: Sequence[Setting] = ({},)

    def change(self, best: Setting) -> str:
        """Several strengths are scored as the tuning among them, so their gain is not put down to one value."""
        setting = describe(best)
        if len(self.settings) > 1:
            values = ", ".join(map(value_text, best.values()))
            setting = f"tuned {', '.join(map(short_name, best))} (best: {values})"
        return ", ".join(part for part in (self.label, setting) if part)


@dataclass(frozen=True)
class Remedy:
    """`gain` is how much better than the learner it scored, with an interval that allows for the other remedies.

    `estimator` has the best `setting`. It is unfitted, and ready to use.
    """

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


def _settings(parameter: str, values: Sequence[Any]) -> list[Setting]:
    return [{parameter: value} for value in values]


def _for_linear_models(
    task: DiagnosisTask, estimator: Any, capacity: Sequence[Hyperparameter], inputs: ModelInput
) -> Iterator[Trial]:
    core = inner_model(estimator)[1]
    if type(core).__name__ in _PLAIN_LINEAR and inputs.width > 1 and (inputs.dense or inputs.sparse):
        for penalty in ("l1", "l2"):
            name = f"{penalty.upper()} penalty"
            if all(each.remedy != name for each in capacity):
                learner, parameter, values = penalised(task, estimator, penalty, inputs, count=8)
                kind = type(inner_model(learner.estimator)[1]).__name__
                yield Trial(name, "over-fit", learner, kind, _settings(parameter, values))
    family = f"{type(core).__module__}.{type(core).__name__}"
    linear = re.search("linear_model|Linear|Descent", family) or getattr(core, "kernel", "") == "linear"
    if not linear or not inputs.dense or any(each.parameter.endswith("degree") for each in capacity):
        return
    room = min(_MOST_COLUMNS, task.training_rows // 3) - inputs.width
    if counts := [knots for knots in (2, 5, 11, 23) if 0 < knots * inputs.continuous <= room]:
        learner = with_last_steps(estimator, [("bends", Bends())])
        yield Trial("more capacity", "under-fit", learner, "splines", _settings("bends__knots", counts))
    if 1 < inputs.width * (inputs.width + 1) // 2 <= room:
        steps = [("standardise", StandardScaler()), ("products", PolynomialFeatures(include_bias=False))]
        yield Trial("more capacity", "under-fit", with_last_steps(estimator, steps), "squares and products")


def _for_any_model(task: DiagnosisTask, estimator: Any, inputs: ModelInput, augment: Any) -> Iterator[Trial]:
    core = inner_model(estimator)[1]
    kind = "Classifier" if task.labels else "Regressor"
    is_ensemble = "n_estimators" in core.get_params(deep=False) or length_parameter(core)
    if (inputs.dense or inputs.sparse) and not is_ensemble:
        size = 20 if task.rows <= 2_000 else 10
        bagged = with_model(estimator, lambda model: getattr(ensemble, f"Bagging{kind}")(model, size))
        yield Trial("bagging", "over-fit", bagged, f"{size} bagged copies")
    if augment is not None:
        label = getattr(augment, "__name__", None) or repr(augment)
        yield Trial("augmentation", "over-fit", Learner(Augmented(unfitted(estimator), augment)), label)
    elif inputs.continuous:
        jittered = with_model(estimator, lambda model: Augmented(model, Jitter(0.2, 3)))
        yield Trial("augmentation", "over-fit", jittered, "3 copies with 0.2 SD of noise")
    if inputs.dense and not type(core).__name__.startswith("HistGradientBoosting"):
        leaf = min(max(task.rows // 30, 1), 20)
        model = getattr(ensemble, f"HistGradientBoosting{kind}")(
            max_iter=80, max_leaf_nodes=8, min_samples_leaf=leaf, early_stopping=False, learning_rate=0.15
        )
        learner = with_last_steps(estimator, [], model)
        settings = _settings(inner_model(learner.estimator)[0] + "max_iter", (10, 20, 40, 80))
        yield Trial("another model", "under-fit", learner, "boosting", settings)


def trials_for(
    task: DiagnosisTask, learner: Learner, capacity: list[Hyperparameter], inputs: ModelInput, augment: Any
) -> Iterator[Trial]:
    for each in capacity:
        if simpler := _settings(each.parameter, each.simpler):
            yield Trial(each.remedy, "over-fit", learner, settings=simpler)
        if richer := _settings(each.parameter, each.richer):
            yield Trial("more capacity", "under-fit", learner, settings=richer)
    yield from _for_linear_models(task, learner.estimator, capacity, inputs)
    yield from _for_any_model(task, learner.estimator, inputs, augment)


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


def _remedy(task: DiagnosisTask, own: OutOfFold, trial: Trial) -> Remedy | None:
    """A setting that changes no prediction, such as a depth that no tree reaches, is not a remedy."""
    tested = [variant.tested for variant in task.variants(trial.learner, trial.settings)]
    outputs = [each.predictions.output(task.metric.needs) for each in (own, *tested)]
    changing = [place for place, output in enumerate(outputs[1:]) if not np.array_equal(output, outputs[0])]
    if not changing:
        task.notes.append(Note(f"A trial of {trial.name!r} changed no prediction.", "detail"))
        return None
    trial = replace(trial, settings=[trial.settings[place] for place in changing])
    tested = [tested[place] for place in changing]
    scores = task.validation(*tested)
    losses = task.sign * np.array(list(scores.deciding.by_fold.values()))
    chosen = chosen_elsewhere(losses, task.splits, task.in_time)[task.places(scores)]
    parts = [tested[setting].by_split[split] for split, setting in enumerate(chosen)]
    tuned = replace(own, predictions=joined(parts))
    if task.splits.folds == 1:  # No other fold can choose, so only the middle strength counts.
        trial = replace(trial, settings=[trial.settings[chosen[0]]])
        best = trial.settings[0]
    else:
        best = trial.settings[int(np.argmin(task.sign * np.array(list(scores.deciding.values.values()))))]
    estimator = unfitted(trial.learner.estimator).set_params(**unfitted(dict(best)))
    (score,) = task.intervals(tuned)
    return Remedy(trial.name, trial.cures, trial.change(best), best, score, task.gain(own, tuned), estimator)


def tried_remedies(task: DiagnosisTask, own: OutOfFold, trials: Sequence[Trial]) -> list[Remedy]:
    """Each against the learner's own predictions, by Holm's method. Those that helped lead; then by their gain."""
    found = []
    for trial in trials:
        try:
            if remedy := _remedy(task, own, trial):
                found.append(remedy)
        except InputError as error:
            task.notes.append(f"The remedy {trial.name!r} could not be tried. {error}")
    found.sort(key=lambda remedy: np.nan_to_num(remedy.gain.p, nan=1.0))
    alpha = 1 - task.confidence
    adjusted = holm([remedy.gain.p for remedy in found]).tolist() if found else []
    undecided = len(found)
    remedies = []
    for remedy, p in zip(found, adjusted, strict=True):
        low, high = simultaneous_interval(remedy.gain, alpha, undecided, differs=p < alpha)
        gain = replace(remedy.gain, low=low, high=high)
        remedies.append(replace(remedy, gain=gain, p_adjusted=p, helped=gain.effect > 0 and p < alpha))
        if p < alpha:
            undecided -= 1
    return sorted(remedies, key=lambda remedy: (not remedy.helped, -remedy.gain.effect))
