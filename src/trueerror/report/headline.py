"""The top of a page: what it is about, and its verdict in two or three words."""

from __future__ import annotations

from typing import Literal, NamedTuple

from trueerror.report.labels import label
from trueerror.report.method import data_phrases
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.decisions import Plan
from trueerror.results.digits import counted, percent
from trueerror.results.evaluation import Evaluation
from trueerror.results.models import Diagnosis, Selection, Tuning
from trueerror.results.slices import SliceSearch
from trueerror.results.splits import SplitCheck
from trueerror.results.tracking import FEWEST_IN_STEP, Board, Monitoring


class Status(NamedTuple):
    words: str
    mood: Literal["good", "open", "bad"]


_TITLES = {
    "cross_validation": "Cross-validation",
    "selection": "Model selection",
    "slices": "Search for weak slices",
    "plan": "Test set size",
    "split_check": "Check for leaks",
    "ledger": "Looks at the test sets",
}
_AGAINST_BASELINE = {
    "better": Status("Beats the baseline", "good"),
    "worse": Status("Worse than the baseline", "bad"),
    "undecided": Status("Not shown to beat the baseline", "open"),
}
_GATES = {
    "passed": Status("Gate passed", "good"),
    "failed": Status("Gate failed", "bad"),
    "undecided": Status("Gate undecided", "open"),
}
_FITS = {
    "good": Status("A good fit", "good"),
    "overfit": Status("Overfits", "bad"),
    "underfit": Status("Underfits", "bad"),
    "undecided": Status("Cannot tell", "open"),
}


def title(result: Result) -> str:
    name = _TITLES.get(result.kind, result.kind.capitalize())
    if isinstance(result, Tuning | Diagnosis | Board):
        subjects = [result.name]
    elif isinstance(result, Comparison | SliceSearch):
        subjects = list(result.models)
    else:
        subjects = [str(result.estimates[0].model)] if isinstance(result, Evaluation) else []
    if len(subjects) > 2:
        return f"{name} of {len(subjects):,} models"
    return name if subjects in ([], ["model"]) else f"{name}: {' and '.join(label(x, 40) for x in subjects)}"


def facts(result: Result) -> list[str]:
    return data_phrases(result)


def status(result: Result) -> Status | None:
    if isinstance(result, Comparison):
        return _of_comparison(result)
    if isinstance(result, Evaluation | Selection):
        judged = result.versus_baseline and not result.versus_baseline[0].undefined_because
        return _AGAINST_BASELINE.get(str(result.verdict)) if judged else None
    if isinstance(result, Diagnosis):
        return _FITS.get(result.verdict)
    if isinstance(result, Monitoring):
        return _of_monitoring(result)
    if isinstance(result, SliceSearch):
        return (
            Status(f"{counted(len(result.slices), 'weak slice')} found", "bad")
            if result.slices
            else Status("No weak slice found", "open")
        )
    if isinstance(result, SplitCheck):
        return Status("No leak found", "good") if result.passed else Status("Leak found", "bad")
    return None


def _of_monitoring(result: Monitoring) -> Status:
    """Silence is good news only where the alarm could have sounded."""
    if result.alarm:
        return Status("Alarm", "bad")
    if result.estimates[0].rows < FEWEST_IN_STEP:
        return Status("Too early to tell", "open")
    if any((found.code, found.severity) == ("windows-undefined", "warning") for found in result.findings):
        return Status("Not all windows could be judged", "open")
    return Status("No alarm", "open" if result.differences[0].verdict == "worse" else "good")


def _of_comparison(compared: Comparison) -> Status | None:
    if compared.gate is not None:
        return _GATES.get(compared.gate.outcome)
    if len(compared.models) == 1:
        return status(compared[compared.models[0]])
    main = compared.metrics[0].name
    gaps = [gap for gap in compared.differences if (gap.metric, gap.slice, gap.class_) == (main, None, None)]
    if any(gap.undefined_because for gap in gaps):
        return None
    if any(rank.worst == 1 for rank in compared.ranks if rank.slice is None):
        elsewhere = (gap.verdict for gap in compared.site_differences if gap.metric == main)
        if len(compared.models) == 2 and "undecided" in elsewhere:
            return Status("A winner at these sites; unclear elsewhere", "open")
        return Status("Clear winner", "good")
    if all(gap.verdict == "equivalent" for gap in gaps):
        return Status("Equivalent", "good")
    return Status("Too close to call" if len(compared.models) == 2 else "No clear winner", "open")


def figures(result: Result) -> list[tuple[str, str]]:
    """Large numbers with a few words under each, for a result that has no chart."""
    if not isinstance(result, Plan):
        return []
    found = [(f"{result.rows:,}", "rows")]
    if result.groups is not None:
        found.append((f"{result.groups:,}", "groups"))
    if result.human_marks is not None:
        found.append((f"{result.human_marks:,}", "human marks"))
    if result.margin is not None:
        found.append((f"±{result.margin:.2g}", "margin of error on a score"))
    if result.gap is not None:
        found.append((f"{result.gap:.2g}", "gap between two models"))
        if result.power is not None:
            found.append((percent(result.power), "chance of showing that gap"))
    return found
