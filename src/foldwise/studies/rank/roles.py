"""Which columns name the data sets, runs, folds and models, and which hold the scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal

import numpy as np
import polars as pl

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, check_choice, listed, quoted
from foldwise.core.limits import MODELS, check_limit
from foldwise.core.notes import Note
from foldwise.files.table import Table
from foldwise.stats.differences import as_scores
from foldwise.studies.rank.names import NOT_SCORES, ONE_FOLD, ONE_RUN, ROLES, reads_as
from foldwise.studies.rank.sources import SEARCH_SCORE

_FRACTION = r"^-?\d*[.,]\d*[1-9]\d*%?$"
_STARTS_AS_NUMBER = r"(?i)^\W*\d[\d.,]*(e[-+]?\d+)?(\W|$)|^[-+]?inf(inity)?$"
_NAME_THE_MODELS = "Name the models (--models)"


@dataclass(frozen=True, kw_only=True)
class ResultColumns:
    """The columns of a table of results, by role. Each of `scores` is one `across`, or the one column of values."""

    dataset: str | None = None
    run: str | None = None
    fold: str | None = None
    model_column: str | None = None
    value: str | None = None
    models: Sequence[str] = ()
    scores: Mapping[str, Floats] = field(default_factory=dict)
    across: Literal["model", "dataset", "fold"] | None = None

    @property
    def names_rows(self) -> bool:
        return bool(self.dataset or self.run or self.fold)

    def taken(self) -> list[str]:
        names = [self.dataset, self.run, self.fold, self.model_column, self.value]
        if self.model_column is None:
            names += self.models
        return [name for name in names if name is not None]


def _scores_in(table: Table, names: Sequence[str]) -> dict[str, Floats]:
    numbers = {name: table.numbers(name, missing_ok=True, spread_ok=True).to_numpy() for name in names}
    return {name: as_scores(cells, name, missing_ok=True) for name, cells in numbers.items()}


def _share_matching(cells: pl.Series, pattern: str) -> float:
    return int(cells.str.contains(pattern).sum()) / max(cells.count(), 1)


def columns_named_as(role: str, table: Table) -> list[str]:
    """Names come before ids. A model may be called REP or Data, and a column called split may say train or test."""
    found = []
    for name in table.names:
        if reads_as(ROLES[role], name):
            cells = table.text(name).unique()
            names_parts = reads_as(".*(split|cv)", name) and _share_matching(cells, r"\d") < 0.5
            if not names_parts and _share_matching(cells, _FRACTION) <= 0.5:
                found.append(name)
    return sorted(found, key=lambda name: reads_as(".*id", name))


def resolved(asked: ResultColumns, table: Table) -> tuple[ResultColumns, list[str]]:
    """What the user named, with the rest taken from the columns' names and all their cells; and notes."""
    named_as = {role: columns_named_as(role, table) for role in ROLES}
    columns = _with_named_roles(asked, table, named_as)
    if columns.fold is None and (folds := _fold_columns(columns, table)):
        return _across_folds(columns, table, folds), []
    if columns.model_column is None:
        columns = replace(columns, models=[table.find(name) for name in columns.models])
    for names in (columns.taken(), list(columns.models)):
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"{quoted(twice[0])} is named twice.")
    taken = columns.taken()
    free = [name for name in table.names if name not in taken]
    numbers, shares = _numbers_and_text(table, free)
    if columns.dataset is None:
        texts = [name for name, share in shares.items() if share < 0.5]
        dataset = max(texts, key=lambda name: table.text(name).n_unique(), default=None)
        columns = replace(columns, dataset=dataset)
    # A column with even one number in it is a column of scores, so that its stray text is refused.
    candidates = [name for name in free if shares.get(name, 1) and name != columns.dataset]
    others = {*table.index_columns, *chain(*named_as.values())}
    candidates = _named_as_scores([name for name in candidates if name not in others])
    columns, notes = _with_folds_by_label(columns, table, named_as["fold"])
    if columns.model_column is not None or columns.value is not None:
        return _long(columns, table, candidates, asked.model_column is not None), notes
    if not columns.names_rows:
        advice = "If the rows are folds, number them in a column (--fold)."
        notes.append(Note(f"Each row is taken as an independent data set. {advice}", "reading"))
    if columns.models:
        return replace(columns, scores=_scores_in(table, columns.models), across="model"), notes
    columns = _wide(columns, table, candidates, numbers)
    if unused := [name for name in table.names if name not in (*columns.taken(), *columns.scores)]:
        notes.append(f"Not taken as models: {listed(unused)}. {_NAME_THE_MODELS} to choose otherwise.")
    return columns, notes


def _with_named_roles(asked: ResultColumns, table: Table, named_as: Mapping[str, list[str]]) -> ResultColumns:
    roles = {role: table.find(str(name)) for role in ROLES if (name := getattr(asked, role)) is not None}
    taken = [*roles.values(), *asked.taken()]
    for role, names in named_as.items():
        if free := [name for name in names if name not in taken]:
            roles.setdefault(role, free[0])
    return replace(asked, **roles)  # type: ignore[arg-type]


def _numbers_and_text(table: Table, names: Sequence[str]) -> tuple[dict[str, Floats], dict[str, float]]:
    """The columns of numbers; and for each other column, the share of its cells that start as numbers do."""
    numbers: dict[str, Floats] = {}
    shares = {}
    for name in names:
        try:
            numbers |= _scores_in(table, [name])
        except InputError:
            shares[name] = _share_matching(table.text(name), _STARTS_AS_NUMBER)
    return numbers, shares


