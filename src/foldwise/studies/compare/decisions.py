"""Labels from scores, where costs or a goal decide them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.core.errors import InputError, listed
from foldwise.core.inputs import frozen
from foldwise.core.labels import which_is_positive
from foldwise.core.notes import Note
from foldwise.core.predictions import Predictions
from foldwise.core.scores import why_not_probabilities
from foldwise.inference.chosen_thresholds import ChosenThresholds
from foldwise.inference.passes import Design
from foldwise.metrics.cost import Costs
from foldwise.metrics.curves import has_both_sides
from foldwise.metrics.metric import absent_class
from foldwise.metrics.thresholds import goal_for
from foldwise.studies.compare.options import CompareOptions


@dataclass(frozen=True)
class Decisions:
    """Every model with labels. `chosen` is set if thresholds were chosen on these rows."""

    models: Sequence[Predictions]
    chosen: ChosenThresholds | None = None
    notes: Sequence[str] = ()


def decide(names: Sequence[str], design: Design, options: CompareOptions) -> Decisions:
    """Models that have labels keep them."""
    models, goal, costs = design.sample.models, options.goal, options.costs
    first = models[0]
    if goal is None or all(model.has("labels") for model in models):
        return Decisions(models)
    if len(first.classes) > 2 and goal == "cost" and costs is not None:
        note = "Each row was given the class of least expected cost under its probabilities."
        return Decisions([m if m.has("labels") else _cheapest(m, costs) for m in models], notes=[note])
    if design.units.averaged:
        raise InputError("A threshold cannot be chosen for a mean over runs or tasks; give it as a number.")
    if first.positive is None and len(first.classes) == 2:
        raise which_is_positive(first.classes)
    aim = goal_for(goal, first, costs)
    if not has_both_sides(first):
        raise InputError(f"No threshold can be chosen: {absent_class(first)}.")
    if design.units.count < 2:
        raise InputError(
            "A threshold cannot be chosen and then scored on fewer than 2 independent rows or groups."
        )
    chosen = ChosenThresholds.of(names, design, aim, options.inference)
    method = (
        f"Thresholds aim at {aim.description}. A bootstrap that chooses them again takes their luck on these rows "
        "off the values, and adds their variance to the intervals. Confusion matrices are left as they are."
    )
    notes: list[str] = [Note(method, "method")]
    if idle := [name for name, own in chosen.thresholds.items() if aim.floor and own.threshold == np.inf]:
        notes.append(f"No threshold of {listed(idle, quote=False)} finds a positive with {aim.floor}.")
    labelled = [
        replace(model, labels=chosen.labels_of(name)) for name, model in zip(names, models, strict=True)
    ]
    return Decisions(labelled, chosen, notes)


def _cheapest(model: Predictions, costs: Costs) -> Predictions:
    scores = model.output("scores")
    if scores.ndim == 1 or why_not_probabilities(scores):
        raise InputError(
            "To choose among several classes by cost, give each model's probability of every class."
        )
    expected = scores @ costs.matrix(model.classes, model.positive)
    return replace(model, labels=frozen(expected.argmin(axis=1).astype(np.int32)))
