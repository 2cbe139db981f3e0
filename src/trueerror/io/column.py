"""One column as the user has it, converted only when its role is known."""

from __future__ import annotations

import math
import string
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.codes import Coded, code_numbers, code_text, is_ascii, recode
from trueerror.io.labels import MISSING_WORDS, PADDING, Labels, canonical, in_order, typed
from trueerror.io.location import Location, Where
from trueerror.io.style import Style
from trueerror.stats.arrays import Array, extremes
from trueerror.stats.cached import cached
from trueerror.wording import listed, option

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["words", "whole", "fractional"]
_HEAD = 256


def array_row(row: int) -> Location:
    return Location(row=row + 1)


class ScoreMatrix(NamedTuple):
    """A matrix of finite scores, checked once as a whole, since walking down each of its columns is slow."""

    values: Array
    low: float
    high: float


@dataclass(eq=False)
class Column:
    """``values`` is a NumPy array of numbers or booleans, or a polars series of text. It is never changed."""

    name: str
    values: Any
    # False where `name` is only that of the argument, such as y_true.
    named: bool = True
    where: Where = array_row
    style: Style = Style()  # noqa: RUF009 - immutable
    # The name of the model whose output this is, where that is not the column's own.
    model: str | None = None
    # The matrix that this is a column of. `low` and `high` are then the matrix's.
    matrix: ScoreMatrix | None = None
    # The digits at the head of an unnamed column of scores. They are its class only if the classes are those.
    digits: str | None = None
    # Whether these are only some rows of a large table, whose counts would misstate those of the whole.
    is_excerpt: bool = False

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_text(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def holds_lists(self) -> bool:
        return self.is_text and self.values.dtype.is_nested()

    @property
    def is_numbered(self) -> bool:
        """Whether the name is only the column's position, and so never that of a class."""
        return self.style.header_row == 0

    def not_single(self) -> InputError:
        return InputError(
            f"{self.title} holds lists or objects, where one value for each row is needed. Scores for each class "
            f"go in {option('y_score')}. Multi-label data need {option('task')} set to 'multilabel', and lists of "
            "references need 'text'."
        )

    @property
    def title(self) -> str:
        """The column, at the start of a sentence."""
        return f"Column {self.name!r}" if self.named else self.name

    @property
    def mention(self) -> str:
        """The column, inside a sentence."""
        return f"column {self.name!r}" if self.named else self.name

    def cite(self, row: int) -> str:
        """A cell and its place, such as ``'0.5' in row 3``."""
        value = self.values[int(row)]
        return f"{listed([value or '']) if self.is_text else value} in {self.where(int(row))}"

    def share(self, rows: int | np.integer[Any]) -> str:
        """Such as ``3 of 40 rows``."""
        return "some rows" if self.is_excerpt else f"{rows:,} of {len(self):,} rows"

    def count(self, values: int) -> str:
        """A number of different values."""
        return f"{'at least ' * self.is_excerpt}{values:,}"

    def take(self, rows: Array) -> Column:
        """The given rows, which still know where they came from."""
        where = self.where
        values = self.values.gather(rows) if self.is_text else self.values[rows]
        return replace(self, values=values, matrix=None, where=lambda row: where(int(rows[row])))

    def text(self) -> pl.Series:
        """The cells as they were written, with null for an empty one."""
        import polars as pl

        return self.values if self.is_text else pl.Series(self.values, nan_to_null=True).cast(pl.String)

    def shown(self) -> pl.Series | None:
        """Each row's value for a person to read, or None where it does not fit in a cell."""
        import polars as pl

        if self.holds_lists or (not self.is_text and self.values.dtype == object):
            cells = self.values.to_list() if self.is_text else self.values
            return pl.Series(
                [" | ".join(map(str, own)) if isinstance(own, list) else own and str(own) for own in cells],
                dtype=pl.String,
            )
        return self.values if self.is_text else pl.Series(self.values, nan_to_null=True)

    def missing(self, labels: frozenset[str] = frozenset()) -> Array | None:
        """Which rows have no value, if any. A word such as NA counts among numbers, unless in ``labels``."""
        if not self.is_text:
            return np.isnan(self.values) if self.values.dtype.kind == "f" and math.isnan(self.low) else None
        if self._starts_numeric and self._plain is not None:
            absent = np.isnan(self._plain)
            return absent if absent.any() else None
        if self._is_digits:
            return None
        blank, marked, rest = self._sorted_cells(labels)
        if marked.any() and len(rest) and _are_values(rest):
            blank |= marked
        return blank.to_numpy()[self._cells.codes] if blank.any() else None

    def takes_na_as(self, labels: frozenset[str] = frozenset()) -> Literal["missing", "label"] | None:
        """What the cells make of a word such as NA. None where other rows could still decide it either way."""
        if not self.is_text or self.holds_lists:
            return None
        if self._starts_numeric and self._plain is not None:
            return "missing" if np.isnan(self._plain).any() else None
        _, marked, rest = self._sorted_cells(labels)
        if not _are_values(rest):
            return "label"
        return None if not marked.any() else "missing" if len(rest) else "label"

    def _sorted_cells(self, labels: frozenset[str]) -> tuple[pl.Series, pl.Series, pl.Series]:
        """Which distinct cells are blank, which are words such as NA, and the others in lower case."""
        words = self._cells.distinct.str.strip_chars(PADDING)
        lower = words.str.to_lowercase()
        blank, marked = words == "", lower.is_in(MISSING_WORDS) & ~words.is_in(list(labels))
        return blank, marked, lower.filter(~blank & ~marked)

    def numbers(self) -> Array:
        """Finite float64."""
        numbers = self._floats
        if not (math.isfinite(self.low) and math.isfinite(self.high)):
            row = int(np.argmin(np.isfinite(numbers)))
            raise InputError(
                f"{self.title} holds {self.cite(row)}, which is not a finite number. "
                "Correct it, or remove the row."
            )
        return numbers

    @property
    def low(self) -> float:
        return float(self._extremes[0])

    @property
    def high(self) -> float:
        return float(self._extremes[1])

    @cached
    def _extremes(self) -> tuple[float, float]:
        if self.matrix:
            return self.matrix.low, self.matrix.high
        return extremes(self._floats if self.is_text else self.values)

    def labels(self, most: int = limits.CLASSES, what: str = "classes") -> Labels:
        """Codes into canonical names, for a column with no missing values."""
        count = len(self.coded.distinct)
        if count > most:
            raise InputError(
                f"{self.title} has {self.count(count)} different values, such as {self.cite(0)}, and the limit is "
                f"{most:,} {what}. If it holds ids or measurements, name another column."
                + (f" If it holds text, set {option('task')} to 'text'." if what == "classes" else "")
            )
        return self._labels

    @cached
    def coded(self) -> Coded:
        """The distinct values as they stand."""
        return self._cells if self.is_text else code_numbers(self.values)

    @cached
    def ids(self) -> Coded:
        """Codes for a column that may hold millions of ids. ``7`` and ``7.0`` are one, ``007`` another."""
        if not self.is_text:
            return self.coded
        if (whole := _as_whole(self.values)) is not None:
            return code_numbers(whole)
        codes, distinct = self._cells
        tidy = distinct.str.strip_chars(PADDING).str.replace(r"^(-?[1-9][0-9]*|0)[.,]00?$", "${1}")
        if not is_ascii(tidy):
            tidy = tidy.str.normalize("NFC")
        if tidy.equals(distinct):
            return self._cells
        merged = code_text(tidy) if (whole := _as_whole(tidy)) is None else code_numbers(whole)
        return Coded(merged.codes[codes], merged.distinct)

    def times(self) -> Array:
        """``datetime64[us]``, in UTC where the cells give a time zone."""
        from trueerror.io.times import parse_times

        return parse_times(self, self.coded)

    @cached
    def kind(self) -> Kind:
        """What the values look like. A stray word does not stop a column from being one of numbers."""
        if not self.is_text:
            return "whole" if self.values.dtype.kind != "f" or _all_whole(self.numbers()) else "fractional"
        if self._starts_numeric and self._plain is not None and not _all_whole(self._plain):
            return "fractional"
        if self._is_digits:
            return "whole"
        from trueerror.io.numerals import are_numbers

        distinct = self._cells.distinct
        # A column of a million ids need not be searched through.
        if len(distinct) > limits.SLICES and not are_numbers(distinct.gather_every(100)).any():
            return "words"
        distinct = distinct.str.strip_chars(PADDING)
        numeric = are_numbers(distinct).to_numpy()
        if 2 * numeric.sum() <= len(distinct):
            return "words"
        if distinct.str.contains(r"^[+-]?[0-9]+$").to_numpy()[numeric].all():
            return "words" if distinct.str.contains("^0[0-9]+$").any() else "whole"
        numbers = self if numeric.all() else self.take(np.flatnonzero(numeric[self._cells.codes]))
        return "whole" if _all_whole(numbers._floats) else "fractional"

    @cached
    def _labels(self) -> Labels:
        codes, distinct = self.coded
        if not self.is_text:
            return Labels(codes, [canonical(value) for value in distinct], distinct.tolist())
        cells = distinct.to_list()
        spelled = [canonical(cell) for cell in cells]
        if self._has_thousands_marks():
            numbers = np.empty(len(cells))
            numbers[codes] = self._floats
            spelled = [canonical(number) for number in numbers]
        names = in_order(set(spelled))
        code_of, cell_of = {name: i for i, name in enumerate(names)}, dict(zip(spelled, cells, strict=True))
        held = [cell_of[name] for name in names] if self.style.sample is None else typed(names)
        return Labels(recode(codes, [code_of[name] for name in spelled], len(names)), names, held)

    def _has_thousands_marks(self) -> bool:
        from trueerror.io.numerals import are_numbers, have_thousands_marks

        if self._is_digits:
            return False
        distinct = self._cells.distinct
        marked = have_thousands_marks(distinct, self.style.decimal).any()
        return marked and are_numbers(distinct).all() and self.kind == "whole"

    @cached
    def _cells(self) -> Coded:
        return code_text(self.values.fill_null("") if self.values.null_count() else self.values)

    @cached
    def _is_digits(self) -> bool:
        """Whether every cell is one digit, as most labels are. That settles many questions without a parser."""
        distinct = self._cells.distinct
        return 0 < len(distinct) <= 10 and set(distinct.to_list()) <= set(string.digits)

    @cached
    def _starts_numeric(self) -> bool:
        """Whether the first cells are fractions or varied numbers, which are quicker to parse than to code."""
        try:
            head = [float(cell.replace(",", ".", 1)) for cell in self.values.head(_HEAD).to_list()]
        except (ValueError, AttributeError):
            return False
        return len(set(head)) > _HEAD // 2 or not _all_whole(np.array(head))

    @cached
    def _plain(self) -> Array | None:
        from trueerror.io.parsing import plain_numbers

        return plain_numbers(self)

    @cached
    def _floats(self) -> Array:
        if not self.is_text:
            return np.ascontiguousarray(self.values, dtype=np.float64)
        from trueerror.io.parsing import written_numbers

        return written_numbers(self) if self._plain is None else self._plain


class Confidence(Column):
    """The probability of whichever class was predicted, in the place of a model's scores."""


def _are_values(words: pl.Series) -> bool:
    from trueerror.io.numerals import are_numbers

    return all((are_numbers(own) | own.is_in(["yes", "no"])).all() for own in (words.head(_HEAD), words))


def _as_whole(cells: pl.Series) -> Array | None:
    """Text as the integers that it spells in the plainest way, so that a file's ids sort as its arrays' do."""
    import polars as pl

    for part in (cells.head(_HEAD), cells):
        numbers = part.cast(pl.Int64, strict=False)
        if numbers.null_count() or not (numbers.cast(pl.String) == part).all():
            return None
    return numbers.to_numpy()


def _all_whole(numbers: Array) -> bool:
    head = numbers[:_HEAD]
    return bool((np.rint(head) == head).all() and (np.rint(numbers) == numbers).all())
