"""How much a method's runs differ, and whether they or the rows limit what can be said."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from trueerror.results.digits import counted, rounded_up
from trueerror.results.evaluation import Scores
from trueerror.results.finding import Finding
from trueerror.results.records import Difference, Estimate
from trueerror.results.runs import AcrossRuns, Limit, limit_sentence
from trueerror.scoring.metric import Setting
from trueerror.scoring.runs.estimator import Method, Runs
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score
from trueerror.stats.intervals.runs import Sources
from trueerror.stats.power import critical, smallest_gap
from trueerror.wording import joined, listed

FEW_RUNS = 5
# An interval this much wider than its variance calls for is held open by what the rows may not have shown.
_HELD_OPEN = 1.5
_MORE_ROWS, _MORE_RUNS = (1, 2, 3, 5, 10, 20, 50, 100), 5


def drawn_runs(main: Mapping[str, Score], runs: Runs) -> dict[str, str]:
    """For each method, the run whose main score is nearest the mean."""

    def nearest(score: Score) -> int:
        own = score.sample.scores if isinstance(score.sample, Method) else [score]
        return int(np.nan_to_num([abs(run.value[0] - score.value[0]) for run in own], nan=np.inf).argmin())

    return {name: own[nearest(main[name])] for name, own in runs.items()}


def across_runs(scores: Sequence[Mapping[str, Score]], runs: Runs, tail: float) -> Iterator[AcrossRuns]:
    """``scores`` has each metric's, the main one first."""
    drawn = drawn_runs(scores[0], runs)
    for name, score in (item for own in scores for item in own.items()):
        if not isinstance(method := score.sample, Method):
            continue
        count, between = len(method.scores), float(method.mean.between.variance[0])
        either, rows = (
            min(between, float(method.mean.unshared[0])),
            float(method.mean.spread.parts[0].variance[0]),
        )
        sources = Sources(rows, [(between - either, either, count)])
        yield AcrossRuns(
            model=name,
            metric=score.measure.name,
            runs=tuple(runs[name]),
            values=tuple(float(run.value[0]) for run in method.scores),
            sd=math.sqrt(between * count),
            runs_variance=between - either,
            rows_variance=rows,
            either_variance=either,
            limited_by=_limit(sources, float(score.limits.high[0] - score.limits.low[0]), tail),
            drawn=drawn[name],
        )


def sources_of(line: Estimate | Difference, runs: Sequence[AcrossRuns]) -> Sources | None:
    """Of a method's score, or of a gap with a method on either side."""
    names = (line.model, line.versus) if isinstance(line, Difference) else (line.model,)
    sides = [own for own in runs if own.metric == line.metric and own.model in names]
    if not sides:
        return None
    methods = [(own.runs_variance, own.either_variance, len(own.runs)) for own in sides]
    if isinstance(line, Estimate):
        return Sources(sides[0].rows_variance, methods)
    return Sources(
        max(line.standard_error**2 - sum(own + either for own, either, _ in methods), 0.0), methods
    )


def what_would_help(result: Scores, gap: Difference, level: float) -> str:
    """Whether runs or rows limit a gap and, if it is undecided at ``level``, how many would settle it."""
    sources, tail, data = sources_of(gap, result.runs), (1 + level) / 2, result.data
    if sources is None or data is None or gap.method == "unpaired":
        return ""
    units, noun = (data.rows, "row") if data.groups is None else (data.groups, "group")
    limit = limit_sentence(
        _limit(sources, gap.high - gap.low, (1 + gap.level) / 2), noun, "what is known of this gap"
    )
    if gap.verdict != "undecided" or not gap.value or not sources.error():
        return limit
    wanted = abs(gap.value) * critical(level) / smallest_gap(1.0, level, 0.8)
    for times in _MORE_ROWS:
        # Rows are added until runs, in a number that one might pay for, can do the rest.
        runs = sources.with_rows(times).runs_for(wanted, tail)
        has = max(count for _, _, count in sources.methods)
        if runs is not None and runs <= _MORE_RUNS * has * times and times >= (gap.growth_needed or 0):
            if times == 1 and runs <= has:
                break
            rows = f"these {noun}s" if times == 1 else counted(rounded_up(units * times), noun)
            return (
                f"{limit} Roughly {rounded_up(max(runs, has)):,} runs of each method on {rows} would show a gap of "
                "this size 8 times in 10, if the true gap is this large."
            )
    return limit


def _limit(sources: Sources, width: float, tail: float) -> Limit | None:
    if math.isnan(width):
        return None
    if width > _HELD_OPEN * 2 * sources.margin(tail):
        return "rows"
    return "runs" if sources.with_runs().margin(tail) < sources.with_rows(2).margin(tail) else "rows"


def about_runs(runs: Runs, twins: Sequence[Sequence[str]]) -> Iterator[Finding]:
    if few := [f"{name} has {len(own)}" for name, own in runs.items() if 1 < len(own) < FEW_RUNS]:
        message = (
            f"few runs: {joined(few[:5])}. With fewer than {FEW_RUNS} the intervals are wide, and cannot allow for "
            "a rare run that fails. Add runs."
        )
        yield Finding("few-runs", "warning", message)
    if single := [name for name, own in runs.items() if len(own) == 1]:
        message = (
            f"took {listed(single)} as {'a fixed model' if len(single) == 1 else 'fixed models'}: a verdict is "
            "about that one run, and not about the method that made it."
        )
        yield Finding("single-run", "note", message)
    for names in twins:
        if any(len(runs[name]) > 1 and set(runs[name]) & set(names) for name in runs):
            message = (
                f"the runs {listed(names)} give identical predictions on every row. A run that is counted twice "
                f"makes the intervals too narrow, so check that these are {counted(len(names), 'separate run')}."
            )
            yield Finding("identical-predictions", "warning", message)


def of_drawn_runs(samples: Samples, setting: Setting, drawn: Mapping[str, str]) -> tuple[Samples, Setting]:
    """For charts of the rows: one run of each method, under the method's name."""
    if not drawn:
        return samples, setting
    chosen = copy(samples)
    chosen.whole, chosen.collapsed = (
        {method: own[run] for method, run in drawn.items()} for own in (samples.whole, samples.collapsed)
    )
    models = {method: setting.dataset.models[run] for method, run in drawn.items()}
    return chosen, setting._replace(dataset=replace(setting.dataset, models=models))
