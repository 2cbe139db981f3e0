"""Tell a file's format from its content, so that pipes work too, and hand it to that format's reader."""

from __future__ import annotations

import re
from collections.abc import Sequence

from trueerror.errors import InputError
from trueerror.io.formats.files import NoRowsError, as_utf8, display_name, load, part_files
from trueerror.io.join import stack
from trueerror.io.location import File
from trueerror.io.options import ReadOptions, reading_option
from trueerror.io.table import Table
from trueerror.results.finding import Finding

_APPLIES = {
    "Parquet": {"decimal", "dates"},
    "NumPy": {"decimal", "dates"},
    "xlsx": {"sheet", "header_row", "decimal", "dates", "totals"},
    "JSON": {"encoding", "decimal", "dates"},
    "CoNLL": {"encoding"},
    "CSV": {"encoding", "separator", "header_row", "decimal", "dates", "totals"},
}
_FORMATS = "Give CSV, TSV, JSON, Parquet, xlsx or .npy."
# How each starts, what it is, and what to do.
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": f"an old or password-protected Excel file. {_FORMATS}",
    rb"<stata_dta>|[f-s][\x01\x02]\x01": "a Stata file. Convert it to CSV, in Stata with `export delimited using "
    "data.csv, nolabel`, or in Python with pandas.read_stata(path).to_csv('data.csv').",
    rb"\$FL[23]@": "an SPSS file. Convert it to CSV, in SPSS with File > Export > CSV Data, or in Python with "
    "pandas.read_spss(path).to_csv('data.csv').",
    rb"\0{12}\xc2\xea\x81\x60": "a SAS file. Convert it to CSV, in SAS with PROC EXPORT, or in Python with "
    "pandas.read_sas(path).to_csv('data.csv').",
    rb"(?:RDX[23]\n)?X\n\0\0\0": "an R data file. Load it in R, and save the table with write.csv().",
    rb"ARROW1|\xff{4}": f"an Arrow file. {_FORMATS}",
    rb"\x80[\x02-\x05]": f"a pickle. {_FORMATS}",
    rb"\x28\xb5\x2f\xfd": f"compressed with Zstandard. {_FORMATS}",
    rb"version https://git-lfs": f"a Git LFS pointer, not the data itself. {_FORMATS}",
    rb"(?i)\s*<(?:!doctype|html|\?xml)": f"a web page or XML. {_FORMATS}",
}


def read_tables(tables: Sequence[Sequence[str]], options: ReadOptions) -> list[Table]:
    """Each table from the files or folders that hold its parts. An option has to apply to at least one file."""
    kinds: dict[str, str] = {}
    found = [_read_parts(part_files(paths), options, kinds) for paths in tables]
    if unused := options.given().difference(*(_APPLIES[kind] for kind in kinds.values())):
        name, kind = kinds.popitem()
        raise InputError(
            f"{reading_option(min(unused))} does not apply to {name}, which is {kind}. Leave it out."
        )
    return found


def _read_parts(paths: Sequence[str], options: ReadOptions, kinds: dict[str, str]) -> Table:
    parts, empty = [], {}
    for path in paths:
        name = display_name(path)
        try:
            part, kinds[name] = read_bytes(load(path), File(name), options)
            parts.append(part)
        except NoRowsError as error:
            empty[name] = error
    if not parts:
        raise next(iter(empty.values()))
    table = stack(parts)
    return table.with_findings([*table.findings, empty_part(next(iter(empty)))]) if empty else table


def empty_part(name: str) -> Finding:
    return Finding("skipped-files", "note", f"skipped the parts that have no rows, first {name}.")


def read_bytes(data: bytes, file: File, options: ReadOptions) -> tuple[Table, str]:
    name = file.name
    if re.match(rb"PAR1[^\w,;\t\r\n ]", data):
        from trueerror.io.formats.parquet import read_parquet

        return read_parquet(data, name, options), "Parquet"
    # The name of a zip archive's first member follows a header of 30 bytes.
    if re.match(rb"(?s)\x93NUMPY|PK\x03\x04.{26}[^\0/]+\.npy", data):
        from trueerror.io.formats.npy import read_arrays

        return read_arrays(data, name, options), "NumPy"
    if data.startswith(b"PK\x03\x04"):
        from trueerror.io.formats.workbook import read_workbook

        return read_workbook(data, name, options), "xlsx"
    for magic, kind in _UNREAD.items():
        if re.match(magic, data):
            raise InputError(f"{name} is {kind}")
    data = as_utf8(data, options.encoding, file)
    if re.match(rb'\s*(?:\[\s*)?\{\s*"', data) or re.search(r"(?i)\.(?:jsonl?|ndjson)(?:\.\w+)?$", name):
        from trueerror.io.formats.jsonl import read_records

        return read_records(data, file, options), "JSON"
    from trueerror.io.formats.conll import is_conll, read_conll
    from trueerror.io.formats.delimited import read_delimited

    if is_conll(data, name):
        return read_conll(data, file), "CoNLL"
    return read_delimited(data, file, options), "CSV"
