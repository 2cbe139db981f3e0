"""How large must the test set be, and what can one of a given size show?"""

from __future__ import annotations

import math
from numbers import Real
from os import PathLike
from typing import Any

from trueerror.api.plan_marks import with_human_marks
from trueerror.api.plan_noise import Noise, noise_from_numbers, noise_from_pilot
from trueerror.errors import InputError
from trueerror.results.base import Result
from trueerror.results.decisions import Plan
from trueerror.results.digits import counted, level_name, percent
from trueerror.results.evaluation import Scores
from trueerror.results.storage import load
from trueerror.scoring.options import positive, share
from trueerror.scoring.runs.spread import FEW_RUNS
from trueerror.stats.intervals.rules import FEW_UNITS
from trueerror.stats.intervals.runs import MOST_RUNS
from trueerror.stats.power import critical, growth_for_gap, power_for_gap, smallest_gap
from trueerror.stats.roots import crossing
from trueerror.typing import FilePath
from trueerror.wording import option

_MOST_ROWS = 10**15
# Where the rows alone take up the whole margin, no number of runs would quite meet it.
_SLACK = 1.02


def plan(
    pilot: Result | FilePath | None = None,
    *,
    score: float | None = None,
    margin: float | None = None,
    gap: float | None = None,
    rows: int | None = None,
    power: float = 0.8,
    level: float = 0.95,
    disagreement: float | None = None,
) -> Plan:
    """Solve for what is left out: the rows for a margin or a gap, or what a number of rows can show.

    Args:
        pilot: An earlier evaluation or comparison, or its saved file. Its main metric is planned for,
            with its groups. A comparison alone plans for the gap between its two best models.
        score: Without a pilot, the accuracy (or other share) expected. By default 0.5, the worst case.
        margin: The half-width wanted of the score's interval.
        gap: The improvement to detect in a paired comparison.
        rows: The size of the test set. With ``gap``, the power is solved for.
        power: The chance of showing a gap that is really there.
        level: The level of the intervals and tests.
        disagreement: Without a pilot, the share of rows on which just one of the two models is right.
            By default, what independent mistakes give, which is more than most pairs have.

    >>> plan(score=0.9, margin=0.02).rows
    865
    """
    level, power = share("level", level), share("power", power)
    if power < 0.5:
        raise InputError(
            f"{option('power')} is {power:g}, so a real gap would usually be missed. Use 0.5 or more."
        )
    if pilot is not None and (score is not None or disagreement is not None):
        raise InputError(
            "A pilot result gives its own score and disagreement. Give the pilot or those, not both."
        )
    pilot = load(pilot) if isinstance(pilot, str | PathLike) else pilot
    noise = noise_from_numbers(score, disagreement) if pilot is None else noise_from_pilot(pilot)
    margin = None if margin is None else positive("margin", margin)
    gap = None if gap is None else positive("gap", abs(gap) if isinstance(gap, Real) else gap)
    if margin is None and gap is None and rows is None:
        gap = noise.seen_gap
        if not gap:
            raise InputError(
                f"Say what to plan for: {option('margin')}, {option('gap')} or {option('rows')}."
            )
    _check(noise, margin, gap, rows, power, disagreement)
    if rows is None:
        found = _size(noise, margin, gap, power, level)
    elif noise.period is not None:
        found = _reach(noise, noise.period.worth(int(rows)), gap, power, level)
    else:
        found = _reach(_at_the_pilots_runs(noise, int(rows), level), int(rows), gap, power, level)
    if isinstance(pilot, Scores) and pilot.precisions:
        return with_human_marks(found, pilot, solved_rows=rows is None)
    return found


def _check(noise: Noise, margin: Any, gap: Any, rows: Any, power: float, disagreement: Any) -> None:
    if rows is not None and (positive("rows", rows) % 1 or margin is not None):
        problem = (
            "must be a whole number" if margin is None else f"fixes {option('margin')}, so give only one"
        )
        raise InputError(f"{option('rows')} {problem}.")
    if rows is not None and gap is not None and power != 0.8:
        raise InputError(f"The rows and the gap fix {option('power')}. Leave one of the three out.")
    if rows is None and gap is None and (power != 0.8 or disagreement is not None):
        raise InputError(f"Power and disagreement are about a gap, not a margin. Give {option('gap')} too.")
    for name, value, most in (("gap", gap, noise.largest_gap), ("margin", margin, 0.5)):
        if value is not None and noise.largest_gap <= 1 and value > most + 1e-12:
            raise InputError(
                f"{option(name)} is {value:g}, but here it can be at most {most:.4g}. Write 2 points as 0.02."
            )


