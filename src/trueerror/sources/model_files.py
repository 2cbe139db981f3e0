"""Models that each have a file, joined with each other and with the truth."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from trueerror.data.usual_names import columns_assumed, no_column, usual_column, usual_columns, usual_output
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.options import ReadOptions
from trueerror.io.table import Table, plain_name
from trueerror.io.vectors import unwrapped
from trueerror.results.finding import Finding
from trueerror.sources.large_joins import joined_in_parts, large_tables
from trueerror.sources.named_columns import (
    Names,
    Outputs,
    by_role,
    one_model,
    paired_models,
    reference_columns,
)
from trueerror.sources.submissions import agreed_column, line_up, obvious_id


def large_files_joined(
    sources: Sequence[Sequence[str]],
    options: ReadOptions,
    stems: list[str],
    names: Names,
    outputs: Outputs,
    many: bool,
    has_solution: bool,
) -> dict[str, Any] | None:
    """None where the files are small, share no id, or will have to be scored whole."""
    needs_whole = names.runs or names.others or names.usage or names.absent_is_missing or "grades" in outputs
    if needs_whole or (tables := large_tables(sources, options)) is None:
        return None
    tops = [table.parts[0].table() for table in tables]
    tops = [tops[-1], *tops[:-1]] if has_solution else tops
    if (id_name := names.ids or obvious_id(tops, names.used(), names.groups)) is None:
        return None
    is_named = outputs and (names.y_true or names.references)

    def join(own: list[Table]) -> dict[str, Any]:
        return files_joined(
            own[: len(own) - has_solution], own[-1] if has_solution else None, stems, names, outputs, many
        )

    return joined_in_parts(tables, id_name, [*names.used(), *names.groups] if is_named else ["*"], join)


def files_joined(
    own: list[Table], solution: Table | None, stems: list[str], names: Names, outputs: Outputs, many: bool
) -> dict[str, Any]:
    given = own if solution is None else [solution, *own]
    tables, id_name, findings = line_up(
        given,
        names.ids,
        names.used(),
        names.groups,
        grades=[*outputs["grades"], *names.usage] if "grades" in outputs else (),
        may_lack=[name for own in (*outputs.values(), names.usage) for name in own]
        if names.absent_is_missing
        else None,
    )
    findings = [*(finding for table in given for finding in table.findings), *findings]
    base, own = tables[0], tables[-len(own) :]
    truth, outputs = _assume(base, own[0], solution is not None, names, outputs, id_name, findings)

    # Each file has its own, and one name serves for all its grades.
    repeats = len(outputs.get("grades", ())) or 1
    outputs = {
        **outputs,
        **{role: own if role == "human" else [*own] * repeats for role, own in names.beside_grades.items()},
    }

    def shared(name: str) -> Any:
        return base.column(name) if solution is not None and name in base else agreed_column(tables, name)

    # A pattern, or a column of lists, gives several values in each row.
    several = None if truth is None else [base.column(name, lists=True) for name in base.matching(truth)]
    if several is not None and str(truth) in base and not unwrapped(several[0]).holds_lists:
        several = None
    for table in tables[1:] if solution is None else ():
        for column in several or ():
            if column.name in table and not table.column(column.name, lists=True).text().equals(
                column.text()
            ):
                raise InputError(
                    f"{base.source} and {table.source} disagree about column {column.name!r}. "
                    "Give one version in --truth-file."
                )
    references = reference_columns(tables if solution is None else [base], names.references)
    return {
        "data": base.with_findings(findings),
        "y_true": references or several or (None if truth is None else shared(truth)),
        **(by_role(_file_models(own, stems, outputs)) if many else _fetch(own[0], one_model(outputs), stems)),
        "ids": id_name,
        "groups": [shared(name) for name in names.groups] or None,
        "by": [shared(name) for name in names.by] or None,
        "sample_weight": None if names.sample_weight is None else shared(names.sample_weight),
        **{argument: shared(name) for argument, name in names.others.items()},
        **({"usage": _usage(own, names.usage, many)} if names.usage else {}),
    }


def _usage(tables: Sequence[Table], names: Sequence[str], many: bool) -> dict[str, Any]:
    """Each file has its model's. A lone file with several models has a column for each."""
    if many and len(tables) == 1:
        return {"": [tables[0].column(name) for pattern in names for name in tables[0].matching(pattern)]}
    return {
        name: [table.column(name) for table in tables] if many else tables[0].column(name) for name in names
    }