def _named_as_scores(names: Sequence[str]) -> list[str]:
    scores = [name for name in names if not reads_as(NOT_SCORES, name)]
    errors = [name for name in scores if reads_as(".* se", name)]
    # Standard errors come one to a model; a lone ResNet-SE is a model.
    return [name for name in scores if name not in errors or 2 * len(errors) < len(scores)]


def _with_folds_by_label(
    columns: ResultColumns, table: Table, named_as_folds: Sequence[str]
) -> tuple[ResultColumns, list[str]]:
    """Cells such as "Fold 3" or "seed 2" say what their column is, whatever it is called."""

    def most_read_as(pattern: str, name: str) -> bool:
        labels = set(table.text(name).to_list()) - {None}
        return 2 * sum(reads_as(pattern, label) for label in labels) > len(labels)

    name = columns.dataset
    if columns.fold is not None:
        return columns, []
    if columns.run is not None and most_read_as(ONE_FOLD, columns.run):
        return replace(columns, run=None, fold=columns.run), []
    if name is not None and (name in named_as_folds or most_read_as(ONE_FOLD, name)):
        note = Note(f"Column {quoted(name)} names folds, which are not independent data sets.", "reading")
        return replace(columns, dataset=None, fold=name), [note]
    if name is not None and columns.run is None and most_read_as(ONE_RUN, name):
        return replace(columns, dataset=None, run=name), []
    return columns, []


def _fold_columns(columns: ResultColumns, table: Table) -> dict[str, list[str]]:
    """By metric, the columns that each hold a fold, as "split0_test_score" and "Fold 1" do."""
    found: dict[str, list[str]] = {}
    taken = columns.taken()
    for name in table.names:
        if of_search := SEARCH_SCORE.fullmatch(name):
            found.setdefault(of_search[2], []).append(name)
        elif name not in taken and reads_as(r"(fold|split) ?\d+", name):
            found.setdefault("score", []).append(name)
    return found


def _across_folds(columns: ResultColumns, table: Table, folds: Mapping[str, list[str]]) -> ResultColumns:
    if columns.model_column is None:
        raise InputError("Each fold has a column here. Which column names the models (--model-column)?")
    if columns.value is None and len(folds) > 1:
        raise InputError(f"The folds have several metrics, {listed(folds)}. Choose one (--value).")
    metric = columns.value or next(iter(folds))
    check_choice("metric", metric, folds)
    return replace(columns, value=metric, scores=_scores_in(table, folds[metric]), across="fold")


def _long(columns: ResultColumns, table: Table, candidates: Sequence[str], was_asked: bool) -> ResultColumns:
    if columns.model_column is None:
        raise InputError("A column of values needs a column of model names too; name it (--model-column).")
    if not columns.names_rows:
        if was_asked and columns.value is None and len(candidates) > 1:
            return replace(columns, scores=_scores_in(table, candidates), across="dataset")
        raise InputError(
            f"Column {quoted(columns.model_column)} names the models, but none names the data sets; name it "
            "(--dataset). If each other column is a data set, name just the model column (--model-column)."
        )
    if columns.value is None and len(candidates) != 1:
        choices = f" Choose from {listed(candidates)}." if candidates else ""
        raise InputError(f"Which column holds the scores? Name it (--value).{choices}")
    value = table.find(columns.value or candidates[0])
    return replace(columns, value=value, scores=_scores_in(table, [value]))


def _wide(
    columns: ResultColumns, table: Table, candidates: Sequence[str], numbers: Mapping[str, Floats]
) -> ResultColumns:
    if {"fit_time", "score_time"} <= set(table.names):
        raise InputError("This is one model's cross-validation. Give a dict of such results, by model.")
    check_limit(len(candidates), MODELS, "models")
    _scores_in(table, [name for name in candidates if name not in numbers])  # Refuses their text.
    counts = []
    # A matrix, or a frame made from one, has nothing but models.
    if list(candidates) != [str(number) for number in range(len(candidates))]:
        counts = _counts_among({name: numbers[name] for name in candidates})
    if counts and not columns.names_rows:
        columns = replace(columns, dataset=max(counts, key=lambda name: len(np.unique(numbers[name]))))
    scores = {name: numbers[name] for name in candidates if name not in counts}
    if len(scores) < 2 and (others := [name for name in table.names if name not in scores]):
        raise InputError(
            f"A comparison needs at least two models; got {len(scores)}, as {listed(others)} cannot be "
            "taken for scores. If a column names the models, give it (--model-column); else list them (--models)."
        )
    return replace(columns, scores=scores, across="model")


def _counts_among(columns: Mapping[str, Floats]) -> list[str]:
    """The columns of whole numbers that are ids or sizes. One that could be either is refused."""
    known = {name: values[~np.isnan(values)] for name, values in columns.items()}
    whole = [name for name, values in known.items() if len(values) and not (values % 1).any()]
    # Tied ranks are halves, and a table of ranks has whole columns that are models.
    decimal = [np.abs(columns[name]) for name, values in known.items() if whole and (values % 0.5).any()]
    counts = []
    for name in whole:
        values = np.sort(known[name])
        numbers_rows = len(values) > len(columns) and values[0] in (0, 1) and (np.diff(values) == 1).all()
        if not decimal:
            if numbers_rows and all((known[other] > values[-1]).all() for other in known if other != name):
                counts.append(name)
            continue
        least = np.fmin.reduce(decimal)
        most = np.fmax.reduce(decimal)
        sizes = np.abs(columns[name])
        if numbers_rows or values[-1] > 2 * np.nanmax(most):
            counts.append(name)
        elif ((sizes < least / 2) | (sizes > 2 * most)).any():
            raise InputError(
                f"Column {quoted(name)} has whole numbers unlike the scores beside it. Is it a model or a count? "
                f"{_NAME_THE_MODELS}."
            )
    return counts
