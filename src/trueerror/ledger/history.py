"""What a ledger holds, as a result."""

from __future__ import annotations

from typing import Any

from trueerror.ledger.file import contents
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.results.tracking import History, short_name
from trueerror.tasks import catalog


def history(path: Any, test_set: str | None = None) -> History:
    """Every look, or those at the test set whose fingerprint starts with ``test_set``."""
    used, looks, budget = contents(path, test_set)
    summary = (
        f"{counted(len(looks), 'look')} at {counted(len(used), 'test set')}." if looks else "No looks yet."
    )
    if budget is not None:
        own = any(usage.budget != budget for usage in used)
        summary += (
            f" Each test set may have {counted(budget, 'look')}{', unless it has its own budget' * own}."
        )
    findings = [
        Finding(
            "test-reused",
            "warning",
            f"test set {short_name(usage)} has scored {usage.models:,} models in {usage.looks:,} looks, so the "
            "best score here is too good. Evaluate that model again with this ledger for an interval that allows "
            "for the choice; a rerun costs no look.",
        )
        for usage in used
        if usage.looks > 1
    ]
    scores = tuple(score for look in looks for score in look.scores)
    return History(
        summary=summary,
        estimates=scores,
        findings=tuple(findings),
        test_sets=tuple(used),
        looks=tuple(looks),
        budget=budget,
        titles={name: catalog.title_of(name) for name in dict.fromkeys(score.metric for score in scores)},
    )
