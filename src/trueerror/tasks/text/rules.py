"""What every text metric is made of: a table of statistics for each model, and a formula over its sums."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.results.finding import Finding
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Rule, Setting, one_of
from trueerror.scoring.tally import summed
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import IntervalRule
from trueerror.tasks.text.corpus import Corpus, Segments
from trueerror.tasks.text.encoding import Reading
from trueerror.tasks.text.tokenisers import OF_WORDS
from trueerror.version import __version__
from trueerror.wording import option

# Each model's statistics, shaped (statistics, items).
Tables = Mapping[str, Array]

SWITCH = one_of("true", "false")
FOLD = one_of("urdu", "none")
SACREBLEU_TOKENISERS = ("13a", "intl", "zh", "char", "none")
ANY_TOKENISER = one_of(*OF_WORDS, *SACREBLEU_TOKENISERS)
# With weights, leaving out the only count of its kind leaves rounding behind, and not quite zero.
NOTHING = 1e-9


class TextCounts(NamedTuple):
    table: Array


def _ratio(sums: TextCounts) -> Array:
    return sums.table[0] / sums.table[1]


def each_counted_once(scores: Array) -> Array:
    """The table whose ratio is the mean of the items' scores."""
    return np.stack([scores, np.ones(scores.size)])


def divided(top: Array, bottom: Array) -> Array:
    """Zero where there is nothing to divide by, which is how text metrics define an item with no tokens."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def corpus_of(setting: Setting, *, takes_silence: bool = False) -> Corpus:
    """``takes_silence`` is for a metric that can score an item whose reference is empty."""
    segments = next(iter(setting.dataset.models.values())).items
    assert isinstance(segments, Segments)
    if not takes_silence and (empty := segments.corpus.empty_references):
        raise InputError(
            f"{empty}, and such an item cannot be scored, except by WER and CER. Fill them in, or set "
            f"{option('missing')} to 'drop' to leave them out."
        )
    return segments.corpus


@dataclass(frozen=True)
class Scorer:
    """One metric on one corpus. ``tables`` can be asked for another reading, to see what that would change."""

    setting: Setting
    title: str
    reading: Reading
    tables: Callable[[Reading], Tables]
    formula: Callable[[TextCounts], Array] = _ratio

    @property
    def corpus(self) -> Corpus:
        return corpus_of(self.setting, takes_silence=True)

    def scores(self, reading: Reading) -> dict[str, float]:
        weights = self.setting.dataset.weights
        weights = np.ones(self.corpus.counts.size) if weights is None else weights / weights.mean()
        with np.errstate(all="ignore"):
            return {
                model: float(self.formula(TextCounts(table @ weights[:, None]))[0])
                for model, table in self.tables(reading).items()
            }

    def is_moved_by(self, reading: Reading) -> bool:
        """Whether another reading would move some model's score by over a hundredth of itself."""
        before, after = self.scores(self.reading), self.scores(reading)
        return any(abs(after[model] - score) > 0.01 * score for model, score in before.items())

    def change(self, reading: Reading) -> str:
        """What another reading would do to the model that it affects most."""
        before, after = self.scores(self.reading), self.scores(reading)
        model = max(before, key=lambda name: abs(after[name] - before[name]))
        subject = self.title if len(before) == 1 else f"the {self.title} of {model}"
        decimals = 1 if max(before[model], after[model]) > 2 else 3
        old, new = f"{before[model]:.{decimals}f}", f"{after[model]:.{decimals}f}"
        return f"leaves {subject} at {old}" if old == new else f"takes {subject} from {old} to {new}"

    def advice(self, checks: Mapping[Callable[[Scorer], Finding | None], bool]) -> Iterator[Finding]:
        """What the checks that apply find. Each is made once, about the first metric that it applies to."""
        for check, applies in checks.items():
            if applies and (finding := self.corpus.once(check, partial(check, self))):
                yield finding

    def rule(self, interval: IntervalRule, top: float, settings: str, findings: Iterable[Finding]) -> Rule:
        tables = self.tables(self.reading)

        @summed
        def tally(rows: Rows) -> TextCounts:
            assert isinstance(rows.items, Segments)
            return TextCounts(tables[rows.items.model].take(rows.items.places, axis=1))

        counts = self.corpus.counts
        references = counts[0] if counts.min() == counts.max() else "var"
        signature = f"nrefs:{references}|{settings}{'|fold:urdu' * self.reading.fold}|trueerror:{__version__}"
        mean_over = (lambda totals: totals.total.table[1]) if self.formula is _ratio else None
        return Rule(
            Sums(tally, self.formula, interval, mean_over=mean_over), (0.0, top), signature, tuple(findings)
        )


def case_field(reading: Reading) -> str:
    return "case:lc" if reading.lowercase or reading.tokenize in OF_WORDS else "case:mixed"
