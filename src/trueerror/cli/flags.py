"""The flags that several commands share. Each is declared once, so that it is the same wherever it is offered."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from trueerror.cli.scoring import parse_threshold
from trueerror.wording import spelled

Command = TypeVar("Command", bound=Callable[..., Any])

OUTPUTS = ("truth", "pred", "score", "grade")
DESIGN = ("truth_file", "id", "groups", "by", "weight")
TASK = ("positive", "classes", "task", "threshold", "missing")
SCORING = ("metric", "cost", "level", "method", "seed")
READING = ("encoding", "sheet", "separator", "header_row", "decimal", "totals")
SHOWING = ("json", "out")


def _flag(metavar: str | None, text: str, **settings: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": text, **settings}


def _choice(choices: tuple[str, ...], text: str, **settings: Any) -> dict[str, Any]:
    return _flag(None, text, type=click.Choice(choices), **settings)


_FLAGS = {
    "truth": _flag("COL", "Column of true classes or numbers."),
    "pred": _flag("COL", "Column of predicted classes, numbers or text.", multiple=True),
    "score": _flag(
        "COL",
        "Column of the positive class's scores, or a pattern such as 'p_*' for a column per class.",
        multiple=True,
    ),
    "grade": _flag("COL", "Column of marks already given: right or wrong, or a rating.", multiple=True),
    "confidence": _flag("COL", "Column of the probability of whichever class was predicted.", multiple=True),
    "score_labels": _flag(
        "COL", "Column that lists the classes of each row's scores, in their order.", multiple=True
    ),
    "human": _flag(
        "COL",
        "Column of people's marks on a random part of the items, which corrects the judge in --grade. Or a file "
        "of marks, as `trueerror sample` writes.",
        multiple=True,
    ),
    "samples": _flag(
        "COL",
        "Column or number of each problem's samples, where --grade counts the right ones.",
        multiple=True,
    ),
    "usage": _flag(
        "COL",
        "Column of what each answer used, such as its price or seconds: one for each model, or a pattern. With "
        "Inspect's logs, tokens, seconds or cost.",
        multiple=True,
    ),
    "ignore": _flag(
        "A,B,...", "Values of the truth that mark rows to leave out, such as -100.", multiple=True
    ),
    "qrels": _flag("FILE", "File of relevance judgments, in TREC's format. FILES are then runs."),
    "ref": _flag(
        "FILE",
        "File of reference texts, one on each line; with --pred, a column of them. Repeat it for more.",
        multiple=True,
    ),
    "filter": _flag("NAME", "Filter to score, in logs of lm-evaluation-harness.", multiple=True),
    "target": _flag("COL", "Column to predict."),
    "truth_file": _flag("FILE", "File that holds the truth, when FILES hold only predictions."),
    "id": _flag("COL", "Column that identifies a row. Files are joined on it."),
    "groups": _flag(
        "COL",
        "Column of the independent unit, such as the patient, when rows belong together. Repeat it where "
        "only several columns together name one.",
        multiple=True,
    ),
    "sites": _flag(
        "COL", "Column of a few sites, such as hospitals. Adds each site, the typical one and a new one."
    ),
    "runs": _flag(
        "NAME=PATTERN",
        "A method, and the columns, files or logs of its seeds or readers, as in 'A=a_*'. Repeat it for each method.",
        multiple=True,
    ),
    "by": _flag("COL", "Column of slices to report on. Repeat it to cross several.", multiple=True),
    "weight": _flag("COL", "Column of sampling weights."),
    "time": _flag("COL", "Column of dates or numbers. The earliest rows train, the latest test."),
    "drop": _flag("COL", "Columns to leave out, or a pattern such as 'id_*'.", multiple=True),
    "sizes": _flag("A,B,C", "Shares of train, validation and test, or two.  [default: 60,20,20]"),
    "positive": _flag("CLASS", "The positive class.  [default: 1, true or yes]"),
    "classes": _flag("A,B,...", "Every class, in the order of the score columns."),
    "task": _flag(
        "TASK",
        "binary, multiclass, multilabel, regression, text, graded, retrieval or spans.  [default: from the data]",
    ),
    "threshold": _flag(
        "FLOAT",
        "Scores at or above it predict the positive class. Several labels can have one each, as in "
        "a=0.2,b=0.5.  [default: 0.5]",
        type=parse_threshold,
    ),
    "missing": _choice(
        ("error", "drop"), "What to do with rows that lack a value.", default="error", show_default=True
    ),
    "metric": _flag(
        "NAME",
        "Metric, such as f1 or fbeta:beta=2. Repeat it for more; the first is the main one.",
        multiple=True,
    ),
    "cost": _flag(
        "COSTS",
        "Costs of a miss and a false alarm (fn=20,fp=1), or a matrix with true classes in rows ('0,1;20,0').",
    ),
    "level": _flag(
        "FLOAT", "How often intervals hold the true score.", type=float, default=0.95, show_default=True
    ),
    "method": _flag(
        "NAME",
        "A textbook method instead of the default: wald, wilson, clopper_pearson, t, delong or bootstrap.",
        default="auto",
    ),
    "seed": _flag("N", "Seed of any random draws.", type=int, default=0, show_default=True),
    "ledger": _flag("PATH", "Record this look at the test set in a ledger."),
    "scheduler": _flag("ADDRESS", "Score the files on this Dask cluster."),
    "encoding": _flag("NAME", "Encoding of text files.", default="utf-8", show_default=True),
    "sheet": _flag("NAME", "Sheet of a workbook, by name or by number from 1."),
    "separator": _flag("CHAR", "Character between cells, or 'tab'.  [default: detected]"),
    "header_row": _flag(
        "N", "Line with the column names, or 0 to number the columns.  [default: detected]", type=int
    ),
    "decimal": _choice((".", ","), "Decimal mark, where 1,234 is ambiguous."),
    "totals": _choice(("drop", "keep"), "What to do with a last row that looks like totals."),
    "dates": _choice(("dmy", "mdy", "ymd"), "Order of the dates in --time, where 03/04/2025 is ambiguous."),
    "json": _flag(None, "Print JSON instead of the report.", is_flag=True),
    "rows_out": _flag(
        "PATH",
        "Write each row's id, truth, predictions and loss, the worst first, as .csv, .parquet or .jsonl.",
    ),
    "out": _flag("PATH", "Also save the result. The extension picks the format.", multiple=True),
}


def shared(*names: str, **own_help: str | dict[str, Any]) -> Callable[[Command], Command]:
    """Add these flags to a command, with its own words or settings for those that are particular in it."""

    def add(command: Command) -> Command:
        for name in reversed(names):
            own = own_help.get(name, {})
            settings: dict[str, Any] = _FLAGS[name] | ({"help": own} if isinstance(own, str) else own)
            command = click.option(spelled(name), **settings)(command)
        return command

    return add


def missing_rules(*others: str, about: str = "") -> dict[str, Any]:
    text = "What to do with rows that lack a value. 'wrong' counts a missing prediction or mark as a miss."
    return _choice(
        ("error", "drop", "wrong", *others), f"{text} {about}".strip(), default="error", show_default=True
    )


def any_input(**own_help: str | dict[str, Any]) -> Callable[[Command], Command]:
    """The flags of evaluate and compare, which read tables, files of lines and logs."""
    for_lines_and_logs: dict[str, str | dict[str, Any]] = {
        "missing": missing_rules(),
        "grade": f"{_FLAGS['grade']['help']} In logs, the scorer or metric, or TASK:METRIC.",
        "groups": f"{_FLAGS['groups']['help']} Or a file with an id on each line, or a field of the items in logs.",
        "time": "Column of dates or numbers, for forecasts and other rows whose errors carry over in time. "
        "--groups then names the series.",
        "weight": f"{_FLAGS['weight']['help']} With logs, 'items' or 'tasks' counts those equally.",
    }
    names = (
        *OUTPUTS,
        "confidence",
        "score_labels",
        "human",
        "samples",
        "usage",
        "ignore",
        "ref",
        "qrels",
        "filter",
        *DESIGN,
        "sites",
        "runs",
        "time",
        "dates",
        *TASK,
        *SCORING,
        "ledger",
        "scheduler",
    )
    return shared(*names, **(for_lines_and_logs | own_help))
