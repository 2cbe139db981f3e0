"""Whether the samples of a log bear out the totals in its header."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean

import numpy as np

from trueerror.data.request import Output, Request
from trueerror.errors import InputError
from trueerror.results.finding import Finding
from trueerror.scoring.metric import Setting
from trueerror.scoring.tally import Sample
from trueerror.sources.logs.marks import OF_LIKELIHOODS, OF_PAIRS, OF_TEXT, Mark, marks_of
from trueerror.sources.logs.run import Grade, Run, Total
from trueerror.stats.bins import Bins
from trueerror.stats.layout import Layout
from trueerror.tasks import catalog
from trueerror.tasks.prepare import prepare

# lm-evaluation-harness keeps sacrebleu's usual tokeniser in every script.
_AS_LOGGED = {"bleu": "bleu:tokenize=13a"}


def total_of(marks: Iterable[Mark], metric: str) -> float:
    """As the log's own tool would work it out. NaN where these marks do not give the metric."""
    if not (marks := list(marks)):
        return math.nan
    if metric in OF_PAIRS:
        try:
            return _of_pairs(marks, _AS_LOGGED.get(metric, metric), "text" if metric in OF_TEXT else None)
        except InputError:
            return math.nan
    mean = fmean([mark.value for mark in marks], [mark.size for mark in marks])
    return OF_LIKELIHOODS[metric](mean) if metric in OF_LIKELIHOODS else mean


def _of_pairs(marks: list[Mark], metric: str, task: str | None) -> float:
    wanted = catalog.parse(metric)
    request = Request(
        {"model": Output([mark.value for mark in marks])},
        y_true=[mark.truth for mark in marks],
        task=task,
        implied=catalog.implied(wanted),
        missing="drop",
    )
    dataset = prepare(request)
    (measure,), rows = catalog.settle(wanted, Setting(dataset)), dataset.models["model"]
    with np.errstate(all="ignore"):
        return float(measure.rule.value(Sample(rows, Layout(Bins(len(rows)))))[0])


def _agrees(total: Total, found: float) -> bool:
    # A header may have been rounded.
    slack = 0.5 * 10.0 ** -max(len(repr(total.value).partition(".")[2]), 3) + 1e-6 * abs(total.value)
    scales = (1, 100) if total.may_be_percentage and total.value > 1 else (1,)
    return any(abs(total.value - scale * found) <= slack for scale in scales)


def metric_of(runs: Mapping[str, Run], grade: Grade) -> str | None:
    """Our metric for a grade. Where it could be several, the one that gives the most headers' totals."""
    # One run's word is enough, since the others may lack the file that says how a grade is aggregated.
    options = next((run.metrics[grade] for run in runs.values() if grade in run.metrics), ("mean",))
    if len(options) < 2:
        return next(iter(options), None)
    totals = [(run, total) for run in runs.values() if (total := run.totals.get((grade, "mean")))]
    agreeing = {}
    for metric in options:
        agreeing[metric] = sum(
            _agrees(total, total_of(marks_of(run, grade, metric).values(), metric)) for run, total in totals
        )
        if agreeing[metric] == len(totals):
            break
    return max(agreeing, key=agreeing.__getitem__)


def disagreement(total: Total | None, found: float, whose: str, what: str, metric: str) -> Iterator[Finding]:
    """``whose`` is the start of a sentence, such as "the header of a.eval gives gpt"."""
    if total is None or not math.isfinite(total.value) or math.isnan(found) or _agrees(total, found):
        return
    theirs = f" by its own metric {total.name!r}" if total.name else ""
    ours = f" as {metric!r}" if metric in OF_PAIRS else " as their mean" if total.name else ""
    message = (
        f"{whose} {total.value:.6g} for {what!r}{theirs}, but its samples give {found:.6g}{ours}. The scores "
        "here come from the samples."
    )
    yield Finding("header-disagrees", "warning", message)
