"""The items that a model gets right and its reference does not, and the other way round."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from foldwise.core.arrays import Array, Column
from foldwise.core.errors import counted
from foldwise.core.predictions import Predictions

if TYPE_CHECKING:
    import polars as pl


def _merit(model: Predictions, better: str | None) -> Array | None:
    """Higher where a row is answered better; None unless rows have labels or a score each."""
    if model.labels is not None:
        return model.labels == model.truth
    if model.label_names:
        return (model.values == model.truth).all(axis=1)
    if better is not None and model.values is not None and model.values.ndim == 1:
        return model.values if better == "higher" else -model.values
    return None


def _answers(model: Predictions, codes: Any, rows: Array) -> list[Any]:
    if model.label_names:
        names = np.array(model.label_names, str)
        return [", ".join(names[held > 0]) for held in codes[rows]]
    return [model.classes[code] for code in codes[rows]] if model.classes else codes[rows].tolist()


@dataclass(frozen=True)
class Changes:
    """The positions of the rows that `model` fixed and broke, beside `reference`."""

    model: str
    reference: str
    fixed: Array
    broken: Array

    @classmethod
    def of(
        cls, models: Mapping[str, Predictions], model: str, reference: str, better: str | None
    ) -> Self | None:
        new, old = _merit(models[model], better), _merit(models[reference], better)
        if new is None or old is None:
            return None
        return cls(model, reference, np.flatnonzero(new > old), np.flatnonzero(new < old))

    def sentence(self, unit: str) -> str:
        return f"{self.model} fixes {counted(len(self.fixed), unit)} and breaks {len(self.broken):,}."

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "fixed": len(self.fixed), "broken": len(self.broken)}


@dataclass(frozen=True)
class Items:
    """The user's columns that identify and describe `count` rows, of which those at `kept` were scored."""

    count: int
    ids: Mapping[str, Column]
    described_by: Mapping[str, Column]
    kept: Array | None = None

    def frame_of(self, changes: Sequence[Changes], models: Mapping[str, Predictions]) -> "pl.DataFrame":
        """The broken rows of each model come first."""
        import polars as pl

        from foldwise.core.series import as_series

        known = {**(self.ids or {"index": np.arange(self.count)}), **self.described_by}
        series = {name or "subgroup": as_series(name, column) for name, column in known.items()}
        frames = []
        for each in changes:
            rows = np.append(each.broken, each.fixed)
            new, old = models[each.model], models[each.reference]
            columns: dict[str, Any] = {
                "model": np.full(len(rows), each.model),
                "reference": np.full(len(rows), each.reference),
                "change": np.repeat(["broken", "fixed"], [len(each.broken), len(each.fixed)]),
            }
            if new.classes or new.label_names:
                columns["truth"] = _answers(new, new.truth, rows)
            for name, model in (("before", old), ("after", new)):
                columns[name] = _answers(model, model.values if model.labels is None else model.labels, rows)
            places = rows if self.kept is None else self.kept[rows]
            own = {f"{name}_" if name in columns else name: series[name].gather(places) for name in series}
            frames.append(pl.DataFrame(own | columns, strict=False))
        return pl.concat(frames, how="vertical_relaxed")
