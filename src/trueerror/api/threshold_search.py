"""Finding the threshold that serves an aim best on some rows."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.scoring.metric import Measure
from trueerror.scoring.options import Options
from trueerror.scoring.score import Score, score
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array, block_slices
from trueerror.stats.bins import Bins
from trueerror.stats.layout import Layout
from trueerror.tasks.classification.ranking import ranking
from trueerror.wording import option


class Constraint(NamedTuple):
    metric: str
    at_least: bool
    bound: float

    @classmethod
    def parse(cls, text: object) -> Constraint:
        pattern = r"\s*(.+?)\s*(>=?|≥|at least|<=?|≤|at most)\s*(-?\d*\.?\d+)\s*(%?)\s*"
        if not (match := re.fullmatch(pattern, str(text)[:200].lower())):
            raise InputError(
                f"{option('constraint')} must read like 'recall>=0.95' or 'fpr<=0.01', not {text!r}."
            )
        metric, sign, number, percent = match.groups()
        return cls(metric, sign.startswith((">", "≥", "at l")), float(number) / (100 if percent else 1))

    def slack(self, found: Score) -> Array:
        """By how much the whole interval clears the bound."""
        slack = found.limits.low - self.bound if self.at_least else self.bound - found.limits.high
        return np.where(np.isnan(slack), -np.inf, slack)


class Choice(NamedTuple):
    threshold: float
    # Negative where no threshold meets the constraint, and this one comes nearest.
    slack: float = 0.0


@dataclass(frozen=True)
class ThresholdSearch:
    objective: Measure
    options: Options
    constraint: Constraint | None = None
    constrained: Measure | None = None

    def choose(self, sample: Sample) -> Choice:
        thresholds, cells = _candidates(sample)
        tables = [_tables(sample.rows, cells[own]) for own in block_slices(len(cells))]
        merit = np.concatenate([self.objective.rule.value(table) for table in tables])
        merit = np.nan_to_num(self.objective.metric.merit(merit), nan=-np.inf)
        # Among thresholds that serve equally well, the one that gets the most rows right comes first.
        order = np.lexsort(
            (
                cells[:, 1] + cells[:, 2],
                -np.round(merit / np.abs(merit[np.isfinite(merit)]).max(initial=1e-300), 12),
            )
        )
        if self.constraint is None:
            return Choice(thresholds[order[0]])
        slack = np.concatenate([self._slack(table) for table in tables])
        hopeful = order[slack[order] >= 0]
        if sample.layout.groups is None and sample.layout.weights is None:
            best = hopeful[0] if hopeful.size else slack.argmax()
            return Choice(thresholds[best], slack[best])
        # Groups and weights widen the interval, so each hopeful threshold is checked on the rows themselves.
        nearest = Choice(thresholds[slack.argmax()], -np.inf)
        steps = np.unique(np.geomspace(1, max(hopeful.size, 1), 60).round().astype(int)) - 1
        for threshold in thresholds[hopeful[steps]] if hopeful.size else [nearest.threshold]:
            choice = Choice(threshold, self._slack(Sample(cut(sample.rows, threshold), sample.layout))[0])
            if choice.slack >= 0:
                return choice
            nearest = max(nearest, choice, key=lambda c: c.slack)
        return nearest

    def _slack(self, sample: Sample) -> Array:
        assert self.constraint is not None and self.constrained is not None
        return self.constraint.slack(score(self.constrained, sample, self.options))


def cut(rows: Rows, threshold: float | Array) -> Rows:
    """The rows with the classes that this threshold, or one for each row, predicts."""
    flagged = rows.score >= threshold
    return replace(rows, pred=(flagged if rows.schema.positive else ~flagged).astype(np.int8))


def _candidates(sample: Sample) -> tuple[Array, Array]:
    """Every threshold worth trying, and its true positives, false positives, false negatives and true negatives."""
    cuts = sample.totals(ranking).cuts()
    positives, negatives = cuts.positives[-1], cuts.negatives[-1]
    # Halfway to the next score leaves room on both sides for new rows, unless rounding closes it.
    halfway = cuts.threshold / 2 + cuts.next_score / 2
    above_all = np.nextafter(cuts.threshold[:1], np.inf)
    thresholds = np.concatenate([above_all, np.where(halfway > cuts.next_score, halfway, cuts.threshold)])
    tp, fp = np.concatenate([[0.0], cuts.positives]), np.concatenate([[0.0], cuts.negatives])
    return thresholds, np.maximum(np.stack([tp, fp, positives - tp, negatives - fp], axis=1), 0.0)


def _tables(rows: Rows, cells: Array) -> Sample:
    """Each threshold's confusion table as a slice of four counted rows, so that any metric can score it."""
    count, yes = len(cells), rows.schema.positive or 0
    truth, pred = np.tile([[yes, 1 - yes, yes, 1 - yes], [yes, yes, 1 - yes, 1 - yes]], count)
    slices = Bins(4 * count, np.repeat(np.arange(count), 4), count)
    return Sample(Rows(rows.schema, truth, pred), Layout(slices, counts=cells.ravel()))
