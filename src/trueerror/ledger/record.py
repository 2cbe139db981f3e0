"""A look at a test set: recording it, and allowing for the looks that came before."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from trueerror.api.evaluate import evaluation
from trueerror.data.fingerprint import scrambled, text_word
from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.io.labels import likeness
from trueerror.ledger.file import Digest, record
from trueerror.results.comparison import Comparison
from trueerror.results.digits import counted, level_name
from trueerror.results.evaluation import Evaluation
from trueerror.results.finding import Finding
from trueerror.results.records import Estimate
from trueerror.results.tracking import Usage
from trueerror.results.verdicts import overall
from trueerror.scoring.scorecard import Scorecard
from trueerror.scoring.standings import comparison
from trueerror.stats.arrays import Array
from trueerror.wording import option

Scored = TypeVar("Scored", Evaluation, Comparison)

# Numbers this many times further from zero than from each other lose their differences in single precision.
_FAR_FROM_ZERO = 1000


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
    digests = [_digest(rows[order]) for rows in dataset.models.values()]
    path, split = ledger if isinstance(ledger, AfterSplit) else (ledger, None)
    data = replace(result.data, split_fingerprint=split)
    usage, is_new = record(path, data, digests, _main_scores(result), dataset.threshold)
    settings = {"looks": usage.looks, "models_tried": usage.models}
    findings: list[Finding] = list(_budget_spent(usage))
    if usage.looks > 1:
        wider = replace(
            card, options=replace(card.options, level=level_for_best(card.options.level, usage.models))
        )
        plain, result = result, _again(wider, result)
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


def _again(card: Scorecard, result: Scored) -> Scored:
    """The whole result at another level, so that its verdicts allow for the choice as its intervals do."""
    if isinstance(result, Evaluation):
        return evaluation(card)
    twins = card.samples(card.setting.dataset).twins()
    return comparison(card.parts(), result.models, result.settings["baseline"], card.margin, twins)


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


def _digest(rows: Rows) -> Digest:
    """Equal for the same output, whatever the order of the classes, and to the precision of a 32-bit file."""
    columns = _as_bits(rows)
    truth = next(columns)
    mixed = scrambled(truth)
    for column in columns:
        mixed = scrambled(mixed ^ column)
    return Digest(_hash(np.sort(mixed)), _hash(mixed), _hash(truth))


def _as_bits(rows: Rows) -> Iterator[Array]:
    """The truth, and then each column of output, as 64 bits a row."""
    schema = rows.schema
    if schema.classes:
        names = np.array([text_word(likeness(name)) for name in schema.classes], np.uint64)
        yield from (names[codes] for codes in (rows.truth, rows.pred) if len(codes))
        scores = [rows.score[:, code] for code in np.argsort(names)] if rows.score.ndim == 2 else [rows.score]
        yield from (_bits_of_numbers(column) for column in scores if len(column))
    elif schema.task == "text":
        truth_texts = (item if isinstance(item, str) else "\0".join(sorted(item)) for item in rows.truth)
        yield from (np.fromiter(map(text_word, texts), np.uint64) for texts in (truth_texts, rows.pred))
    else:
        truth = rows.truth if len(rows.truth) else np.zeros(len(rows))
        # Errors keep their digits where predictions near 1e9 would not, but differ in a 32-bit copy.
        is_far = np.abs(truth).max() > _FAR_FROM_ZERO * np.ptp(truth)
        yield from map(_bits_of_numbers, (truth, rows.pred - truth if is_far else rows.pred))


def _bits_of_numbers(numbers: Array) -> Array:
    """Rounded to the 24 leading bits that single precision keeps."""
    fraction, exponent = np.frexp(numbers + 0.0)
    return np.ldexp(fraction.astype(np.float32), exponent, dtype=np.float64).view(np.uint64)


def _hash(bits: Array) -> str:
    return hashlib.sha256(np.ascontiguousarray(bits, "<u8").data).hexdigest()[:24]
