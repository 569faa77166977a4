"""A label typed in two ways, which would be counted as two classes or groups without anyone noticing."""

import polars as pl

from foldwise.core.errors import quoted
from foldwise.files.header import folded
from foldwise.files.numbers import BadCell

_RARER_BY = 5
_TRUTH_WORDS = ("true", "false", "yes", "no")


def check_spellings(labels: pl.Series, found: list[str]) -> None:
    """Refuse a rare "FEMALE" or "Female." among many "Female". Labels such as "AA" and "Aa" are distinct."""
    alike: dict[str, list[str]] = {}
    for label in sorted(found):
        alike.setdefault(folded(label).rstrip("."), []).append(label)
    for word, spellings in sorted(alike.items()):
        if len(spellings) > 1 and (word in _TRUTH_WORDS or sum(map(str.isalpha, word)) > 2):
            counts = {label: (labels == label).sum() for label in spellings}
            usual, *_, rare = sorted(spellings, key=lambda label: -counts[label])
            if word in _TRUTH_WORDS or _RARER_BY * counts[rare] <= counts[usual]:
                advice = "Spell them alike or, if they do differ, rename one."
                raise BadCell(
                    labels == rare, f"which looks like another spelling of {quoted(usual)},", advice
                )
