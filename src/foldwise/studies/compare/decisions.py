"""Labels from scores, by a rule that never sees the row that it labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.core.arrays import Codes
from foldwise.core.errors import InputError
from foldwise.core.inputs import frozen
from foldwise.core.labels import which_is_positive
from foldwise.core.predictions import Predictions
from foldwise.core.scores import why_not_probabilities
from foldwise.inference.passes import Chunk, Design
from foldwise.metrics.cost import Costs
from foldwise.metrics.curves import has_both_sides
from foldwise.metrics.metric import absent_class
from foldwise.metrics.thresholds import Threshold, flagged_out_of_fold, goal_for, threshold_for
from foldwise.splits import KFold, as_splits

_FOLDS = 10


@dataclass(frozen=True)
class Decisions:
    """`thresholds`, by the model's place, were chosen on all rows, and are the ones to use from now on."""

    labelled: Chunk
    thresholds: Mapping[int, Threshold]
    notes: Sequence[str]


def decide(design: Design, goal: str, costs: Costs | None, folds: Codes | None, seed: int) -> Decisions:
    """Models that gave labels keep them."""
    whole = design.sample
    first = whole.models[0]
    if all(model.has("labels") for model in whole.models):
        return Decisions(whole, {}, [])
    if len(first.classes) > 2 and goal == "cost" and costs is not None:
        labelled = replace(
            whole,
            models=[model if model.has("labels") else _cheapest(model, costs) for model in whole.models],
        )
        return Decisions(
            labelled, {}, ["Each row was given the class of least expected cost under its probabilities."]
        )
    if first.positive is None and len(first.classes) == 2:
        raise which_is_positive(first.classes)
    aim = goal_for(goal, first, costs)
    if not has_both_sides(first):
        raise InputError(f"No threshold can be chosen: {absent_class(first)}.")
    folds = _folds_of(design, seed) if folds is None or not folds.any() else folds

    def labelled_by_others(model: Predictions) -> Predictions:
        if model.has("labels"):
            return model
        flagged = flagged_out_of_fold(model, aim, folds)
        return replace(model, labels=frozen((flagged == bool(model.positive)).astype(np.int32)))

    thresholds = {
        place: threshold_for(model, aim)
        for place, model in enumerate(whole.models)
        if not model.has("labels")
    }
    notes = [
        f"Thresholds aim at {aim.description}. To score them honestly, each of {folds.max() + 1} folds "
        "was labelled by a threshold chosen on the others."
    ]
    if goal.strip().lower().startswith("precision") and any(
        chosen.threshold == np.inf for chosen in thresholds.values()
    ):
        notes.append("A model whose threshold is ∞ never reaches that precision, so it flags nothing.")
    return Decisions(
        replace(whole, models=[labelled_by_others(model) for model in whole.models]), thresholds, notes
    )


def _folds_of(design: Design, seed: int) -> Codes:
    whole, units = design.sample, design.units.count
    if units < 2:
        raise InputError(
            "A threshold cannot be chosen and then scored on fewer than 2 independent rows or groups."
        )
    splits = as_splits(
        KFold(min(_FOLDS, units)), len(whole), y=whole.models[0].truth, groups=whole.groups, seed=seed
    )
    folds = np.empty(len(whole), np.int32)
    for number, (_, test) in enumerate(splits):
        folds[test] = number
    return folds


def _cheapest(model: Predictions, costs: Costs) -> Predictions:
    scores = model.output("scores")
    if scores.ndim == 1 or why_not_probabilities(scores):
        raise InputError(
            "To choose among several classes by cost, give each model's probability of every class."
        )
    expected = scores @ costs.matrix(model.classes, model.positive)
    return replace(model, labels=frozen(expected.argmin(axis=1).astype(np.int32)))
