"""What the sites add to a verdict, and what could mislead about them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from trueerror.results.digits import counted
from trueerror.results.evaluation import Scores
from trueerror.results.finding import Finding
from trueerror.results.records import judged
from trueerror.results.sites import AcrossSites
from trueerror.scoring.sites.typical import AtSites
from trueerror.wording import listed

FEW_SITES = 5


def about_sites(
    main: Mapping[str, AtSites], lines: Sequence[AcrossSites], names: Sequence[str]
) -> Iterator[Finding]:
    """``lines`` are those of the main metric."""
    measure = next(iter(main.values())).each.measure
    if lacking := [line for line in lines if line.left_out]:
        left_out = dict.fromkeys(name for line in lacking for name in line.left_out)
        message = (
            f"the {measure.title} is undefined at {listed(left_out)}, where "
            f"{main[lacking[0].model].each.undefined_because}. The typical site and the range at a new one rest on "
            "the other sites, and assume that such sites are no different."
        )
        yield Finding("sites-left-out", "warning", message)
    if 2 <= (fewest := min(line.sites for line in lines)) < FEW_SITES:
        message = (
            f"the typical site and the range at a new one rest on only {counted(fewest, 'site')}, so they are wide, "
            "and assume that no site is of another kind. More sites help; more rows from the same ones help little."
        )
        yield Finding("few-sites", "warning", message)
    bounds = measure.rule.bounds
    if ends := {
        name: 0 for own in main.values() for name, x in zip(names, own.each.value, strict=True) if x in bounds
    }:
        message = (
            f"the {measure.title} at {listed(ends)} is at the end of its scale. It was moved in a little to be "
            "averaged, so the typical site and the range at a new one are rough."
        )
        yield Finding("site-at-limit", "note", message)


def sites_verdict(result: Scores, model: str, versus: str) -> str:
    """On the gap in the main metric at the typical site."""
    main = result.metrics[0]
    gaps = (g for gap in result.site_differences if gap.metric == main.name for g in (gap, -gap))
    gap = judged(next(g for g in gaps if (g.model, g.versus) == (model, versus)))
    claims = {
        "better": f"At the typical site, {model} beats {versus}",
        "worse": f"At the typical site, {model} loses to {versus}",
        "equivalent": f"At the typical site, {model} and {versus} are equivalent",
        "undecided": f"Cannot tell whether {model} beats {versus} at the typical site",
    }
    if gap.undefined_because:
        return "Too few sites have a score to compare the two at the typical site."
    return f"{claims[gap.verdict]}: {main.judged_title} {gap}."
