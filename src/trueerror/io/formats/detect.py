"""Tell a file's format from its content, so that pipes work too, and hand it to that format's reader."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence

from trueerror.errors import InputError
from trueerror.io.formats.files import as_utf8, damaged, display_name, load
from trueerror.io.location import File, rows_of
from trueerror.io.options import ReadOptions, reading_option
from trueerror.io.style import Style
from trueerror.io.table import Table, file_table

_APPLIES = {
    "Parquet": {"decimal", "dates"},
    "xlsx": {"sheet", "header_row", "decimal", "dates", "totals"},
    "JSON": {"encoding", "decimal", "dates"},
    "CSV": {"encoding", "separator", "header_row", "decimal", "dates", "totals"},
}
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    rb"\x93NUMPY": "a NumPy file",
    rb"ARROW1": "an Arrow file",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    rb"version https://git-lfs": "a Git LFS pointer, not the data itself",
    rb"(?i)\s*<(?:!doctype|html|\?xml)": "a web page or XML",
}


def read_each(paths: Sequence[str], options: ReadOptions) -> list[Table]:
    """One table for each file. An option has to apply to at least one of them."""
    tables, unused = [], options.given()
    for path in paths:
        table, kind = read_bytes(load(path), File(display_name(path)), options)
        tables.append(table)
        unused -= _APPLIES[kind]
    if unused:
        raise InputError(
            f"{reading_option(min(unused))} does not apply to {display_name(path)}, which is {kind}. Leave "
            "it out."
        )
    return tables


def read_bytes(data: bytes, file: File, options: ReadOptions) -> tuple[Table, str]:
    name = file.name
    if re.match(rb"PAR1[^\w,;\t\r\n ]", data):
        return _read_parquet(data, name, options), "Parquet"
    if data.startswith(b"PK\x03\x04"):
        from trueerror.io.formats.workbook import read_workbook

        return read_workbook(data, name, options), "xlsx"
    for magic, kind in _UNREAD.items():
        if re.match(magic, data):
            raise InputError(f"{name} is {kind}. Give CSV, TSV, JSON Lines, Parquet or xlsx.")
    data = as_utf8(data, options.encoding, file)
    if re.match(rb'\s*(?:\[\s*)?\{\s*"', data) or re.search(r"(?i)\.(?:jsonl?|ndjson)(?:\.\w+)?$", name):
        from trueerror.io.formats.jsonl import read_records

        return read_records(data, file, options), "JSON"
    from trueerror.io.formats.delimited import read_delimited

    return read_delimited(data, file, options), "CSV"


def _read_parquet(data: bytes, name: str, options: ReadOptions) -> Table:
    import polars as pl

    try:
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise damaged(name, "Parquet", error) from error
    if not frame.height:
        raise InputError(f"{name} has no rows, so there is nothing to score.")
    style = Style(options.decimal, options.dates)
    return file_table(frame, frame.columns, name, rows_of(name), style)
