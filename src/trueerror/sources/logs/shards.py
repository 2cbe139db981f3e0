"""One run whose items were split over several logs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.sources.logs.run import Run, Total, grouped


def with_shards_merged(runs: Sequence[Run], findings: list[Finding]) -> list[Run]:
    """Inspect keeps the shards of ``NAME.eval`` in ``NAME.shards/``, each in a folder with its retries."""
    merged = []
    for path, parts in grouped(runs, lambda run: _whole(run.path)).items():
        whole = [run for run in parts if run.path.resolve() == path]
        tries = grouped((run for run in parts if run.path.resolve() != path), lambda run: run.path.parent)
        shards = [max(own, key=lambda run: (run.finished, run.started)) for own in tries.values()]
        held = {item for run in shards for item in run.items}
        if whole and (not shards or (whole[0].finished and held <= whole[0].items.keys())):
            merged += whole
            if shards:
                message = f"skipped {counted(len(parts) - 1, 'shard')} that {path.name} already holds."
                findings.append(Finding("skipped-files", "note", message))
        else:
            run = _joined([*(run for run in whole if not run.items.keys() <= held), *shards], findings)
            merged.append(replace(run, path=run.path if len(parts) == 1 else path, label=path.stem))
    return merged


def _whole(path: Path) -> Path:
    real = path.resolve()
    folder = real.parent.parent
    return folder.with_suffix(".eval") if folder.suffix == ".shards" else real


def with_parts_joined(runs: list[Run], findings: list[Finding]) -> list[Run]:
    """One model's logs of a task that share no id, as from ``--limit 1-50`` and ``--limit 51-100``, are one run."""
    joined = []
    for parts in grouped(
        runs, lambda run: (run.task, run.version, str(sorted(run.arguments.items())))
    ).values():
        are_disjoint = sum(len(run.items) for run in parts) == len(
            {item for run in parts for item in run.items}
        )
        joined += [_joined(parts, findings)] if are_disjoint else parts
    return joined


def _joined(parts: list[Run], findings: list[Finding]) -> Run:
    first = parts[0]
    if len(parts) == 1:
        return first
    message = (
        f"joined {len(parts):,} logs of {first.model}, each with a part of {first.task!r}, into one run."
    )
    findings.append(Finding("shards-joined", "note", message))
    grades = dict.fromkeys(grade for run in parts for grade in run.marks)
    return replace(
        first,
        items={name: item for run in parts for name, item in run.items.items()},
        marks={
            grade: {
                item: values
                for run in parts
                for item, values in run.marks.get(grade, {name: [None] for name in run.items}).items()
            }
            for grade in grades
        },
        # Each header's totals are of its own part alone.
        totals={},
        groups=tuple(
            group._replace(totals=dict.fromkeys(group.totals, Total(math.nan))) for group in first.groups
        ),
        finished=all(run.finished for run in parts),
        findings=[finding for run in parts for finding in run.findings],
    )
