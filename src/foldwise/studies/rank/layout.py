"""Which columns name the data sets, runs, folds and models, and which hold the scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from foldwise.core.errors import InputError, listed, quoted
from foldwise.studies.rank.sheet import Sheet

_NAMED = "( ?(name|id|no|number|index))?s?"
_ROLES = {
    "dataset": re.compile(f"(data ?set|data|task|problem|benchmark|corpus|数据集){_NAMED}"),
    "run": re.compile(
        f"(run|repeat|repetition|rep|replicate|replication|resample|seed|random seed|trial){_NAMED}"
    ),
    "fold": re.compile(f"(cv ?)?(fold|split){_NAMED}"),
    "model_column": re.compile(
        f"(model|algorithm|method|classifier|regressor|learner|estimator|模型|算法){_NAMED}"
    ),
}
_NOT_SCORES = re.compile(
    r"(.* )?id|index( \d+)?|unnamed \d+|column 1|.+ (std|sd|stdev|se)|(std|sd) .+|((train|test) )?size"
    r"|((n|no|num|number)( of)? ?)?(rows|instances|samples|examples|features|attributes|classes)"
)
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*%?")
_A_FOLD = re.compile(r"(cv ?)?(fold|split) ?\d+")
_STARTS_AS_NUMBER = re.compile(r"\W*\d[\d.,]*(e[-+]?\d+)?(\W|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """A wide table has a column for each of `models`; a long one has `model_column` and `value`.

    With a `model_column` alone, each row is a model and each of `dataset_columns` a data set.
    """

    dataset: str | None = None
    run: str | None = None
    fold: str | None = None
    model_column: str | None = None
    value: str | None = None
    models: Sequence[str] = ()
    dataset_columns: Sequence[str] = ()

    def taken(self) -> list[str]:
        roles = (self.dataset, self.run, self.fold, self.model_column, self.value)
        return [name for name in roles if name is not None] + ([] if self.model_column else list(self.models))


def words_of(name: object) -> str:
    return re.sub(r"[\W_]+", " ", str(name).casefold()).strip()


def columns_named_as(role: str, sheet: Sheet) -> list[str]:
    """The columns whose names suggest this role, names before ids."""
    found = [
        name
        for name in sheet.names
        if _ROLES[role].fullmatch(words_of(name)) and _can_name(name, sheet.preview(name))
    ]
    return sorted(found, key=lambda name: words_of(name).endswith("id"))


def _can_name(name: str, cells: Sequence[object]) -> bool:
    """A model may be called REP or Data, and a column called split may say train or test."""
    texts = [str(cell) for cell in cells]
    if words_of(name) == "split" and 2 * sum(any(map(str.isdigit, text)) for text in texts) < len(texts):
        return False
    return 2 * sum(bool(_FRACTION.fullmatch(text)) for text in texts) <= len(texts)


def resolved(asked: Layout, sheet: Sheet) -> tuple[Layout, list[str]]:
    """What the user named, with the rest taken from the columns' names and contents; and notes."""
    layout = _as_spelt(asked, sheet)
    for role in _ROLES:
        free = [name for name in columns_named_as(role, sheet) if name not in layout.taken()]
        if free and getattr(layout, role) is None:
            layout = replace(layout, **{role: free[0]})
    if layout.model_column is None:
        layout = replace(layout, models=[sheet.find(name) for name in layout.models])
    if twice := [
        name for names in (layout.taken(), layout.models) for name in names if names.count(name) > 1
    ]:
        raise InputError(f"{quoted(twice[0])} is named twice.")
    free = [name for name in sheet.names if name not in layout.taken()]
    texts = [name for name in free if _is_text(sheet.preview(name), name == sheet.names[0])]
    if layout.dataset is None:
        names = [name for name in free if name == sheet.index or name in texts]
        layout = replace(layout, dataset=max(names, key=lambda n: len(set(sheet.preview(n))), default=None))
    numeric = [name for name in free if name not in texts and name != layout.dataset]
    others = {name for role in _ROLES for name in columns_named_as(role, sheet)}
    scores = [name for name in numeric if name not in others and not _NOT_SCORES.fullmatch(words_of(name))]
    layout, notes = _folds_as_folds(layout, sheet)
    if layout.model_column is not None or layout.value is not None:
        return _long(layout, scores, asked.model_column is not None), notes
    if not layout.models:
        layout = replace(layout, models=[name for name in scores if not _counts_rows(name, sheet)])
        if unused := [name for name in sheet.names if name not in layout.taken()]:
            notes.append(
                f"Not taken as models: {listed(unused)}. Name the models (--models) to choose otherwise."
            )
    return layout, notes


def _as_spelt(asked: Layout, sheet: Sheet) -> Layout:
    roles = (asked.dataset, asked.run, asked.fold, asked.model_column, asked.value)
    dataset, run, fold, model_column, value = (None if name is None else sheet.find(name) for name in roles)
    return Layout(dataset, run, fold, model_column, value, [str(name) for name in asked.models])


def _is_text(cells: Sequence[object], is_first: bool) -> bool:
    """A column with even one score in it is a column of scores, so that its stray text is refused."""
    numeric = sum(not isinstance(cell, str) or bool(_STARTS_AS_NUMBER.match(cell)) for cell in cells)
    return 2 * numeric < len(cells) if is_first else bool(cells) and not numeric


def _counts_rows(name: str, sheet: Sheet) -> bool:
    """Whether a first column is 1, 2, 3… for longer than ranks could be."""
    cells = [str(cell) for cell in sheet.preview(name)] if name == sheet.names[0] else []
    return len(cells) > len(sheet.names) and any(
        cells == [str(number) for number in range(start, start + len(cells))] for start in (0, 1)
    )


def _folds_as_folds(layout: Layout, sheet: Sheet) -> tuple[Layout, list[str]]:
    if layout.dataset is None or layout.fold is not None:
        return layout, []
    labels = sheet.preview(layout.dataset)
    if layout.dataset in columns_named_as("fold", sheet) or all(
        _A_FOLD.match(words_of(cell)) for cell in labels
    ):
        note = f"Column {quoted(layout.dataset)} names folds, which are not independent data sets."
        return replace(layout, dataset=None, fold=layout.dataset), [note]
    return layout, []


def _long(layout: Layout, scores: Sequence[str], model_column_was_named: bool) -> Layout:
    if layout.model_column is None:
        raise InputError("A column of values needs a column of model names too; name it (--model-column).")
    if not (layout.dataset or layout.run or layout.fold):
        if model_column_was_named and layout.value is None and len(scores) > 1:
            return replace(layout, dataset_columns=scores)
        raise InputError(
            f"Column {quoted(layout.model_column)} names the models, but none names the data sets; name it "
            "(--dataset). If each other column is a data set, name just the model column (--model-column)."
        )
    if layout.value is None and len(scores) != 1:
        choices = f" Choose from {listed(scores)}." if scores else ""
        raise InputError(f"Which column holds the scores? Name it (--value).{choices}")
    return replace(layout, value=layout.value or scores[0])
