"""Whether a higher or a lower value of a metric is better."""

from typing import Literal, get_args

from foldwise.core.errors import check_choice

Better = Literal["higher", "lower"]


def check_direction(better: object) -> None:
    check_choice("direction", better, get_args(Better))


def sign_of(better: str) -> int:
    """The factor that makes a larger value the better one."""
    return 1 if better == "higher" else -1
