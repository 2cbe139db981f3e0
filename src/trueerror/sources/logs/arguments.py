"""From logs to the ordinary arguments of ``evaluate`` and ``compare``."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from trueerror.data.request import Output, Request
from trueerror.errors import InputError
from trueerror.results.finding import Finding
from trueerror.sources.logs import choice
from trueerror.sources.logs.claims import Claim, Logs
from trueerror.sources.logs.entrants import common_ground, entrants, only_model
from trueerror.sources.logs.find import holds_logs, read_runs
from trueerror.sources.logs.items import BY_ITEMS, TASK, Items
from trueerror.sources.logs.marks import marks_of
from trueerror.sources.logs.pairing import Paired, paired
from trueerror.wording import option


def with_logs_read(request: Request, metrics: Any = None, *, many: bool = False) -> Request:
    """Where ``data`` or a lone first argument is logs, the request for what they hold.

    Naming a truth or predictions in them reads them as a table.
    """
    output = request.outputs.get(None)
    if output is None or output.y_pred is not None or output.y_score is not None:
        return request
    given = [source for source in (request.data, request.y_true) if source is not None]
    if len(given) != 1 or not holds_logs(given[0]):
        return request
    names = {name: getattr(request, name) for name in ("task", "groups", "by", "sample_weight", "ids")}
    found = log_arguments(given[0], many=many, grades=output.grades, metrics=metrics, **names)
    role = "y_pred" if "y_pred" in found else "grades"
    columns = found.pop(role) if many else {None: found.pop(role)}
    return replace(request, outputs={name: Output(**{role: c}) for name, c in columns.items()}, **found)


def log_arguments(
    source: Any,
    *,
    many: bool,
    grades: Any = None,
    filters: Sequence[str] = (),
    task: Any = None,
    metrics: Any = None,
    groups: Any = None,
    by: Any = None,
    sample_weight: Any = None,
    ids: Any = None,
) -> dict[str, Any]:
    """The data arguments for ``compare`` (with ``many``) or ``evaluate``. The others name what is in the logs."""
    wanted, groups, by = _names(grades, "grades"), _names(groups, "groups"), _names(by, "by")
    _refuse_columns(ids, sample_weight)
    findings: list[Finding] = []
    runs = read_runs(source, [name for name in dict.fromkeys(groups + by) if name != TASK], findings)
    offered = entrants(runs, findings)
    candidates, metric = choice.candidates(offered, wanted, findings)
    choice.check_not_meant_as_grades(offered, metric, task, metrics)
    field = choice.graded_runs(offered, candidates, findings)
    field = common_ground(field, findings) if many else only_model(field)
    chosen = choice.with_filters(field, candidates, filters)
    findings.append(choice.grades_taken(field, chosen, wanted))
    rows: list[Paired] = []
    claims: list[Claim] = []
    for name, grade in chosen.items():
        marks = {model: marks_of(run, grade, metric) for model, run in field[name].items()}
        rows += paired(name, field[name], grade, marks, findings)
        claims += (Claim(run, model, grade, metric, marks[model]) for model, run in field[name].items())
    items = Items(rows, field, findings)
    arguments = {
        **items.outputs(metric, many),
        "ids": items.ids(),
        "groups": [items.field(name, grouping=True) for name in groups] or items.repeated_questions(),
        "by": [items.field(name) for name in dict.fromkeys([TASK] * (len(field) > 1) + by)] or None,
        "sample_weight": items.weights(metric, equal_tasks=sample_weight is None),
    }
    return {"data": Logs(len(rows), metric, claims, _once_for_all_tasks(findings)), **arguments}


def _names(value: Any, argument: str) -> list[str]:
    names = [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str) for name in names):
        raise InputError(
            f"With logs, {option(argument)} names what is in them. Give a name, or a list of names."
        )
    return names


def _refuse_columns(ids: Any, sample_weight: Any) -> None:
    if ids is not None:
        raise InputError(f"Logs have ids of their own, so {option('ids')} does not apply. Leave it out.")
    if _names(sample_weight, "sample_weight") not in ([], [BY_ITEMS]):
        raise InputError(
            f"With logs, {option('sample_weight')} can only be {BY_ITEMS!r}, to count items equally."
        )


def _once_for_all_tasks(findings: list[Finding]) -> list[Finding]:
    """What was run differently or repeated tends to be so in every task, and a benchmark has dozens."""

    def kind(finding: Finding) -> object:
        # The last sentence says what the finding means, and names no task.
        is_of_set_up = finding.code in ("runs-differ", "repeats-grouped")
        return (finding.code, finding.message.rpartition(". ")[2]) if is_of_set_up else finding

    counts = Counter(map(kind, findings))
    kept = []
    for finding in findings:
        if count := counts.pop(kind(finding), 0):
            others = f" The same goes for {count - 1:,} more of the tasks."
            kept.append(replace(finding, message=finding.message + others * (count > 1)))
    return kept
