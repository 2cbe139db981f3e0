"""How a search for weak slices, and the gaps between given slices, were worked out."""

from __future__ import annotations

from collections.abc import Iterator

from trueerror.results.base import Result
from trueerror.results.digits import counted, percent
from trueerror.results.evaluation import Scores
from trueerror.results.slices import SliceSearch
from trueerror.wording import listed


def phrases(found: SliceSearch) -> list[str]:
    return [f"searched {listed(found.features, 8)}"]


def methods(result: Result) -> Iterator[str]:
    if isinstance(result, SliceSearch):
        yield from _of_search(result)
    elif isinstance(result, Scores) and result.slice_gaps:
        joint = (
            "MOVER"
            if result.slice_tests[0].independent
            else "adding their margins, which holds for any correlation"
        )
        yield (
            f"Each slice's gap to the rest came from the two scores' own intervals, by {joint}, with Bonferroni's "
            "correction over the slices of each metric. The smallest corrected p-value tested whether they differ."
        )


def _of_search(found: SliceSearch) -> Iterator[str]:
    yield (
        f"The search tried {counted(found.candidates, 'slice')}: categories, ranges between quantiles, missing values, "
        "and pairs of these."
    )
    signs = " and of a sign-flip test over groups" if found.data is not None and found.data.groups else ""
    yield (
        f"Each one's excess loss was tested, one-sided, by the saddlepoint approximation of a bootstrap over "
        f"rows{signs}, with Bonferroni's correction at {percent(1 - found.settings['level'])}."
    )
    if len(found.models) > 1:
        yield "The loss was the new model's minus the old one's, and a sign-flip test had to show it above 0 too."
    yield "After each slice was listed, the others were tested again without its rows."
