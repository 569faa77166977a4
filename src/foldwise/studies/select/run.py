"""The record of a finished run: all that is needed to score it again, and no score."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from foldwise.core.arrays import Codes, Floats, Label
from foldwise.core.estimate import Estimate, plain
from foldwise.experiment.failure import Failure
from foldwise.experiment.fingerprint import fingerprint
from foldwise.experiment.fits import Fits
from foldwise.experiment.store import RunFolder
from foldwise.learners.learner import Setting
from foldwise.metrics import Metric
from foldwise.metrics.registry import metrics_of_input
from foldwise.metrics.tagging import TAGS
from foldwise.studies.target import metrics_for, metrics_in


@dataclass(frozen=True)
class Run:
    """`design` is `Splits.to_dict()`; `search` says in words how settings were chosen; `settings` are plain data."""

    classes: tuple[Label, ...]
    positive: int | None
    costs: Floats | None
    design: dict[str, Any]
    search: str
    metrics: list[str]
    test: str
    rope: float
    confidence: float
    seed: int
    notes: list[str]
    scheme: str | None
    blend: str | None
    cautions: list[str]
    importance: dict[str, Estimate]
    settings: dict[str, list[Setting]]
    outcomes: dict[str, Fits | Failure]
    groups: Codes | None
    weights: Floats | None

    @property
    def task(self) -> str:
        if any(isinstance(fits, Fits) and fits.predictions.has("tags") for fits in self.outcomes.values()):
            return "tagging"
        return "classification" if self.classes else "regression"

    def metrics_named(self, metric: Any) -> list[Metric]:
        """One metric or a list, checked against this run's target."""
        if self.task == "tagging":
            return metrics_of_input(TAGS, None, metrics_in(metric), self.scheme)
        return metrics_for(metrics_in(metric), self.classes, self.positive, self.costs)

    @property
    def units(self) -> int:
        """How many independent things there are: groups, or else rows."""
        return self.design["rows"] if self.groups is None else int(self.groups.max()) + 1


_PLAIN = [field.name for field in fields(Run)][:-4]
_ABSENT_FROM_EARLIER_RUNS: dict[str, Any] = {"scheme": None, "blend": None, "cautions": [], "importance": {}}


def plain_setting(setting: Setting) -> dict[str, Any]:
    """JSON has no infinity, and an estimator's repr is all that a table needs of it."""
    return {
        name: str(value) if value is not None and plain_value(value) is None else plain_value(value)
        for name, value in setting.items()
    }


def plain_value(value: Any) -> Any:
    return " ".join(repr(value).split()) if hasattr(value, "get_params") else plain(value)


def save(run: Run, folder: RunFolder, keys: Mapping[str, str], model: dict[str, Any]) -> None:
    """The fits and the model are already in the folder. The manifest comes last, and makes them the run."""
    groups = None
    given = {"group": run.groups, "weight": run.weights}
    if of_rows := {name: column for name, column in given.items() if column is not None}:
        groups = f"groups-{fingerprint(of_rows)}.parquet"
        folder.write_table(groups, of_rows)
    learners = {
        name: {"settings": run.settings[name]}
        | ({"error": outcome.error} if isinstance(outcome, Failure) else {"fits": keys[name]})
        for name, outcome in run.outcomes.items()
    }
    recorded = plain({name: getattr(run, name) for name in _PLAIN})
    folder.finish({**recorded, "learners": learners, "groups": groups, "model": model})


def _estimate(stored: dict[str, Any]) -> Estimate:
    known = {field: value for field, value in stored.items() if value is not None}
    return Estimate(known.pop("value", math.nan), **known)


def restore(folder: RunFolder) -> Run:
    with folder.finished() as manifest:
        manifest = _ABSENT_FROM_EARLIER_RUNS | manifest
        recorded = {name: manifest[name] for name in _PLAIN}
        classes = recorded["classes"] = tuple(recorded["classes"])
        recorded["costs"] = None if recorded["costs"] is None else np.array(recorded["costs"])
        learners, groups = manifest["learners"], manifest["groups"]
        recorded["importance"] = {name: _estimate(loss) for name, loss in manifest["importance"].items()}
        table = folder.read_table(groups) if groups else ()
        of_rows = {column.name: column.to_numpy() for column in table}
        return Run(
            **recorded,
            settings={name: entry["settings"] for name, entry in learners.items()},
            outcomes={
                name: Failure(entry["error"])
                if "error" in entry
                else folder.read_fits(entry["fits"], classes, manifest["positive"])
                for name, entry in learners.items()
            },
            groups=of_rows.get("group"),
            weights=of_rows.get("weight"),
        )
