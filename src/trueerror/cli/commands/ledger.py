from __future__ import annotations

import re
from typing import Any

import click

from trueerror.cli.flags import SHOWING, shared
from trueerror.cli.output import check_outputs, show
from trueerror.errors import InputError


@click.command(short_help="List the looks at each test set, or set a budget of them.")
@click.argument("ledger")
@click.option(
    "--budget", metavar="N", help="Allow this many looks at a test set, or 'none' to lift the limit."
)
@click.option(
    "--test-set", metavar="ID", help="Only the test set whose fingerprint starts so.  [default: all]"
)
@shared(*SHOWING)
def ledger(**flags: Any) -> None:
    """List the looks that evaluate, compare and select have recorded with --ledger LEDGER.

    Past a budget, new predictions are refused. The same predictions can always be scored again.

    \b
      trueerror ledger looks.db --budget 3
      trueerror evaluate visits.csv --truth sick --score new --ledger looks.db
      trueerror ledger looks.db
    """
    from trueerror.ledger.file import set_budget
    from trueerror.ledger.history import history

    check_outputs(flags)
    if flags["budget"] is not None:
        set_budget(flags["ledger"], _budget(flags["budget"]), flags["test_set"])
    show(history(flags["ledger"], flags["test_set"]), flags)


def _budget(text: str) -> int | None:
    if not re.fullmatch("[0-9]{1,9}|none", text.strip().lower()):
        raise InputError(f"--budget should be a whole number of looks from 0 up, or 'none', not {text!r}.")
    return int(text) if text.strip().isdigit() else None
