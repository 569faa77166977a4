"""Columns of ids and sizes that only their numbers tell from scores."""

from collections.abc import Mapping

import numpy as np

from foldwise.core.arrays import Floats


def counts_among(columns: Mapping[str, Floats], first: str) -> list[str]:
    """Whole numbers far above the fractions beside them; and a `first` column that numbers the rows."""
    known = {name: values[~np.isnan(values)] for name, values in columns.items()}
    whole = [name for name, values in known.items() if len(values) and not (values % 1).any()]
    # Tied ranks are halves, and a table of ranks has whole columns that are models.
    reach = max((np.abs(values).max() for values in known.values() if (values % 0.5).any()), default=np.inf)
    return [
        name
        for name in whole
        if (known[name].max() if name == first else np.median(known[name])) / 2 > reach
        or (name == first and _numbers_rows(name, columns))
    ]


def _numbers_rows(name: str, columns: Mapping[str, Floats]) -> bool:
    """Whether a column holds 1, 2, 3… for longer than ranks could, and the next does not rise with it."""
    values, others = columns[name], [column for other, column in columns.items() if other != name]
    ordered = np.sort(values[~np.isnan(values)])
    if not others or len(ordered) <= len(columns) or ordered[0] > 1 or (np.diff(ordered) != 1).any():
        return False
    with np.errstate(all="ignore"):
        return not np.corrcoef(values, others[0])[0, 1] > 0.9
