"""Dates in their common spellings. Whether the day or the month comes first is never guessed."""

import polars as pl

from foldwise.core.number_text import BadCell

_TIME = (
    r"(?:[T ]+(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:\.[0-9]+)?))? ?(?<half>[AP]M)?"
    r" ?(?:Z|UTC|(?<sign>[-+])(?<zone_hour>[0-9]{2}):?(?<zone_minute>[0-9]{2})?)?)?$"
)
_YEAR = "(?<year>[0-9]{4})"
_SHORT_YEAR = "(?<year>[0-9]{2})"
_MONTH = "(?<month>[0-9]{1,2})"
_DAY = "(?<day>[0-9]{1,2})"
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_NAMED = rf"(?<month>{'|'.join(_MONTHS)})[A-Z]*\.?"
_SPELLINGS = (
    f"^{_YEAR}[-/.年]{_MONTH}[-/.月]{_DAY}日?",
    f"^{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}",
    f"^{_MONTH}[-/]{_DAY}[-/]{_YEAR}",
    f"^{_DAY}[- ]?{_NAMED}[- ]?(?<year>[0-9]{{4}}|[0-9]{{2}})",
    f"^{_NAMED} {_DAY},? {_YEAR}",
    f"^{_DAY}/{_MONTH}/{_SHORT_YEAR}",
    f"^{_MONTH}/{_DAY}/{_SHORT_YEAR}",
    # Without their leading zeros, these would as likely be version numbers.
    f"^(?<day>[0-9]{{2}})[-.](?<month>[0-9]{{2}})[-.]{_SHORT_YEAR}",
    f"^(?<month>[0-9]{{2}})-(?<day>[0-9]{{2}})-{_SHORT_YEAR}",
)
_SHORT_YEAR_FIRST = f"^{_SHORT_YEAR}[-/.](?<month>[0-9]{{2}})[-/.](?<day>[0-9]{{2}})"
_FIRST_SHORT_YEAR = 1950
_ADVICE = "Write dates as 2024-12-31."


def parse_dates(text: pl.Series, *, local: bool = False) -> pl.Series:
    """Dates, or times in UTC, null where a cell is none. With `local`, offsets from UTC are overlooked."""
    text = text.str.to_uppercase()
    fitting = [spelling for spelling in _SPELLINGS if text.str.contains(spelling + _TIME).any()]
    readings = [_read(text, spelling, local) for spelling in fitting or _SPELLINGS[:1]]
    best, *others = sorted(readings, key=pl.Series.null_count)
    for other in others:
        if other.null_count() == best.null_count() and (differs := best != other).any():
            raise BadCell(differs, "which may have the day or the month first,", _ADVICE)
    if best.count() and not text.str.contains("[0-9]{4}").any():
        _check_short_years(best, _read(text, _SHORT_YEAR_FIRST, local))
    return best.dt.date() if (best == best.dt.truncate("1d")).all() else best


def _check_short_years(dates: pl.Series, year_first: pl.Series) -> None:
    """A year of two digits comes last and lies in 1950 to 2049, unless another reading is more compact."""
    if year_first.count() >= dates.count() and _years_spanned(year_first) < _years_spanned(dates):
        raise BadCell(dates != year_first, "which may have the day or the year first,", _ADVICE)
    if _years_spanned(dates) > 90:
        raise BadCell(dates == dates.max(), "whose century is not clear,", _ADVICE)


def _years_spanned(dates: pl.Series) -> int:
    years = dates.dt.year().drop_nulls().to_numpy()
    return int(years.max() - years.min())


def _read(text: pl.Series, spelling: str, local: bool) -> pl.Series:
    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    month = pl.col("month").replace(_MONTHS, [str(number) for number in range(1, 13)])
    year = pl.col("year").cast(pl.Int32)
    in_full = (
        pl.when(year < 100)
        .then(_FIRST_SHORT_YEAR + (year + 100 - _FIRST_SHORT_YEAR % 100) % 100)
        .otherwise(year)
    )
    day = pl.concat_str(in_full, month, "day", separator="-").str.to_datetime(
        "%Y-%m-%d", time_unit="us", strict=False
    )
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(part("hour")).otherwise(part("hour") % 12 + 12 * (half == "PM"))
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    zone = 0 if local else sign * (60 * part("zone_hour") + part("zone_minute"))
    seconds = 60 * (60 * hour + part("minute") - zone) + part("second")
    parts = text.str.extract_groups(spelling + _TIME).struct.unnest()
    moment = day + pl.duration(microseconds=(1e6 * seconds).round().cast(pl.Int64))
    return parts.select(moment.alias(text.name)).to_series()
