"""A look at a test set: recording it, and allowing for the looks that came before."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trueerror.data.fingerprint import scrambled
from trueerror.errors import InputError
from trueerror.ledger.file import Digest, record
from trueerror.results.comparison import Comparison
from trueerror.results.digits import counted, level_name
from trueerror.results.evaluation import Evaluation
from trueerror.results.finding import Finding
from trueerror.results.records import Estimate
from trueerror.results.tracking import Usage
from trueerror.results.verdicts import overall
from trueerror.scoring.outcome import result_of
from trueerror.scoring.scorecard import Scorecard
from trueerror.stats.arrays import Array
from trueerror.wording import option

Scored = Evaluation | Comparison


class AfterSplit(NamedTuple):
    """Stands for a ledger's path, from a caller that knows which split made the test set."""

    path: Any
    split_fingerprint: str


def record_look(ledger: Any, card: Scorecard, result: Scored) -> Scored:
    """The result as it may be shown. Past the budget there is none, and the error holds no score."""
    dataset = card.setting.dataset
    if not dataset.fingerprint or result.data is None:
        raise InputError(
            "A ledger knows a test set by its labels and ids, but grades come with no labels. Name the column "
            f"that identifies each item with {option('ids')}."
        )
    order = slice(None) if dataset.id_ranks is None else np.argsort(dataset.id_ranks, kind="stable")
    digests = [_digest(card.task.output_hashes(rows[order])) for rows in dataset.models.values()]
    path, split = ledger if isinstance(ledger, AfterSplit) else (ledger, None)
    data = replace(result.data, split_fingerprint=split)
    usage, is_new = record(path, data, digests, _main_scores(result), dataset.threshold)
    settings = {"looks": usage.looks, "models_tried": usage.models}
    findings: list[Finding] = list(_budget_spent(usage))
    if usage.looks > 1:
        wider = replace(
            card, options=replace(card.options, level=level_for_best(card.options.level, usage.models))
        )
        # The whole result at that level, so that its verdicts allow for the choice as its intervals do.
        plain, result = result, result_of(wider)
        # What the caller added to the scorecard's findings still holds. Holm's note went with the old level.
        known = {"multiple-comparisons", *(finding.code for finding in result.findings)}
        added: list[Finding] = [finding for finding in plain.findings if finding.code not in known]
        findings = [_reused(usage, is_new, plain, result), *findings, *added]
    return replace(result, findings=(*findings, *result.findings), settings=result.settings | settings)


def level_for_best(level: float, tries: int) -> float:
    """Bonferroni's level, at which the intervals of all the tries hold at once, rounded up to read easily."""
    miss = (1 - level) / tries
    places = 1 - math.floor(math.log10(miss))
    return round(1 - math.floor(miss * 10**places + 1e-6) / 10**places, places)


def _main_scores(result: Evaluation | Comparison) -> list[Estimate]:
    return [line for line in overall(result.estimates) if line.metric == result.metrics[0].name]


def _reused(usage: Usage, is_new: bool, plain: Scored, wider: Scored) -> Finding:
    main = plain.metrics[0]
    before, after = (max(_main_scores(r), key=lambda e: main.merit(e.value)) for r in (plain, wider))
    whose = f" for {after.model}" if isinstance(plain, Comparison) else ""
    message = (
        f"this test set has had {counted(usage.looks, 'look')}, at {counted(usage.models, 'model')} in all"
        f"{'' if is_new else ' (this rerun adds none)'}. To allow for picking the best, the intervals are widened "
        f"to {level_name(after.level)}: {main.title} {after}{whose}, where a first look would give {before}. "
        "Nothing makes up for tuning on the test rows, so choose on validation rows."
    )
    return Finding("test-reused", "warning", message)


def _budget_spent(usage: Usage) -> Iterator[Finding]:
    if usage.budget is not None and usage.looks >= usage.budget:
        message = (
            f"this test set's budget of {counted(usage.budget, 'look')} is used up. The same predictions can be "
            "scored again, and others will be refused."
        )
        yield Finding("budget-spent", "note", message)


def _digest(columns: Iterator[Array]) -> Digest:
    """Equal for the same output, whatever the order of the classes, and to the precision of a 32-bit file."""
    truth = next(columns)
    mixed = scrambled(truth)
    for column in columns:
        mixed = scrambled(mixed ^ column)
    return Digest(_hash(np.sort(mixed)), _hash(mixed), _hash(truth))


def _hash(bits: Array) -> str:
    return hashlib.sha256(np.ascontiguousarray(bits, "<u8").data).hexdigest()[:24]
