"""The command's entry point, and its exit codes. It imports only click until a command runs."""

from __future__ import annotations

import io
import os
import sys
from collections import Counter
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from trueerror.cli.output import drain, echo
from trueerror.errors import InputError
from trueerror.version import __version__
from trueerror.wording import flags_only, printable, suggestion

BAD_INPUT, INTERNAL_ERROR, INTERRUPTED = 2, 4, 130


COMMANDS = (
    "evaluate", "compare", "slices", "interval", "plan", "threshold", "rank", "arena", "sample", "split",
    "select", "ledger", "contest", "monitor", "report",
)  # fmt: skip


class Commands(click.Group):
    """Each command is the function of its name, in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            ctx.fail(f"No such command {cmd_name!r}.{suggestion(cmd_name, COMMANDS)}")
        return getattr(import_module(f"trueerror.cli.commands.{cmd_name}"), cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        inner = command.commands.get(rest[0]) if isinstance(command, click.Group) and rest else command
        _note_repeats(inner.params if inner else [], rest)
        return name, command, rest


def _note_repeats(parameters: list[click.Parameter], words: list[str]) -> None:
    """Click keeps the last value of a flag that takes one, and would say nothing of the others."""
    given = Counter(word.partition("=")[0] for word in words)
    for parameter in parameters:
        flag = parameter.opts[0]
        if (
            isinstance(parameter, click.Option)
            and not (parameter.multiple or parameter.is_flag)
            and given[flag] > 1
        ):
            echo(
                f"Warning: {flag} is given {given[flag]} times, but takes one value. The last is used.",
                err=True,
            )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="trueerror")
def trueerror() -> None:
    """How good is this model really, and is it better than that one?

    \b
      trueerror evaluate predictions.csv --truth label --score p_1

    Exit codes: 0 done or gate passed, 1 gate failed or alarm, 2 bad input, 3 gate undecided, 4 internal error.
    """


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label that the terminal's encoding lacks must not cost the user the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    code = run(sys.argv[1:])
    drain(sys.stdout)
    drain(sys.stderr)
    sys.exit(code)


def run(arguments: list[str]) -> int:
    try:
        return trueerror.main(arguments, prog_name="trueerror", standalone_mode=False) or 0
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return BAD_INPUT
    except InputError as error:
        return _fail(flags_only(str(error)), BAD_INPUT)
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
    except OSError as error:
        return _refused(error)
    except MemoryError:
        return _fail("The data do not fit in memory. Score fewer rows or models at once.", BAD_INPUT)
    except BaseException as error:
        # Exit code 1 would read as a failed gate. Click and rich exit with it on a closed pipe, a user's model
        # may do so too, and a panic in compiled code is not an Exception.
        if isinstance(error, SystemExit) and isinstance(error.__context__, OSError):
            return _refused(error.__context__)
        if (isinstance(error, SystemExit) and not error.code) or os.environ.get("TRUEERROR_DEBUG"):
            raise
        advice = "This is a fault in trueerror. Set TRUEERROR_DEBUG=1 for the traceback, and report it."
        return _fail(f"{type(error).__name__}: {error}\n{advice}", INTERNAL_ERROR)


def _refused(error: OSError) -> int:
    """Whatever the operating system refuses, wherever in a command that happens."""
    place = (
        "a file, the current folder or the output" if error.filename is None else f"{error.filename!s:.300}"
    )
    advice = "Check the path, its permissions and the space on the disk."
    return _fail(f"Cannot use {place}: {error.strerror or error}. {advice}", BAD_INPUT)


def _fail(message: str, code: int) -> int:
    echo("Error: " + "\n".join(map(printable, message.split("\n"))), err=True)
    return code
