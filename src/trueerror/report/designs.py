"""What a report says of its runs and its sites."""

from __future__ import annotations

from collections.abc import Iterator

from trueerror.report.labels import label
from trueerror.report.sites import by_site
from trueerror.results.base import Result
from trueerror.results.digits import counted
from trueerror.results.evaluation import Scores
from trueerror.results.models import Selection
from trueerror.wording import joined

_MOST_METHODS = 6


def _run_counts(result: Result) -> dict[str, int]:
    return {line.model: len(line.runs) for line in result.runs} if isinstance(result, Scores) else {}


def _site_count(result: Result) -> int:
    if result.data is None or result.data.sites_name is None:
        return 0
    return len({str(line.slice) for line in by_site(result).estimates if line.slice})


def runs_and_sites(result: Result) -> Iterator[str]:
    if counts := sorted(set(_run_counts(result).values())):
        yield f"means of {' to '.join(dict.fromkeys(f'{n:,}' for n in (counts[0], counts[-1])))} runs"
    if result.data is not None and (sites := _site_count(result)):
        name = result.data.sites_name
        yield counted(sites, "site") + ("" if name == "site" else f" ({name})")


def design_sentences(result: Result) -> Iterator[str]:
    """For the methods paragraph."""
    if counts := _run_counts(result):
        each = [f"{count:,} for {label(name)}" for name, count in counts.items()]
        shown = joined(each) if len(each) <= _MOST_METHODS else f"{min(counts.values()):,} or more for each"
        yield (
            f"A method's score is the mean over its runs ({shown}). The variance between runs was added to their "
            "covariance over the test set, with Cochran and Cox's critical value, and the runs of different "
            "methods were taken as unpaired."
        )
    scores = result.test if isinstance(result, Selection) else result
    if isinstance(scores, Scores) and (sites := _site_count(scores)):
        yield (
            f"Those intervals are about these {sites:,} sites. The typical site's score is the unweighted mean of the "
            "sites' scores, on the logit scale for a bounded score and the log scale for a loss. Its confidence "
            "interval, and the prediction interval for a new site, came from Student's t over the sites, widened to "
            "contain the pooled interval where that is about the same quantity."
        )
        if scores.site_differences:
            yield "Gaps at the typical site were tested by a paired t test over the sites, widened likewise."
