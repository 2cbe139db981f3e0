"""What could mislead a reader of these scores. Each check is rare enough to be read when it speaks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from trueerror.errors import InputError
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.results.series import is_naive
from trueerror.scoring.evidence import Check, Evidence
from trueerror.scoring.over_time import short_series
from trueerror.scoring.textbook import applies
from trueerror.stats.intervals.paired import FEW_DF
from trueerror.stats.intervals.rules import FEW_UNITS
from trueerror.stats.serial.design import Serial
from trueerror.wording import aside, joined, listed, option

_FEW_GAP_DF = 20
# Fewer groups than this are better reported one by one.
_AS_SITES = 10


def usual_checks(*on_baseline: Check, robust_metric: str | None = None) -> tuple[Check, ...]:
    """Those of every task, with its own about the baseline, and its metric that large errors do not move."""
    dominated = partial(_dominated_losses, robust_metric)
    return (
        _named_method,
        _no_better,
        *on_baseline,
        _few_units,
        short_series,
        _small_slices,
        dominated,
        _dominated_gaps,
        _no_width,
    )


def _few_units(evidence: Evidence) -> Iterator[Finding]:
    layout, groups = evidence.samples.layout, evidence.dataset.groups
    rows, units = int(layout.rows[0]), int(layout.units[0])
    is_series = isinstance(layout.design, Serial)
    if groups is not None and units < FEW_UNITS and not (is_series and groups.count == 1):
        message = (
            f"the rows come from only {counted(units, 'group')}{aside(groups.name)}. With fewer than {FEW_UNITS}, the "
            "intervals can be too narrow, since mistakes may cluster in groups not seen. More groups help; more "
            "rows from the same ones do not."
        )
        if is_series:
            message += f" The intervals are for new series too; for just these, leave {option('groups')} out."
        elif units < _AS_SITES and evidence.dataset.sites is None:
            message += f" If they are sites, such as hospitals, give them as {option('sites')} instead."
        yield Finding("few-groups", "warning", message)
    elif rows < FEW_UNITS:
        message = (
            f"only {counted(rows, 'row')}. With fewer than {FEW_UNITS}, a few rows decide every score and the "
            "intervals are rough. Collect more before you rely on them."
        )
        yield Finding("few-rows", "warning", message)
    elif layout.weights is not None and (worth := layout.effective_rows()[0]) < FEW_UNITS:
        message = (
            f"the weights are so uneven that {rows:,} rows count as about {worth:.0f}. Check the largest weights "
            f"in {evidence.dataset.weights_name!r}, or collect more rows like them."
        )
        yield Finding("few-rows", "warning", message)


def _small_slices(evidence: Evidence) -> Iterator[Finding]:
    labels = evidence.dataset.slices.labels if evidence.dataset.slices else ()
    small = [
        ", ".join(x.values())
        for x, units in zip(labels, evidence.slice_units, strict=True)
        if units < FEW_UNITS
    ]
    if small:
        message = (
            f"{len(small):,} of {counted(len(labels), 'slice')} have fewer than {FEW_UNITS} {evidence.unit}s "
            f"({listed(small)}), too few to judge. Merge slices, or read those scores as rough."
        )
        yield Finding("small-slices", "note", message)


def _no_better(evidence: Evidence) -> Iterator[Finding]:
    gaps = [gap for gap in evidence.versus_baseline if gap.verdict != "better" and not gap.undefined_because]
    if gaps:
        subject, is_worse = (
            evidence.subject([gap.model for gap in gaps]),
            all(gap.verdict == "worse" for gap in gaps),
        )
        claim = f"show {subject} to be worse" if is_worse else f"do not show {subject} to be better"
        size = f" (difference {gaps[0]})" if len(gaps) == 1 else ""
        advice = (
            "The baseline would serve you better."
            if is_worse
            else f"Either there is little skill to find, or there are too few {evidence.unit}s to show it."
        )
        message = f"these rows {claim} than {gaps[0].versus} on {evidence.measures[0].title}{size}. {advice}"
        if is_naive(gaps[0].versus):
            message += " That baseline is a one-step forecast, which one made further ahead may not match."
        yield Finding("no-better-than-baseline", "warning", message)


def _dominated_losses(robust_metric: str | None, evidence: Evidence) -> Iterator[Finding]:
    few = min(FEW_DF, (evidence.samples.layout.units[0] - 1) / 2)
    dominated = [
        (found.limits.df[0], measure.title, measure.name, model)
        for measure, scores in zip(evidence.measures, evidence.scores, strict=True)
        for model, found in scores.items()
        if found.limits.df is not None and found.limits.df[0] < few and not np.isnan(found.value[0])
    ]
    if dominated:
        dfs, titles, names, models = (list(dict.fromkeys(column)) for column in zip(*dominated, strict=True))
        message = (
            f"a few {evidence.unit}s dominate the {' and '.join(titles)} of {evidence.subject(models)} (the "
            f"interval rests on about {min(dfs) + 1:.0f} of them), so the true error may be larger than it shows. "
            "Look at the largest errors"
        )
        advice = "." if robust_metric is None else f", and report {robust_metric} too."
        yield Finding("few-rows-dominate", "warning", message + advice, tuple(names))


def _dominated_gaps(evidence: Evidence) -> Iterator[Finding]:
    """A gap in a loss has heavier tails than either loss, and a sample that lacks the worst rows understates it."""
    main, gap = evidence.measures[0], evidence.gaps[0]
    few = min(_FEW_GAP_DF, evidence.samples.layout.units[0] / 5)
    if gap is not None and gap.df is not None and np.isinf(main.rule.bounds).any() and (gap.df < few).any():
        message = (
            f"a few {evidence.unit}s with large errors dominate the gap in {main.title} (it rests on about "
            f"{np.nanmin(gap.df) + 1:.0f} of them). With tails this heavy its interval misses more often than it "
            "should, as a rule by showing too small a gap. Look at the largest errors."
        )
        yield Finding("few-rows-dominate", "warning", message)


def _named_method(evidence: Evidence) -> Iterator[Finding]:
    method, sample = evidence.options.method, evidence.samples.first
    if method == "auto":
        return
    others = [measure.name for measure in evidence.measures if not applies(method, measure.rule, sample)]
    if len(others) == len(evidence.measures):
        raise InputError(
            f"The method {method!r} does not apply to {listed(others)}. Wilson, Clopper-Pearson and McNemar are for "
            f"shares such as accuracy, t is for means, and DeLong is for the ROC AUC of one class. "
            f"Leave {option('method')} out."
        )
    if others:
        message = f"{method} does not apply to {listed(others, 12)}, so the default method is used there."
        yield Finding("method-not-applied", "note", message)


def _no_width(evidence: Evidence) -> Iterator[Finding]:
    found = [s for scores in evidence.scores for s in scores.values()]
    if flat := {s.measure.name: s.measure.title for s in found if s.limits.low[0] == s.limits.high[0]}:
        advice = (
            "Test on more rows." if evidence.options.method == "auto" else f"Leave {option('method')} out."
        )
        message = (
            f"the interval of {joined(flat.values())} has no width because the rows all agree, which is no "
            f"proof. {advice}"
        )
        yield Finding("no-variation", "warning", message, tuple(flat))
    elif blank := {
        s.measure.name: 0 for s in found if s.limits.replicates is not None and np.isinf(s.limits.low[0])
    }:
        message = (
            f"every resample gives the same {listed(blank)}, so it has no interval. Use a built-in metric."
        )
        yield Finding("no-variation", "warning", message, tuple(blank))
