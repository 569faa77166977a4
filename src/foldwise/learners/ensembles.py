"""Learners that are made of other models: ensembles of trees, and the blend."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone, is_classifier
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelEncoder

from foldwise.learners.learner import Learner, Setting


@dataclass(frozen=True)
class Ensemble(Learner):
    """More trees only steady an ensemble, so `select` grows fewer on its many splits than for its final model.

    Each function gives the setting to use in one of the three uses of a fit, from a setting of the grid.
    """

    for_tuning: Callable[[Setting], Setting] = dict
    for_scoring: Callable[[Setting], Setting] = dict
    for_final: Callable[[Setting], Setting] = dict


def mixture(members: Mapping[str, Pipeline], weights: Sequence[float] | None = None) -> Pipeline:
    """The weighted mean of some of the catalogue's pipelines, which share their first step.

    Given `weights`, the members are fitted ones, and so is the mixture.
    """
    first = next(iter(members.values()))
    named = [(name, clone(member[1:])) for name, member in members.items()]
    if is_classifier(first):
        vote: Any = VotingClassifier(named, voting="soft", weights=weights)
    else:
        vote = VotingRegressor(named, weights=weights)
    if weights is not None:
        vote.estimators_ = [member[1:] for member in members.values()]
        if is_classifier(first):
            vote.le_ = LabelEncoder().fit(first.classes_)
            vote.classes_ = first.classes_
    return Pipeline([first.steps[0], ("model", vote)])
