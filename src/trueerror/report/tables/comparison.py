"""The tables of several models on the same rows."""

from __future__ import annotations

from collections.abc import Iterator

from trueerror.report.labels import slice_name
from trueerror.report.lookup import IndexedComparison, defined_baselines, reported
from trueerror.report.phrases import left_out, undefined_note
from trueerror.report.tables.table import (
    FEW_MODELS,
    MOST_LINES,
    MOST_MODEL_LINES,
    WIDEST_NAME,
    ReportTable,
    marked,
)
from trueerror.results.comparison import Comparison
from trueerror.results.records import MetricInfo
from trueerror.results.verdicts import sentence


def tables(result: Comparison) -> Iterator[ReportTable]:
    compared, metrics = IndexedComparison(result), reported(result)
    if len(result.models) == 2:
        first = ReportTable(
            "", _pair_header(compared), [[info.title, *_pair(compared, info)] for info in metrics]
        )
    else:
        lines = [_standing(compared, name) for name in compared.order]
        first = ReportTable("", _standing_header(compared), lines, charted=True).capped(MOST_MODEL_LINES)
    yield first.with_notes(_baselines(result), undefined_note(result))
    if len(result.models) != 2 and len(result.models) <= FEW_MODELS and (others := metrics[1:]):
        lines = [[name, *(str(compared.score(name, info)) for info in others)] for name in compared.order]
        yield ReportTable("Other metrics", ["", *(info.title for info in others)], lines)
    if compared.slices:
        yield _sliced(compared).with_notes(_chance_slices(result, compared))


def _gap(compared: IndexedComparison, model: str, info: MetricInfo, part: str) -> str:
    if model == compared.reference:
        return ""
    gap = compared.gap(model, info, part)
    return marked(gap, gap.verdict)


def _pair_header(compared: IndexedComparison) -> list[str]:
    gap = f"{compared.challenger} - {compared.reference}"
    return ["", compared.reference, compared.challenger, gap if len(gap) <= WIDEST_NAME else "second - first"]


def _pair(compared: IndexedComparison, info: MetricInfo, part: str = "") -> list[str]:
    old, new = (compared.score(name, info, part) for name in (compared.reference, compared.challenger))
    return [str(old), str(new), _gap(compared, compared.challenger, info, part)]


def _standing_header(compared: IndexedComparison) -> list[str]:
    return ["", "rank", compared.main.title, f"minus {compared.reference}"]


def _standing(compared: IndexedComparison, model: str, part: str = "") -> list[str]:
    score = compared.score(model, compared.main, part)
    return [model, compared.places[model, part], str(score), _gap(compared, model, compared.main, part)]


def _sliced(compared: IndexedComparison) -> ReportTable:
    title = f"{sentence(compared.main.title)} by {compared.by}"
    if len(compared.order) == 2:
        lines = [[part, *_pair(compared, compared.main, part)] for part in compared.slices]
        return ReportTable(title, _pair_header(compared), lines).capped()
    models = [compared.reference, *compared.others][:FEW_MODELS]
    lines = [
        ["" if place else part, *_standing(compared, name, part)]
        for part in compared.slices
        for place, name in enumerate(compared.best_first(models, part))
    ]
    whole_slices = 2 * MOST_LINES // len(models)
    table = ReportTable(title, ["", *_standing_header(compared)], lines, labels=2).capped(
        whole_slices * len(models)
    )
    return table.with_notes(left_out(len(compared.order) - len(models), "more models"))


def _chance_slices(result: Comparison, compared: IndexedComparison) -> str:
    """A caution for whoever reads the marks down many slices."""
    clear = {
        slice_name(gap.slice)
        for gap in result.differences
        if gap.slice and gap.metric == compared.main.name and gap.verdict in ("better", "worse")
    }
    if not clear or len(compared.slices) < 2:
        return ""
    return (
        f"A gap is clear in {len(clear):,} of {len(compared.slices):,} slices. Each is tested alone, so among many, "
        "a few differ by chance."
    )


def _baselines(result: Comparison) -> str:
    main = result.metrics[0]
    scores = "; ".join(f"{line.model} {line}" for line in defined_baselines(result, main))
    return f"Baseline {main.title}: {scores}." if scores else ""
