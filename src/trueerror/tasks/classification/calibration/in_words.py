"""How the probabilities are off, where they clearly are, quickly enough to ask of every result.

Two things can be wrong: their level, tested on all the rows and in each slice, and their spread, tested on a
sample of each outcome. Sampling by outcome leaves a logistic slope as it is.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from trueerror.results.digits import percent, with_interval
from trueerror.results.finding import Finding
from trueerror.results.verdicts import sentence
from trueerror.scoring.estimators import Sums
from trueerror.scoring.evidence import Evidence
from trueerror.scoring.options import Options
from trueerror.scoring.tally import Sample
from trueerror.scoring.task import Remarks
from trueerror.scoring.thinning import spaced, thinned
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import FEW_UNITS, Limits
from trueerror.tasks.classification.calibration.metrics import EVENT_RATIO, SLOPE_FIT, events
from trueerror.tasks.classification.calibration.risks import risks

# Each of the three tests of a model (level, level in any slice, spread) may raise a false alarm this often.
_ALPHA = 0.01
# Many rows can show a fault too small to matter. This is the least, in log odds and in the log of the slope.
_MATERIAL = 0.15
_ROWS_OF_AN_OUTCOME = 1500
_MOST_SLICES_NAMED = 3
# Where all the risks are off, a slice is named only if its log odds are off by this much more or less.
_UNLIKE_THE_REST = 0.7
_FRACTIONS = {"a tenth": 1 / 10, "a fifth": 1 / 5, "a quarter": 1 / 4, "a third": 1 / 3, "a half": 1 / 2}


class _Fault(NamedTuple):
    words: str
    evidence: str
    # In log odds.
    shift: float = 0.0


def miscalibration(evidence: Evidence) -> Remarks:
    if not any(measure.metric.needs == "probabilities" for measure in evidence.measures):
        return Remarks()
    sentences, findings = [], []
    for name in evidence.leading():
        sample = evidence.samples.whole[name]
        if not sample.rows.probabilities or sample.layout.rows[0] < FEW_UNITS:
            continue
        some = _enough_for_the_level(sample, evidence.samples.at_hand.get(name))
        faults = [_on(own, some, sample) for own in _of_level(some, evidence.options, [""])]
        overall = faults[0].shift if faults else math.nan
        if faults and evidence.parts and not evidence.runs:
            faults[0] = faults[0]._replace(words=f"{faults[0].words} overall")
        # With many classes, the level says the same more plainly.
        if sample.rows.schema.positive is not None or not faults:
            faults += _of_spread(name, evidence, some)
        for labels, parts in () if evidence.runs else evidence.parts:
            places = [" where " + " and ".join(f"{k} is {v!r}" for k, v in own.items()) for own in labels]
            found = _of_level(parts.whole[name], evidence.options, places, len(evidence.parts))
            unlike = (own for own in found if not abs(own.shift - overall) < _UNLIKE_THE_REST)
            faults += islice(unlike, _MOST_SLICES_NAMED)
        if faults:
            what = "risks" if sample.rows.schema.positive is not None else "probabilities"
            whose = evidence.named(name)
            subject = f"the {what} of {whose}" if whose else f"the predicted {what}"
            sentences.append(f"{sentence(subject)} are {_joined([own.words for own in faults])}.")
            message = (
                f"{subject} are {_joined([f'{own.words} ({own.evidence})' for own in faults])}. Recalibrate them on "
                "other rows before anyone reads them as chances."
            )
            findings.append(Finding("miscalibrated", "note", message))
    return Remarks(tuple(sentences), tuple(findings))


def _enough_for_the_level(whole: Sample, at_hand: Sample | None) -> Sample:
    """A sample of the rows, unless an outcome is too rare in it."""
    if at_hand is None or len(some := thinned(at_hand).rows) == whole.layout.rows[0]:
        return whole
    count = np.count_nonzero(risks(some).happened)
    return thinned(at_hand) if min(count, len(some) - count) >= _ROWS_OF_AN_OUTCOME else whole


def _on(fault: _Fault, some: Sample, whole: Sample) -> _Fault:
    rows = int(some.layout.rows[0])
    return fault._replace(
        evidence=fault.evidence + f", on {rows:,} of the rows" * (rows < int(whole.layout.rows[0]))
    )


def _joined(parts: list[str]) -> str:
    return ", and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _is_clear(estimator: Sums, sample: Sample, tests: int = 1) -> Array:
    """Whether the score differs from 1."""
    limits = estimator.interval(sample, Options(1 - _ALPHA / tests))
    return (limits.low > 1) | (limits.high < 1)


def _shown(value: Array, limits: Limits, place: int = 0) -> str:
    return with_interval(float(value[place]), float(limits.low[place]), float(limits.high[place]))


def _of_level(sample: Sample, options: Options, places: list[str], families: int = 1) -> Iterator[_Fault]:
    total = sample.totals(events).total
    seen, said = total.observed / total.rows, total.expected / total.rows
    shift = logit(seen.clip(0.0, 1.0)) - logit(said)
    off = (np.abs(shift) > _MATERIAL) & (said > 0) & (sample.layout.rows >= FEW_UNITS)
    if (
        not off.any()
        or not (found := np.flatnonzero(off & _is_clear(EVENT_RATIO, sample, families * len(places)))).size
    ):
        return
    limits = EVENT_RATIO.interval(sample, options)
    for place in found[np.argsort(-np.abs(shift[found]), kind="stable")]:
        if sample.rows.schema.positive is None:
            words = _confidence(said[place] > seen[place])
            numbers = (
                f"the likeliest class gets {percent(said[place])} and is right in {percent(seen[place])}"
            )
        else:
            words, numbers = (
                _how_far(said[place], seen[place]),
                f"observed/expected {_shown(seen / said, limits, place)}",
            )
        yield _Fault(words + places[place], numbers, float(shift[place]))


def _how_far(said: float, seen: float) -> str:
    if not seen:
        return "too high"
    ratio, way = max(said / seen, seen / said), "too high" if said > seen else "too low"
    if ratio > (1.75 if said > seen else 2.4):
        return f"about {float(f'{ratio:.{1 + (ratio > 10)}g}'):,.0f} times {way}"
    share = abs(said / seen - 1)
    near = (words for words, fraction in _FRACTIONS.items() if abs(math.log(share / fraction)) < 0.115)
    return f"about {next(near, f'{max(share, 0.01):.0%}')} {way}"


def _confidence(too_much: bool) -> str:
    return "too confident" if too_much else "not confident enough"


def _of_spread(name: str, evidence: Evidence, enough: Sample) -> Iterator[_Fault]:
    whole, at_hand = evidence.samples.whole[name], evidence.samples.at_hand.get(name)
    if at_hand is None:
        return
    sample = _by_outcome(
        at_hand if enough is whole and whole.rows.schema.positive is not None else thinned(at_hand)
    )
    slope = float(SLOPE_FIT.value(sample)[0])
    # Scores that run backwards have a warning of their own.
    if (
        slope > -_MATERIAL
        and not math.exp(-_MATERIAL) <= slope <= math.exp(_MATERIAL)
        and _is_clear(SLOPE_FIT, sample)[0]
    ):
        shown = _shown(SLOPE_FIT.value(sample), SLOPE_FIT.interval(sample, evidence.options))
        yield _on(_Fault(_confidence(slope < 1), f"calibration slope {shown}"), sample, whole)


def _by_outcome(sample: Sample) -> Sample:
    rows = sample.rows
    if len(rows) <= 2 * _ROWS_OF_AN_OUTCOME:
        return sample
    happened = risks(rows).happened if rows.schema.positive is None else rows.truth == rows.schema.positive
    count, chosen = int(np.count_nonzero(happened)), []
    for outcome, size in ((True, count), (False, len(rows) - count)):
        some = (
            spaced(len(rows), len(rows) * _ROWS_OF_AN_OUTCOME // size) if size > _ROWS_OF_AN_OUTCOME else None
        )
        chosen.append(
            np.flatnonzero(happened == outcome) if some is None else some[happened[some] == outcome]
        )
    return sample.take(np.sort(np.concatenate(chosen)))
