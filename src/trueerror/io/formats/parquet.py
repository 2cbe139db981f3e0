"""Read Parquet. The fields of a struct become columns such as ``meta.site``, as in JSON."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import polars as pl

from trueerror.io.formats.files import NoRowsError, damaged
from trueerror.io.location import rows_of
from trueerror.io.options import ReadOptions
from trueerror.io.style import Style
from trueerror.io.table import Table, file_table


def read_parquet(data: bytes, name: str, options: ReadOptions) -> Table:
    with refusing_damage(name):
        frame = pl.read_parquet(io.BytesIO(data))
        fields = list(fields_of(frame.schema))
        frame = frame.select(field.alias(str(place)) for place, (_, field) in enumerate(fields))
    if not frame.height:
        raise NoRowsError(f"{name} has no rows, so there is nothing to score.")
    style = Style(options.decimal, options.dates)
    return file_table(frame, [header for header, _ in fields], name, rows_of(name), style)


def fields_of(schema: Mapping[str, object], struct: pl.Expr | None = None) -> Iterator[tuple[str, pl.Expr]]:
    """Each column's name, and how to select it."""
    for place, (name, dtype) in enumerate(schema.items()):
        field = pl.nth(place) if struct is None else struct.struct[place]
        if isinstance(dtype, pl.Struct) and dtype.fields:
            yield from ((f"{name}.{inner}", own) for inner, own in fields_of(dtype.to_schema(), field))
        else:
            yield name, field


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise damaged(name, "Parquet", error) from error
