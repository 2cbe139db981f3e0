"""The tables of scores at a few sites."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from trueerror.report.labels import slice_name
from trueerror.report.lookup import IndexedComparison, reported
from trueerror.report.phrases import left_out
from trueerror.report.sites import by_site
from trueerror.report.tables.table import FEW_MODELS, MOST_LINES, ReportTable, marked
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Scores
from trueerror.results.records import Difference, Estimate
from trueerror.results.sites import AcrossSites
from trueerror.results.verdicts import sentence
from trueerror.wording import listed

TYPICAL, NEW = "typical site", "a new site"


def tables(result: Scores) -> Iterator[ReportTable]:
    if not result.sites or result.data is None:
        return
    title, result = f"by {result.data.sites_name}", by_site(result)
    if not isinstance(result, Comparison) or len(result.models) == 1:
        metrics = {info.name: info.title for info in reported(result)}
        lines = [line for line in result.sites if line.metric in metrics]
        yield _table(result, sentence(title), [metrics[line.metric] for line in lines], lines)
        return
    compared = IndexedComparison(result)
    main, models = compared.main, [compared.reference, *compared.others][:FEW_MODELS]
    own = {line.model: line for line in result.sites if line.metric == main.name}
    gaps = {
        f"{name} - {compared.reference}": site_gaps(result, name, compared.reference) for name in models[1:]
    }
    table = _table(result, f"{sentence(main.title)} {title}", models, [own[name] for name in models], gaps)
    yield table.with_notes(left_out(len(result.models) - len(models), "more models"))


def site_scores(result: Scores, line: AcrossSites) -> dict[str, Estimate]:
    """One model's score at each site, from a result whose only slices they are."""
    own = (e for e in result.estimates if (e.model, e.metric, e.class_) == (line.model, line.metric, None))
    return {slice_name(e.slice): e for e in own if e.slice is not None}


def site_gaps(result: Scores, model: str, versus: str) -> dict[str | None, Difference]:
    """In the main metric at each site, and under None at the typical one."""
    lines = (*(gap for gap in result.differences if gap.slice is not None), *result.site_differences)
    own = (g for gap in lines if gap.metric == result.metrics[0].name for g in (gap, -gap))
    return {
        (g.slice and slice_name(g.slice)) or None: g for g in own if (g.model, g.versus) == (model, versus)
    }


def _table(
    result: Scores,
    title: str,
    header: Sequence[str],
    lines: Sequence[AcrossSites],
    gaps: dict[str, dict[str | None, Difference]] | None = None,
) -> ReportTable:
    columns, gaps = [site_scores(result, line) for line in lines], gaps or {}

    def gaps_at(site: str | None) -> list[str]:
        return [marked(own[site], own[site].verdict) if site in own else "" for own in gaps.values()]

    sites = list(columns[0])
    cells = [
        [site, f"{columns[0][site].rows:,}", *(str(own[site]) for own in columns), *gaps_at(site)]
        for site in sites[:MOST_LINES]
    ]
    cells += [[TYPICAL, "", *map(str, lines), *gaps_at(None)], [NEW, "", *(own.new_range for own in lines)]]
    lacking = dict.fromkeys(name for line in lines if not line.undefined_because for name in line.left_out)
    note = f"The last two lines leave out sites without a score ({listed(lacking)})." if lacking else ""
    return ReportTable(title, ["", "rows", *header, *gaps], cells, note=note).with_notes(
        left_out(len(sites) - MOST_LINES, "more sites")
    )