def _assume(
    base: Table,
    first: Table,
    has_solution: bool,
    names: Names,
    outputs: Outputs,
    id_name: str | None,
    findings: list[Finding],
) -> tuple[str | None, Outputs]:
    """Fill in the truth and the output where the files leave no doubt."""
    taken = [*names.used(), *names.groups, *names.others.values(), *filter(None, [id_name])]
    truth, found = names.y_true, {}
    if (
        "grades" in outputs
        and has_solution
        and not (names.groups or names.by or names.sample_weight or names.others)
    ):
        raise InputError("Grades need no truth, so --truth-file would go unused. Leave it out.")
    if truth is None and "grades" not in outputs and not names.references:
        # Beside a truth file, the predictions' column may have the truth's name.
        others = (
            [*names.by, *names.groups, *names.others.values(), id_name or "", names.sample_weight or ""]
            if has_solution
            else taken
        )
        truth = usual_column(base, "y_true", others) or (_only_column(base, others) if has_solution else None)
        if truth is None and has_solution and base.column_at(0).is_numbered and id_name is None:
            truth = "*" if len(base.names) == len(first.names) and first.column_at(0).is_numbered else None
        if truth is not None:
            found["y_true"] = truth
        elif outputs or has_solution:
            raise no_column(base, "y_true")
    if not outputs.keys() & {"y_pred", "y_score", "grades"}:
        assumed = _only_output(first, id_name) if has_solution else {}
        if truth == "*" and not (assumed and all(_holds_marks(base.column(name)) for name in base.names)):
            assumed = {"y_pred": "*"}
        assumed = assumed or usual_output(first, taken, has_truth=truth is not None)
        if "confidence" in outputs:
            assumed.pop("y_score", None)
        outputs, found = {**{role: [name] for role, name in assumed.items()}, **outputs}, found | assumed
    if found:
        findings.append(columns_assumed(found))
    return truth, outputs


def _only_output(table: Table, id_name: str | None) -> dict[str, str]:
    """What a file of predictions holds where it has one column, or is a matrix of fractions with no header."""
    if usual_columns(table, "y_pred") or usual_columns(table, "y_score"):
        return {}
    if lone := _only_column(table, [id_name or ""]):
        return {"y_pred": lone}
    first = table.column_at(0)
    is_matrix = first.is_numbered and first.missing() is None and first.kind == "fractional"
    return {"y_score": "*"} if is_matrix else {}


def _holds_marks(column: Column) -> bool:
    return column.missing() is None and column.kind == "whole" and 0 <= column.low <= column.high <= 1


def _only_column(table: Table, taken: list[str]) -> str | None:
    used = {"", *map(plain_name, taken)}
    rest = [name for name in table.names if plain_name(name) not in used]
    return rest[0] if len(rest) == 1 else None


def _file_models(tables: list[Table], stems: list[str], outputs: Outputs) -> dict[str, dict[str, Any]]:
    models = paired_models(outputs)
    if len(tables) == 1 < len(models):
        return {name: _fetch(tables[0], columns) for name, columns in models.items()}
    if len(models) == len(tables) > 1 and not all(name in table for table in tables for name in models):
        # Each file has its own name for the column.
        return {s: _fetch(t, columns) for s, t, columns in zip(stems, tables, models.values(), strict=True)}
    return {
        stem if len(models) == 1 else f"{stem}: {name}": _fetch(table, columns)
        for stem, table in zip(stems, tables, strict=True)
        for name, columns in models.items()
    }


def _fetch(table: Table, columns: Mapping[str, Any], stems: Sequence[str] = ()) -> dict[str, Any]:
    """The columns themselves. With one stem, they carry it as the name of their model."""
    model = stems[0] if len(stems) == 1 else None
    fetched: dict[str, Any] = {}
    taken = [name for name in columns.values() if isinstance(name, str)]
    for role, names in columns.items():
        wanted = [
            own
            for name in ([names] if isinstance(names, str) else names)
            for own in table.matching(name, taken)
        ]
        if role == "y_score" and "score_labels" not in columns:
            found = table.spread(wanted)
        else:
            found = [unwrapped(table.column(name, lists=True)) for name in wanted]
        found = [replace(column, model=model) for column in found]
        is_plain = (
            len(found) == 1 and role != "y_score" and (role == "score_labels" or not found[0].holds_lists)
        )
        fetched[role] = found[0] if is_plain else found
    return fetched
