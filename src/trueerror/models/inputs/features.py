"""What each column of a raw table is: numbers, dates, categories, free text or an identifier."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from trueerror.data.repeats import is_id_name
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.labels import MISSING_WORDS, PADDING
from trueerror.io.table import Table
from trueerror.models.inputs.roles import own_name, table_of
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed, option

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["numbers", "dates", "categories", "text", "identifier"]

MOST_CATEGORIES = 30
_FEWEST_IDS = 20
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE_FORMS = (
    "[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}",
    "[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}",
    f"[0-9]{{1,2}}[-/. ]+{_MONTH}[-/., ]+[0-9]{{2,4}}",
    f"{_MONTH}[. ]+[0-9]{{1,2}},? [0-9]{{4}}",
)
# A date may be followed by a time, but not by a remark.
_DATE = rf"(?i)^\s*(?:{'|'.join(_DATE_FORMS)})(?:\s*$|,?[T ]+[0-9]{{1,2}}:)"


def feature_table(data: Any) -> Table | None:
    """Named columns for a table, a matrix or a list of texts. Sparse matrices and images have none."""
    if (table := table_of(data)) is not None:
        return table
    if hasattr(data, "toarray"):
        return None
    try:
        array = np.asarray(data, dtype=object if isinstance(next(iter(data)), str) else None)
    except (TypeError, ValueError, RuntimeError):
        return None
    if array.ndim not in (1, 2):
        return None
    matrix = array.reshape(len(array), -1)
    names = [f"x{i}" for i in range(matrix.shape[1])]
    return Table(names, len(matrix), lambda i: as_column(matrix[:, i], names[i], names[i], lists=True))


def features_of(
    data: Any, table: Table | None, taken: frozenset[str], drop: Any, kept: Array | None = None
) -> Table | None:
    if table is None and as_names(drop):
        raise InputError(f"{option('drop')} names columns, but the data have no named columns. Pass a frame.")
    found = (
        feature_table(data)
        if table is None
        else narrowed(table, feature_positions(table, taken, as_names(drop)))
    )
    return found if found is None or kept is None else found.take(kept)


def feature_positions(table: Table, taken: frozenset[str], drop: Sequence[str] = ()) -> list[int]:
    dropped = {own_name(table, name) for pattern in table.parted(drop) for name in table.matching(pattern)}
    if both := dropped & taken:
        raise InputError(
            f"{option('drop')} names {listed(both)}, which is the target, the groups or the time."
        )
    return [i for i, name in enumerate(table.names) if name not in taken and name not in dropped]


def narrowed(table: Table, positions: Sequence[int]) -> Table:
    names = [table.names[i] for i in positions]
    return Table(names, len(table), lambda i: table.column_at(positions[i]), table.source, table.findings)


def as_names(names: Any) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else [str(name) for name in names]


def columns_of(table: Table, most: int | None = None) -> Iterator[Column]:
    """The columns that hold one plain value in each row."""
    for position in range(len(table.names))[:most]:
        try:
            column = table.column_at(position)
        except InputError:
            # The user's own model may well understand a column that no check here does.
            continue
        if not column.holds_lists:
            yield column


def _present(column: Column) -> tuple[Column, Array]:
    """The cells that hold a value, and their rows. Here a word such as ``?`` is never a value."""
    if column.is_text:
        words = column.values.fill_null("").str.strip_chars(PADDING).str.to_lowercase()
        rows = np.flatnonzero(~words.is_in([*MISSING_WORDS, ""]).to_numpy())
    else:
        rows = np.flatnonzero(column.values == column.values)
    return column if len(rows) == len(column) else column.take(rows), rows


def kind_of(column: Column) -> Kind:
    present, _ = _present(column)
    if not len(present):
        return "numbers"
    if not present.is_text or _all_numbers(present):
        return "identifier" if _numbers_rows(present) else "numbers"
    if present.values.str.contains(_DATE).all():
        return "dates"
    distinct = len(present.coded.distinct)
    words = present.values.head(1000).str.count_matches(
        r"[\p{Han}\p{Hiragana}\p{Katakana}]|\w+(?:[-_.@]\w+)*"
    )
    if distinct > MOST_CATEGORIES and words.mean() >= (2 if 2 * distinct > len(present) else 3):
        return "text"
    return "identifier" if distinct == len(present) >= _FEWEST_IDS else "categories"


def is_kind(column: Column, kind: Kind) -> bool:
    try:
        return kind_of(column) == kind
    except InputError:
        return False


def _all_numbers(column: Column) -> bool:
    from trueerror.io.numerals import are_numbers

    return column.kind != "words" and bool(are_numbers(column.values).all())


def _numbers_rows(column: Column) -> bool:
    """Whether these numbers only tell the rows apart: a counter, or unique values under an id's name."""
    if len(column) < _FEWEST_IDS or not (
        is_id_name(column.name) or str(column.values[0]).strip() in ("0", "1")
    ):
        return False
    numbers = numbers_of(column)
    if (np.rint(numbers) != numbers).any():
        return False
    if is_id_name(column.name):
        return len(np.unique(numbers)) == len(numbers)
    return bool((np.diff(numbers) > 0).all() and numbers[-1] <= 1.1 * len(numbers))


