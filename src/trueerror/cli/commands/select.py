from __future__ import annotations

import hashlib
import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import trueerror as te
from trueerror.cli.flags import READING, shared
from trueerror.cli.inputs import input_paths, read_table
from trueerror.cli.output import echo, show
from trueerror.cli.protocol import protocol_arguments, protocol_flags, take_folder, usual_folder
from trueerror.cli.scoring import scoring_arguments
from trueerror.errors import InputError
from trueerror.io.paths import real_path, user_path
from trueerror.io.writing import File, check_replaceable

MODEL, RESULT = "model.joblib", "result.json"


@click.command(short_help="From a raw table to one chosen, tested model.")
@click.argument("file")
@protocol_flags
@click.option(
    "--model",
    metavar="NAME",
    multiple=True,
    help="linear, polynomial, logistic, naive_bayes, knn, tree, forest, boosting, svm, mlp, or your own "
    "module:object. Repeat it for more.  [default: linear or logistic, knn, forest, boosting]",
)
@click.option(
    "--cv", metavar="SCHEME", help="10, 10x3, groups, holdout or 0.25.  [default: by size and fitting time]"
)
@shared(
    "sites",
    "metric",
    "positive",
    "cost",
    "level",
    "ledger",
    sites="Column of a few sites, such as hospitals. Each is the test part in turn.",
)
@click.option(
    "--n-jobs", type=int, metavar="N", help="Fits to run at once, or -1 for one on each core.  [default: 1]"
)
@shared(*READING, "dates")
def select(**flags: Any) -> None:
    """Split a table, compare and tune learners, score the winner once on the test part, and save it.

    \b
      trueerror select visits.csv --target sick --groups patient --out chosen
      trueerror select visits.csv --target sick --model forest --out report.html

    The folder gets model.joblib, which predicts from a table with the same columns, and result.json.
    """
    inputs = input_paths({"files": [flags["file"]]})
    folder = take_folder(flags, inputs)
    if flags["target"] is None:
        raise InputError("Name the column to predict with --target.")
    if folder is not None:
        _check_folder(folder, inputs, flags["ledger"])
    names = [name.strip() for text in flags["model"] for name in text.split(",")]
    models = {name: _own_model(name) if ":" in name else name for name in names}
    scoring = scoring_arguments(flags)
    table = read_table(flags["file"], flags)
    with _stages_shown():
        result = te.select(
            models or None,
            table,
            flags["target"],
            sites=flags["sites"],
            cv=flags["cv"],
            pos_label=flags["positive"],
            n_jobs=flags["n_jobs"],
            **protocol_arguments(flags),
            **scoring,
        )
    mark = hashlib.sha256(repr(result.estimates).encode()).hexdigest()
    folder = folder or usual_folder(inputs, "model", mark)
    show(result, flags, lambda: _files(result, folder), folder)
    echo(f"Wrote {MODEL} and {RESULT} to {click.format_filename(folder)}", err=True)


def _check_folder(folder: Path, inputs: list[Path], ledger: str | None) -> None:
    kept = {real_path(source): "input" for source in inputs} | (
        {real_path(ledger): "ledger"} if ledger else {}
    )
    for path in (folder / MODEL, folder / RESULT):
        if role := kept.get(real_path(path)):
            raise InputError(f"{path} is the {role}, and would be overwritten. Choose another --out.")
        check_replaceable(path)


def _own_model(spelled: str) -> Any:
    """A model, or a class or function that makes one, from a module that the user named."""
    module, _, attribute = spelled.rpartition(":")
    path = user_path(module)
    # As with python -m, the current folder counts; a file's path adds its own.
    home, module = (path.parent, path.stem) if path.suffix == ".py" else (Path(), module)
    if str(home.resolve()) not in sys.path:
        sys.path.append(str(home.resolve()))
    try:
        found = getattr(import_module(module), attribute)
        return (
            found() if isinstance(found, type) or (callable(found) and not hasattr(found, "fit")) else found
        )
    except Exception as error:
        raise InputError(
            f"Cannot load --model {spelled}: {type(error).__name__}: {error}. It should name a model, or a function "
            "that returns one, such as my_models:forest for `forest` in my_models.py."
        ) from error


@contextmanager
def _stages_shown() -> Iterator[None]:
    log, handler = logging.getLogger("trueerror.progress"), logging.StreamHandler(sys.stderr)
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _files(result: Any, folder: Path) -> list[File]:
    import joblib

    from trueerror.report.formats import as_file

    content = io.BytesIO()
    try:
        joblib.dump(result.model, content, compress=3)
    except Exception as error:
        raise InputError(
            f"Cannot save the model {result.chosen!r}: {error}. No output file was changed. Define what it uses at "
            "the top of a module."
        ) from error
    return [(folder / MODEL, content.getvalue()), as_file(result, folder / RESULT)]
