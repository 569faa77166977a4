"""The one fit loop: some settings of a learner, fitted on training rows and read on others.

`cross_fit` is the way in for a study; `Candidates.fit` is its body, for one split.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from foldwise.core.arrays import Indices
from foldwise.core.errors import InputError
from foldwise.core.predictions import Predictions, joined
from foldwise.core.progress import progress
from foldwise.experiment.data import Data, Step, take
from foldwise.experiment.executors import run_locally
from foldwise.experiment.failure import Failure
from foldwise.experiment.fingerprint import fingerprint
from foldwise.experiment.outputs import Reader, ReadPredictions
from foldwise.learners.ensembles import Ensemble
from foldwise.learners.fitting import fresh
from foldwise.learners.learner import Learner, Setting, describe
from foldwise.learners.leave_one_out import has_closed_form, left_out_models
from foldwise.learners.paths import Path, path_of


@dataclass(frozen=True)
class _Family:
    """Settings that share their early steps and differ at most in the path's parameter."""

    steps: tuple[Step, ...]
    path: Path | None
    places: list[int]


class Candidates:
    """A learner's settings (its grid, unless others are given), arranged to share as much work as they can.

    The nested search fits `for_tuning`, `for_scoring` and `for_final`, which differ only for an `Ensemble`.
    """

    def __init__(
        self, learner: Learner, settings: Sequence[Setting] | None = None, seed: int = 0, name: str = ""
    ) -> None:
        self.settings = learner.settings(seed) if settings is None else list(settings)
        self.estimators = [learner.build(setting, seed, name) for setting in self.settings]
        self.pairwise = _is_pairwise(self.estimators[0])
        self.models: list[Any] = []
        self._proven: set[int] = set()
        families: dict[Any, _Family] = {}
        for place, estimator in enumerate(self.estimators):
            steps, model = _split(estimator)
            self.models.append(model)
            path, key = path_of(model), place
            if path and len(self.estimators) > 1:
                others = model.get_params(deep=False) | {path.parameter: None}
                key = fingerprint(steps[-1].key if steps else "", type(model), others)  # type: ignore[assignment]
            families.setdefault(key, _Family(steps, path, [])).places.append(place)
        self.families = sorted(families.values(), key=lambda family: [step.key for step in family.steps])
        self.for_tuning = self.for_scoring = self.for_final = self
        if isinstance(learner, Ensemble):
            plain = Learner(learner.estimator)
            self.for_tuning, self.for_scoring, self.for_final = (
                Candidates(plain, list(map(resized, self.settings)), seed, name)
                for resized in (learner.for_tuning, learner.for_scoring, learner.for_final)
            )

    def fit(
        self,
        data: Data,
        train: Indices,
        parts: Sequence[Indices],
        read: Reader,
        only: Collection[int] | None = None,
    ) -> dict[int, list[Any] | Failure]:
        """For each setting's place (or `only` some): what `read` gave on each part, or a Failure.

        Of a Pipeline, `read` sees the last step, and the rows as the earlier steps left them.
        """
        found: dict[int, list[Any] | Failure] = {}
        for family in self.families:
            places = [place for place in family.places if only is None or place in only]
            if family.path and len(places) > (0 if family.path.pays_for_one_value else 1):
                # If the path fails, the plain fits below find out which settings are to blame.
                with suppress(Exception), self._checks(places):
                    for place, readings in self._along_path(family, places, data, train, parts, read):
                        found[place] = readings
                        self._proven.add(place)
            for place in places:
                if place not in found:
                    found[place] = self._plainly(family, place, data, train, parts, read)
        return found

    def _checks(self, places: Iterable[int]) -> Any:
        """Parameters that scikit-learn accepted once need no second check."""
        proven = self._proven.issuperset(places)
        return config_context(skip_parameter_validation=True) if proven else nullcontext()

    def _along_path(
        self,
        family: _Family,
        places: list[int],
        data: Data,
        train: Indices,
        parts: Sequence[Indices],
        read: Reader,
    ) -> Iterator[tuple[int, list[Any]]]:
        assert family.path is not None
        X, *tables = data.inputs(family.steps, [train, *parts], self.pairwise)
        targets = [take(data.y, rows) for rows in parts]
        values = [getattr(self.models[place], family.path.parameter) for place in places]
        blank = fresh(self.models[places[0]])
        options = data.fit_options(blank, train)
        for value, model in family.path.models(blank, values, X, take(data.y, train), **options):
            readings = [read(model, table, y) for table, y in zip(tables, targets, strict=True)]
            yield from ((place, readings) for place, own in zip(places, values, strict=True) if own == value)

    def _plainly(
        self, family: _Family, place: int, data: Data, train: Indices, parts: Sequence[Indices], read: Reader
    ) -> list[Any] | Failure:
        try:
            with self._checks([place]):
                X, *tables = data.inputs(family.steps, [train, *parts], self.pairwise)
                model = data.fit(self.models[place], X, train)
                readings = [read(model, t, take(data.y, rows)) for t, rows in zip(tables, parts, strict=True)]
        except Exception as error:
            return Failure.of(error)
        self._proven.add(place)
        return readings

    def can_leave_out(self, data: Data) -> bool:
        """Whether `left_out` applies. An early step would have to be fitted again for each row."""
        bare = data.weights is None and not any(family.steps for family in self.families)
        return bare and all(has_closed_form(model, data.X, data.y) for model in self.models)

    def left_out(self, data: Data, rows: Indices, read: ReadPredictions) -> dict[int, Predictions | Failure]:
        """Each setting's prediction for each of `rows` when trained on the others, from about one fit."""
        X, y = take(data.X, rows), take(data.y, rows)
        found: dict[int, Predictions | Failure] = {}
        for family in self.families:
            try:
                models = left_out_models([self.models[place] for place in family.places], X, y)
            except Exception as error:
                found |= dict.fromkeys(family.places, Failure.of(error))
                continue
            for place, (model, in_doubt) in zip(family.places, models, strict=True):
                doubted = np.flatnonzero(in_doubt)
                refits = [
                    self._plainly(family, place, data, np.delete(rows, at), [rows[[at]]], read)
                    for at in doubted
                ]
                failure = next((refit for refit in refits if isinstance(refit, Failure)), None)
                order = np.arange(len(rows))
                order[doubted] = len(rows) + np.arange(len(doubted))
                parts = [read(model, X, y), *(refit[0] for refit in refits if isinstance(refit, list))]
                found[place] = failure or (joined(parts).take(order) if refits else parts[0])
        return found

    def refit(self, data: Data, rows: Indices, place: int) -> Any:
        """The whole estimator, fitted on these rows."""
        return data.fit(self.estimators[place], take(data.X, rows), rows)


