"""From the flags that say how to score to the library's arguments."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from typing import Any

import click

from trueerror.errors import InputError

_ARGUMENTS = {
    "level": "level",
    "method": "method",
    "seed": "random_state",
    "ledger": "ledger",
    "scheduler": "client",
}


def scoring_arguments(flags: dict[str, Any]) -> dict[str, Any]:
    """For those of the flags that the command has."""
    # A comma starts another metric unless an option follows it.
    metrics = [name for text in flags["metric"] for name in re.split(r",(?![^,:]*=)", text)]
    given = {argument: flags[name] for name, argument in _ARGUMENTS.items() if name in flags}
    return {"metrics": metrics or None, "costs": parse_costs(flags["cost"]), **given}


def class_list(text: str | None) -> list[str] | None:
    return None if text is None else next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))


def parse_threshold(text: str) -> Any:
    """A number, or one for each label as ``0.2,0.5`` or ``a=0.2,b=0.5``."""
    items = [item.rpartition("=") for item in class_list(text) or ()]
    try:
        cuts = [float(number) for _, _, number in items]
    except ValueError:
        cuts = []
    labels = {label: cut for (label, _, _), cut in zip(items, cuts, strict=False) if label}
    if not cuts or len(labels) not in (0, len(cuts)):
        raise click.BadParameter(
            f"{text!r} is not a number, or one for each label as in 0.2,0.5 or a=0.2,b=0.5."
        )
    return labels or (cuts if cuts[1:] else cuts[0])


def parse_runs(texts: Sequence[str]) -> dict[str, list[str]]:
    runs: dict[str, list[str]] = {}
    for text in texts:
        method, equals, patterns = (part.strip() for part in text.partition("="))
        if not method or (equals and not patterns):
            raise InputError(f"Cannot read --runs {text!r}. Write it as 'A=a_*' or A=a1,a2.")
        runs.setdefault(method, []).extend(class_list(patterns or method) or ())
    return runs


def parse_costs(text: str | None) -> Any:
    if text is None:
        return None
    try:
        if "=" not in text:
            return [[float(cell) for cell in row.split(",")] for row in text.split(";")]
        items = [item.split("=") for item in re.split("[,;]", text)]
        costs = {name.strip().lower(): float(value) for name, value in items}
        if len(costs) == len(items):
            return costs
    except ValueError:
        pass
    raise InputError(
        f"Cannot read --cost {text!r}. Write it as fn=20,fp=1, or as a matrix such as '0,1;20,0'."
    )
