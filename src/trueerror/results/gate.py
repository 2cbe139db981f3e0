"""A requirement that a build can hang on a comparison."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from trueerror.errors import InputError
from trueerror.results.records import Difference, MetricInfo, judged
from trueerror.wording import option

Outcome = Literal["passed", "failed", "undecided"]


@dataclass(frozen=True, slots=True)
class Gate:
    requirement: str
    outcome: Outcome
    message: str


@dataclass(frozen=True, slots=True)
class Incomplete:
    """What the scores of a comparison leave out, and a gate must allow for."""

    # Which marks are missing, and each model's gap to the baseline model with those set against it.
    missing: str = ""
    worst_case: tuple[Difference, ...] = ()
    # Each other reason why no gate can pass, such as a task that a model lacks.
    doubts: tuple[str, ...] = ()
    # What is wrong with each log that could not be read.
    damaged: tuple[str, ...] = ()


def gate_on(
    gaps: Sequence[Difference], main: MetricInfo, margin: float | None, incomplete: Incomplete
) -> Gate:
    """Each gap must be a gain or, with a margin, no greater loss than that. So must each in the worst case."""
    if incomplete.damaged:
        raise InputError(f"A gate needs every log to be readable. {' '.join(incomplete.damaged[:3])}")
    requirement = "better" if margin is None else "not-worse"
    claim = "better than" if margin is None else f"within {margin:g} of, or better than,"
    gaps = [judged(gap) for gap in gaps]
    outcomes = [_outcome(gap, main, margin) for gap in gaps]
    order: tuple[Outcome, ...] = ("failed", "undecided", "passed")
    outcome = min(outcomes, key=order.index)
    verb = {"passed": "is", "failed": "is not", "undecided": "may or may not be"}[outcome]
    reasons = []
    for gap in (gap for gap, own in zip(gaps, outcomes, strict=True) if own == outcome):
        only_equivalent = outcome == "failed" and gap.verdict == "equivalent"
        relation = "is, within the margin, no different from" if only_equivalent else f"{verb} {claim}"
        reasons.append(f"{gap.model} {relation} {gap.versus} ({main.judged_title} {gap})")
    verdict = "; ".join(reasons)
    unsafe = [gap for gap in incomplete.worst_case if _outcome(gap, main, margin) != "passed"]
    doubts = [
        f"{incomplete.missing}, and with every missing mark set against {gap.model} the gap is {gap}"
        for gap in unsafe[:1]
    ] + list(incomplete.doubts)
    if outcome == "passed" and doubts:
        wrong = ", or to 'wrong' to count missing marks as wrong" * bool(unsafe)
        message = (
            f"Gate undecided: {'; '.join(doubts)}. On the rest, {verdict}. Run what is missing, or set "
            f"{option('missing')} to 'drop' to judge the rest alone{wrong}."
        )
        return Gate(requirement, "undecided", message)
    if outcome == "passed" and incomplete.worst_case:
        verdict += ", even with every missing mark set against the candidate"
    return Gate(requirement, outcome, f"Gate {outcome}: {verdict}.")


def _outcome(gap: Difference, main: MetricInfo, margin: float | None) -> Outcome:
    if margin is None:
        return (
            "passed" if gap.verdict == "better" else "undecided" if gap.verdict == "undecided" else "failed"
        )
    if not main.has_direction:
        return "undecided"
    gain = judged(gap if main.higher_is_better else -gap)
    return "passed" if gain.low > -margin else "failed" if gain.high < -margin else "undecided"
