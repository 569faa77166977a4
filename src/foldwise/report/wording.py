"""Numbers and names of methods as people read them, for verdicts, tables and pages alike."""

import math

from foldwise.core.estimate import Estimate


def decimals_for(estimate: Estimate) -> int:
    """Two significant digits of the interval's width; without an interval, four of the value."""
    ends = [abs(end) for end in (estimate.low, estimate.high) if 0 < abs(end) < math.inf]
    if 0 < (width := estimate.high - estimate.low) < math.inf:
        decimals = 1 - math.floor(math.log10(width))
        # An end must not read as zero when it is not, since a verdict may hang on that.
        needed = -math.floor(math.log10(2 * min(ends)))
        return max(decimals, min(needed, decimals + 3), 0)
    size = max([*ends, abs(estimate.value) if math.isfinite(estimate.value) else 0])
    return 4 if size == 0 or 0.001 <= size <= 1 else max(3 - math.floor(math.log10(size)), 0)


def number(value: float, decimals: int | None = None) -> str:
    if math.isnan(value):
        return "undefined"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    decimals = decimals_for(Estimate(value)) if decimals is None else decimals
    return f"{value:.4g}" if decimals > 9 or abs(value) >= 1e15 else f"{value:z,.{decimals}f}"


def interval(estimate: Estimate) -> str:
    """'0.7314 to 0.8326', or nothing where there is no interval."""
    if math.isnan(estimate.low) or math.isnan(estimate.high):
        return ""
    decimals = decimals_for(estimate)
    return f"{number(estimate.low, decimals)} to {number(estimate.high, decimals)}"


def with_interval(estimate: Estimate, confidence: float) -> str:
    """'0.8237 (95% interval 0.7358 to 0.8868)'."""
    value = number(estimate.value, decimals_for(estimate))
    ends = interval(estimate)
    return f"{value} ({percent(confidence)} interval {ends})" if ends else value


def p_value(p: float) -> str:
    if math.isnan(p):
        return "undefined"
    return "< 0.0001" if p < 0.0001 else "1" if p == 1 else f"{p:.4f}"


def p_phrase(p: float) -> str:
    text = p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"
