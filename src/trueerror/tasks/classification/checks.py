"""What could mislead a reader of scores for classes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from trueerror.results.digits import counted, percent, with_interval
from trueerror.results.finding import Finding
from trueerror.scoring.evidence import Check, Evidence
from trueerror.stats.arrays import Array
from trueerror.stats.bins import compact
from trueerror.stats.intervals.rules import FEW_UNITS
from trueerror.tasks.classification.baselines import class_shares
from trueerror.tasks.classification.cost import COST, cheapest_threshold
from trueerror.tasks.classification.ranking import ROC_AUC
from trueerror.tasks.classification.score_checks import are_logits
from trueerror.tasks.classification.tables import BALANCED_ACCURACY
from trueerror.wording import listed, option

FEW_IN_CLASS = 10


def _class_units(evidence: Evidence) -> Array:
    """The rows, or groups, that hold each class."""
    sample = next(iter(evidence.samples.collapsed.values()))
    truth, layout, classes = sample.rows.truth, sample.layout, len(evidence.dataset.schema.classes)
    if layout.groups is None or layout.groups.codes is None:
        return np.bincount(truth, layout.counts, classes).round().astype(int)
    pairs = compact(layout.groups.codes.astype(np.int64) * classes + truth, layout.groups.count * classes)[0]
    return np.bincount(pairs % classes, minlength=classes)


def _few_in_a_class(evidence: Evidence) -> Iterator[Finding]:
    schema, unit, total = evidence.dataset.schema, evidence.unit, int(evidence.samples.layout.units[0])
    units = _class_units(evidence)
    if schema.task == "binary":
        code = int(units.argmin())
        if units[code] < min(FEW_IN_CLASS, total) or units[code] < min(FEW_UNITS, total / 4):
            kind = "positive" if code == schema.positive else "negative"
            message = (
                f"only {units[code]} of {counted(total, unit)} {'are' if unit == 'row' else 'have a row that is'} "
                f"{kind} (class {schema.classes[code]!r}), which limits every score. Add {kind} {unit}s; others "
                "barely help."
            )
            yield Finding("few-positives" if kind == "positive" else "few-negatives", "warning", message)
    elif (rare := np.flatnonzero((units > 0) & (units < min(FEW_IN_CLASS, total)))).size:
        message = (
            f"{rare.size:,} of {len(units):,} classes have fewer than {FEW_IN_CLASS} {unit}s "
            f"({listed(schema.classes[code] for code in rare)}), so their scores, and averages over the classes, "
            f"are rough. Add {unit}s of those classes, or merge them."
        )
        yield Finding("rare-classes", "warning", message)


def _imbalance(evidence: Evidence) -> Iterator[Finding]:
    schema, shares = evidence.dataset.schema, evidence.samples.truths.once(class_shares)
    largest = float(shares.max())
    # Costs already say what each kind of mistake is worth.
    if not 0.8 <= largest < 1 or evidence.measures[0].metric is COST:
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
        yield Finding("imbalance", "warning", message, tuple(measure.name for measure in flattered))


def _no_better_than_guessing(evidence: Evidence) -> Iterator[Finding]:
    main, present = evidence.measures[0], np.count_nonzero(evidence.samples.truths.once(class_shares))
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
        name for name, rows in evidence.dataset.models.items() if len(rows.score) and is_hard(rows.ranked_by)
    ]
    if models:
        message = (
            f"the scores in {listed(evidence.dataset.score_names.get(name, name) for name in models)} are hard "
            "labels such as 0 and 1, so ROC AUC is only balanced accuracy, and log loss is overstated. Pass the "
            f"model's probabilities, or give the labels with {option('y_pred')}."
        )
        yield Finding("hard-labels", "warning", message)


def _logits(evidence: Evidence) -> Iterator[Finding]:
    dataset = evidence.dataset
    ranked = evidence.asks_for("roc_auc", "average_precision")
    names = [dataset.score_names.get(name, name) for name, rows in dataset.models.items() if are_logits(rows)]
    if ranked and names:
        message = (
            f"the scores in {listed(names)} are not probabilities, and {ranked[0].title} ranks each column as it "
            "stands. If they are logits, apply a softmax to each row first, which ranks the rows otherwise."
        )
        yield Finding("logits", "warning", message)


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


def _costs_at_the_usual_threshold(evidence: Evidence) -> Iterator[Finding]:
    cheapest = cheapest_threshold(evidence.setting.costs, evidence.dataset.schema.positive)
    is_usual = evidence.setting.scores_only and evidence.dataset.threshold == 0.5
    if is_usual and cheapest is not None and not 0.4 <= cheapest <= 0.6:
        message = (
            f"the cost is counted at a threshold of 0.5, but well-calibrated probabilities cost least at "
            f"{cheapest:.2g}. Give {option('threshold')}, or choose one on validation rows with "
            "te.choose_threshold or the command threshold."
        )
        yield Finding("threshold-ignores-costs", "note", message)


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


def _unseen_heavy_rows(evidence: Evidence) -> Iterator[Finding]:
    """Weights that go with the true or the predicted class, where a kind of mistake has hardly any rows."""
    schema = evidence.dataset.schema
    for name, sample in evidence.samples.collapsed.items():
        rows, layout = sample.rows, sample.layout
        if layout.weights is None or schema.positive is None or not len(rows.pred):
            return
        actual, called, weighty = (
            rows.truth == schema.positive,
            rows.pred == schema.positive,
            layout.weights > 0,
        )
        classes = (layout.weights[part & weighty] for part in (actual, ~actual) if part.any())
        by_truth_alone = all(np.ptp(weights) <= 1e-9 * weights[0] for weights in classes)
        for mistakes, true, alike in (("false alarms", ~actual, called), ("misses", actual, ~called)):
            counts = [
                np.sum(part if layout.counts is None else layout.counts[part])
                for part in (true, alike, true & alike)
            ]
            if not (counts[0] and counts[1]) or (seen := round(counts[2])) >= 5:
                continue
            ratio = np.sum(layout.weigh(true)) / counts[0] / (np.sum(layout.weigh(alike)) / counts[1])
            ratio = ratio if by_truth_alone else max(ratio, 1 / ratio)
            if ratio > 3:
                message = (
                    f"the rows hold only {seen} {mistakes} of {evidence.subject([name])}, and such a row can weigh "
                    f"{ratio:.0f} times as much as the right ones beside it. A few more would move precision or "
                    "recall further than the intervals allow. Sample more of the heavy rows."
                )
                yield Finding("unseen-heavy-rows", "warning", message)


CLASS_CHECKS: tuple[Check, ...] = (
    _reversed_scores,
    _hard_labels,
    _logits,
    _no_better_than_guessing,
    _few_in_a_class,
    _unseen_heavy_rows,
    _imbalance,
    _costs_at_the_usual_threshold,
    _counted_as_zero,
)
