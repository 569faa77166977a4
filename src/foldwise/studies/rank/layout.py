"""Which columns name the data sets, runs, folds and models, and which hold the scores."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.limits import MODELS, check_limit
from foldwise.studies.rank.counts import counts_among
from foldwise.studies.rank.sheet import Sheet

_NAMED = "( ?(name|id|no|nr|num|number|idx|index))?s?"
_RUN = "run|repeat|repetition|rep|replicate|replication|resample|seed|random seed|trial|iter|iteration"
_FOLD = "((cv|k|outer|test|val|validation) ?)?(fold|split)"
_ROLES = {
    "dataset": re.compile(f"(data ?set|data|task|problem|benchmark|corpus|数据集){_NAMED}"),
    "run": re.compile(f"({_RUN}|random state){_NAMED}"),
    "fold": re.compile(f"({_FOLD}|cv){_NAMED}"),
    "model_column": re.compile(
        f"(model|algorithm|method|classifier|regressor|learner|estimator|模型|算法){_NAMED}"
    ),
}
_NOT_SCORES = re.compile(
    r"(.* )?id|index( \d+)?|unnamed \d+|column 1|.+ (std|sd|stdev)|(std|sd) .+|((train|test) )?size"
    r"|((n|no|num|number)( of)? ?)?(rows|instances|samples|examples|features|attributes|classes)"
)
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*%?")
_A_FOLD = re.compile(rf"{_FOLD} ?\d+")
_A_RUN = re.compile(rf"({_RUN}) ?\d+")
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
    if words_of(name).endswith(("split", "cv")) and 2 * sum(
        any(map(str.isdigit, text)) for text in texts
    ) < len(texts):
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
    errors = [name for name in scores if words_of(name).endswith(" se")]
    # Standard errors come one to a model; a lone ResNet-SE is a model.
    scores = [name for name in scores if name not in errors or 2 * len(errors) < len(scores)]
    layout, notes = _splits_as_splits(layout, sheet)
    if layout.model_column is not None or layout.value is not None:
        return _long(layout, scores, asked.model_column is not None), notes
    if not (layout.dataset or layout.run or layout.fold):
        notes.append(
            "Each row is taken as an independent data set. If the rows are folds, number them in a column (--fold)."
        )
    if not layout.models:
        layout = _wide(layout, scores, sheet)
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


def _wide(layout: Layout, scores: Sequence[str], sheet: Sheet) -> Layout:
    """A first column of ids names the data sets, if nothing else does."""
    check_limit(len(scores), MODELS, "models")
    counts = counts_among({name: sheet.scores(name) for name in scores}, sheet.names[0])
    layout = replace(layout, models=[name for name in scores if name not in counts])
    if sheet.names[0] in counts and not (layout.dataset or layout.run or layout.fold):
        layout = replace(layout, dataset=sheet.names[0])
    if len(layout.models) < 2 and (others := [name for name in sheet.names if name not in layout.models]):
        raise InputError(
            f"A comparison needs at least two models; got {len(layout.models)}, as {listed(others)} cannot be "
            "taken for scores. If a column names the models, give it (--model-column); else list them (--models)."
        )
    return layout


def _splits_as_splits(layout: Layout, sheet: Sheet) -> tuple[Layout, list[str]]:
    """Cells such as "Fold 3" or "seed 2" say what their column is, whatever it is called."""
    if layout.fold is not None:
        return layout, []

    def most_are(pattern: Callable[[str], object], name: str) -> bool:
        cells = {words_of(cell) for cell in sheet.preview(name)}
        return 2 * sum(bool(pattern(cell)) for cell in cells) > len(cells)

    if layout.run is not None and most_are(_A_FOLD.fullmatch, layout.run):
        return replace(layout, run=None, fold=layout.run), []
    if (name := layout.dataset) is None:
        return layout, []
    if name in columns_named_as("fold", sheet) or most_are(_A_FOLD.fullmatch, name):
        note = f"Column {quoted(name)} names folds, which are not independent data sets."
        return replace(layout, dataset=None, fold=name), [note]
    # "Fold1.Rep2" does not tell the size of a fold, so it is a run.
    if layout.run is None and (most_are(_A_FOLD.match, name) or most_are(_A_RUN.match, name)):
        return replace(layout, dataset=None, run=name), []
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
