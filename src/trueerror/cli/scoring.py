"""The flags that say how to score, and their translation into the library's arguments."""

from __future__ import annotations

import re
from typing import Any

import click

from trueerror.cli.inputs import Command
from trueerror.errors import InputError

level_option = click.option(
    "--level", type=float, default=0.95, show_default=True, help="How often intervals hold the true score."
)
cost_option = click.option(
    "--cost",
    metavar="COSTS",
    help="Costs of a miss and a false alarm (fn=20,fp=1), or a matrix with true classes in rows ('0,1;20,0').",
)
ledger_option = click.option("--ledger", metavar="PATH", help="Record this look at the test set in a ledger.")
seed_option = click.option("--seed", type=int, default=0, show_default=True, help="Seed of any random draws.")


def scoring_options(command: Command) -> Command:
    metric = click.option(
        "--metric",
        metavar="NAME",
        multiple=True,
        help="Metric, such as f1 or fbeta:beta=2. Repeat it for more; the first is the main one.",
    )
    method = click.option(
        "--method",
        metavar="NAME",
        default="auto",
        help="A textbook method instead of the default: wald, wilson, clopper_pearson, delong or bootstrap; "
        "in compare also mcnemar, mcnemar_midp or mcnemar_chi2.",
    )
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Score the files on this Dask cluster.")
    return metric(cost_option(level_option(method(seed_option(ledger_option(scheduler(command)))))))


def scoring_arguments(flags: dict[str, Any]) -> dict[str, Any]:
    # A comma starts another metric unless an option follows it.
    metrics = [name for text in flags["metric"] for name in re.split(r",(?![^,:]*=)", text)]
    return {
        "metrics": metrics or None,
        "costs": parse_costs(flags["cost"]),
        "level": flags["level"],
        "method": flags["method"],
        "random_state": flags["seed"],
        "ledger": flags["ledger"],
    } | ({"client": flags["scheduler"]} if flags.get("scheduler") else {})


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
