"""Limits of size. Each is far above real use, and is checked before the memory is taken."""

from foldwise.core.errors import InputError

CLASSES = 2_000
PAIRED_CLASSES = 300
MODELS = 500
RESAMPLES = 1_000_000
RESAMPLED_TOTALS = 200_000_000
SUBGROUPS = 1_000
AVERAGED_PARTS = 10_000
ONE_HOT_WIDTH = 10_000
CELL_LENGTH = 1_000_000


def check_limit(count: int, limit: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise InputError(f"There are {count:,} {what}; the limit is {limit:,}. {advice}".rstrip())
