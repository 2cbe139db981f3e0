"""How much a score and a gap vary, from the numbers that a user expects or from a pilot."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from trueerror.errors import InputError
from trueerror.results.comparison import Comparison
from trueerror.results.digits import counted
from trueerror.results.evaluation import Scores
from trueerror.results.finding import Finding
from trueerror.scoring.options import share
from trueerror.scoring.runs.spread import sources_of
from trueerror.scoring.standings import best_first
from trueerror.stats.intervals.rules import FEW_UNITS
from trueerror.stats.intervals.runs import Sources
from trueerror.stats.power import critical


class Period(NamedTuple):
    """A pilot whose rows follow each other in time. It grows by more steps, and a panel by more series too."""

    rows: int
    steps: int
    series: int

    def worth(self, rows: int) -> int:
        """Doubling both sides of a panel halves its variance, as doubling the rows does elsewhere."""
        return rows if self.series == 1 else max(round(math.sqrt(rows * self.rows)), 1)

    def grown(self, worth: int) -> Period:
        growth = worth / self.rows
        steps, series = (
            math.ceil(self.steps * growth),
            1 if self.series == 1 else math.ceil(self.series * growth),
        )
        return Period(math.ceil(self.rows * steps * series / (self.steps * self.series)), steps, series)

    def __str__(self) -> str:
        many = f"{self.series:,} series over " * (self.series > 1)
        return f"{many}{counted(self.steps, 'time step')} ({counted(self.rows, 'row')})"


class Noise(NamedTuple):
    """The standard errors that one row would give: of a score among so many rows, and of a gap of a given size."""

    title: str
    of_score: Callable[[float], float]
    of_gap: Callable[[float], float]
    largest_gap: float = math.inf
    seen_gap: float | None = None
    rows_per_group: float | None = None
    # The gap times the rows that it takes to rule out rare outright failures, where those held the pilot back.
    gap_rows: float = 0.0
    about_score: tuple[Finding, ...] = ()
    about_gap: tuple[Finding, ...] = ()
    # Where the pilot had runs: its rows, and the sources of its score's variance and of its gap's.
    with_runs: tuple[int, Sources, Sources] | None = None
    period: Period | None = None


def noise_from_numbers(score: Any, disagreement: Any) -> Noise:
    p = 0.5 if score is None else share("score", score)
    differ = None if disagreement is None else share("disagreement", disagreement)

    def of_gap(gap: float) -> float:
        better = min(p + gap, 1.0)
        # Connor's paired variance, taken between its values with and without a gap.
        share_differing = p * (1 - better) + better * (1 - p) if differ is None else differ
        return 0.7 * math.sqrt(share_differing) + 0.3 * math.sqrt(max(share_differing - gap * gap, 0.0))

    assumed = (
        "no score was given, so this plans for 0.5, which needs the most rows. Give the score you expect."
    )
    independent = (
        "this takes the two models' mistakes to be independent. Most models fail on the same rows and need "
        "fewer: give disagreement, or a pilot comparison."
    )
    return Noise(
        title="a score" if score is None else f"a score near {p:g}",
        of_score=partial(_share_error, p),
        of_gap=of_gap,
        largest_gap=min(1 - p, differ or 1.0),
        about_score=(Finding("score-assumed", "note", assumed),) if score is None else (),
        about_gap=(Finding("independence-assumed", "note", independent),) if differ is None else (),
    )


def _share_error(share: float, rows: float) -> float:
    """The textbook error or, where the rarer outcome would have few rows, that of the interval they will get."""
    if rows * min(share, 1 - share) >= FEW_UNITS:
        return math.sqrt(share * (1 - share))
    centre = (share * rows + 2) / (rows + 4)
    return max(math.sqrt(centre * (1 - centre) * rows / (rows + 4)), math.sqrt(share * (1 - share)))


def noise_from_pilot(pilot: Any) -> Noise:
    if not isinstance(pilot, Scores) or pilot.data is None:
        raise InputError(
            f"A pilot is the result of evaluate or compare, or its saved file, not {type(pilot).__name__}."
        )
    order = best_first(pilot) if isinstance(pilot, Comparison) else []
    own = pilot[order[0]].estimate() if isinstance(pilot, Comparison) and order else pilot.estimates[0]
    root_rows, title = math.sqrt(pilot.data.rows), pilot.metrics[0].title
    of_score = (own.high - own.low) / 2 / critical(own.level) * root_rows
    score_sources = sources_of(own, pilot.runs)
    gap_sources = score_sources and Sources(2 * score_sources.rows, [*score_sources.methods] * 2)
    of_gap, seen, notes, gap_rows = math.sqrt(2) * of_score, None, _ONE_MODEL, 0.0
    if isinstance(pilot, Comparison) and len(order) > 1:
        baseline = pilot.settings.get("baseline")
        gap = pilot.difference(order[0], baseline if baseline in order[1:] else order[1])
        of_gap, seen, notes = gap.standard_error * root_rows, abs(gap.value), ()
        gap_sources = sources_of(gap, pilot.runs)
        gap_rows = (gap.growth_needed or 0.0) * pilot.data.rows * seen
    if not 0 < of_score < math.inf:
        raise InputError(
            f"The pilot's {title} ({own}) has no finite interval to plan from. Use a larger pilot."
        )
    pilot_rows, is_perfect = pilot.data.rows, own.value in (own.low, own.high)

    def score_error(rows: float) -> float:
        # The interval of a perfect score widens in step with fewer rows, not with their root.
        return of_score * max(2 * math.sqrt(pilot_rows / rows), 1.0) if is_perfect else of_score

    def gap_error(_: float) -> float:
        if not 0 < of_gap < math.inf:
            raise InputError(
                f"The pilot's two best models never differ in {title}, so no gap can be planned from it."
            )
        return of_gap

    rough = f"the pilot has only {own.units} independent units, so this is rough. Plan again as data come in."
    with_runs = None
    if score_sources or gap_sources:
        fixed = [Sources(error**2 / pilot_rows, []) for error in (of_score, of_gap)]
        with_runs = pilot_rows, score_sources or fixed[0], gap_sources or fixed[1]
    return Noise(
        title=f"{title}, pooled over the pilot's sites" if pilot.sites else title,
        with_runs=with_runs,
        period=None
        if pilot.data.steps is None
        else Period(pilot_rows, pilot.data.steps, pilot.data.groups or 1),
        of_score=score_error,
        of_gap=gap_error,
        seen_gap=seen,
        gap_rows=gap_rows,
        rows_per_group=None if pilot.data.groups is None else pilot.data.rows / pilot.data.groups,
        about_score=(Finding("small-pilot", "warning", rough),) if own.units < FEW_UNITS else (),
        about_gap=notes,
    )


_ONE_MODEL: tuple[Finding, ...] = (
    Finding(
        "independence-assumed",
        "note",
        "the pilot has one model, so the other's mistakes are taken to be independent of its own. Most pairs "
        "need fewer rows: use a pilot comparison.",
    ),
)
