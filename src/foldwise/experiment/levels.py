"""The categories of new rows in the spelling that training saw. Saving a table again often respells them."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from foldwise.core.errors import InputError, counted, listed, quoted
from foldwise.core.labels import spelling
from foldwise.core.series import as_text

# Fewer rows may all be new by chance.
_ROWS_TO_REFUSE = 20
_PADDED_NUMBER = re.compile(r"(-?)0*(\d+)(?:(\.\d*[1-9])0*|\.0*)?")


def _meaning(level: str) -> str:
    """The same for True, TRUE and 1; for 01, 1 and 1.0; for 1.10 and 1.1; and with any kind of space or a full stop."""
    text = " ".join(spelling(level).split()).removesuffix(".")
    if number := _PADDED_NUMBER.fullmatch(text):
        return "".join(filter(None, number.groups()))
    return {"true": "1", "false": "0"}.get(text, text)


def respelt(column: pl.Series, levels: Sequence[str], mostly_rare: bool = False) -> pl.Series | None:
    """The column with each cell that can mean only one level spelt as that level; None if nothing changes.

    With `mostly_rare`, training kept only a few common levels of many, so rows may well have none of them.
    """
    cells = as_text(column)
    is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
    new = cells.filter(~cells.is_in([level.strip() for level in levels]))
    if new.is_empty():
        return None if is_text else cells
    by_meaning = defaultdict(list)
    for level in levels:
        by_meaning[_meaning(level)].append(level)
    meant = {cell: by_meaning[_meaning(cell)] for cell in new.unique()}
    matches = {cell: candidates[0] for cell, candidates in meant.items() if len(candidates) == 1}
    unseen = new.filter(~new.is_in(list(matches)))
    if len(unseen):
        examples = listed(unseen.unique(maintain_order=True), 3)
        if len(unseen) == cells.count() >= _ROWS_TO_REFUSE and not mostly_rare:
            raise InputError(
                f"Column {quoted(column.name)} holds {examples}, but none of the levels that the model knows: "
                f"{listed(list(filter(None, levels)), 3)}. Code it as in training or, if all are new, leave it empty."
            )
        logging.getLogger("foldwise").warning(
            "Column %s has a new or rare level, which the model does not know, in %s of %s: %s.",
            quoted(column.name),
            f"{len(unseen):,}",
            counted(len(cells), "row"),
            examples,
        )
    if is_text and not matches:
        return None
    unchanged = column.cast(pl.String) if is_text else cells
    return cells.replace_strict(matches, default=None, return_dtype=pl.String).fill_null(unchanged)
