"""Finding the lines of a result that its tables, charts and other forms show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from trueerror.report.labels import slice_name
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.records import Confusion, Difference, Estimate, MetricInfo
from trueerror.results.verdicts import overall

_MOST_MISTAKES = 10


def reported(result: Result) -> list[MetricInfo]:
    """The metrics that have a score over all the rows."""
    names = {line.metric for line in overall(result.estimates)}
    return [info for info in result.metrics if info.name in names]


def defined_baselines(result: Result, info: MetricInfo) -> list[Estimate]:
    """The strongest first."""
    return [line for line in result.baselines if line.metric == info.name and not line.undefined_because]


def strongest_baselines(result: Result) -> dict[str, float]:
    """The value to beat on each metric."""
    found: dict[str, float] = {}
    for line in result.baselines:
        found.setdefault(line.metric, line.value)
    return found


def metric_titles_by(result: Result, keyed: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """From pairs of a key and a metric's name, the titles of each key's metrics, once each and in order."""
    titles = {info.name: info.title for info in result.metrics}
    found = defaultdict[str, list[str]](list)
    for key, title in dict.fromkeys((key, titles.get(name, name)) for key, name in keyed):
        found[key].append(title)
    return found


def commonest_mistakes(confusion: Confusion) -> list[tuple[int, int]]:
    """The true and the predicted class of the fullest cells off the diagonal."""
    counts = confusion.counts
    wrong = [(i, j) for i, row in enumerate(counts) for j, count in enumerate(row) if count and i != j]
    return sorted(wrong, key=lambda cell: -counts[cell[0]][cell[1]])[:_MOST_MISTAKES]


class IndexedComparison:
    """A comparison's lines, indexed so that a hundred models take no longer to show than to list.

    A ``part`` is a slice's name, or "" for all the rows. Differences are shown against the ``reference``, and the
    ``challenger`` is the best of the ``others``.
    """

    def __init__(self, result: Comparison) -> None:
        self.main = result.metrics[0]
        self._scores = {
            (e.model, e.metric, slice_name(e.slice)): e for e in result.estimates if e.class_ is None
        }
        self._gaps = {
            (g.model, g.versus, g.metric, slice_name(g.slice)): g
            for g in result.differences
            if g.class_ is None
        }
        self.places = {(rank.model, slice_name(rank.slice)): str(rank) for rank in result.ranks}
        slices = [line.slice for line in result.estimates if line.slice is not None]
        self.slices = list(dict.fromkeys(map(slice_name, slices)))
        self.by = ", ".join(slices[0]) if slices else ""
        self.order = self.best_first(result.models)
        self.reference = _reference(result, best=self.order[0])
        self.others = [name for name in self.order if name != self.reference]
        self.challenger = self.others[0] if self.others else self.reference

    def best_first(self, models: Sequence[str], part: str = "") -> list[str]:
        return sorted(models, key=lambda name: -self.main.merit(self.score(name, self.main, part).value))

    def score(self, model: str, info: MetricInfo, part: str = "") -> Estimate:
        return self._scores[model, info.name, part]

    def gap(self, model: str, info: MetricInfo, part: str = "") -> Difference:
        """``model`` minus the reference."""
        found = self._gaps.get((model, self.reference, info.name, part))
        return -self._gaps[self.reference, model, info.name, part] if found is None else found


def _reference(result: Comparison, best: str) -> str:
    if named := result.settings.get("baseline"):
        return named
    if len(result.models) == 2 and result.differences:
        # The summary gives the winner minus the loser, and the tables keep that sign.
        gap = result.differences[0]
        return gap.model if gap.verdict == "worse" else gap.versus
    return best
