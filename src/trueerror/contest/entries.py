"""Check a team's file against a contest. No message tells anything of a row's truth."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import polars as pl

from trueerror.contest.solution import Rules, Solution
from trueerror.data.missing import gaps_in
from trueerror.data.request import Output, Request
from trueerror.data.roles import Model
from trueerror.data.rows import Rows
from trueerror.data.usual_names import columns_assumed, no_column, usual_column
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.join import align
from trueerror.io.table import Table, plain_name
from trueerror.results.finding import Finding
from trueerror.scoring.metric import Setting
from trueerror.tasks import catalog
from trueerror.tasks.prepare import prepare, roles_of
from trueerror.tasks.registry import task_named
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
    output = _output(align(known, table, rules.id_name), solution, column, scores, findings)
    request = Request(
        {"entry": output},
        y_true=solution.rows["truth"] if "truth" in solution.rows.columns else None,
        task=rules.task,
        classes=list(rules.classes) or None,
        pos_label=rules.positive,
    )
    roles, task = roles_of(request, None, []), task_named(rules.task)
    for one, absent in gaps_in(roles, request):
        raise InputError(
            f"{one.title} has no value in {np.count_nonzero(absent):,} of {len(one):,} rows, such as "
            f"{one.where(int(absent.argmax()))}. An entry needs one for every id."
        )
    task.check_entry(roles.models["entry"], rules.classes)
    dataset = prepare(request)
    costs = None if rules.costs is None else np.array(rules.costs)
    catalog.settle(catalog.parse(rules.metric), Setting(dataset, costs))
    findings += dataset.findings
    return _stored(dataset.models["entry"], roles.models["entry"], rules)


def _output(
    table: Table, solution: Solution, column: str | None, scores: Sequence[str], findings: list[Finding]
) -> Output:
    rules = solution.rules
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
        else (role, [column] if column else _found(table, solution, role, findings))
    )
    if role == "y_score":
        return Output(y_score=table.spread(names))
    if solution.lists_classes:
        return Output([table.column(own, lists=True) for name in names for own in table.matching(name)])
    return Output(**{role: table.column(names[0])})


def _found(table: Table, solution: Solution, role: str, findings: list[Finding]) -> list[str]:
    """The entry's output, where its columns leave no doubt."""
    rules = solution.rules
    rest = [name for name in table.names if name and plain_name(name) != plain_name(rules.id_name)]
    if len(rest) == 1 or (role == "y_score" and len(rest) == len(rules.classes) > 2):
        return rest
    if (usual := usual_column(table, role, [rules.id_name])) is not None:
        findings.append(columns_assumed({role: usual}))
        return [usual]
    if (role == "y_score" or solution.lists_classes) and len(rest) == len(rules.classes):
        return rest
    raise no_column(table, "y_pred" if role == "grades" else role)


def _stored(rows: Rows, given: Model, rules: Rules) -> pl.DataFrame:
    """Only what the metric needs, free of the file's decimal mark and spellings."""
    if rules.needs in ("probabilities", "labels") and not rows.probabilities and given.pred is None:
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
    cells = task_named(rules.task).cells(rows, of_truth=False)
    return pl.DataFrame({"pred" if given.grades is None else "grade": cells})
