"""A result as titled tables of text, which each format then lays out in its own way."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType

from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.digits import decimals, number
from trueerror.results.evaluation import Evaluation
from trueerror.results.records import Confusion, Difference, Estimate, MetricInfo
from trueerror.results.verdicts import overall, sentence

# A table shows this many lines, and says how many it leaves to the JSON.
MOST_LINES = 30
MOST_MODEL_LINES = 100
MOST_MATRIX_CLASSES = 12
# With more models than this, only the main metric is shown.
FEW_MODELS = 8

MARKS = {"better": "*", "worse": "!", "equivalent": "="}


@dataclass(frozen=True)
class Table:
    """The first ``labels`` columns name each line."""

    title: str
    header: Sequence[str]
    lines: Sequence[Sequence[str]]
    labels: int = 1
    note: str = ""
    # Whether the page's charts already give every number in it.
    charted: bool = False

    def grid(self) -> list[list[str]]:
        """The header and then the lines, all of one length."""
        return [[*line, *[""] * (len(self.header) - len(line))] for line in (self.header, *self.lines)]


# Results of these modules bring their own ``tables`` and ``phrases``, which are imported only when needed.
_OWN_LAYOUTS = {
    "trueerror.results.models": "trueerror.report.model_tables",
    "trueerror.results.tracking": "trueerror.report.tracking_tables",
}


def own_layout(result: Result) -> ModuleType | None:
    name = _OWN_LAYOUTS.get(type(result).__module__)
    return None if name is None else import_module(name)


def tables(result: Result) -> list[Table]:
    layout = own_layout(result)
    return score_tables(result) if layout is None else layout.tables(result)


def score_tables(result: Result) -> list[Table]:
    """The tables of an evaluation or a comparison, or of a kind that extends one."""
    if isinstance(result, Comparison):
        return list(_comparison(result))
    return list(_evaluation(result)) if isinstance(result, Evaluation) else []


def _capped(
    title: str, header: Sequence[str], lines: Sequence[Sequence[str]], most: int = MOST_LINES, labels: int = 1
) -> Table:
    note = f"{len(lines) - most:,} more are in the JSON." if len(lines) > most else ""
    return Table(title, header, lines[:most], labels, note)


def reported(result: Result) -> list[MetricInfo]:
    """The metrics that have a score over all the rows."""
    names = {line.metric for line in overall(result.estimates)}
    return [info for info in result.metrics if info.name in names]


def slice_name(labels: dict[str, str] | None) -> str:
    """Tables are keyed by this, so ("a, b", "c") and ("a", "b, c") must differ."""
    values = list((labels or {}).values())
    return ", ".join(repr(value) if len(values) > 1 and ", " in value else value for value in values)


def undefined_note(result: Result) -> str:
    titles, reasons = (
        {info.name: info.title for info in result.metrics},
        defaultdict[str, dict[str, None]](dict),
    )
    for line in result.estimates:
        if line.undefined_because:
            reasons[line.undefined_because][titles[line.metric]] = None
    return " ".join(
        f"{sentence(', '.join(names))}: undefined where {reason}." for reason, names in reasons.items()
    )


def _evaluation(result: Evaluation) -> Iterator[Table]:
    metrics, lines = reported(result), []
    for info in metrics:
        baselines = [line for line in result.baselines if line.metric == info.name]
        trivial = [[baseline_value(line, result[info.name]), str(line.model)] for line in baselines]
        lines.append([info.title, str(result[info.name]), *(trivial[0] if trivial else ())])
        lines += [["", "", *other] for other in trivial[1:]]
    header = ["", str(result.estimates[0].model), *(["baseline", ""] if result.baselines else [])]
    yield Table("", header, lines, note=undefined_note(result), charted=True)
    yield from _breakdown(result, [line for line in result.estimates if line.class_ is not None], "class")
    for confusion in result.confusions:
        yield _confusion(confusion)
    sliced = [line for line in result.estimates if line.slice is not None]
    yield from _breakdown(result, sliced, ", ".join(sliced[0].slice or ()) if sliced else "")


def baseline_value(baseline: Estimate, beside: Estimate) -> str:
    """The value alone, to the digits of the score beside it."""
    if baseline.undefined_because or beside.undefined_because:
        return str(baseline).partition(" [")[0]
    return number(baseline.value, decimals(beside.value, beside.low, beside.high))


def _breakdown(result: Evaluation, estimates: Sequence[Estimate], by: str) -> Iterator[Table]:
    """A line for each class or slice. Where there are too many, the worst come first."""
    if not estimates:
        return
    parts = defaultdict[str, dict[str, Estimate]](dict)
    for line in estimates:
        parts[slice_name(line.slice) if line.class_ is None else line.class_][line.metric] = line
    infos = {info.name: info for info in result.metrics}
    metrics = [infos[name] for name in next(iter(parts.values()))]
    names, title = list(parts), f"By {by}"
    if len(names) > MOST_LINES:
        key = (
            metrics[0] if by != "class" else next((info for info in metrics if info.name == "f1"), metrics[0])
        )
        names.sort(
            key=lambda name: (
                parts[name][key.name].undefined_because is not None,
                key.merit(parts[name][key.name].value),
            )
        )
        title += f", the worst {key.title} first"
    sizes = ["rows"] if estimates[0].slice is not None else []
    lines = [
        [
            name,
            *(f"{parts[name][metrics[0].name].rows:,}" for _ in sizes),
            *(str(parts[name][m.name]) for m in metrics),
        ]
        for name in names
    ]
    yield _capped(title, ["", *sizes, *(info.title for info in metrics)], lines)


def _confusion(confusion: Confusion) -> Table:
    classes, counts = confusion.classes, confusion.counts
    if len(classes) <= MOST_MATRIX_CLASSES:
        lines = [
            [name, *(f"{count:,.0f}" for count in row)] for name, row in zip(classes, counts, strict=True)
        ]
        title = "Confusion matrix: true classes down, predicted across"
        return Table(title, ["", *classes], lines, charted=True)
    worst = [[classes[i], classes[j], f"{counts[i][j]:,.0f}"] for i, j in commonest_mistakes(confusion)]
    return Table("Commonest mistakes", ["true", "predicted", "rows"], worst, labels=2, charted=True)


def commonest_mistakes(confusion: Confusion) -> list[tuple[int, int]]:
    """The true and the predicted class of the ten fullest cells off the diagonal."""
    counts = confusion.counts
    wrong = [(i, j) for i, row in enumerate(counts) for j, count in enumerate(row) if count and i != j]
    return sorted(wrong, key=lambda cell: -counts[cell[0]][cell[1]])[:10]


def _marked(gap: Difference) -> str:
    return f"{gap} {MARKS.get(gap.verdict, '')}".strip()


class Race:
    """A comparison's lines, indexed so that a hundred models take no longer to show than to list."""

    def __init__(self, race: Comparison) -> None:
        self.main = race.metrics[0]
        self._scores = {
            (e.model, e.metric, slice_name(e.slice)): e for e in race.estimates if e.class_ is None
        }
        self._gaps = {
            (g.model, g.versus, g.metric, slice_name(g.slice)): g
            for g in race.differences
            if g.class_ is None
        }
        self.order = self.best_first(race.models)
        self.places = {(rank.model, slice_name(rank.slice)): str(rank) for rank in race.ranks}
        self.slices = list(dict.fromkeys(slice_name(e.slice) for e in race.estimates if e.slice is not None))
        self.by = next((", ".join(e.slice) for e in race.estimates if e.slice is not None), "")
        # Differences are shown against the reference. The challenger is the best of the others.
        self.reference: str = race.settings.get("baseline") or self.order[0]
        if len(race.models) == 2 and race.differences and not race.settings.get("baseline"):
            # The summary gives the winner minus the loser, and the tables keep that sign.
            gap = race.differences[0]
            self.reference = gap.model if gap.verdict == "worse" else gap.versus
        self.challenger = next((name for name in self.order if name != self.reference), self.reference)

    def best_first(self, models: Sequence[str], part: str = "") -> list[str]:
        return sorted(models, key=lambda name: -self.main.merit(self.score(name, self.main, part).value))

    def score(self, model: str, info: MetricInfo, part: str = "") -> Estimate:
        return self._scores[model, info.name, part]

    def difference(self, model: str, versus: str, info: MetricInfo, part: str = "") -> Difference:
        found = self._gaps.get((model, versus, info.name, part))
        return -self._gaps[versus, model, info.name, part] if found is None else found

    def gap(self, model: str, versus: str, info: MetricInfo, part: str = "") -> str:
        return "" if model == versus else _marked(self.difference(model, versus, info, part))


