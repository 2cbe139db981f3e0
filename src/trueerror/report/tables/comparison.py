"""The tables of several models on the same rows."""

from __future__ import annotations

from collections.abc import Iterator

from trueerror.report.labels import slice_name
from trueerror.report.lookup import Race, defined_baselines, reported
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
    race, metrics = Race(result), reported(result)
    if len(result.models) == 2:
        first = ReportTable("", _pair_header(race), [[info.title, *_pair(race, info)] for info in metrics])
    else:
        lines = [_standing(race, name) for name in race.order]
        first = ReportTable("", _standing_header(race), lines, charted=True).capped(MOST_MODEL_LINES)
    yield first.with_notes(_baselines(result), undefined_note(result))
    if len(result.models) != 2 and len(result.models) <= FEW_MODELS and (others := metrics[1:]):
        lines = [[name, *(str(race.score(name, info)) for info in others)] for name in race.order]
        yield ReportTable("Other metrics", ["", *(info.title for info in others)], lines)
    if race.slices:
        yield _sliced(race).with_notes(_chance_slices(result, race))


def _gap(race: Race, model: str, info: MetricInfo, part: str) -> str:
    if model == race.reference:
        return ""
    gap = race.gap(model, info, part)
    return marked(gap, gap.verdict)


def _pair_header(race: Race) -> list[str]:
    gap = f"{race.challenger} - {race.reference}"
    return ["", race.reference, race.challenger, gap if len(gap) <= WIDEST_NAME else "second - first"]


def _pair(race: Race, info: MetricInfo, part: str = "") -> list[str]:
    old, new = (race.score(name, info, part) for name in (race.reference, race.challenger))
    return [str(old), str(new), _gap(race, race.challenger, info, part)]


def _standing_header(race: Race) -> list[str]:
    return ["", "rank", race.main.title, f"minus {race.reference}"]


def _standing(race: Race, model: str, part: str = "") -> list[str]:
    score = race.score(model, race.main, part)
    return [model, race.places[model, part], str(score), _gap(race, model, race.main, part)]


def _sliced(race: Race) -> ReportTable:
    title = f"{sentence(race.main.title)} by {race.by}"
    if len(race.order) == 2:
        lines = [[part, *_pair(race, race.main, part)] for part in race.slices]
        return ReportTable(title, _pair_header(race), lines).capped()
    models = [race.reference, *race.others][:FEW_MODELS]
    lines = [
        ["" if place else part, *_standing(race, name, part)]
        for part in race.slices
        for place, name in enumerate(race.best_first(models, part))
    ]
    whole_slices = 2 * MOST_LINES // len(models)
    table = ReportTable(title, ["", *_standing_header(race)], lines, labels=2).capped(
        whole_slices * len(models)
    )
    return table.with_notes(left_out(len(race.order) - len(models), "more models"))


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


def _baselines(result: Comparison) -> str:
    main = result.metrics[0]
    scores = "; ".join(f"{line.model} {line}" for line in defined_baselines(result, main))
    return f"Baseline {main.title}: {scores}." if scores else ""