def _split(estimator: Any) -> tuple[tuple[Step, ...], Any]:
    """A plain Pipeline's early steps and its last. A subclass may resample or route, so it stays whole."""
    if type(estimator) is not Pipeline or not hasattr(estimator.steps[-1][1], "fit"):
        return (), estimator
    steps: list[Step] = []
    for _, transformer in estimator.steps[:-1]:
        if transformer is not None and not isinstance(transformer, str):
            steps.append(Step(transformer, fingerprint(steps[-1].key if steps else "", transformer)))
    return tuple(steps), estimator.steps[-1][1]


def _is_pairwise(estimator: Any) -> bool:
    """Whether X is a matrix of kernels or distances, whose columns are rows too."""
    try:
        return bool(get_tags(estimator).input_tags.pairwise)
    except AttributeError:
        return False


@dataclass(frozen=True)
class _CrossFit:
    candidates: Candidates
    data: Data
    splits: Sequence[tuple[Indices, Indices]]
    read: Reader
    of_training: Callable[[Any], Any] | None

    def __call__(self, split: int) -> dict[int, Any]:
        train, test = self.splits[split]
        found = self.candidates.fit(
            self.data, train, [test, train] if self.of_training else [test], self.read
        )
        return {place: own if isinstance(own, Failure) else self._kept(*own) for place, own in found.items()}

    def _kept(self, tested: Any, trained: Any = None) -> Any:
        return (tested, self.of_training(trained)) if self.of_training else tested


def cross_fit(
    learner: Learner,
    data: Data,
    splits: Iterable[tuple[Indices, Indices]],
    read: Reader,
    *,
    settings: Sequence[Setting] | None = None,
    of_training: Callable[[Any], Any] | None = None,
    seed: int = 0,
    jobs: int = -1,
    name: str = "The learner",
) -> list[list[Any]]:
    """`result[setting][split]`, for `settings` (the learner's grid by default; `[{}]` is the plain estimator).

    Splits are any (train, test) row numbers: rows may repeat, and the sides may overlap. `read(model, X, y)`
    is usually a `ReadPredictions`. Parameter paths are used where they exist, and calls that share `data`
    share fitted preprocessing. A failed fit raises InputError. With `of_training`, the training rows are read
    too, and each entry is a pair: the test rows' reading, and this function of the training rows'.
    """
    pairs = [(np.asarray(train), np.asarray(test)) for train, test in splits]
    candidates = Candidates(learner, settings, seed)
    work = _CrossFit(candidates, data, pairs, read, of_training)
    table: list[list[Any]] = [[None] * len(pairs) for _ in candidates.settings]
    with progress("Fitting", len(pairs)) as advance:

        def keep(split: int, found: Any) -> None:
            for place, readings in ({0: found} if isinstance(found, Failure) else found).items():
                if isinstance(readings, Failure):
                    setting = describe(candidates.settings[place])
                    raise InputError(f"{name} failed{setting and f' with {setting}'}. {readings.error}")
                table[place][split] = readings
            advance(1)

        run_locally(work, [[split] for split in range(len(pairs))], keep, jobs)
    return table
