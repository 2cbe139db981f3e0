"""A result for a pull request, in GitHub's Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator

from trueerror.report.labels import legible
from trueerror.report.method import footer
from trueerror.report.outline import opening, warnings_first
from trueerror.report.tables.catalog import tables
from trueerror.report.tables.columns import counts_columns
from trueerror.report.tables.table import ReportTable
from trueerror.results.base import Result

_MARKUP = re.compile(
    r"""
    [\\`*|~$#]
    | (?<![^\W_])_ | _(?![^\W_])          # within a word, an underscore is only an underscore
    | \[(?![-+]?(?:inf|\d[\d.,e+-]*),\ )  # an interval keeps its bracket,
    | (?<=\])[(:]                         # which is no link without one of these
    | :(?=//) | (?<=www)\.                # bare addresses
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub finds mentions, mail addresses, issue numbers and emoji after it has undone the escapes.
_SUMMONS = re.compile(r"@(?=\w)|#(?=\d)|:(?=[\w+-]+:(?!\d))")
_WORD_JOINER = "&#8288;"


def escaped(text: str) -> str:
    plain = _MARKUP.sub(r"\\\g<0>", legible(text).strip().translate(_ENTITIES))
    return _SUMMONS.sub(rf"\g<0>{_WORD_JOINER}", plain)


def _paragraph(text: str) -> str:
    """Nothing at its start reads as a list or a rule."""
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))", r"\1\\", escaped(text))


def render(result: Result) -> str:
    verdict, *rest = opening(result)
    shown = tables(result)
    findings = (
        f"- **{f.severity.title()}** ({escaped(f.code)}): {escaped(f.message)}"
        for f in warnings_first(result)
    )
    blocks = [
        f"**{escaped(verdict)}**",
        *map(_paragraph, rest),
        *(block for table in shown for block in _table(table)),
        "\n".join(findings),
        _paragraph(" · ".join([*footer(result, shown), f"trueerror {result.version}"])),
    ]
    return "\n\n".join(filter(None, blocks))


def _table(table: ReportTable) -> Iterator[str]:
    if table.title:
        yield f"#### {escaped(table.title)}"
    header, *lines = ([escaped(cell) for cell in line] for line in table.grid())
    sides = ["--:" if counts else ":--" for counts in counts_columns(table)]
    yield "\n".join(f"| {' | '.join(cells)} |" for cells in (header, sides, *lines))
    yield _paragraph(table.note)