def numbers_of(column: Column) -> Array:
    """Floats, with NaN where there is no value."""
    if not column.is_text:
        return column.values.astype(float, copy=False)
    present, rows = _present(column)
    numbers = np.full(len(column), np.nan)
    numbers[rows] = present.numbers() if len(rows) else []
    return numbers


def days_of(column: Column) -> Array:
    """Days since 1970, with NaN where there is no date."""
    present, rows = _present(column)
    days = np.full(len(column), np.nan)
    days[rows] = present.times().astype(np.int64) / 86_400e6 if len(rows) else []
    return days


def comparable(column: Column) -> tuple[Array, bool]:
    """Floats that are equal where the cells are, and whether they are the column's own numbers."""
    try:
        if not column.is_text or kind_of(column) == "numbers":
            return numbers_of(column), True
    except InputError:
        # Numbers in a doubtful spelling can still be told apart.
        pass
    return column.coded.codes.astype(float), False


def kinds_of(table: Table) -> dict[str, Kind]:
    if len(set(table.names)) < len(table.names):
        twice = {name for name in table.names if table.names.count(name) > 1}
        raise InputError(
            f"Several columns are named {listed(twice)}. Rename them, or leave them out with {option('drop')}."
        )
    kinds = {name: kind_of(table.column(name)) for name in table.names}
    if set(kinds.values()) == {"identifier"}:
        # With nothing else to learn from, a counter is meant as the feature.
        return {n: "categories" if table.column(n).kind == "words" else "numbers" for n in table.names}
    return kinds


def typed_frame(table: Table, kinds: dict[str, Kind]) -> pl.DataFrame:
    """A file's cells as numbers, dates and text, parsed once rather than in every fold."""
    import polars as pl

    def typed(name: str) -> pl.Series:
        column = table.column(name)
        if kinds[name] == "dates":
            return (
                (pl.Series(days_of(column), nan_to_null=True) * 86_400e6)
                .round()
                .cast(pl.Int64)
                .cast(pl.Datetime("us"))
            )
        return pl.Series(numbers_of(column)) if kinds[name] == "numbers" else column.text()

    return pl.DataFrame({name: typed(name) for name in table.names})


def preparation_findings(table: Table, kinds: dict[str, Kind]) -> Iterator[Finding]:
    """Say what was made of each column, since a wrong guess changes the model."""
    treatments: dict[Kind, str] = {
        "numbers": "numbers, scaled, with gaps filled by the median",
        "dates": "dates, as days",
        "categories": "categories, one column for each",
        "text": "free text, as word weights",
        "identifier": "identifiers, left out",
    }
    by_kind = {kind: [name for name in kinds if kinds[name] == kind] for kind in treatments}
    said = [f"{listed(names, 4)} as {treatments[kind]}" for kind, names in by_kind.items() if names]
    yield Finding(
        "features-assumed", "note", f"took {'; '.join(said)}. All of this is fitted on training rows only."
    )
    for name in by_kind["categories"]:
        present, _ = _present(table.column(name))
        if present.kind != "words":
            from trueerror.io.numerals import are_numbers

            row = int((~are_numbers(present.values)).arg_max() or 0)
            message = (
                f"{present.mention} holds mostly numbers, but also {present.cite(row)}, so it was taken as "
                "categories. If it is an amount, correct or empty such cells."
            )
            yield Finding("numbers-as-categories", "warning", message)
