"""Score the whole test set, in two threads where that pays. NumPy lets go of Python's lock while it computes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial

from trueerror.data.rows import Dataset
from trueerror.scoring.baselines import Baselines
from trueerror.scoring.domain import with_row_named
from trueerror.scoring.metric import Measure
from trueerror.scoring.options import Options
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score, resamples, score, unavailable
from trueerror.stats.threads import in_threads

# With fewer rows, threads wait for each other longer than they work.
MANY_ROWS = 200_000


def whole_scores(
    measures: Sequence[Measure], whole: Samples, trivial: Baselines, dataset: Dataset, options: Options
) -> tuple[list[dict[str, Score]], list[dict[str, Score]]]:
    """For each metric, the models' scores and the baselines'."""
    layout = whole.layout
    threads = (
        whole.in_memory
        and layout.slices.size >= MANY_ROWS
        # One plain model's work comes in small steps, and two threads would only take turns at them.
        and (len(whole.whole) > 1 or layout.weights is not None or not layout.design.is_independent)
        and not any(resamples(measure, options) for measure in measures)
    )

    def tallied(measure: Measure, name: str) -> None:
        sample = whole.for_measure(measure, options)[name]
        if unavailable(measure, sample) is None:
            measure.rule.value(sample)

    def scored(measure: Measure, name: str) -> Score:
        return with_row_named(score(measure, whole.for_measure(measure, options)[name], options), dataset)

    if threads:
        # What several metrics share is worked out first, so that no two threads do it at once.
        firsts = {_shared_work(measure): measure for measure in reversed(measures)}
        in_threads(
            (partial(tallied, m, name) for m in reversed(firsts.values()) for name in whole.whole),
            threads=True,
        )
    jobs = [partial(scored, measure, name) for measure in measures for name in whole.whole]
    baselines, *each = in_threads([lambda: list(map(trivial.scores, measures)), *jobs], threads=threads)
    rest = iter(each)
    return [{name: next(rest) for name in whole.whole} for _ in measures], baselines


def _shared_work(measure: Measure) -> Hashable:
    estimator = measure.rule.estimator
    return "labels" if measure.metric.needs == "labels" else getattr(estimator, "tally", estimator)
