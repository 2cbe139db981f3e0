"""CoNLL files: a token and its tags on each line, and a blank line after each sentence."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.formats.files import NoRowsError
from trueerror.io.location import File, Location
from trueerror.io.table import Table
from trueerror.stats.arrays import Array
from trueerror.wording import listed

_NAME = re.compile(r"(?i)\.(?:conll\d*|iob[12]?|bio|bioes|iobes|bilou)(?:\.(?:gz|bz2|xz))?$")
_ENDS_IN_TAG = r"[ \t](?:O|[BIESLU]-\S+)\s*$"
_NEW_DOCUMENT = "-DOCSTART-"


@dataclass(eq=False, kw_only=True)
class ConllTags(Column):
    """A field of a CoNLL file, which knows what it tags."""

    tokens: Column
    sentences: Column
    # None unless the file marks where each starts.
    documents: Column | None


def is_conll(data: bytes, name: str) -> bool:
    """By its name, or since its first lines all end in a tag, as no table's header does."""
    lines = [line for line in data[:4000].decode(errors="replace").split("\n")[:-1] if line.strip()]
    untagged = [line for line in lines if not re.search(_ENDS_IN_TAG, line)]
    are_tagged = len(lines) > len(untagged) + 1 and all(line.startswith("# ") for line in untagged)
    return are_tagged or _NAME.search(name) is not None


def read_conll(data: bytes, file: File) -> Table:
    """The last two fields are ``gold`` and ``predicted``, as for conlleval. A lone one is ``tag``."""
    import polars as pl

    lines = pl.Series(data.decode().split("\n")).str.strip_chars(" \t\r")
    is_blank, is_border = (lines == "").to_numpy(), lines.str.starts_with(_NEW_DOCUMENT).to_numpy()
    is_comment = (lines.str.starts_with("# ") & ~lines.str.contains(_ENDS_IN_TAG)).to_numpy()
    kept = np.flatnonzero(~(is_blank | is_border | is_comment))
    if not kept.size:
        raise NoRowsError(f"{file} has no tokens, so there is nothing to score.")
    lines = lines.gather(kept)
    # Between tabs, a token may hold a space.
    by_tabs = lines.str.contains("\t", literal=True).all()
    fields = lines.str.extract_all("[^\t]+" if by_tabs else "[^ \t]+")
    if fields.list.len().n_unique() > 1:
        fields = lines.str.extract_all("[^ \t]+")
    counts = fields.list.len().to_numpy()
    width = int(np.bincount(counts).argmax())
    if width < 2 or (counts != width).any():
        row = int(np.argmax(counts != width))
        raise InputError(
            f"Line {kept[row] + 1:,} of {file} is {listed([lines[row]])}, but each needs a token and its tags, "
            f"in {max(width, 2)} fields. Correct the line."
        )

    def where(row: int) -> Location:
        return Location(file, int(kept[row]) + 1)

    def numbered(name: str, marks: Array) -> Column:
        return Column(name, np.cumsum(np.r_[True, np.diff(np.cumsum(marks)[kept]) > 0]), where=where)

    sentences, documents = numbered("sentence", is_blank | is_border), numbered("document", is_border)
    tokens = Column("token", fields.list.first(), where=where)
    names = ["tag"] if width == 2 else [*map(str, range(2, width - 1)), "gold", "predicted"]
    columns = [documents, sentences, tokens] + [
        ConllTags(
            name, fields.list.get(i), where=where, tokens=tokens, sentences=sentences,
            documents=documents if documents.high > 1 else None,
        )
        for i, name in enumerate(names, 1)
    ]  # fmt: skip
    return Table([column.name for column in columns], kept.size, columns.__getitem__, file.name)


def last_tags(table: Table, back: int = 1) -> ConllTags | None:
    """A CoNLL file's last field, or the one before it. None for any other table."""
    column = table.column_at(len(table.names) - back) if table.names[2:3] == ("token",) else None
    return column if isinstance(column, ConllTags) else None
