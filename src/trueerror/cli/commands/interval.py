from __future__ import annotations

import re
from typing import Any

import click

import trueerror as te
from trueerror.cli.flags import SHOWING, shared
from trueerror.cli.output import check_outputs, show
from trueerror.errors import InputError


@click.command(short_help="Give the interval for a count, such as 12/40.")
@click.argument("counts", nargs=-1, required=True, metavar="COUNT/TOTAL")
@shared(
    "method",
    "level",
    *SHOWING,
    method="wald, wilson, clopper_pearson or bootstrap.  [default: Agresti-Coull]",
)
def interval(**flags: Any) -> None:
    """Give the interval for a share of independent trials, such as 12 errors in 40 rows.

    \b
      trueerror interval 12/40 --method wilson
    """
    from trueerror.api.interval import as_result

    text, count = " ".join(flags["counts"]), r"(\d{1,3}(?:,\d{3}){1,5}|\d{1,18})"
    if not (match := re.fullmatch(rf"\s*{count}(?:\s*/\s*|\s+(?:of\s+|in\s+)?){count}\s*", text)):
        raise InputError(f"Cannot read {text!r} as a count out of a total. Write it as 12/40.")
    check_outputs(flags)
    successes, trials = (int(number.replace(",", "")) for number in match.groups())
    show(as_result(te.interval(successes, trials, method=flags["method"], level=flags["level"])), flags)