def _at_the_pilots_runs(noise: Noise, rows: int, level: float) -> Noise:
    """More rows do not shrink the variance between runs."""
    if noise.with_runs is None:
        return noise
    (pilot_rows, of_score, of_gap), tail = noise.with_runs, (1 + level) / 2
    score, gap = (
        own.with_rows(rows / pilot_rows).margin(tail) / critical(level) * math.sqrt(rows)
        for own in (of_score, of_gap)
    )
    # What the interval is held open by, beyond its variance, does shrink with the rows.
    held_open = max(
        noise.of_score(rows) - of_score.margin(tail) / critical(level) * math.sqrt(pilot_rows), 0.0
    )
    return noise._replace(of_score=lambda _: score + held_open, of_gap=lambda _: gap)


def _runs_needed(
    noise: Noise, rows: int, margin: float | None, gap: float | None, power: float, level: float
) -> int:
    """Of each method, beside these rows."""
    assert noise.with_runs is not None
    pilot_rows, *sources = noise.with_runs
    margins = margin, gap and gap * critical(level) / smallest_gap(1.0, level, power)
    needs = [
        own.with_rows(rows / pilot_rows).runs_for(_SLACK * wanted, (1 + level) / 2)
        for own, wanted in zip(sources, margins, strict=True)
        if wanted
    ]
    if None in needs:
        raise InputError(
            f"That would take over {MOST_RUNS:,} runs of each method. Ask for a larger margin or gap."
        )
    return max(FEW_RUNS, *filter(None, needs))


def _margin(noise: Noise, rows: float, level: float) -> float:
    return critical(level) * noise.of_score(rows) / math.sqrt(rows)


def _size(noise: Noise, margin: float | None, gap: float | None, power: float, level: float) -> Plan:
    # Below 30 rows or groups, the intervals are too rough for any of this to hold.
    needs, aims = [FEW_UNITS * (noise.rows_per_group or 1.0)], []
    if (period := noise.period) is not None:
        needs = [FEW_UNITS * period.rows / (period.steps if period.series == 1 else min(period[1:]))]
    if margin is not None:
        enough = crossing(
            lambda size: _margin(noise, math.exp(size), level) <= margin, 0.0, math.log(2 * _MOST_ROWS)
        )
        needs.append(math.exp(enough) * (1 - 1e-9))
        aims.append(f"measure {noise.title} to within ±{margin:g}")
    if gap is not None:
        needs.append(growth_for_gap(noise.of_gap(gap), max(gap, 1e-100), level, power))
        needs.append(noise.gap_rows / max(gap, 1e-100))
        aims.append(f"show, {percent(power)} of the time, a gap of {gap:.3g} in {noise.title}")
    if max(needs) > _MOST_ROWS:
        raise InputError(f"That would take over {_MOST_ROWS:,} rows. Ask for a larger margin or gap.")
    rows = math.ceil(max(needs))
    reached = _margin(noise, rows, level) if margin is None else margin
    runs = None if noise.with_runs is None else _runs_needed(noise, rows, margin, gap, power, level)
    return _plan(
        noise, rows, f"would {' and '.join(aims)}", reached, gap, power if gap else None, level, runs
    )


def _reach(noise: Noise, rows: int, gap: float | None, power: float, level: float) -> Plan:
    root_rows = math.sqrt(rows)
    margin = _margin(noise, rows, level)

    def shown(size: float) -> bool:
        return size >= smallest_gap(noise.of_gap(size) / root_rows, level, power)

    if gap is not None:
        power = power_for_gap(noise.of_gap(gap) / root_rows, gap, level) * (rows * gap >= noise.gap_rows)
    elif math.isinf(noise.largest_gap):
        gap = max(smallest_gap(noise.of_gap(0.0) / root_rows, level, power), noise.gap_rows / rows)
    elif shown(noise.largest_gap):
        gap = crossing(shown, 0.0, noise.largest_gap)
    shows = (
        "are too few to show any gain"
        if gap is None
        else f"{percent(power)} of the time show a gap of {gap:.2g}"
    )
    return _plan(
        noise, rows, f"measure {noise.title} to within ±{margin:.2g}, and {shows}", margin, gap, power, level
    )


def _plan(
    noise: Noise,
    rows: int,
    claim: str,
    margin: float,
    gap: float | None,
    power: float | None,
    level: float,
    runs: int | None = None,
) -> Plan:
    groups = None if noise.rows_per_group is None else math.ceil(rows / noise.rows_per_group)
    size = counted(rows, "row") if groups is None else f"{counted(groups, 'group')} ({counted(rows, 'row')})"
    if noise.period is not None:
        grown = noise.period.grown(rows)
        size, rows, groups = str(grown), grown.rows, grown.series if grown.series > 1 else None
    if noise.with_runs is not None:
        size += " and the pilot's runs" if runs is None else f" and {runs:,} runs of each method"
    return Plan(
        summary=f"{size} {claim}, at the {level_name(level)} level.",
        findings=noise.about_score + (noise.about_gap if gap else ()),
        settings={"level": level},
        rows=rows,
        groups=groups,
        margin=margin,
        gap=gap,
        power=power,
        runs=runs,
    )
