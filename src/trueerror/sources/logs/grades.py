"""Choose one grade, and one filter, for each task."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from trueerror.errors import InputError
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.sources.logs.marks import OF_LIKELIHOODS, OF_PAIRS
from trueerror.sources.logs.reducers import reducer_named
from trueerror.sources.logs.run import Grade, Run, RunsByTask
from trueerror.sources.logs.totals import metric_of
from trueerror.wording import listed, option, suggestion

# For each task, one grade under each of the filters that are still in question.
Candidates = dict[str, list[Grade]]
Chosen = dict[str, Grade]


def _grades(runs: Mapping[str, Run]) -> list[Grade]:
    """With the one that the logs declare as their headline first."""
    headlines = (run.headline for run in runs.values() if run.headline is not None)
    return list(dict.fromkeys([*headlines, *(grade for run in runs.values() for grade in run.marks)]))


def _spellings(runs: Mapping[str, Run], grade: Grade) -> list[str]:
    """A grade goes by its own name, by that of its task or a group of tasks, or by both."""
    own = [grade.name, f"{grade.name},{grade.filter}"]
    places = dict.fromkeys(n for run in runs.values() for n in (run.task, *(g.name for g in run.groups)))
    return [*own, *(f"{place}:{spelling}" for place in places for spelling in own), *places]


def without_reducer(tasks: RunsByTask, wanted: Sequence[str]) -> tuple[list[str], str | None]:
    """Inspect has no filters, so what follows a comma, as in ``judge,max``, reduces the epochs."""
    known = _all_spellings(tasks) if wanted else []
    names, reducers = [], set()
    for name in wanted:
        grade, _, reducer = name.rpartition(",")
        has_reducer = name not in known and f"{grade}," in known and reducer_named(reducer) is not None
        names.append(grade if has_reducer else name)
        reducers.add(reducer if has_reducer else None)
    if len(reducers) > 1:
        raise InputError(
            f"Epochs are reduced alike in every task, so give {listed(wanted)} the same reducer."
        )
    return names, next(iter(reducers), None)


def _align_lone_scorers(tasks: RunsByTask, findings: list[Finding]) -> None:
    """Runs of one task that each have a single scorer are compared on it, whatever each calls it."""
    for task, runs in tasks.items():
        grades = _grades(runs)
        if len(grades) > 1 and all(len(run.marks) == 1 for run in runs.values()) and not grades[0].filter:
            for run in runs.values():
                run.rename(next(iter(run.marks)), grades[0])
            message = (
                f"the runs of {task!r} have different scorers, {listed(grades)}, which were taken to be the same. "
                f"If they grade differently, the gaps mean little: name one with {option('grades')}."
            )
            findings.append(Finding("runs-differ", "warning", message))


def candidates(tasks: RunsByTask, wanted: Sequence[str], findings: list[Finding]) -> tuple[Candidates, str]:
    """Each task's first wanted grade or, if none is wanted, the first that can be scored in the most runs.

    With them comes the metric that scores them all.
    """
    if not wanted:
        _align_lone_scorers(tasks, findings)
    chosen: Candidates = {}
    metrics: dict[str, str] = {}
    used: set[str] = set()
    for task, runs in tasks.items():
        grades = _grades(runs)
        if wanted:
            name = next((w for w in wanted if any(w in _spellings(runs, grade) for grade in grades)), "")
            grades = [grade for grade in grades if name in _spellings(runs, grade)]
            used.add(name)
        else:
            grades.sort(key=lambda grade: -sum(grade in run.marks for run in runs.values()))
        if first := next(((g.name, metric) for g in grades if (metric := metric_of(runs, g))), None):
            chosen[task], metrics[task] = [grade for grade in grades if grade.name == first[0]], first[1]
        elif grades and wanted:
            raise InputError(
                f"The values of {grades[0].name!r} in {task!r} are not grades, and only the task's own code can "
                f"add them up. Choose another with {option('grades')}: {_menu({task: runs})}."
            )
    if unused := [name for name in wanted if name not in used]:
        raise _unused(unused[0], tasks)
    if not chosen:
        raise InputError(
            f"The logs of {listed(tasks)} hold no grades that can be scored. Score the runs first."
        )
    if skipped := [task for task in tasks if task not in chosen]:
        why = f"that {listed(wanted)} did not pick" if wanted else "with no grades that can be scored"
        findings.append(_tasks_skipped(skipped, why))
    return _of_one_kind(metrics, chosen, bool(wanted), findings)


def _menu(tasks: RunsByTask) -> str:
    lines = [f"{task!r} has {listed(_grades(runs), 12) or 'none'}" for task, runs in tasks.items()]
    return "; ".join(lines[:6]) + "; ..." * (len(lines) > 6)


def _all_spellings(tasks: RunsByTask) -> list[str]:
    return [s for runs in tasks.values() for grade in _grades(runs) for s in _spellings(runs, grade)]


def _unused(name: str, tasks: RunsByTask) -> InputError:
    known = _all_spellings(tasks)
    if name in known:
        return InputError(
            f"Each task is scored on one grade, and every task that has {name!r} has an earlier one of those "
            "named. Score them one at a time, or give each task its own, as in TASK:GRADE."
        )
    return InputError(f"The logs have no grade {name!r}.{suggestion(name, known)} The task {_menu(tasks)}.")


def _tasks_skipped(names: Sequence[str], why: str, advice: str = "") -> Finding:
    message = f"left out {counted(len(names), 'task')} {why}: {listed(names, 20)}.{advice}"
    return Finding("skipped-tasks", "note", message)


def _of_one_kind(
    metrics: Mapping[str, str], chosen: Candidates, were_named: bool, findings: list[Finding]
) -> tuple[Candidates, str]:
    """An accuracy and a perplexity have no average."""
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
    return {task: grades for task, grades in chosen.items() if metrics[task] == kind}, kind


def _is_pass_rate(name: Any, tasks: RunsByTask) -> bool:
    """Unless the logs have worked it out already, as a grade of that name."""
    return (
        isinstance(name, str)
        and bool(re.match(r"(?i)\s*pass[@^]", name))
        and name not in _all_spellings(tasks)
    )


def reducer_for(metrics: Any, reducer: str | None, tasks: RunsByTask) -> str | None:
    """A pass rate is worked out from all the epochs, whatever the logs declare."""
    if not any(
        _is_pass_rate(name, tasks) for name in (metrics if isinstance(metrics, list | tuple) else [metrics])
    ):
        return reducer
    if reducer not in (None, "mean"):
        raise InputError(
            f"pass@k and pass^k use every epoch, so leave the reducer {reducer!r} out of {option('grades')}."
        )
    return "mean"


def check_not_meant_as_grades(tasks: RunsByTask, metric: str, task: str | None, metrics: Any) -> None:
    """The tools that write logs speak of tasks and metrics too, and mean what ``grades`` chooses here."""
    slips = (
        [("task", task)] if task in tasks or (metric not in OF_PAIRS and task not in (None, "graded")) else []
    )
    if metric not in OF_PAIRS:
        names = [
            name
            for name in (metrics if isinstance(metrics, list | tuple) else [metrics])
            if isinstance(name, str)
        ]
        of_grades = re.compile(rf"(?i)\s*(?:mean|{'|'.join(OF_LIKELIHOODS)})\b")
        slips += [
            ("metrics", name) for name in names if not (of_grades.match(name) or _is_pass_rate(name, tasks))
        ]
    if slips:
        argument, name = slips[0]
        known = _all_spellings(tasks)
        rest = f"{suggestion(str(name), known)} The task {_menu(tasks)}."
        raise InputError(
            f"In logs, {option('grades')} chooses the task and the metric, so leave {option(argument)} out."
            + (f" Name {name!r} there." if name in known else rest)
        )


def graded_runs(
    tasks: RunsByTask, chosen: Candidates, findings: list[Finding], *, keep_unscored: bool
) -> tuple[RunsByTask, list[str]]:
    """And why each other run was skipped. An unscored run has no grade at all, as when every sample errored."""
    kept: RunsByTask = {task: {} for task in chosen}
    skipped = []
    for task, grades in chosen.items():
        for model, run in tasks[task].items():
            if any(grade in run.marks for grade in grades) or (keep_unscored and not run.marks):
                kept[task][model] = run
            else:
                skipped.append(f"{run.path}, which has no grade {grades[0].name!r}.")
    findings += (Finding("skipped-files", "warning", f"skipped {why}") for why in skipped)
    return kept, [f"Skipped {why}" for why in skipped]


def with_filters(tasks: RunsByTask, chosen: Candidates, filters: Sequence[str]) -> Chosen:
    """Every filter grades the same answers again, so one has to be chosen."""
    grades = {}
    for task in tasks:
        options = chosen[task]
        named = [grade for name in filters for grade in options if grade.filter == name]
        if len(options) > 1 and len(named) != 1:
            first, alone = options[0], f" To score another task alone, name it with {option('grades')}."
            # Python has no argument for filters, so it names every task's grade.
            every = list(dict.fromkeys(str(chosen[other][0]) for other in tasks))
            raise InputError(
                f"The task {task!r} was graded under {len(options)} filters, {listed(g.filter for g in options)}, "
                f"which cannot be pooled. Choose one, as in grades={every if every[1:] else every[0]!r} / --filter "
                f"{shlex.quote(first.filter)}.{alone * (len(tasks) > 1)}"
            )
        grades[task] = (named or options)[0]
    if unused := [name for name in filters if all(grade.filter != name for grade in grades.values())]:
        known = dict.fromkeys(grade.filter for task in tasks for grade in chosen[task] if grade.filter)
        held = f"They have {listed(known)}." if known else "Only lm-evaluation-harness has filters."
        raise InputError(f"The tasks being scored have no filter {unused[0]!r}. {held}")
    return grades


def grades_taken(tasks: RunsByTask, grades: Mapping[str, Grade], wanted: Sequence[str]) -> Finding:
    """The other grades are offered only for tasks in which the user did not name one."""
    users: dict[str, list[str]] = {}
    rest: dict[str, None] = {}
    for task, grade in grades.items():
        users.setdefault(str(grade), []).append(task)
        if task in wanted or not wanted:
            rest |= {other.name: None for other in _grades(tasks[task]) if other.name != grade.name}
    taken = "; ".join(f"{grade!r} for {listed(names)}" for grade, names in users.items())
    others = f" The logs also have {listed(rest, 8)}: choose with {option('grades')}." if rest else ""
    return Finding("grade-taken", "note", f"scored {taken}.{others}")
