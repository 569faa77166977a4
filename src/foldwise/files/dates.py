"""Dates in their common spellings. Whether the day or the month comes first is never guessed."""

import polars as pl

from foldwise.files.numbers import BadCell

_TIME = (
    r"(?:[T ]+(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:\.[0-9]+)?))? ?(?<half>[AP]M)?"
    r" ?(?:Z|UTC|(?<sign>[-+])(?<zone_hour>[0-9]{2}):?(?<zone_minute>[0-9]{2})?)?)?$"
)
_YEAR, _MONTH, _DAY = "(?<year>[0-9]{4})", "(?<month>[0-9]{1,2})", "(?<day>[0-9]{1,2})"
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_NAMED = rf"(?<month>{'|'.join(_MONTHS)})[A-Z]*\.?"
_SPELLINGS = (
    f"^{_YEAR}[-/.年]{_MONTH}[-/.月]{_DAY}日?",
    f"^{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}",
    f"^{_MONTH}[-/]{_DAY}[-/]{_YEAR}",
    f"^{_DAY}[- ]{_NAMED}[- ]{_YEAR}",
    f"^{_NAMED} {_DAY},? {_YEAR}",
)


def parse_dates(text: pl.Series) -> pl.Series | None:
    """Dates, or times in UTC, null where a cell is none; None if the column does not start like dates."""
    start = text.drop_nulls().head(20).str.to_uppercase()
    spellings = [spelling + _TIME for spelling in _SPELLINGS]
    readings = [_read(text, pattern) for pattern in spellings if start.str.contains(pattern).any()]
    if not readings:
        return None
    best, *others = sorted(readings, key=pl.Series.null_count)
    for other in others:
        if other.null_count() == best.null_count() and (differs := best != other).any():
            raise BadCell(differs, "which may have the day or the month first,", "Write dates as 2024-12-31.")
    return best.dt.date() if (best == best.dt.truncate("1d")).all() else best


def _read(text: pl.Series, pattern: str) -> pl.Series:
    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    month = pl.col("month").replace(_MONTHS, [str(number) for number in range(1, 13)])
    day = pl.concat_str("year", month, "day", separator="-").str.to_datetime(
        "%Y-%m-%d", time_unit="us", strict=False
    )
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(part("hour")).otherwise(part("hour") % 12 + 12 * (half == "PM"))
    zone = (60 * part("zone_hour") + part("zone_minute")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(
        1
    )
    seconds = 60 * (60 * hour + part("minute") - zone) + part("second")
    parts = text.str.to_uppercase().str.extract_groups(pattern).struct.unnest()
    moment = day + pl.duration(microseconds=(1e6 * seconds).round().cast(pl.Int64))
    return parts.select(moment.alias(text.name)).to_series()
