"""A file of judgments, and a file for each run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.formats.files import STANDARD_INPUT, display_name, expand, load
from trueerror.sources.submissions import model_names
from trueerror.tasks.retrieval.files import as_text, read_fields, read_listing
from trueerror.wording import listed


def run_arguments(
    files: Sequence[str], qrels: str, others: Mapping[str, Sequence[str]], encoding: str, *, many: bool
) -> dict[str, Any]:
    """The data arguments for ``compare`` (with ``many``) or ``evaluate``. ``others`` has files by argument."""
    paths, (judgments, *more) = expand(files), expand(qrels)
    if more:
        raise InputError(f"--qrels matches {listed([judgments, *more])}. Name one file.")
    if [*paths, judgments].count(STANDARD_INPUT) > 1:
        raise InputError("Standard input can be read only once. Give the run or the judgments as a file.")
    if len(paths) > 1 and not many:
        raise InputError(
            f"evaluate scores one run, but {listed(paths)} were given. For several, use compare."
        )
    if many and not 2 <= len(paths) <= limits.MODELS:
        raise InputError(
            f"compare needs from 2 to {limits.MODELS:,} runs, but got {listed(paths)}. For one, use evaluate."
        )
    truth = read_listing(judgments, encoding, judged=True)
    runs = {
        name: replace(read_listing(path, encoding, judged=False), model=name)
        for name, path in zip(model_names(paths), paths, strict=True)
    }
    described = {
        argument: {Path(path).stem: _of_queries(path, encoding) for path in named}
        for argument, named in others.items()
        if named
    }
    return {"y_true": truth, "y_pred": runs if many else next(iter(runs.values())), **described}


def _of_queries(path: str, encoding: str) -> dict[str, str]:
    """Each query's group, slice or weight."""
    name = display_name(path)
    frame, where = read_fields(as_text(load(path), encoding, name), name, ("query", "value"))
    if (twice := frame["query"].is_duplicated()).any():
        raise InputError(f"The query in {where(twice.arg_true()[0])} comes again later. Keep one line.")
    return dict(frame.iter_rows())
