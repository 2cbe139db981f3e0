"""A call with ``runs=``: which columns, files or logs are runs, and what cannot go with them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields, replace

from trueerror.data.arguments import as_table
from trueerror.data.request import Output, Request
from trueerror.data.runs import Patterns, by_model_names, is_pattern, is_run, matched, methods_of, run_columns
from trueerror.errors import InputError
from trueerror.io.table import Table
from trueerror.sources.logs.table import Logs
from trueerror.tasks.question import Question
from trueerror.wording import option


def check_designs(request: Request, question: Question) -> None:
    """Refuse what has not been simulated together."""
    given = {"runs": question.runs or None, **request.others}
    designs = [name for name in ("runs", "sites", "time", "human") if given.get(name) is not None]
    if len(designs) > 1 and designs[0] != "time":
        raise InputError(
            f"{option(designs[0])} cannot go with {option(designs[1])}: intervals that allow for both have not "
            "been shown to hold. Leave one out."
        )
    if question.runs and question.options.method != "auto":
        raise InputError(
            f"The method {question.options.method!r} does not allow for runs, so leave {option('method')} out. "
            "Where there is only a score for each run, give those as grades, with the method 't'."
        )


def with_runs_apart(request: Request, question: Question) -> tuple[Request, Question]:
    """With an output for each run, and the runs named as those outputs are."""
    if not question.runs or request.data is None:
        return request, question
    if isinstance(request.data, Logs):
        return request, replace(question, runs=by_model_names(question.runs, request.data.other_names))
    table, truth = as_table(request.data), request.y_true
    request = replace(request, data=table)
    # Where the truth is several columns, so is each run.
    if isinstance(truth, str) and truth not in table and is_pattern(truth):
        return request, question
    roles = [truth, request.ids, request.groups, request.by, request.sample_weight]
    taken = {x for role in roles for x in (role if isinstance(role, list) else [role]) if isinstance(x, str)}
    columns = [name for name in table.names if name not in taken]
    outputs = [
        run
        for name, output in request.outputs.items()
        for run in _runs_in(str(name), output, table, columns, question.runs)
    ]
    # Said now, or the columns of a pattern that matches no run would be refused as classes.
    methods_of(question.runs, [name for name, _ in outputs])
    return replace(request, outputs=dict(outputs)), question


def _runs_in(
    name: str, output: Output, table: Table, columns: list[str], patterns: Patterns
) -> Iterator[tuple[str, Output]]:
    given = {kind.name: own for kind in fields(output) if (own := getattr(output, kind.name)) is not None}
    named = {kind: own for kind, own in given.items() if isinstance(own, str) and own not in table}
    runs = next(filter(None, (run_columns(own, columns, patterns) for own in named.values())), None)
    # An output that is itself named as a run may have a column for each class.
    if runs is None or (is_run(name, patterns) and not is_pattern(name)):
        yield name, output
        return
    each = {kind: matched(named[kind], columns) if kind in named else [] for kind in given}
    if uneven := [kind for kind, own in each.items() if len(own) != len(runs)]:
        raise InputError(
            f"{name!r} has {len(runs):,} runs, but {option(uneven[0])} does not name a column for each. Give a "
            "pattern that does, or leave it out."
        )
    for place, run in enumerate(runs):
        yield run, Output(**{kind: own[place] for kind, own in each.items()})
