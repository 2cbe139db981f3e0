"""A result as one level of names and numbers, for an experiment tracker."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import fields

from trueerror.report.lookup import strongest_baselines
from trueerror.results.base import Result
from trueerror.results.records import Difference, Estimate

# MLflow takes names of up to 250 characters, and a name has up to four parts.
_LONGEST_PART = 55


def numbers(result: Result) -> dict[str, float]:
    found: dict[str, float] = {}
    for parts, values in _entries(result):
        stem = name = "/".join(re.sub(r"[^\w-]+", "_", part)[:_LONGEST_PART] or "_" for part in parts)
        # Labels that differ only in punctuation would otherwise overwrite each other.
        copies = 1
        while any(name + ending in found for ending in values):
            copies += 1
            name = f"{stem}_{copies}"
        found |= {name + ending: value for ending, value in values.items()}
    return {name: float(value) for name, value in found.items() if math.isfinite(value)}


def _where(line: Estimate | Difference) -> list[str]:
    part = "_".join(f"{column}_{value}" for column, value in (line.slice or {}).items())
    return [
        *([part] if part else []),
        *([] if line.class_ is None else [f"class_{line.class_}"]),
        line.metric,
    ]


def _limits(line: Estimate | Difference) -> dict[str, float]:
    return {"": line.value, "_low": line.low, "_high": line.high}


def _entries(result: Result) -> Iterator[tuple[list[str], dict[str, float]]]:
    """The parts of each name, and the number that goes under each ending of it."""
    several = len({line.model for line in result.estimates}) > 1
    for line in result.estimates:
        yield [*([str(line.model)] if several else []), *_where(line)], _limits(line)
    for metric, baseline in strongest_baselines(result).items():
        yield ["baseline", metric], {"": baseline}
    for gap in result.differences:
        yield (
            [f"{gap.model}_minus_{gap.versus}", *_where(gap)],
            _limits(gap) | {"_p_adjusted": gap.p_adjusted},
        )
    for field in fields(result):
        value = getattr(result, field.name)
        if isinstance(value, int | float):
            yield [field.name], {"": value}
        elif isinstance(value, Estimate):
            yield [field.name, value.metric], _limits(value)
