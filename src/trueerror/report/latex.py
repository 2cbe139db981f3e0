"""A result for a paper: tables to ``\\input``, and the methods paragraph."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from trueerror.report.labels import INTERVAL, is_number, legible
from trueerror.report.outline import opening, warnings_first
from trueerror.report.paragraph import methods
from trueerror.report.tables.catalog import tables
from trueerror.report.tables.columns import counts_columns, panels
from trueerror.report.tables.table import ReportTable, marks_key
from trueerror.results.base import Result
from trueerror.results.digits import level_name
from trueerror.results.verdicts import sentence

# About as many characters as fit across the text of an article, in small type.
_WIDTH = 92
# A float cannot break across pages.
_MOST_LINES = 40
_SPECIAL = str.maketrans(
    {
        **{c: f"\\{c}" for c in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "²": r"\textsuperscript{2}",
        "±": r"\(\pm\)",
    }
)


def escaped(text: str) -> str:
    # Two hyphens would join into a dash.
    return re.sub("-(?=-)", "-{}", legible(text).translate(_SPECIAL))


def _cell(text: str) -> str:
    if INTERVAL.search(text) or is_number(text):
        # A hyphen that starts a number is a minus sign.
        return re.sub(r"(?<![^ \[])-(?=\d|inf)", r"\\(-\\)", escaped(text))
    # After the end of a line, a bracket or a star would be read as its option.
    return "{}" * text.lstrip().startswith(("[", "*")) + escaped(text)


def render(result: Result) -> str:
    verdict = " ".join(opening(result))
    blocks = [
        "% Needs \\usepackage{booktabs}. Labels in other scripts need XeLaTeX or LuaLaTeX.",
        escaped(verdict),
    ]
    for table in tables(result):
        blocks += ("\n".join(_table(part, result)) for part in _parts(table))
    blocks += (
        f"\\paragraph{{{f.severity.title()}.}} {escaped(sentence(f.message))}" for f in warnings_first(result)
    )
    blocks.append(f"\\paragraph{{Methods.}} {escaped(methods(result))}")
    return "\n\n".join(blocks)


def _parts(table: ReportTable) -> Iterator[ReportTable]:
    for panel in panels(table, _WIDTH):
        for start in range(0, len(panel.lines), _MOST_LINES):
            yield replace(panel, lines=panel.lines[start : start + _MOST_LINES])


def _table(table: ReportTable, result: Result) -> Iterator[str]:
    header, *lines = (" & ".join(map(_cell, line)) + r" \\" for line in table.grid())
    bracketed = result.estimates and any(INTERVAL.search(cell) for line in table.lines for cell in line)
    caption = [
        f"{table.title or 'Scores'}.",
        f"Brackets hold {level_name(result.estimates[0].level)} intervals." if bracketed else "",
        marks_key(table) and f"Marks: {marks_key(table)}.",
        table.note,
    ]
    yield r"\begin{table}[htbp]"
    yield r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"
    yield f"\\caption{{{escaped(' '.join(filter(None, caption)))}}}"
    yield f"\\begin{{tabular}}{{{''.join('r' if counts else 'l' for counts in counts_columns(table))}}}"
    yield from (r"\toprule", header, r"\midrule", *lines, r"\bottomrule", r"\end{tabular}", r"\end{table}")
