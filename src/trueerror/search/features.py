"""From a column to the conditions on it, each in words."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Context
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.column import Column
from trueerror.stats.arrays import Array, block_slices
from trueerror.stats.search.cells import Cells
from trueerror.stats.search.search import FEWEST_ROWS

_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
# A number with more values than this is cut into ranges.
_MOST_LEVELS = 10
# The cuts need not be exact quantiles, so they come from about this many rows.
_ROWS_TO_CUT = 10_000
_DATE = re.compile(r"\d[-/. ]\w{1,9}[-/., ]+\d|^\d{4}-\d\d$|^[A-Za-z]{3,9} \d{1,2}\w*,? \d{4}")
_DAY = 86_400_000_000


class Feature(NamedTuple):
    name: str
    cells: Cells
    conditions: Sequence[str]


class UnusableError(Exception):
    """A column that cannot define a slice. The message says what it is, such as "ids"."""


def feature_of(column: Column) -> Feature:
    name = column.name
    if column.holds_lists:
        raise UnusableError("lists")
    absent = column.missing()
    if absent is not None and absent.all():
        raise UnusableError("empty")
    known = column if absent is None else column.take(np.flatnonzero(~absent))
    codes, count, runs = _of_text(known) if column.is_text else _of_numbers(known, known.values)
    if absent is not None:
        everywhere = np.full(len(column), count)
        everywhere[~absent] = codes
        codes, count, runs = everywhere, count + 1, runs | {f"{name} is missing": (count, count + 1)}
    if count < 2:
        raise UnusableError("constant")
    if not runs:
        raise UnusableError(f"no value in {FEWEST_ROWS} rows")
    starts, stops = np.array(list(runs.values())).T
    codes = codes.astype(np.min_scalar_type(count - 1), copy=False)
    return Feature(name, Cells(codes, count, starts, stops), list(runs))


# Each row's cell, the number of cells, and each condition's run of cells.
_Cut = tuple[Array, int, dict[str, tuple[int, int]]]


def _some(values: Array) -> Array:
    if values.size <= _ROWS_TO_CUT:
        return values
    # Evenly spaced rows could fall in step with a column that repeats.
    return values[np.sort(np.random.default_rng(0).integers(values.size, size=_ROWS_TO_CUT))]


def _of_text(column: Column) -> _Cut:
    cells = column.values.gather(_some(np.arange(len(column))))
    try:
        if column.kind != "words":
            return _of_numbers(column, column.numbers())
        if cells.n_unique() > _MOST_LEVELS and len(cells[0]) < 40 and _DATE.search(cells[0].strip()):
            return _of_dates(column)
    except InputError as error:
        if (cells.n_unique() > _MOST_LEVELS and column.kind != "words") or "dates" in str(error).rpartition(
            " as "
        )[2]:
            raise UnusableError(f"unreadable: {str(error).removesuffix('.')}") from None
    if 2 * cells.n_unique() <= len(cells) and len(column.coded.distinct) <= limits.SLICES:
        return _categories(column)
    lengths = column.values.str.len_chars().to_numpy()
    # Chinese has no spaces, but ids are plain ASCII.
    if cells.str.contains(r"\S\s+\S|[^\x00-\x7f]").mean() > 0.5:
        return _ranges(lengths, f"length of {column.name}", _number_cuts)
    return _categories(column) if len(column.coded.distinct) <= limits.SLICES else (lengths * 0, 2, {})


def _of_numbers(column: Column, values: Array) -> _Cut:
    seems_few = np.unique(_some(values)).size <= _MOST_LEVELS and np.isfinite([column.low, column.high]).all()
    if seems_few and len(column.coded.distinct) <= _MOST_LEVELS:
        return _categories(column)
    return _ranges(values, column.name, _number_cuts)


def _categories(column: Column) -> _Cut:
    codes, names, _ = column.labels(limits.SLICES, "categories")
    is_common = np.bincount(codes) >= FEWEST_ROWS
    common = np.flatnonzero(is_common)
    runs = {f"{column.name} = {names[code]}": (cell, cell + 1) for cell, code in enumerate(common.tolist())}
    if is_common.all():
        return codes, len(names), runs
    # The rare ones share a last cell, which is in no condition.
    return np.where(is_common, np.cumsum(is_common) - 1, common.size)[codes], max(common.size + 1, 2), runs


def _of_dates(column: Column) -> _Cut:
    def cuts(quantiles: Array, _: Array) -> dict[float, str]:
        """Whole days, where those still tell the quantiles apart."""
        days = np.unique(quantiles // _DAY)
        step, unit = (_DAY, "D") if days.size == quantiles.size else (1_000_000, "s")
        ends = (quantiles // step + 1) * step - 1
        return {
            end: str(np.datetime64(end, "us").astype(f"M8[{unit}]")).replace("T", " ")
            for end in ends.tolist()
        }

    return _ranges(column.times().astype(np.int64), column.name, cuts, above="after")


def _number_cuts(quantiles: Array, some: Array) -> dict[float, str]:
    """With as few digits as leave each cut about where it was, so that the words say exactly which rows are meant."""
    found, ordered = {}, np.sort(some)
    for quantile in quantiles[np.isfinite(quantiles)].tolist():
        rounded = [
            float(Context(digits, rounding).create_decimal(quantile))
            for digits in range(2, 18)
            for rounding in (ROUND_HALF_EVEN, ROUND_CEILING)
        ]
        places = np.searchsorted(ordered, np.array([*rounded, quantile]).astype(_wide(some)), side="right")
        cut = rounded[int(np.argmax(np.abs(places[:-1] - places[-1]) <= some.size / 200))]
        found[cut] = f"{cut:.0f}" if cut == round(cut) and abs(cut) < 1e15 else repr(cut)
    return found


def _wide(values: Array) -> np.dtype[Any]:
    """A float32 0.1 is no more than 0.1 to its owner."""
    return values.dtype if values.dtype.kind == "f" else np.dtype(float)


def _ranges(
    values: Array, name: str, cuts_of: Callable[[Array, Array], dict[float, str]], above: str = "over"
) -> _Cut:
    some = _some(values)
    cuts = sorted(cuts_of(np.unique(np.quantile(some, _QUANTILES, method="inverted_cdf")), some).items())
    codes = np.zeros(values.size, np.uint8)
    for rows in block_slices(values.size):
        block, own = np.ascontiguousarray(values[rows]), codes[rows]
        for cut, _ in cuts:
            own += (block > cut).view(np.uint8)
    # A cut at the largest value has nothing above it.
    count, runs = int(codes.max()) + 1, {}
    for start, stop in combinations(range(count + 1), 2):
        ends = [f"{above} {cuts[start - 1][1]}"] if start else []
        ends += [f"up to {cuts[stop - 1][1]}"] if stop < count else []
        runs[f"{name} {', '.join(ends) or 'is not missing'}"] = start, stop
    return codes, count, runs
