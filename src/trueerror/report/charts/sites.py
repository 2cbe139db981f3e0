"""Forest plots of a score, and of a gap, at each site."""

from __future__ import annotations

from collections.abc import Iterator

from trueerror.report.charts.gaps import ZERO, gain_to_the_right, gap_row, sides
from trueerror.report.charts.scores import MOST_SLICES, more, row_of, with_size
from trueerror.report.charts.shapes import Forest, Row, on_one_axis
from trueerror.report.lookup import IndexedComparison
from trueerror.report.sites import by_site
from trueerror.report.tables.sites import NEW, TYPICAL, site_gaps, site_scores
from trueerror.results.comparison import Comparison
from trueerror.results.digits import counted
from trueerror.results.evaluation import Scores
from trueerror.results.sites import AcrossSites
from trueerror.results.verdicts import sentence


def charts(result: Scores) -> Iterator[Forest]:
    """In a comparison, for the leading challenger and the reference."""
    main = result.metrics[0]
    result, lines = by_site(result), {line.model: line for line in result.sites if line.metric == main.name}
    if len(lines) == 1:
        yield from (_scores(result, line, "") for line in lines.values())
    elif lines and isinstance(result, Comparison):
        compared = IndexedComparison(result)
        pair = [name for name in compared.order if name in (compared.challenger, compared.reference)]
        yield _gaps(result, lines[compared.challenger], compared.reference)
        yield from (_scores(result, lines[name], f": {name}") for name in pair)


def _title(result: Scores) -> str:
    return f"{sentence(result.metrics[0].title)} by {result.data and result.data.sites_name}"


def _scores(result: Scores, line: AcrossSites, whose: str) -> Forest:
    sites = site_scores(result, line)
    rows = [with_size(row_of(name, own), own) for name, own in sites.items()][:MOST_SLICES]
    reason = f"{sentence(line.undefined_because)}." if line.undefined_because else ""
    detail = f"{counted(line.sites, 'site')}, each counting the same"
    rows += [
        Row(sentence(TYPICAL), line.value, line.low, line.high, str(line), detail=detail, remark=reason),
        Row(
            sentence(NEW), line.value, line.new_low, line.new_high, line.new_range,
            detail="where its true score should lie",
        ),
    ]  # fmt: skip
    return Forest(
        kind="sites",
        title=_title(result) + whose,
        caption="A site's bar allows only for its own rows. The last two also allow for how much the sites differ."
        + more(len(sites), MOST_SLICES),
        rows=on_one_axis([row._replace(reference=line.value) for row in rows]),
        axis=result.metrics[0].title,
        reference="" if line.undefined_because else "the typical site",
    )


def _gaps(result: Scores, line: AcrossSites, versus: str) -> Forest:
    gaps, sites = site_gaps(result, line.model, versus), site_scores(result, line)
    rows = [
        with_size(gap_row(name, gaps[name], line.model), own) for name, own in sites.items() if name in gaps
    ]
    typical = gap_row(sentence(TYPICAL), gaps[None], line.model)._replace(
        detail="each site counting the same"
    )
    return Forest(
        kind="site_differences",
        title=f"{_title(result)}: {line.model} minus {versus}",
        caption="Each site is tested alone, on its own rows. The last bar also allows for how much the sites differ."
        + more(len(rows), MOST_SLICES),
        rows=gain_to_the_right([*rows[:MOST_SLICES], typical], result.metrics[0]),
        sides=sides(result.metrics[0], versus, line.model),
        axis=f"{line.model} minus {versus}",
        reference=ZERO,
    )
