"""What the user may say about a file, to settle what the file leaves open."""

from __future__ import annotations

from dataclasses import dataclass

from trueerror.errors import InputError
from trueerror.wording import listed, spelled

DATE_ORDERS = ("dmy", "mdy", "ymd")
_CHOICES = {"decimal": (".", ","), "dates": DATE_ORDERS, "totals": ("drop", "keep")}


def reading_option(name: str) -> str:
    """An option as both kinds of user spell it."""
    return f"read({name}=) / {spelled(name)}"


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    sheet: str | int | None = None
    separator: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    dates: str | None = None
    totals: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{reading_option(name)} should be one of {listed(choices)}, not {value!r}.")
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
            raise InputError(
                f"{reading_option('separator')} should be one character, such as ';', not {separator!r}."
            )
        if self.header_row is not None and not (isinstance(self.header_row, int) and self.header_row >= 0):
            raise InputError(
                f"{reading_option('header_row')} should be a line's number, counted from 1, or 0 for a file "
                f"with no header, not {self.header_row!r}."
            )

    def given(self) -> set[str]:
        return {name for name, value in vars(self).items() if value != getattr(ReadOptions, name)}
