"""What a search found, or could have missed, in words."""

from __future__ import annotations

import math
from collections.abc import Iterator

from trueerror.results.digits import counted, decimals, number, with_interval
from trueerror.results.finding import Finding
from trueerror.results.slices import SliceSearch, WeakSlice
from trueerror.stats.intervals.rules import FEW_UNITS
from trueerror.stats.search.search import FEWEST_ROWS, MOST_SLICES


def summary(found: SliceSearch, *, varies: bool) -> str:
    title, (old, *new) = found.metrics[0].title, found.models
    subject = f"{new[0]} got worse than {old}" if new else "the model does worse than elsewhere"
    whole = found.differences[0] if new else found.estimates[0]
    overall = f"Over all the rows, {title} {f'changed by {whole}' if new else f'is {whole}'}."
    if found.slices:
        first = f"Found {counted(len(found.slices), 'slice')} where {subject}."
        worst = "The worst is" if found.slices[1:] else "It is"
        return f"{first} {worst} {_in_words(found, found.slices[0])}.\n{overall}"
    if not varies:
        return f"No slice stands out, since every row {'changed alike' if new else 'has the same loss'}. {overall}"
    if not found.candidates:
        return f"Cannot search: no slice has {FEWEST_ROWS} rows both inside it and outside. {overall}"
    tried = f"{counted(found.candidates, 'slice')} of {counted(len(found.features), 'feature')}"
    return f"Found no slice where {subject}, among {tried}. {overall}\n{_unseen(found)}".strip()


def _in_words(found: SliceSearch, own: WeakSlice) -> str:
    signed = len(found.models) > 1
    value = with_interval(own.value, own.low, own.high, signed)
    elsewhere = number(own.elsewhere, decimals(own.value, own.low, own.high), signed)
    size, title = counted(own.rows, "row"), found.metrics[0].title
    return f"{own.description}: {size}, {title} {value}, against {elsewhere} elsewhere"


def _unseen(found: SliceSearch) -> str:
    if (unseen := found.unseen) is None:
        return ""
    size = f"a slice of {counted(unseen.rows, 'row')}"
    if unseen.value is None:
        return f"That says little: with so few data, {size} could have gone unseen however bad it is."
    signed, whole = len(found.models) > 1, found.estimates[0].value
    reach = abs(unseen.value if signed else unseen.value - whole)
    value = number(unseen.value, 1 - math.floor(math.log10(reach)), signed)
    return (
        f"One may still exist: {size} could have gone unseen unless its {found.metrics[0].title} "
        f"{'changed by' if signed else 'is as bad as'} about {value}. A smaller one would have to be worse."
    )


def findings(found: SliceSearch) -> Iterator[Finding]:
    if found.slices:
        message = (
            "a slice that was picked for being the worst looks worse than it is. That it is worse survives the "
            "correction for the search, but its score and interval overstate the harm: measure it on new rows."
        )
        message += f" The search stops at {MOST_SLICES} slices." * (len(found.slices) == MOST_SLICES)
        yield Finding("slices-picked", "note", message)
    if found.data is not None and found.data.groups is not None and found.data.groups < FEW_UNITS:
        message = (
            f"the rows come from only {counted(found.data.groups, 'group')}. With fewer than {FEW_UNITS}, a search can "
            "find little, however many rows they have. Test the slices that you suspect with by= / --by in evaluate."
        )
        yield Finding("few-groups", "warning", message)
