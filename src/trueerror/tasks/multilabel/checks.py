"""What could mislead a reader of multi-label scores."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.scoring.estimators import Sums
from trueerror.scoring.evidence import Evidence
from trueerror.stats.arrays import Array
from trueerror.tasks.multilabel import sparse
from trueerror.tasks.multilabel.averages import LabelMean
from trueerror.tasks.multilabel.baselines import label_shares
from trueerror.tasks.multilabel.metrics import AVERAGE_PRECISION, FAMILIES, row_trials
from trueerror.tasks.multilabel.sets import sets_of
from trueerror.wording import joined, listed

FEW_POSITIVES = 10


def _named(evidence: Evidence, chosen: Array) -> str:
    """Such as ``2 of 9 labels ('a' and 'b')``."""
    labels = evidence.dataset.schema.classes
    names = listed(labels[code] for code in np.flatnonzero(chosen).tolist())
    return f"{np.count_nonzero(chosen):,} of {counted(len(labels), 'label')} ({names})"


def _rare_labels(evidence: Evidence) -> Iterator[Finding]:
    sample = evidence.samples.first
    truth, groups = sets_of(sample.rows).truth, sample.layout.groups
    if groups is not None and groups.codes is not None:
        members = sparse.marked(groups.codes, np.arange(groups.size + 1), groups.count)
        truth = (members.T.astype(bool) @ truth.astype(bool)).tocsr()
    is_plain = groups is None and sample.layout.weights is None
    units = (
        np.rint(sample.once(label_shares) * truth.shape[0])
        if is_plain
        else np.bincount(truth.indices, minlength=truth.shape[1])
    )
    if (rare := (units > 0) & (units < FEW_POSITIVES)).any():
        too_high = " Average precision then tends to be too high." * bool(
            evidence.asks_for(AVERAGE_PRECISION.name)
        )
        message = (
            f"{_named(evidence, rare)} {'is' if rare.sum() == 1 else 'are'} true in fewer than {FEW_POSITIVES} "
            f"{evidence.unit}s, too rare to judge. The score of such a label is biased, and a mean over labels keeps "
            f"the bias.{too_high} Add {evidence.unit}s that have them, or go by micro_f1."
        )
        yield Finding("rare-labels", "warning", message)


def _undefined_labels(evidence: Evidence) -> Iterator[Finding]:
    """Metrics and models that leave out the same labels share a finding."""
    is_true, found = evidence.samples.first.once(label_shares) > 0, dict[bytes, tuple[list[str], list[str]]]()
    for measure, scores in zip(evidence.measures, evidence.scores, strict=True):
        estimator = measure.rule.estimator
        if not (isinstance(estimator, Sums) and isinstance(estimator.formula, LabelMean)):
            continue
        for model, score in scores.items():
            if np.isnan(score.value[0]):
                continue
            left_out = score.sample.totals(estimator.tally).shares(estimator.formula.score).trials == 0
            if (left_out := left_out & (is_true | (not estimator.formula.by_support))).any():
                titles, models = found.setdefault(left_out.tobytes(), ([], []))
                titles.append(measure.title)
                models.append(model)
    for key, (titles, models) in found.items():
        left_out = np.frombuffer(key, bool)
        flatters = bool((left_out & is_true).any())
        why = (
            "A label that is never predicted has no precision, and one that every row has no ROC AUC. Leaving "
            "them out can flatter a model, so go by macro_f1."
            if flatters
            else "No row has them. scikit-learn would count each as 0, or refuse."
        )
        message = (
            f"{_named(evidence, left_out)} left the mean in the {joined(dict.fromkeys(titles))} of "
            f"{evidence.subject(list(dict.fromkeys(models)))}, as the score is undefined there. {why}"
        )
        yield Finding("labels-left-out", "warning" if flatters else "note", message)


def _labels_never_true(evidence: Evidence) -> Iterator[Finding]:
    never = evidence.samples.first.once(label_shares) == 0
    called = np.zeros_like(never)
    for rows in evidence.dataset.models.values() if never.any() else ():
        if (pred := sets_of(rows).pred) is not None:
            called[pred.indices] = True
    if (never & called).any():
        message = (
            f"{_named(evidence, never & called)} appeared in predictions but never in the truth, and such a label "
            "has an F1 of 0. Check the spelling."
        )
        yield Finding("class-only-predicted", "note", message)


def _rows_without_labels(evidence: Evidence) -> Iterator[Finding]:
    for measure in evidence.measures:
        average, _, name = measure.metric.name.partition("_")
        if average != "samples":
            continue
        family, models = FAMILIES[name], evidence.dataset.models.values()
        empty = [np.count_nonzero(row_trials(family.overlap(), sets_of(own).per_row) == 0) for own in models]
        if max(empty):
            about = "up to " if min(empty) < max(empty) else ""
            message = (
                f"{about}{max(empty):,} of {len(evidence.samples.first.rows):,} rows "
                f"have no {family.needs} label. {measure.name} scores them 0, as scikit-learn does, "
                f"even where no label is the right answer. Go by micro_{name} or accuracy."
            )
            yield Finding("rows-without-labels", "warning", message, (measure.name,))


LABEL_CHECKS = (_rare_labels, _undefined_labels, _labels_never_true, _rows_without_labels)
