"""Every form that a result can take, by file extension. Each loads when asked for, so that printing is quick."""

from __future__ import annotations

import json
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from trueerror.errors import InputError
from trueerror.io.writing import File, write_all
from trueerror.report import text
from trueerror.report.labels import slice_text
from trueerror.results.base import Result
from trueerror.wording import listed

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes


def as_text(result: Result, colour: bool = False) -> str:
    return text.render(result, colour)


def as_page(result: Result) -> str:
    from trueerror.report import page, paths

    return page.whole(paths.without_folders(result))


def as_notebook_view(result: Result) -> str:
    from trueerror.report import page, paths

    return page.fragment(paths.without_folders(result))


def as_markdown(result: Result) -> str:
    from trueerror.report import markdown, paths

    return markdown.render(paths.without_folders(result))


def as_latex(result: Result) -> str:
    from trueerror.report import latex, paths

    return latex.render(paths.without_folders(result))


def as_sheet(result: Result) -> str:
    from trueerror.report import spreadsheet

    return spreadsheet.render(result)


def as_axes(result: Result, kind: str | None, ax: Axes | None) -> Axes:
    from trueerror.report.charts import catalog
    from trueerror.report.charts.settings import SETTINGS_LOCK

    with SETTINGS_LOCK:
        return catalog.plot(result, kind, ax)


def as_numbers(result: Result) -> dict[str, float]:
    from trueerror.report import flat

    return flat.numbers(result)


def as_json(result: Result) -> str:
    """A line for each field and each record, which is short enough to read and to diff."""
    dump = json.JSONEncoder(allow_nan=False).encode

    def field(value: object) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n    " + ",\n    ".join(map(dump, value)) + "\n  ]"
        return dump(value)

    lines = (f"  {dump(key)}: {field(value)}" for key, value in result.to_dict().items())
    return "{\n" + ",\n".join(lines) + "\n}"


def as_frame(result: Result) -> pl.DataFrame:
    import polars as pl

    schema = {
        **dict.fromkeys(("model", "slice", "class", "metric"), pl.String),
        **dict.fromkeys(("value", "low", "high", "level"), pl.Float64),
        **{"method": pl.String, "rows": pl.Int64, "units": pl.Int64, "undefined_because": pl.String},
    }
    lines = [
        e.to_dict()
        # A name from a file system may hold bytes that are no UTF-8, which polars refuses.
        | {"model": e.model and e.model.encode(errors="backslashreplace").decode()}
        | {"slice": slice_text(e.slice), "value": e.value, "low": e.low, "high": e.high}
        for e in result.estimates
    ]
    return pl.DataFrame(lines, schema=schema)


WRITERS: dict[str, Callable[[Result], str]] = {
    ".html": as_page,
    ".json": as_json,
    ".md": as_markdown,
    ".csv": as_sheet,
    ".tex": as_latex,
    ".txt": as_text,
}


def writer(path: str | PathLike[str]) -> Callable[[Result], str]:
    extension = Path(path).suffix.lower()
    if extension not in WRITERS:
        raise InputError(
            f"Cannot tell what format to save {path} in. End its name with one of {listed(WRITERS, 10)}."
        )
    return WRITERS[extension]


def as_file(result: Result, path: str | PathLike[str]) -> File:
    return Path(path), (writer(path)(result) + "\n").encode()


def save(result: Result, path: str | PathLike[str]) -> None:
    write_all([as_file(result, path)])


def save_rows(rows: pl.DataFrame, path: str | PathLike[str]) -> None:
    from trueerror.report.rows import as_file

    write_all([as_file(rows, path)])
