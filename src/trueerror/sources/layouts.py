"""The ways that models are laid out in files: as columns of one file, or as a file each."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from trueerror.data.repeats import is_id_name
from trueerror.data.runs import is_pattern, run_columns
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.formats.detect import read_tables
from trueerror.io.formats.files import expand
from trueerror.io.formats.parts import LargeTable, large_table
from trueerror.io.options import ReadOptions
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.sources.conll import tagged_files
from trueerror.sources.lines import label_column
from trueerror.sources.model_files import files_joined, large_files_joined
from trueerror.sources.named_columns import (
    Names,
    Outputs,
    by_role,
    one_model,
    paired_models,
    reference_columns,
)
from trueerror.sources.samples import without_counters
from trueerror.sources.submissions import model_names
from trueerror.wording import listed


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
        joined := large_files_joined(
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
    return files_joined(own, solution, model_names(paths), names, outputs, many)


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
            else reference_columns([table], names.references)
        )
        or names.y_true,
        **(by_role(paired_models(outputs)) if many else one_model(outputs)),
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
