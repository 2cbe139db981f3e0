"""Read a file into a table."""

from __future__ import annotations

from typing import Any

import polars as pl

from trueerror.data.style import Style
from trueerror.data.table import Table, file_table


def read(source: Any) -> Table:
    name = str(source)
    frame = pl.read_parquet(name) if name.endswith(".parquet") else pl.read_csv(name, infer_schema=False)
    return file_table(frame, frame.columns, name, lambda row: f"row {row + 1} of {name}", Style())
