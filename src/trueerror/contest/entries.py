"""Check a team's file against a contest. No message tells anything of a row's truth."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import polars as pl

from trueerror.contest.solution import Rules, Solution
from trueerror.data.class_names import first_cell, given_classes
from trueerror.data.request import Output, Request
from trueerror.data.rows import Dataset
from trueerror.data.usual_names import columns_assumed, no_column, usual_column
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.join import align
from trueerror.io.table import Table, plain_name
from trueerror.results.finding import Finding
from trueerror.scoring.metric import Setting
from trueerror.tasks import catalog
from trueerror.tasks.classification.classes import Classes
from trueerror.tasks.classification.score_columns import classes_by_name
from trueerror.tasks.prepare import prepare
from trueerror.wording import listed, option, printable

LONGEST_TEAM_NAME = 60
_SCORES = ("scores", "probabilities")


def team_name(given: str) -> str:
    # Marks that come along unseen in a copied name would make a second team, with a limit of its own.
    seen = re.sub("[\u00ad\u200b\u200e\u200f\u2060\ufeff]", "", given)
    name = " ".join(unicodedata.normalize("NFC", seen).split())
    if not 0 < len(name) <= LONGEST_TEAM_NAME or printable(name) != name:
        raise InputError(
            f"A team's name needs 1 to {LONGEST_TEAM_NAME} printable characters, unlike {listed([given])}."
        )
    return name


def check_entry(
    solution: Solution, table: Table, column: str | None, scores: Sequence[str], findings: list[Finding]
) -> pl.DataFrame:
    """The entry in the solution's order. The hidden rows are checked too, so that closing cannot fail."""
    rules, ids = solution.rules, solution.rows["id"]
    findings += table.findings
    known = Table([rules.id_name], len(ids), lambda _: as_column(ids, "ids", rules.id_name), "the contest")
    output = _output(align(known, table, rules.id_name), rules, column, scores, findings)
    request = Request(
        {"entry": output},
        y_true=solution.rows["truth"] if "truth" in solution.rows.columns else None,
        task=rules.task,
        classes=list(rules.classes) or None,
        pos_label=rules.positive,
    )
    dataset = prepare(request)
    costs = None if rules.costs is None else np.array(rules.costs)
    catalog.settle(catalog.parse(rules.metric), Setting(dataset, costs))
    findings += dataset.findings
    return _stored(dataset, output, rules)


def _output(
    table: Table, rules: Rules, column: str | None, scores: Sequence[str], findings: list[Finding]
) -> Output:
    role = "y_score" if rules.needs in _SCORES else "grades" if rules.needs == "grades" else "y_pred"
    if column is not None and scores:
        raise InputError(f"An entry is one output. Give {option('y_pred')} or {option('y_score')}, not both.")
    if column is not None and role == "y_score":
        raise InputError(
            f"The metric {rules.metric} needs {rules.needs}. Name their column with {option('y_score')}."
        )
    if scores and not rules.classes:
        raise InputError(f"Scores are for classes, but the task is {rules.task}. Use {option('y_pred')}.")
    role, names = (
        ("y_score", scores)
        if scores
        else (role, [column] if column else _found(table, rules, role, findings))
    )
    columns = table.spread(names) if role == "y_score" else [table.column(names[0])]
    classes = Classes(given_classes(list(rules.classes) or None))
    # An empty text is an answer, and a bad one.
    for one in columns if rules.task != "text" else ():
        if (absent := one.missing(frozenset(rules.classes))) is not None:
            raise InputError(
                f"{one.title} has no value in {np.count_nonzero(absent):,} of {len(one):,} rows, such as "
                f"{one.where(int(absent.argmax()))}. An entry needs one for every id."
            )
    if role == "y_pred" and rules.classes:
        _refuse_unknown_classes(columns[0], classes)
    elif len(columns) > 1 and all(one.named for one in columns) and classes_by_name(columns, classes) is None:
        raise InputError(
            f"The score columns {listed(one.name for one in columns)} cannot be matched to the classes "
            f"{listed(rules.classes, 10)}. Give a column for each class, named after it, such as p_{rules.classes[0]}."
        )
    return Output(**{role: columns if role == "y_score" else columns[0]})


def _found(table: Table, rules: Rules, role: str, findings: list[Finding]) -> list[str]:
    """The entry's output, where its columns leave no doubt."""
    rest = [name for name in table.names if name and plain_name(name) != plain_name(rules.id_name)]
    if len(rest) == 1 or (role == "y_score" and len(rest) == len(rules.classes) > 2):
        return rest
    if (usual := usual_column(table, role, [rules.id_name])) is not None:
        findings.append(columns_assumed({role: usual}))
        return [usual]
    if role == "y_score" and len(rest) == len(rules.classes):
        return rest
    raise no_column(table, "y_pred" if role == "grades" else role)


def _refuse_unknown_classes(pred: Column, classes: Classes) -> None:
    # Fractions are left to the usual check, which says that they look like scores.
    names = [] if pred.kind == "fractional" else pred.labels().names
    if (
        code := next((code for code, name in enumerate(names) if classes.find(name) is None), None)
    ) is not None:
        raise InputError(
            f"{pred.title} holds {first_cell(pred, code)}, which is not one of the contest's classes: "
            f"{listed(classes.held, 10)}."
        )


def _stored(dataset: Dataset, output: Output, rules: Rules) -> pl.DataFrame:
    """Only what the metric needs, free of the file's decimal mark and spellings."""
    rows = dataset.models["entry"]
    if rules.needs in ("probabilities", "labels") and not rows.probabilities and not len(rows.pred):
        wanted = "predicted classes, or probabilities" if rules.needs == "labels" else "probabilities"
        raise InputError(
            f"The metric {rules.metric} needs {wanted}, but these scores do not lie between 0 and 1."
        )
    if rules.needs == "probabilities" and not rows.probabilities:
        raise InputError(
            f"The metric {rules.metric} needs probabilities that sum to 1 in every row, unlike these."
        )
    if rules.needs in _SCORES:
        return pl.DataFrame({str(i): column for i, column in enumerate(rows.score.reshape(len(rows), -1).T)})
    if rules.classes:
        return pl.DataFrame({"pred": pl.Series(rules.classes).gather(rows.pred)})
    if rules.task == "text":
        return pl.DataFrame({"pred": output.y_pred.text().fill_null("")})
    return pl.DataFrame({"grade" if rules.task == "graded" else "pred": rows.pred})
