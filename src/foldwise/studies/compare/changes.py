"""The items that a model gets right and its reference does not, and the other way round."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from foldwise.core.arrays import Array, Codes, Column
from foldwise.core.errors import counted
from foldwise.core.predictions import Predictions
from foldwise.core.ties import difference
from foldwise.inference.designs import is_constant_within

if TYPE_CHECKING:
    import polars as pl


def _outcomes(model: Predictions, better: str | None) -> Array | None:
    """Whether each row is right, or its score; None unless rows have labels or a score each."""
    if model.labels is not None:
        return model.labels == model.truth
    if model.label_names:
        return (model.values == model.truth).all(axis=1)
    if better is None or model.values is None:
        return None
    if model.values.ndim == 1:
        return model.values
    tries, passes = model.values.T
    return passes / tries


def _answers(model: Predictions, codes: Any, rows: Array) -> list[Any]:
    if model.label_names:
        names = np.array(model.label_names, str)
        return [", ".join(names[held > 0]) for held in codes[rows]]
    return [model.classes[code] for code in codes[rows]] if model.classes else codes[rows].tolist()


@dataclass(frozen=True)
class Changes:
    """The positions of the rows that `model` fixed and broke, beside `reference`.

    Tries and runs are paired only by their numbers, so an item that has several is judged by its mean over them.
    Its first row then stands for it, and `means` has each row's item's mean, by model.
    """

    model: str
    reference: str
    fixed: Array
    broken: Array
    means: Mapping[str, Array] | None = None

    @classmethod
    def of(
        cls,
        models: Mapping[str, Predictions],
        model: str,
        reference: str,
        better: str | None,
        items: Codes | None,
    ) -> Self | None:
        new = _outcomes(models[model], better)
        old = _outcomes(models[reference], better)
        if new is None or old is None:
            return None
        sign = -1 if better == "lower" else 1
        if items is None:
            gain = sign * np.subtract(new, old, dtype=np.float64)
            return cls(model, reference, np.flatnonzero(gain > 0), np.flatnonzero(gain < 0))
        _, first, codes, counts = np.unique(items, return_index=True, return_inverse=True, return_counts=True)
        new, old = (np.bincount(codes, own) / counts for own in (new, old))
        gain = sign * difference(new, old)
        means = {model: new[codes], reference: old[codes]}
        return cls(model, reference, np.sort(first[gain > 0]), np.sort(first[gain < 0]), means)

    def sentence(self, unit: str) -> str:
        if self.means is not None:
            items = counted(len(self.fixed), "item")
            return f"{self.model} does better on {items} and worse on {len(self.broken):,}."
        return f"{self.model} fixes {counted(len(self.fixed), unit)} and breaks {len(self.broken):,}."

    def to_dict(self) -> dict[str, Any]:
        counts = {"fixed": len(self.fixed), "broken": len(self.broken)}
        return {"model": self.model, "reference": self.reference, **counts}


@dataclass(frozen=True)
class Items:
    """The user's columns that identify and describe `count` rows, of which those at `kept` were scored.

    `repeated` has each row's item, if items have a row for each try or run.
    """

    count: int
    ids: Mapping[str, Column]
    described_by: Mapping[str, Column]
    kept: Array | None = None
    repeated: Codes | None = None

    @property
    def of_scored_rows(self) -> Codes | None:
        return self.repeated if self.repeated is None or self.kept is None else self.repeated[self.kept]

    def frame_of(self, changes: Sequence[Changes], models: Mapping[str, Predictions]) -> "pl.DataFrame":
        """The broken rows of each model come first."""
        import polars as pl

        from foldwise.core.series import as_series

        known = {**(self.ids or {"index": np.arange(self.count)}), **self.described_by}
        if self.repeated is not None:
            known = {name: own for name, own in known.items() if is_constant_within(self.repeated, own)}
            known = known or {"index": np.arange(self.count)}
        series = {name or "subgroup": as_series(name, column) for name, column in known.items()}
        frames = []
        for each in changes:
            rows = np.append(each.broken, each.fixed)
            new = models[each.model]
            columns: dict[str, Any] = {
                "model": np.full(len(rows), each.model),
                "reference": np.full(len(rows), each.reference),
                "change": np.repeat(["broken", "fixed"], [len(each.broken), len(each.fixed)]),
            }
            if new.classes or new.label_names:
                columns["truth"] = _answers(new, new.truth, rows)
            for when, name in (("before", each.reference), ("after", each.model)):
                model = models[name]
                answers = model.values if model.labels is None else model.labels
                columns[when] = (
                    _answers(model, answers, rows) if each.means is None else each.means[name][rows]
                )
            places = rows if self.kept is None else self.kept[rows]
            own = {f"{name}_" if name in columns else name: series[name].gather(places) for name in series}
            frames.append(pl.DataFrame(own | columns, strict=False))
        return pl.concat(frames, how="vertical_relaxed")
