"""Score the whole test set, in two threads where that pays. NumPy lets go of Python's lock while it computes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from itertools import product
from typing import Any

from trueerror.data.rows import Dataset
from trueerror.scoring.baselines import Baselines
from trueerror.scoring.domain import with_row_named
from trueerror.scoring.estimators import Ranks
from trueerror.scoring.metric import Measure
from trueerror.scoring.options import Options
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score, resamples, score, unavailable
from trueerror.stats.threads import in_threads

# With fewer rows, threads wait for each other longer than they work.
MANY_ROWS = 200_000


def threads_pay(rows: int, measures: Sequence[Measure], options: Options) -> bool:
    return rows >= MANY_ROWS and not any(resamples(measure, options) for measure in measures)


def whole_scores(
    measures: Sequence[Measure], whole: Samples, trivial: Baselines, dataset: Dataset, options: Options
) -> tuple[list[dict[str, Score]], list[dict[str, Score]]]:
    """For each metric, the models' scores and the baselines'."""
    found: dict[tuple[int, str], Score] = {}

    def score_each(places: Sequence[int], names: Iterable[str]) -> None:
        for place, name in product(places, names):
            sample = whole.for_measure(measures[place], options)[name]
            found[place, name] = with_row_named(score(measures[place], sample, options), dataset)

    def with_baselines(places: Sequence[int]) -> list[dict[str, Score]]:
        baselines = list(map(trivial.scores, measures))
        score_each(places, whole.whole)
        return baselines

    def sort(measure: Measure, name: str) -> None:
        if unavailable(measure, whole.whole[name]) is None:
            whole.whole[name].totals(_tally(measure))

    if not (whole.in_memory and threads_pay(whole.layout.slices.size, measures, options)):
        baselines = with_baselines(range(len(measures)))
    else:
        # Metrics that share work go to one thread. Those that share a sort part ways once it is done.
        of_labels, ranked, others = _by_shared_work(measures)
        sorts = [partial(sort, measures[own[0]], name) for own in ranked for name in whole.whole]
        sums = [partial(score_each, own, [name]) for own in others for name in whole.whole]
        baselines = in_threads([*sorts, partial(with_baselines, of_labels), *sums])[len(sorts)]
        # One plain ranking is read in short steps, at which two threads would only take turns.
        is_alone = len(whole.whole) == 1 and whole.layout.mass is None and whole.layout.design.is_independent
        in_threads(
            (partial(score_each, [place], [name]) for own in ranked for place in own for name in whole.whole),
            threads=not is_alone,
        )
    return [{name: found[place, name] for name in whole.whole} for place in range(len(measures))], baselines


def _by_shared_work(measures: Sequence[Measure]) -> tuple[list[int], list[list[int]], list[list[int]]]:
    """The places of the metrics of predicted classes, of those of each sort, and of those of each other tally."""
    of_labels: list[int] = []
    ranked: dict[Hashable, list[int]] = {}
    others: dict[Hashable, list[int]] = {}
    for place, measure in enumerate(measures):
        if measure.metric.needs == "labels":
            of_labels.append(place)
        else:
            tallies = ranked if isinstance(measure.rule.estimator, Ranks) else others
            tallies.setdefault(_tally(measure), []).append(place)
    return of_labels, list(ranked.values()), list(others.values())


def _tally(measure: Measure) -> Any:
    return getattr(measure.rule.estimator, "tally", measure.rule.estimator)
