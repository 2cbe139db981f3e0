"""What a selection says: its summary, and those findings of its steps that still matter."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trueerror.models.fitting import grids
from trueerror.models.inputs.split_basis import SplitBasis
from trueerror.results.base import Result
from trueerror.results.digits import counted
from trueerror.results.evaluation import Evaluation
from trueerror.results.finding import Finding
from trueerror.results.models import Selection
from trueerror.wording import joined, listed

# Of the findings on the way, those that the test part does not give afresh.
_CARRIED = ("model-failed", "fit-warning", "few-folds", "small-folds", "pooled-differs", "shared-groups",
            "time-overlap", "grid-edge")  # fmt: skip
# A test part of no more groups than this is told by their names.
_MOST_NAMED_GROUPS = 3


def carried(steps: Sequence[Result]) -> Iterator[Finding]:
    """Comparing, tuning and diagnosing use the same folds, and so would say the same of them."""
    said = set()
    for finding in (finding for step in steps for finding in step.findings if finding.code in _CARRIED):
        if finding.code in ("model-failed", "grid-edge") or finding.code not in said:
            said.add(finding.code)
            yield finding


def of_the_test(test: Evaluation, basis: SplitBasis) -> Iterator[Finding]:
    where = "in the test part" if basis.sites is None else "at the sites left out"
    yield from (replace(f, message=f"{where}, {f.message}") for f in test.findings)
    if basis.time is not None and test.data is not None and test.data.steps is None:
        message = (
            "the test interval takes its rows as independent. Where errors run in spells, it is too narrow."
        )
        yield Finding("rows-in-time", "note", message)


def summary(result: Selection, tested: SplitBasis, chosen: Sequence[str]) -> str:
    """``chosen`` has the model that was tested, or that at each site."""
    tuning = result.tuning
    params = "" if tuning is None else f" ({grids.in_words(tuning.trials[tuning.chosen_index].params)})"
    chose = f"Chose {result.chosen}{params}, then tested it once on {counted(tested.rows, 'new row')}."
    if result.sites:
        wins = joined(f"{name} at {counted(count, 'site')}" for name, count in Counter(chosen).most_common())
        chose = (
            f"Chose {result.chosen}{params}. Choosing again without each site, to test there, gave {wins}.\n"
        )
    failed = f"Failed: {joined(result.comparison.failed)}." if result.comparison.failed else ""
    rest = (_test_groups(tested), _lead(result), _fit(result), failed)
    return f"{chose}{' ' * (not result.sites)}{result.test.summary}\n{' '.join(filter(None, rest))}"


def _test_groups(tested: SplitBasis) -> str:
    if tested.groups is None or tested.groups.count > _MOST_NAMED_GROUPS:
        return ""
    firsts = np.unique(tested.groups.codes, return_index=True)[1]
    names = listed(tested.group_of(row) for row in firsts)
    return f"Those rows are all from {names} ({tested.groups.name}), so they say little about other groups."


def _lead(result: Selection) -> str:
    compared, chosen = result.comparison, result.chosen
    others = [name for name in compared.models if name != chosen]
    if tied := [name for name in others if compared.difference(chosen, name).verdict != "better"]:
        return f"{'Before tuning, it' if result.tunings else 'It'} was not clearly ahead of {joined(tied)}."
    return f"It was clearly ahead of {joined(others)}." if others else ""


def _fit(result: Selection) -> str:
    diagnosis = result.diagnosis
    # A good fit on the validation rows is no comfort where the test shows no skill.
    good = "Its fit is good." if result.verdict == "better" else ""
    plain = {"good": good, "undecided": "Its fit is undecided."}
    return plain.get(diagnosis.verdict, f"It is {diagnosis.verdict}. {diagnosis.remedy}")
