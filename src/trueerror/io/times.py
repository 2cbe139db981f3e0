"""Dates and times in their usual spellings."""

from __future__ import annotations

import polars as pl

from trueerror.errors import InputError
from trueerror.io.codes import Coded
from trueerror.io.labels import PADDING
from trueerror.io.options import reading_option
from trueerror.io.style import Cells
from trueerror.stats.arrays import Array

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBER = {name[:size]: i + 1 for i, name in enumerate(_MONTHS) for size in (3, 4, 9)}
_CLOCK = (
    r"(?:(?:t|,? +(?:at )?)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:[.,][0-9]+)?))?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?<sign>[+-])(?<zone_hour>[0-9]{2}):?(?<zone_minute>[0-9]{2})?)?)?"
)
_PART = "[0-9]{1,4}|[a-z]{3,9}"
_GAP = "(?:[-/.,] ?| )"
_MOMENT = rf"^(?<a>{_PART}){_GAP}(?<b>{_PART})(?:{_GAP}(?<c>[0-9]{{1,4}}))?\.?{_CLOCK}$"
_ISO = "^[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}:[0-5][0-9])?$"
_ORDERS = {"ymd": "abc", "dmy": "cba", "mdy": "cab"}


def parse_times(column: Cells, coded: Coded) -> Array:
    codes, distinct = coded
    text = pl.Series(distinct).cast(pl.String)
    # Timestamps as programs write them need none of the patterns below, which are slow.
    if text.str.contains(_ISO).all():
        whole = (text + " 00:00:00").str.head(19).str.replace("T", " ", literal=True)
        moments = whole.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False, cache=False)
        if not moments.null_count():
            return moments.to_numpy()[codes]
    text = text.str.strip_chars(PADDING).str.to_lowercase()
    parts = (
        text.str.replace(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +", "")
        .str.replace(r"([0-9])(?:st|nd|rd|th)\b(?: of)?", "${1}")
        .str.replace(r"^([12][0-9]{3})([01][0-9])([0-3][0-9])(?:\.0)?$", "${1}-${2}-${3}")
        .str.replace(r"^([12][0-9]{3})(?:\.0)?$", "${1}-01")
        .str.extract_groups(_MOMENT)
        .struct.unnest()
    )
    stated = column.style.dates
    readings = {order: _moments(parts, order) for order in ([stated] if stated else _ORDERS)}
    best = min(readings.values(), key=pl.Series.null_count)
    if best.null_count():
        row = int(best.is_null().to_numpy()[codes].argmax())
        raise InputError(
            f"{column.title} should hold dates, but {column.cite(row)} is not "
            f"one{f' in the order {stated!r}' if stated else ', or not in the order of the others'}. Write "
            "dates like 2025-04-03 or 2025-04-03 14:30. In a spreadsheet, format serial numbers as dates."
        )
    for other in readings.values():
        if not other.null_count() and not other.equals(best):
            row = int((other != best).to_numpy()[codes].argmax())
            one, two = (moments[int(codes[row])] for moments in (best, other))
            raise InputError(
                f"{column.title} holds {column.cite(row)}, which could be {one:%d %B %Y} or {two:%d %B %Y}. "
                "Give the order of day, month and year, 'dmy', 'mdy' or 'ymd', as "
                f"{reading_option('dates')}."
            )
    return best.to_numpy()[codes]


def _moments(parts: pl.DataFrame, order: str) -> pl.Series:
    """Each cell read in one order, or null. A long year or a month's name fixes the order for its own cell."""
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    long_a, named_a, named_b = a.str.contains("^[0-9]{4}$"), a.str.contains("[a-z]"), b.str.contains("[a-z]")
    year, month, day = (pl.col(name) for name in _ORDERS[order])
    first = pl.lit("1")

    def fields(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
        return pl.struct(year=year, month=month, day=day)

    date = (
        pl.when(long_a).then(fields(a, b, c.fill_null("1")))
        .when(c.is_null()).then(fields(pl.when(b.str.len_bytes() == 4).then(b), a, first))
        .when(named_a).then(fields(c, a, b))
        .when(named_b).then(fields(c, b, a))
        .otherwise(fields(year, month, day))
    )  # fmt: skip
    return parts.with_columns(date.alias("date")).unnest("date").select(_date() + _time_of_day()).to_series()


def _date() -> pl.Expr:
    year, day = pl.col("year").cast(pl.Int32, strict=False), pl.col("day")
    short = pl.col("year").str.len_bytes() == 2
    full_year = (
        pl.when(short)
        .then(year + pl.when(year < 69).then(2000).otherwise(1900))
        .when(year >= 1000)
        .then(year)
    )
    month = pl.col("month").replace({name: str(number) for name, number in _MONTH_NUMBER.items()})
    return (
        pl.format("{}-{}-{}", full_year, month, day)
        .str.to_date("%Y-%m-%d", strict=False)
        .cast(pl.Datetime("us"))
    )


def _time_of_day() -> pl.Expr:
    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * (half == "pm"))
    zone = (60 * number("zone_hour") + number("zone_minute")) * pl.when(pl.col("sign") == "-").then(
        -1
    ).otherwise(1)
    seconds = 60 * (60 * hour + number("minute") - zone) + number("second")
    is_valid = (number("hour") < 24) & (number("minute") < 60) & (number("second") < 61)
    return pl.when(is_valid).then((seconds * 1e6).round().cast(pl.Int64)).cast(pl.Duration("us"))
