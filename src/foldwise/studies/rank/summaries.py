"""Rows and columns that only summarise the others, such as a mean row."""

import re

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.ties import TOLERANCE
from foldwise.studies.rank.layout import words_of

_CORE = (
    "totals?|sum|means?|averages?|avg|median|overall|std|sd|stdev|deviation|wins|losses|ranks?|geomean"
    "|best|worst|max|min|maximum|minimum"
    "|summe|gesamt|mittelwert|durchschnitt|moyenne|promedio|平均值?|均值|平均序值|合计|总计"
)
_OTHER = (
    "grand|sub|geometric|arithmetic|macro|standard|dev|of|over|all|across|data|sets?|datasets?|tasks"
    r"|score|accuracy|acc|error|auc|rmse|f1|ranking|ties|n|\d+"
)
_SUMMARY = re.compile(f"(({_OTHER}) )*({_CORE})( ({_CORE}|{_OTHER}))*")
_COINCIDENCE = 1e-5


def is_summary_name(name: object) -> bool:
    return bool(_SUMMARY.fullmatch(words_of(name)))


def is_margin_name(name: object) -> bool:
    """pandas calls its totals All, but so is a data set called."""
    return words_of(name) == "all"


@np.errstate(over="ignore", invalid="ignore")
def summarises(row: Floats, others: Floats, *, suspected: bool = False) -> bool:
    """Whether `row` is the others' mean or sum, to the decimals that it is written with.

    The match must be far too close for chance, unless the name makes it `suspected`; then other summaries count too.
    """
    others = others[:, ~np.isnan(row)]
    row = row[~np.isnan(row)]
    if len(others) < 2 or not len(row) or np.isnan(others).all(axis=0).any():
        return False
    decimals = next((d for d in range(12) if np.allclose(row, row.round(d), rtol=1e-13, atol=0)), 12)
    slack = 0.5 * 10.0**-decimals + TOLERANCE * np.abs(row)
    # Models' scores go together, so only the first column and the gaps between columns count as evidence.
    spreads = np.nanstd(np.column_stack([others[:, 0], np.nan_to_num(np.diff(others, axis=1))]), axis=0)
    if not suspected and np.prod(2 * slack / np.maximum(spreads, 2 * slack)) > _COINCIDENCE:
        return False
    summaries = [np.nanmean(others, axis=0), np.nansum(others, axis=0)]
    if suspected:
        summaries += [summary(others, axis=0) for summary in (np.nanmedian, np.nanmax, np.nanmin)]
        deviation, count = np.nanstd(others, axis=0), (~np.isnan(others)).sum(axis=0)
        summaries += [deviation, deviation * np.sqrt(count / np.maximum(count - 1, 1))]
    return any((np.abs(summary - row) <= slack).all() for summary in summaries)
