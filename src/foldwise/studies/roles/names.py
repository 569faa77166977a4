"""What `compare` is told about its files: which columns hold what, and which file is which model."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, quoted
from foldwise.files.formats import stem_of
from foldwise.studies.roles.tables import column_name, column_names, is_path


@dataclass(frozen=True)
class ColumnNames:
    """`of_rows` names the columns that describe a row whichever the model, by `compare`'s keywords.

    Several columns of subgroups each have a role "by NAME". `of_numbers` is whether the options ask for regression
    or for classes, if they settle it. `checked` columns serve only to show that the models saw the same items.
    """

    truth: str | None
    models: Sequence[str]
    ids: Sequence[str] = ()
    model_column: str | None = None
    value: str | None = None
    of_rows: Mapping[str, str] = field(default_factory=dict)
    of_numbers: bool | None = None
    checked: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        y: Any,
        models: Any,
        of_rows: Mapping[str, Any],
        ids: Any,
        model_column: str | None,
        value: str | None,
    ) -> "ColumnNames":
        """From `compare`'s arguments. `models` may also map each model's name to its column or columns."""
        if isinstance(models, Mapping):
            models = [f"{name}={'+'.join(column_names(own, 'a model'))}" for name, own in models.items()]
        if len(by := column_names(of_rows.get("by"), "by")) > 1:
            of_rows = {**of_rows, "by": None} | {f"by {name}": name for name in by}
        elif by:
            of_rows = {**of_rows, "by": by[0]}
        return cls(
            None if y is None else column_name(y, "y"),
            column_names(models, "models"),
            column_names(ids, "id"),
            model_column,
            value,
            {role: column_name(name, role) for role, name in of_rows.items() if name is not None},
        )

    @property
    def keys(self) -> list[str]:
        """The columns that tell one model's rows apart. An id repeats over runs and tries, and may over the rest."""
        return self._with_ids("time", "macro", "runs", "samples")

    @property
    def item_keys(self) -> list[str]:
        """The columns that tell items apart, where the rows repeat them."""
        repeating = [self.of_rows[role] for role in ("runs", "samples") if role in self.of_rows]
        return [name for name in self._with_ids("time", "macro") if repeating and name not in repeating]

    def _with_ids(self, *roles: str) -> list[str]:
        """Without an id, a moment or a group that runs or tries repeat serves as one."""
        repeats = {"runs", "samples"} & self.of_rows.keys()
        stand_ins = [self.of_rows.get("time"), self.of_rows.get("groups") if repeats else None]
        is_joined = self.model_column is not None or self.value is not None
        ids = self.ids or [name for name in stand_ins if name and is_joined]
        return list(dict.fromkeys([*ids, *(self.of_rows[r] for r in roles if ids and r in self.of_rows)]))

    @property
    def shared(self) -> list[str]:
        """The columns that all models have in common, apart from the ids."""
        return [*([] if self.truth is None else [self.truth]), *self.of_rows.values(), *self.checked]


@dataclass(frozen=True)
class NamedColumns:
    """The columns that the names stand for, notes on how they were read, and where each row came from."""

    truth: Column | None
    outputs: Mapping[str, Column]
    of_rows: Mapping[str, Column]
    notes: Sequence[str] = ()
    place: Callable[[int], str] | None = None
    ids: Mapping[str, Column] = field(default_factory=dict)

    def by_keyword(self) -> dict[str, Column]:
        """`of_rows`, with several columns of subgroups as one mapping."""
        by = {role[3:]: column for role, column in self.of_rows.items() if role.startswith("by ")}
        others = {role: column for role, column in self.of_rows.items() if not role.startswith("by ")}
        return others | ({"by": by} if by else {})


def sources_by_name(data: Any) -> dict[str, Any]:
    """One table, a list of paths of which each may be NAME=PATH, or a dict of paths or frames."""
    if isinstance(data, Mapping) and data and all(is_path(v) or hasattr(v, "columns") for v in data.values()):
        return {str(name): source for name, source in data.items()}
    paths = [data] if is_path(data) else data
    if not (isinstance(paths, list | tuple) and paths and all(map(is_path, paths))):
        return {"model": data}
    named = [_named(str(path)) for path in paths]
    stems = Counter(stem_of(path) for name, path in named if name is None)
    sources: dict[str, Any] = {}
    for name, path in named:
        if name is None:
            name = stem_of(path) if max(stems.values()) == 1 else str(Path(path).with_suffix(""))
        if path in sources.values():
            raise InputError(f"The file {quoted(path)} is named twice.")
        if name in sources:
            raise InputError(f"Two files would be the model {quoted(name)}. Name each, as in NAME=PATH.")
        sources[name] = path
    return sources


def _named(text: str) -> tuple[str | None, str]:
    """A path that exists is taken whole, since a folder may be called lr=0.1."""
    name, _, path = text.partition("=")
    if name and path and not Path(text).exists():
        return name, str(Path(path).expanduser())
    return None, text
