"""The rows behind a result, as a file."""

from __future__ import annotations

import io
from collections.abc import Callable
from os import PathLike
from pathlib import Path

import polars as pl

from trueerror.errors import InputError
from trueerror.io.writing import File
from trueerror.report.spreadsheet import safe_cell
from trueerror.wording import listed

# Text with none of these needs no care, which spares most cells a step in Python.
_DOUBTFUL = r"""(?:^|;)[\s"]*[-=+@＝＋－＠]|[\p{Cc}\x{2028}-\x{202e}\x{2066}-\x{2069}\x{fffe}\x{ffff}]"""


def _safe(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    doubtful = cells.filter(cells.str.contains(_DOUBTFUL)).unique().to_list()
    return cells.replace(doubtful, list(map(safe_cell, doubtful))) if doubtful else cells


def _sheet(rows: pl.DataFrame) -> bytes:
    text = pl.DataFrame({safe_cell(cells.name): _safe(cells) for cells in rows}).write_csv()
    # Without the mark, Excel reads UTF-8 as the local code page.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _parquet(rows: pl.DataFrame) -> bytes:
    rows.write_parquet(content := io.BytesIO())
    return content.getvalue()


_WRITERS: dict[str, Callable[[pl.DataFrame], bytes]] = {
    ".csv": _sheet,
    ".parquet": _parquet,
    ".jsonl": lambda rows: rows.write_ndjson().encode(),
}


def writer(path: str | PathLike[str]) -> Callable[[pl.DataFrame], bytes]:
    if (extension := Path(path).suffix.lower()) not in _WRITERS:
        raise InputError(
            f"Cannot tell what format to write the rows to {path} in. End its name with one of {listed(_WRITERS)}."
        )
    return _WRITERS[extension]


def as_file(rows: pl.DataFrame, path: str | PathLike[str]) -> File:
    return Path(path), writer(path)(rows)