def _comparison(result: Comparison) -> Iterator[Table]:
    race, metrics = Race(result), reported(result)
    main, reference = race.main, race.reference
    if len(result.models) == 2:
        new, old = race.challenger, reference
        header = ["", old, new, f"{new} - {old}"]
        lines = [
            [m.title, str(race.score(old, m)), str(race.score(new, m)), race.gap(new, old, m)]
            for m in metrics
        ]
        yield Table(
            "", header, lines, note=" ".join(filter(None, [_trivial(result), undefined_note(result)]))
        )
    else:
        lines = [
            [name, race.places[name, ""], str(race.score(name, main)), race.gap(name, reference, main)]
            for name in race.order
        ]
        board = _capped("", ["", "rank", main.title, f"minus {reference}"], lines, MOST_MODEL_LINES)
        note = " ".join(filter(None, [board.note, _trivial(result), undefined_note(result)]))
        yield replace(board, note=note, charted=True)
        if len(result.models) <= FEW_MODELS and metrics[1:]:
            lines = [[name, *(str(race.score(name, m)) for m in metrics[1:])] for name in race.order]
            yield Table("Other metrics", ["", *(m.title for m in metrics[1:])], lines)
    if race.slices:
        table = _sliced(race, reference)
        yield replace(table, note=" ".join(filter(None, [table.note, _chance_slices(result, race)])))


