"""The tables of one model's scores."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from trueerror.report.labels import slice_name
from trueerror.report.lookup import commonest_mistakes, reported
from trueerror.report.phrases import baseline_value, undefined_note
from trueerror.report.tables.table import MOST_LINES, MOST_MATRIX_CLASSES, ReportTable
from trueerror.results.evaluation import Evaluation
from trueerror.results.records import Confusion, Estimate, MetricInfo


def tables(result: Evaluation) -> Iterator[ReportTable]:
    yield scores(result)
    if of_classes := [line for line in result.estimates if line.class_ is not None]:
        yield _breakdown(result, of_classes, result.data.class_noun if result.data else "class")
    drawn = f"Of {result.runs[0].drawn}, the run nearest the mean." if result.runs else ""
    yield from (_confusion(own).with_notes(drawn) for own in result.confusions)
    if sliced := [line for line in result.estimates if line.slice is not None]:
        yield _breakdown(result, sliced, ", ".join(sliced[0].slice or ()))


def scores(result: Evaluation) -> ReportTable:
    """Each metric over all the rows, with its baselines beside it."""
    lines = []
    for info in reported(result):
        score = result[info.name]
        baselines = [line for line in result.baselines if line.metric == info.name]
        strongest, *others = [[baseline_value(line, score), str(line.model)] for line in baselines] or [[]]
        lines.append([info.title, str(score), *strongest])
        lines += [["", "", *other] for other in others]
    header = ["", str(result.estimates[0].model), *(["baseline", ""] if result.baselines else [])]
    return ReportTable("", header, lines, note=undefined_note(result), charted=True)


def _breakdown(result: Evaluation, estimates: Sequence[Estimate], by: str) -> ReportTable:
    """A line for each class or slice. Where there are too many, the worst come first."""
    parts = defaultdict[str, dict[str, Estimate]](dict)
    for line in estimates:
        parts[slice_name(line.slice) if line.class_ is None else line.class_][line.metric] = line
    infos = {info.name: info for info in result.metrics}
    metrics = [infos[name] for name in next(iter(parts.values()))]
    names, title = list(parts), f"By {by}"
    if len(names) > MOST_LINES:
        key = next((info for info in metrics if estimates[0].class_ and info.name == "f1"), metrics[0])
        names.sort(key=lambda name: _worst_first(parts[name][key.name], key))
        title += f", the worst {key.title} first"
    has_sizes, lines = estimates[0].slice is not None, []
    for name in names:
        own = [parts[name][info.name] for info in metrics]
        lines.append([name, *([f"{own[0].rows:,}"] if has_sizes else []), *map(str, own)])
    header = ["", *(["rows"] if has_sizes else []), *(info.title for info in metrics)]
    return ReportTable(title, header, lines).capped()


def _worst_first(score: Estimate, info: MetricInfo) -> tuple[bool, float]:
    return score.undefined_because is not None, info.merit(score.value)


def _confusion(confusion: Confusion) -> ReportTable:
    classes, counts = confusion.classes, confusion.counts
    if len(classes) <= MOST_MATRIX_CLASSES:
        lines = [
            [name, *(f"{count:,.0f}" for count in row)] for name, row in zip(classes, counts, strict=True)
        ]
        title = "Confusion matrix: true classes down, predicted across"
        return ReportTable(title, ["", *classes], lines, charted=True)
    worst = [[classes[i], classes[j], f"{counts[i][j]:,.0f}"] for i, j in commonest_mistakes(confusion)]
    return ReportTable("Commonest mistakes", ["true", "predicted", "rows"], worst, labels=2, charted=True)
