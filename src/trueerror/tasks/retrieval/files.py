"""Judgments and runs in files: TREC's formats, a table with a header, or JSON of ``{query: {document: number}}``."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from trueerror.errors import InputError
from trueerror.io.formats.detect import read_bytes
from trueerror.io.formats.files import as_utf8, display_name, load, not_text
from trueerror.io.location import File, Location, Where
from trueerror.io.options import ReadOptions
from trueerror.io.table import plain_name
from trueerror.stats.arrays import Array
from trueerror.tasks.retrieval.listing import (
    QUERY_NAMES,
    Listing,
    coded_queries,
    from_cells,
    from_lines,
    from_table,
)
from trueerror.wording import listed

if TYPE_CHECKING:
    import polars as pl

_QRELS, _RUN = ("query", "0", "document", "relevance"), ("query", "Q0", "document", "rank", "score", "name")
_TABLE_NAME = re.compile(r"(?i)\.(?:csv|jsonl|ndjson|parquet|xlsx)(?:\.(?:gz|bz2|xz))?$")
_TO_SPACES = bytes.maketrans(b"\t\r", b"  ")


def read_listing(path: str, encoding: str = "utf-8", *, judged: bool) -> Listing:
    name, data = display_name(path), load(path)
    if _TABLE_NAME.search(name) or _has_header(data):
        return from_table(read_bytes(data, File(name), ReadOptions(encoding))[0], name, judged=judged)
    data = as_text(data, encoding, name)
    if re.match(rb'\s*\{\s*"', data):
        return _from_json(data, name, judged)
    fields = _QRELS if judged else _RUN
    frame, where = read_fields(data, name, fields)
    what = "relevance" if judged else "score"
    numbers = frame[what].cast(float, strict=False).to_numpy()
    if (bad := ~np.isfinite(numbers) if judged else np.isnan(numbers)).any():
        row = int(bad.argmax())
        raise InputError(
            f"The {what} in {where(row)} is {listed([frame[what][row]])}. Write a number there, with a decimal point."
        )
    return from_lines(name, coded_queries(frame["query"]), frame["document"], numbers, where, judged=judged)


def as_text(data: bytes, encoding: str, name: str) -> bytes:
    data = as_utf8(data, encoding, name)
    if b"\0" in data[:200]:
        raise not_text(name, encoding, "it holds zero bytes")
    return data


def _has_header(data: bytes) -> bool:
    first = re.split("[\t,;]", data[:500].decode(errors="replace").partition("\n")[0])
    return len(first) > 1 and not {plain_name(name) for name in QUERY_NAMES.split()}.isdisjoint(
        plain_name(cell.strip('"\r')) for cell in first
    )


def _from_json(data: bytes, name: str, judged: bool) -> Listing:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            keys = sorted(key for key, _ in pairs)
            twice = next(key for i, key in enumerate(keys) if key == keys[i + 1])
            raise InputError(f"{name} has the key {listed([twice])} twice in one object. Keep one.")
        return found

    try:
        found = json.loads(data, object_pairs_hook=once_each)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(
            f"{name} is not one JSON object of queries ({error}). If each line is a record, name it *.jsonl."
        ) from None
    return from_cells(name, list(found.values()), found, judged=judged)


def read_fields(data: bytes, name: str, fields: tuple[str, ...]) -> tuple[pl.DataFrame, Where]:
    """Lines of fields that spaces or tabs part. Blank lines and those that start with # are skipped."""
    if b"\t" in data or b"\r" in data:
        data = data.replace(b"\r\n", b"\n").translate(_TO_SPACES)
    frame, lines = None if data.startswith(b"#") else _regular(data, fields), None
    if frame is None:
        data, lines = _tidied(data, name, fields)
        frame = _regular(data, fields)
    assert frame is not None
    return frame, lambda row: Location(File(name), row + 1 if lines is None else int(lines[row]) + 1)


def _regular(data: bytes, fields: tuple[str, ...]) -> pl.DataFrame | None:
    """None unless every line is just these fields with one space between them."""
    import polars as pl

    if data[: data.find(b"\n") % (len(data) + 1)].count(b" ") != len(fields) - 1:
        return None
    try:
        schema = dict.fromkeys(fields, pl.String)
        frame = pl.read_csv(data, has_header=False, separator=" ", quote_char=None, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    is_whole = frame.height == data.count(b"\n") + (not data.endswith(b"\n"))
    has_gaps = any(frame.null_count().row(0)) or frame["query"].str.starts_with("#").any()
    return frame if is_whole and not has_gaps else None


def _tidied(data: bytes, name: str, fields: tuple[str, ...]) -> tuple[bytes, Array]:
    """With single spaces and no blank lines, and the place that each line had."""
    data = b"\n" + data + b"\n"
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    data = re.sub(rb"\n#[^\n]*", b"\n", data.replace(b" \n", b"\n").replace(b"\n ", b"\n"))
    letters = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(letters == ord("\n"))
    lines = np.flatnonzero(np.diff(ends) > 1)
    if not lines.size:
        raise InputError(f"{name} is empty, so there is nothing to score.")
    counts = np.diff(np.searchsorted(np.flatnonzero(letters == ord(" ")), ends))[lines] + 1
    if (wrong := counts != len(fields)).any():
        line, count = lines[wrong.argmax()], counts[wrong.argmax()]
        other = {len(_QRELS): "judgments", len(_RUN): "a run"}.get(count) if wrong.all() else None
        raise InputError(
            f"Line {line + 1:,} of {name} is {listed([data[ends[line] + 1 : ends[line + 1]].decode()])}, but each "
            f"needs {len(fields)} fields with spaces or tabs between them: {' '.join(fields)}. "
            + (
                f"The file looks like {other}: check the order of the files."
                if other
                else "Correct the line."
            )
        )
    while b"\n\n" in data:
        data = data.replace(b"\n\n", b"\n")
    return data[1:], lines