def _chance_slices(result: Comparison, race: Race) -> str:
    """A caution for whoever reads the marks down many slices."""
    clear = {
        slice_name(gap.slice)
        for gap in result.differences
        if gap.slice and gap.metric == race.main.name and gap.verdict in ("better", "worse")
    }
    if not clear or len(race.slices) < 2:
        return ""
    return (
        f"A gap is clear in {len(clear):,} of {len(race.slices):,} slices. Each is tested alone, so among many, "
        "a few differ by chance."
    )


def _sliced(race: Race, reference: str) -> Table:
    main, others = race.main, [name for name in race.order if name != reference][: FEW_MODELS - 1]
    title = f"{sentence(main.title)} by {race.by}"
    if len(others) == 1:
        header = ["", reference, others[0], f"{others[0]} - {reference}"]
        lines = [
            [
                part,
                *(str(race.score(name, main, part)) for name in header[1:3]),
                race.gap(others[0], reference, main, part),
            ]
            for part in race.slices
        ]
        return _capped(title, header, lines)
    lines = [
        [
            "" if place else part,
            name,
            race.places[name, part],
            str(race.score(name, main, part)),
            race.gap(name, reference, main, part),
        ]
        for part in race.slices
        for place, name in enumerate(race.best_first([reference, *others], part))
    ]
    most = 2 * MOST_LINES // (len(others) + 1) * (len(others) + 1)
    return _capped(title, ["", "", "rank", main.title, f"minus {reference}"], lines, most, labels=2)


def _trivial(result: Comparison) -> str:
    lines = [
        line
        for line in result.baselines
        if line.metric == result.metrics[0].name and not line.undefined_because
    ]
    scores = "; ".join(f"{line.model} {line}" for line in lines)
    return f"Baseline {result.metrics[0].title}: {scores}." if lines else ""
