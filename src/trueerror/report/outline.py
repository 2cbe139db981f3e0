"""What every written form of a result says, in the order that it says it."""

from __future__ import annotations

from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.finding import Finding

# More would crowd out the verdict, and are left to the JSON.
_MOST_CHANGES = 1


def opening(result: Result) -> list[str]:
    """The verdict, a line for each part of it."""
    lines = [line for line in result.summary.split("\n") if line]
    if isinstance(result, Comparison) and len(result.changes) <= _MOST_CHANGES:
        lines += (str(own) for own in result.changes if own.fixed or own.broken)
    if isinstance(result, Comparison) and result.gate is not None:
        lines.append(result.gate.message)
    return lines or [""]


def warnings_first(result: Result) -> list[Finding]:
    return sorted(result.findings, key=lambda finding: finding.severity == "note")
