"""The ways that models are laid out in files: as columns of one file, or as a file each."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from trueerror.data.repeats import is_id_name
from trueerror.data.runs import Patterns, is_pattern, run_columns
from trueerror.data.usual_names import columns_assumed, no_column, usual_column, usual_columns, usual_output
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.column import Column
from trueerror.io.formats.detect import read_tables
from trueerror.io.formats.files import expand
from trueerror.io.formats.parts import LargeTable, large_table
from trueerror.io.options import ReadOptions
from trueerror.io.table import Table, plain_name
from trueerror.io.vectors import unwrapped
from trueerror.results.finding import Finding
from trueerror.sources.conll import tagged_files
from trueerror.sources.large_joins import joined_in_parts, large_tables
from trueerror.sources.lines import label_column
from trueerror.sources.samples import without_counters
from trueerror.sources.submissions import agreed_column, line_up, model_names, obvious_id
from trueerror.wording import listed, option

Outputs = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Names:
    """The columns named for each role. ``outputs`` has those for y_pred, y_score and grades."""

    y_true: str | None
    outputs: Outputs
    ids: str | None
    groups: Sequence[str]
    by: Sequence[str]
    sample_weight: str | None
    # For text, in place of the truth.
    references: Sequence[str] = ()
    # Whether an id that a model's file lacks is a missing output, and not an error.
    absent_is_missing: bool = False
    runs: Patterns = field(default_factory=dict)
    # Any other columns that the models share, by the name of their argument.
    others: Mapping[str, str] = field(default_factory=dict)
    # The columns of people's marks or of the numbers of samples, by the name of their argument.
    beside_grades: Outputs = field(default_factory=dict)
    usage: Sequence[str] = ()

    def used(self) -> list[str]:
        """Those that cannot also be the id. Groups can: each may be one row."""
        outputs = [name for names in (*self.outputs.values(), *self.beside_grades.values()) for name in names]
        others = (self.y_true, *self.references, *outputs, *self.usage, *self.by, self.sample_weight)
        return [name for name in others if name is not None]


def gather(
    files: Sequence[str],
    truth_file: str | None,
    names: Names,
    options: ReadOptions,
    *,
    many: bool,
    in_parts: bool = False,
) -> dict[str, Any]:
    """The data arguments for ``compare`` (with ``many``) or ``evaluate``."""
    paths = expand(files)
    outputs = {role: columns for role, columns in names.outputs.items() if columns}
    # In a comparison, one glob with a column for each model is the parts of one table.
    models_are_columns = len(files) == 1 and any(len(columns) > 1 for columns in outputs.values())
    models_are_columns |= len(files) == 1 and any(
        name in patterns for own in outputs.values() for name in own for patterns in names.runs.values()
    )
    if truth_file is None and (not many or len(paths) == 1 or models_are_columns):
        large = large_table(paths, options, always=in_parts)
        table = read_tables([paths], options)[0] if large is None else large
        return _one_table(table, names, outputs, many, options.encoding)
    if many and len(paths) > limits.MODELS:
        raise InputError(f"There are {len(paths):,} files, and the limit is {limits.MODELS:,} models.")
    truth_paths = [] if truth_file is None else expand(truth_file)
    if "-" in paths and "-" in truth_paths:
        raise InputError("Standard input can be read only once. Give the truth or the predictions as a file.")
    models = [[path] for path in paths] if many else [paths]
    sources = [*models, truth_paths] if truth_paths else models
    if not in_parts and (
        joined := _joined_in_parts(
            sources, options, model_names(paths), names, outputs, many, bool(truth_paths)
        )
    ):
        return joined
    own = read_tables(sources, options)
    solution = own.pop() if truth_paths else None
    by_name = dict(zip(model_names(paths), own, strict=False))
    if not outputs and names.y_true is None and (tagged := tagged_files(by_name, solution, many=many)):
        base = own[0] if solution is None else solution
        return _one_table(base, names, {}, False, options.encoding) | tagged
    if len(own) == 1 and names.runs and not is_pattern(names.y_true or ""):
        columns = [name for name in own[0].names if name not in (names.y_true, names.ids)]
        outputs = {
            role: [run for name in given for run in run_columns(name, columns, names.runs) or [name]]
            for role, given in outputs.items()
        }
    return _joined(own, solution, model_names(paths), names, outputs, many)


def _joined_in_parts(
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
        return _joined(
            own[: len(own) - has_solution], own[-1] if has_solution else None, stems, names, outputs, many
        )

    return joined_in_parts(tables, id_name, [*names.used(), *names.groups] if is_named else ["*"], join)


def _one_table(table: Table, names: Names, outputs: Outputs, many: bool, encoding: str) -> dict[str, Any]:
    if many and not outputs.keys() & {"y_pred", "y_score", "grades"}:
        raise InputError(
            "Name each model's column with --pred, --score or --grade, or give one file for each model. "
            f"The columns of {table.source} are {listed(table.names, 20)}."
        )
    if many and any(name not in table for name in outputs.get("grades", ())):
        # A pattern stands for many models, but not for the columns that have another role.
        taken = {names.ids, names.sample_weight, *names.groups, *names.by, *filter(is_id_name, table.names)}
        taken |= {*names.others.values()}
        taken |= {
            name
            for own in (*names.beside_grades.values(), names.usage)
            for text in own
            for name in table.matching(text)
        }
        found = [(name, pattern) for pattern in outputs["grades"] for name in table.matching(pattern)]
        matched = [name for name, pattern in found if name != pattern and name not in taken]
        # The first part of a large table shows as well as the whole which columns only count.
        seen = table.parts_for(len(table.names))[0].table() if isinstance(table, LargeTable) else table
        units, findings = [name for name in taken if name and name in seen], list[Finding]()
        models = without_counters(seen, matched, units, findings)
        outputs = {
            **outputs,
            "grades": [name for name, pattern in found if name == pattern or name in models],
        }
        if findings:
            table = table.whole if isinstance(table, LargeTable) else table
            table = table.with_findings([*table.findings, *findings])
    return {
        "data": table,
        "y_true": (
            list(names.references)
            if isinstance(table, LargeTable)
            else _references([table], names.references)
        )
        or names.y_true,
        **(_by_role(_models(outputs)) if many else _one_model(outputs)),
        "ids": names.ids,
        "groups": _columns(table, names.groups, encoding),
        "by": _columns(table, names.by, encoding),
        "sample_weight": names.sample_weight,
        **names.others,
        **({"usage": list(names.usage)} if names.usage else {}),
        **{role: own[0] if len(own) == 1 else list(own) for role, own in names.beside_grades.items()},
    }


def _columns(table: Table, names: Sequence[str], encoding: str) -> list[Any] | None:
    """Names stand in for the columns of a large table, which are read part by part."""
    files = [name for name in names if os.path.isfile(name) and name not in table]  # noqa: PTH113 - never raises
    if isinstance(table, LargeTable) and not files:
        return list(names) or None
    return [label_column(name, encoding) if name in files else table.column(name) for name in names] or None


def _references(tables: Sequence[Table], patterns: Sequence[str]) -> list[Column]:
    """From the first of the lined-up tables. Any other that has such a column must have the same text."""
    first, columns = tables[0], []
    for name in (name for pattern in patterns for name in first.matching(pattern)):
        columns.append(first.column(name, lists=True))
        for other in (table for table in tables[1:] if name in table):
            if other.column(name, lists=True).text().to_list() != columns[-1].text().to_list():
                raise InputError(
                    f"{first.source} and {other.source} disagree about column {name!r}. Models can be compared "
                    "only on the same references: give one version in --truth-file."
                )
    return columns


def _one_model(outputs: Outputs) -> dict[str, Any]:
    for role, columns in outputs.items():
        if len(columns) > 1 and role != "y_score":
            raise InputError(
                f"{option(role)} is given {len(columns)} times ({listed(columns)}), but evaluate scores one "
                "model. To score several, use compare."
            )
    return {role: columns[0] if len(columns) == 1 else list(columns) for role, columns in outputs.items()}


def _models(outputs: Outputs) -> dict[str, dict[str, Any]]:
    """Each model's columns, paired in order. A model is named after its first column."""
    if len({len(columns) for columns in outputs.values()}) > 1:
        counts = " and ".join(f"{len(columns)} for {option(role)}" for role, columns in outputs.items())
        raise InputError(
            f"The columns pair up in order, one of each kind for each model, but there are {counts}."
        )
    rows = list(zip(*outputs.values(), strict=True))
    firsts = [row[0] for row in rows]
    models = {
        row[0] if firsts.count(row[0]) == 1 else " + ".join(row): dict(zip(outputs, row, strict=True))
        for row in rows
    }
    if len(models) < len(rows):
        twice = next(row[0] for row in rows if rows.count(row) > 1)
        raise InputError(f"Column {twice!r} is given for two models. Name a different column for each.")
    return models


def _by_role(models: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    arguments: dict[str, dict[str, Any]] = {}
    for name, columns in models.items():
        for role, column in columns.items():
            arguments.setdefault(role, {})[name] = column
    return arguments


def _joined(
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
    references = _references(tables if solution is None else [base], names.references)
    return {
        "data": base.with_findings(findings),
        "y_true": references or several or (None if truth is None else shared(truth)),
        **(
            _by_role(_file_models(own, stems, outputs))
            if many
            else _fetch(own[0], _one_model(outputs), stems)
        ),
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
    models = _models(outputs)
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
