"""What could mislead a reader of these scores. Each check is rare enough to be read when it speaks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Array, Dataset
from trueerror.errors import InputError, listed, option
from trueerror.metrics import catalog
from trueerror.metrics.metric import Measure, Metric, Setting
from trueerror.metrics.ranking import ROC_AUC
from trueerror.metrics.tables import BALANCED_ACCURACY
from trueerror.results.digits import counted, percent, with_interval
from trueerror.results.finding import Finding
from trueerror.results.records import Difference
from trueerror.scoring.baselines import Baselines
from trueerror.scoring.options import Options
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score, applies, score
from trueerror.stats.paired import FEW_DF

FEW_UNITS = 30
FEW_IN_CLASS = 10


class Evidence(NamedTuple):
    dataset: Dataset
    samples: Samples
    baselines: Baselines
    measures: Sequence[Measure]
    # For each measure, each model's score over all the rows.
    scores: Sequence[dict[str, Score]]
    versus_baseline: Sequence[Difference]
    slice_units: Sequence[float]
    options: Options

    @property
    def unit(self) -> str:
        return "row" if self.dataset.groups is None else "group"

    def asks_for(self, *names: str) -> list[Measure]:
        return [measure for measure in self.measures if measure.metric.name in names]

    def subject(self, models: Sequence[str]) -> str:
        return "the model" if len(self.dataset.models) == 1 else listed(models)

    def extra(self, metric: Metric, model: str) -> Score:
        """A score that a check needs, whether or not it was asked for."""
        for measure, scores in zip(self.measures, self.scores, strict=True):
            if measure.metric is metric:
                return scores[model]
        measure = catalog.measure(catalog.Named(metric, {}), Setting(self.dataset))
        return score(measure, self.samples.for_measure(measure)[model], Options(self.options.level))


def findings(evidence: Evidence) -> Iterator[Finding]:
    for measure in evidence.measures:
        yield from measure.rule.findings
    for check in _CHECKS + (_CLASS_CHECKS if evidence.dataset.schema.classes else ()):
        yield from check(evidence)


def _few_units(evidence: Evidence) -> Iterator[Finding]:
    layout, groups = evidence.samples.layout, evidence.dataset.groups
    rows, units = int(layout.rows[0]), int(layout.units[0])
    if groups is not None and units < FEW_UNITS:
        message = (
            f"the rows come from only {counted(units, 'group')} ({groups.name}). With fewer than {FEW_UNITS}, the "
            "intervals can be too narrow, since mistakes may cluster in groups not seen. More groups help; more "
            "rows from the same ones do not."
        )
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
        gap = f" (difference {gaps[0]})" if len(gaps) == 1 else ""
        message = (
            f"these rows do not show {evidence.subject([gap.model for gap in gaps])} to be better than "
            f"{gaps[0].versus} on {evidence.measures[0].title}{gap}. Check that the columns line up, or test on "
            f"more {evidence.unit}s."
        )
        yield Finding("no-better-than-baseline", "warning", message)


def _dominated_losses(evidence: Evidence) -> Iterator[Finding]:
    few = min(FEW_DF, (evidence.samples.layout.units[0] - 1) / 2)
    dominated = [
        (found.limits.df[0], measure.title, model)
        for measure, scores in zip(evidence.measures, evidence.scores, strict=True)
        for model, found in scores.items()
        if found.limits.df is not None and found.limits.df[0] < few and not np.isnan(found.value[0])
    ]
    if dominated:
        dfs, titles, models = (list(dict.fromkeys(column)) for column in zip(*dominated, strict=True))
        message = (
            f"a few {evidence.unit}s dominate the {' and '.join(titles)} of {evidence.subject(models)} (the "
            f"interval rests on about {min(dfs) + 1:.0f} of them), so the true error may be larger than it shows. "
            "Look at the largest errors"
        )
        advice = ", and report median_ae too." if evidence.dataset.schema.task == "regression" else "."
        yield Finding("few-rows-dominate", "warning", message + advice)


def _named_method(evidence: Evidence) -> Iterator[Finding]:
    method, sample = evidence.options.method, next(iter(evidence.samples.whole.values()))
    if method == "auto":
        return
    others = [measure.name for measure in evidence.measures if not applies(method, measure, sample)]
    if len(others) == len(evidence.measures):
        raise InputError(
            f"The method {method!r} does not apply to {listed(others)}. Wilson, Clopper-Pearson and McNemar are for "
            f"shares such as accuracy, and DeLong is for the ROC AUC of one class. Leave {option('method')} out."
        )
    if others:
        message = f"{method} does not apply to {listed(others, 12)}, so the default method is used there."
        yield Finding("method-not-applied", "note", message)


def _no_width(evidence: Evidence) -> Iterator[Finding]:
    found = [s for scores in evidence.scores for s in scores.values()]
    if flat := {s.measure.name: 0 for s in found if s.limits.low[0] == s.limits.high[0]}:
        advice = (
            "Test on more rows." if evidence.options.method == "auto" else f"Leave {option('method')} out."
        )
        message = f"the interval of {listed(flat)} has no width because the rows all agree, which is no proof. {advice}"
        yield Finding("no-variation", "warning", message)
    elif blank := {
        s.measure.name: 0 for s in found if s.replicates is not None and np.isinf(s.limits.low[0])
    }:
        message = (
            f"every resample gives the same {listed(blank)}, so it has no interval. Use a built-in metric."
        )
        yield Finding("no-variation", "warning", message)


def _class_units(evidence: Evidence) -> Array:
    """The rows, or groups, that hold each class."""
    sample = next(iter(evidence.samples.collapsed.values()))
    truth, layout, classes = sample.rows.truth, sample.layout, len(evidence.dataset.schema.classes)
    if layout.groups is None or layout.groups.codes is None:
        return np.bincount(truth, layout.counts, classes).astype(int)
    pairs = np.unique(layout.groups.codes.astype(np.int64) * classes + truth)
    return np.bincount(pairs % classes, minlength=classes)


def _few_in_a_class(evidence: Evidence) -> Iterator[Finding]:
    schema, unit, total = evidence.dataset.schema, evidence.unit, int(evidence.samples.layout.units[0])
    units = _class_units(evidence)
    if schema.task == "binary":
        code = int(units.argmin())
        if units[code] < FEW_IN_CLASS or units[code] < min(FEW_UNITS, total / 4):
            kind = "positive" if code == schema.positive else "negative"
            message = (
                f"only {units[code]} of {counted(total, unit)} {'are' if unit == 'row' else 'have a row that is'} "
                f"{kind} (class {schema.classes[code]!r}), which limits every score. Add {kind} {unit}s; others "
                "barely help."
            )
            yield Finding(f"few-{kind}s", "warning", message)
    elif (rare := np.flatnonzero((units > 0) & (units < FEW_IN_CLASS))).size:
        message = (
            f"{rare.size:,} of {len(units):,} classes have fewer than {FEW_IN_CLASS} {unit}s "
            f"({listed(schema.classes[code] for code in rare)}), so their scores, and averages over the classes, "
            f"are rough. Add {unit}s of those classes, or merge them."
        )
        yield Finding("rare-classes", "warning", message)


def _imbalance(evidence: Evidence) -> Iterator[Finding]:
    schema, shares = evidence.dataset.schema, evidence.baselines.class_shares
    largest = float(shares.max())
    if not 0.8 <= largest < 1:
        return
    flattered = evidence.asks_for("accuracy", "error_rate", "micro_f1", "weighted_f1")
    if schema.positive is not None and shares[schema.positive] <= 0.1:
        flattered += evidence.asks_for("roc_auc")
    if flattered:
        message = (
            f"{percent(largest)} of the rows are of class {schema.classes[shares.argmax()]!r}, which flatters "
            f"{' and '.join(measure.title for measure in flattered)}: a model can score well while it misses most "
            "of the rest, or raises mostly false alarms. Judge it by precision and recall."
        )
        yield Finding("imbalance", "warning", message)


def _no_better_than_guessing(evidence: Evidence) -> Iterator[Finding]:
    main, present = evidence.measures[0], np.count_nonzero(evidence.baselines.class_shares)
    winners = [gap.model for gap in evidence.versus_baseline if gap.verdict == "better"]
    if main.metric.rewards_guessing and present > 1:
        guessing = [
            name for name in winners if evidence.extra(BALANCED_ACCURACY, name).limits.low[0] <= 1 / present
        ]
        if guessing:
            message = (
                f"guessing at random also outscores the baseline on {main.title}, and these rows do not show "
                f"{evidence.subject(guessing)} to be better than that. Judge by balanced accuracy or MCC too."
            )
            yield Finding("no-better-than-guessing", "warning", message)


def _hard_labels(evidence: Evidence) -> Iterator[Finding]:
    def is_hard(score: Array) -> bool:
        # The first rows settle it for real scores, without a pass over them all.
        return all(((part == 0) | (np.abs(part) == 1)).all() for part in (score[:16], score))

    models = [
        name for name, rows in evidence.dataset.models.items() if len(rows.score) and is_hard(rows.score)
    ]
    if models:
        message = (
            f"the scores in {listed(evidence.dataset.score_names.get(name, name) for name in models)} are hard "
            "labels such as 0 and 1, so ROC AUC is only balanced accuracy, and log loss is overstated. Pass the "
            f"model's probabilities, or give the labels with {option('y_pred')}."
        )
        yield Finding("hard-labels", "warning", message)


def _reversed_scores(evidence: Evidence) -> Iterator[Finding]:
    schema, dataset = evidence.dataset.schema, evidence.dataset
    winners = {gap.model for gap in evidence.versus_baseline if gap.verdict == "better"}
    for name, rows in dataset.models.items():
        if rows.score.ndim != 1 or not len(rows.score) or schema.positive is None:
            continue
        if name in winners and not evidence.asks_for("roc_auc"):
            continue
        auc = evidence.extra(ROC_AUC, name)
        value, low, high = (float(x[0]) for x in (auc.value, auc.limits.low, auc.limits.high))
        if high < 0.5 or value < 0.2:
            message = (
                f"higher scores in {dataset.score_names.get(name, name)!r} go with class "
                f"{schema.classes[1 - schema.positive]!r}, not with the positive class "
                f"{schema.classes[schema.positive]!r} (ROC AUC {with_interval(value, low, high)}). If they are that "
                f"class's scores, name it with {option('pos_label')}. They are scored as given."
            )
            yield Finding("reversed-scores", "warning", message)


def _counted_as_zero(evidence: Evidence) -> Iterator[Finding]:
    classes = evidence.dataset.schema.classes
    for measure in evidence.asks_for("macro_precision", "weighted_precision", "macro_recall"):
        for name, sample in evidence.samples.collapsed.items():
            true, called = (set(np.unique(codes).tolist()) for codes in (sample.rows.truth, sample.rows.pred))
            recall = measure.metric.name == "macro_recall"
            if called and (absent := sorted(called - true if recall else true - called)):
                message = (
                    f"{listed(classes[code] for code in absent)} never {'occur' if recall else 'get predicted'}, so "
                    f"each has no {'recall' if recall else 'precision'} and counts as 0 in the {measure.title} of "
                    f"{evidence.subject([name])}, as in scikit-learn. Read the scores per class."
                )
                yield Finding("class-counted-as-zero", "note", message)


Check = Callable[[Evidence], Iterator[Finding]]
_CHECKS: tuple[Check, ...] = (
    _named_method,
    _no_better,
    _few_units,
    _small_slices,
    _dominated_losses,
    _no_width,
)
_CLASS_CHECKS: tuple[Check, ...] = (
    _reversed_scores,
    _hard_labels,
    _no_better_than_guessing,
    _few_in_a_class,
    _imbalance,
    _counted_as_zero,
)
