"""Choose one grade, and one filter, for each task."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from trueerror.errors import InputError
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.sources.logs.entrants import Field
from trueerror.sources.logs.marks import OF_LIKELIHOODS, OF_PAIRS
from trueerror.sources.logs.run import Grade, Run
from trueerror.wording import listed, option, suggestion

# For each task, one grade under each of the filters that are still in question.
Candidates = dict[str, list[Grade]]


def _grades(runs: Mapping[str, Run]) -> list[Grade]:
    return list(dict.fromkeys(grade for run in runs.values() for grade in run.marks))


def _spellings(task: str, grade: Grade) -> list[str]:
    own = [grade.name, f"{grade.name},{grade.filter}"]
    return [*own, *(f"{task}:{spelling}" for spelling in own), task]


def _metric_of(runs: Mapping[str, Run], grade: Grade) -> str | None:
    """One run's word is enough, since the others may lack the file that gives a grade's direction."""
    return next((run.metrics[grade] for run in runs.values() if grade in run.metrics), "mean")


def _align_lone_scorers(field: Field, findings: list[Finding]) -> None:
    """Runs of one task that each have a single scorer are compared on it, whatever each calls it."""
    for task, runs in field.items():
        grades = _grades(runs)
        if len(grades) > 1 and all(len(run.marks) == 1 for run in runs.values()) and not grades[0].filter:
            for run in runs.values():
                run.rename(next(iter(run.marks)), grades[0])
            message = (
                f"the runs of {task!r} have different scorers, {listed(grades)}, which were taken to be the same. "
                f"If they grade differently, the gaps mean little: name one with {option('grades')}."
            )
            findings.append(Finding("runs-differ", "warning", message))


def candidates(field: Field, wanted: Sequence[str], findings: list[Finding]) -> tuple[Candidates, str]:
    """Each task's first wanted grade or, if none is wanted, the first that can be scored in the most runs.

    With them comes the metric that scores them all.
    """
    if not wanted:
        _align_lone_scorers(field, findings)
    chosen: Candidates = {}
    used: set[str] = set()
    for task, runs in field.items():
        grades = _grades(runs)
        if wanted:
            name = next((w for w in wanted if any(w in _spellings(task, grade) for grade in grades)), "")
            grades = [grade for grade in grades if name in _spellings(task, grade)]
            used.add(name)
        else:
            grades.sort(key=lambda grade: -sum(grade in run.marks for run in runs.values()))
        if scorable := [grade for grade in grades if _metric_of(runs, grade)]:
            chosen[task] = [grade for grade in scorable if grade.name == scorable[0].name]
        elif grades and wanted:
            raise InputError(
                f"The values of {grades[0].name!r} in {task!r} are not grades, and only the task's own code can "
                f"add them up. Choose another with {option('grades')}: {_menu({task: runs})}."
            )
    if unused := [name for name in wanted if name not in used]:
        raise _unused(unused[0], field)
    if not chosen:
        raise InputError(
            f"The logs of {listed(field)} hold no grades that can be scored. Score the runs first."
        )
    if skipped := [task for task in field if task not in chosen]:
        why = f"that {listed(wanted)} did not pick" if wanted else "with no grades that can be scored"
        findings.append(_tasks_skipped(skipped, why))
    return _of_one_kind(field, chosen, bool(wanted), findings)


def _menu(field: Field) -> str:
    lines = [f"{task!r} has {listed(_grades(runs), 12) or 'none'}" for task, runs in field.items()]
    return "; ".join(lines[:6]) + "; ..." * (len(lines) > 6)


def _all_spellings(field: Field) -> list[str]:
    return [s for task, runs in field.items() for grade in _grades(runs) for s in _spellings(task, grade)]


def _unused(name: str, field: Field) -> InputError:
    known = _all_spellings(field)
    if name in known:
        return InputError(
            f"Each task is scored on one grade, and every task that has {name!r} has an earlier one of those "
            "named. Score them one at a time, or give each task its own, as in TASK:GRADE."
        )
    return InputError(f"The logs have no grade {name!r}.{suggestion(name, known)} The task {_menu(field)}.")


def _tasks_skipped(tasks: Sequence[str], why: str, advice: str = "") -> Finding:
    message = f"left out {counted(len(tasks), 'task')} {why}: {listed(tasks, 20)}.{advice}"
    return Finding("skipped-tasks", "note", message)


def _of_one_kind(
    field: Field, chosen: Candidates, were_named: bool, findings: list[Finding]
) -> tuple[Candidates, str]:
    """An accuracy and a perplexity have no average."""
    metrics = {task: _metric_of(field[task], grades[0]) for task, grades in chosen.items()}
    kind = "mean" if "mean" in metrics.values() else next(iter(metrics.values()))
    if others := [task for task in chosen if metrics[task] != kind]:
        other = f"{others[0]}:{chosen[others[0]][0].name}"
        if were_named:
            first = next(f"{task}:{chosen[task][0].name}" for task in chosen if metrics[task] == kind)
            raise InputError(
                f"{first!r} and {other!r} are different kinds of score. Compare on one at a time."
            )
        advice = f" Score one alone by naming {other!r} with {option('grades')}."
        findings.append(
            _tasks_skipped(others, "whose kind of score cannot be averaged with the rest", advice)
        )
    return {task: grades for task, grades in chosen.items() if metrics[task] == kind}, str(kind)


def check_not_meant_as_grades(field: Field, metric: str, task: str | None, metrics: Any) -> None:
    """The tools that write logs speak of tasks and metrics too, and mean what ``grades`` chooses here."""
    slips = (
        [("task", task)] if task in field or (metric not in OF_PAIRS and task not in (None, "graded")) else []
    )
    if metric not in OF_PAIRS:
        names = [
            name
            for name in (metrics if isinstance(metrics, list | tuple) else [metrics])
            if isinstance(name, str)
        ]
        of_grades = re.compile(rf"(?i)\s*(?:mean|{'|'.join(OF_LIKELIHOODS)})\b")
        slips += [("metrics", name) for name in names if not of_grades.match(name)]
    if slips:
        argument, name = slips[0]
        known = _all_spellings(field)
        rest = f"{suggestion(str(name), known)} The task {_menu(field)}."
        raise InputError(
            f"In logs, {option('grades')} chooses the task and the metric, so leave {option(argument)} out."
            + (f" Name {name!r} there." if name in known else rest)
        )


def graded_runs(field: Field, chosen: Candidates, findings: list[Finding]) -> Field:
    kept: Field = {task: {} for task in chosen}
    for task, grades in chosen.items():
        for model, run in field[task].items():
            if any(grade in run.marks for grade in grades):
                kept[task][model] = run
            else:
                message = f"skipped {run.path}, which has no grade {grades[0].name!r}."
                findings.append(Finding("skipped-files", "warning", message))
    return kept


def with_filters(field: Field, chosen: Candidates, filters: Sequence[str]) -> dict[str, Grade]:
    """Every filter grades the same answers again, so one has to be chosen."""
    grades = {}
    for task in field:
        options = chosen[task]
        named = [grade for name in filters for grade in options if grade.filter == name]
        if len(options) > 1 and len(named) != 1:
            first, alone = options[0], f" To score another task alone, name it with {option('grades')}."
            # Python has no argument for filters, so it names every task's grade.
            every = list(dict.fromkeys(str(chosen[other][0]) for other in field))
            raise InputError(
                f"The task {task!r} was graded under {len(options)} filters, {listed(g.filter for g in options)}, "
                f"which cannot be pooled. Choose one, as in grades={every if every[1:] else every[0]!r} / --filter "
                f"{shlex.quote(first.filter)}.{alone * (len(field) > 1)}"
            )
        grades[task] = (named or options)[0]
    if unused := [name for name in filters if all(grade.filter != name for grade in grades.values())]:
        known = dict.fromkeys(grade.filter for task in field for grade in chosen[task] if grade.filter)
        held = f"They have {listed(known)}." if known else "Only lm-evaluation-harness has filters."
        raise InputError(f"The tasks being scored have no filter {unused[0]!r}. {held}")
    return grades


def grades_taken(field: Field, grades: Mapping[str, Grade], wanted: Sequence[str]) -> Finding:
    """The other grades are offered only for tasks in which the user did not name one."""
    tasks: dict[str, list[str]] = {}
    rest: dict[str, None] = {}
    for task, grade in grades.items():
        tasks.setdefault(str(grade), []).append(task)
        if task in wanted or not wanted:
            rest |= {other.name: None for other in _grades(field[task]) if other.name != grade.name}
    taken = "; ".join(f"{grade!r} for {listed(names)}" for grade, names in tasks.items())
    others = f" The logs also have {listed(rest, 8)}: choose with {option('grades')}." if rest else ""
    return Finding("grade-taken", "note", f"scored {taken}.{others}")
