"""The check on a single number that the formulas here share."""

import math
from numbers import Real

from foldwise.core.errors import InputError, quoted


def check_number(value: float, name: str, least: float = -math.inf, most: float = math.inf) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or not least <= value <= most:
        lower = f", at least {least:g}" if least > -math.inf else ""
        span = f" from {least:g} to {most:g}" if most < math.inf else lower
        raise InputError(f"{name} must be a finite number{span}; got {quoted(value)}.")
    return float(value)
