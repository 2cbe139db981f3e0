"""From the flags that say what to read to the library's arguments."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trueerror.cli.flags import READING
from trueerror.cli.scoring import class_list, parse_runs
from trueerror.errors import InputError
from trueerror.wording import listed, spelled

if TYPE_CHECKING:
    from trueerror.io.options import ReadOptions
    from trueerror.io.table import Table

# Flags that name one more column of a table, and have an argument of the same name.
_OTHER_COLUMNS = ("time", "sites")
_BESIDE_GRADES = ("human", "samples")
_OF_TABLES = ("truth_file", *_OTHER_COLUMNS)


def _reading(flags: dict[str, Any]) -> dict[str, Any]:
    given = {name: flags[name] for name in (*READING, "dates") if flags.get(name) is not None}
    if given.get("separator") in ("tab", "\\t"):
        given["separator"] = "\t"
    return given


def read_table(path: str | Path, flags: dict[str, Any]) -> Table:
    """Read a file or a glob as the reading flags say."""
    from trueerror.io.formats.read import read

    return read(path, **_reading(flags))


def input_paths(flags: dict[str, Any]) -> list[Path]:
    """Every file that the flags read."""
    from trueerror.io.formats.files import STANDARD_INPUT, expand

    sources = [*flags.get("files", ()), *filter(None, [flags.get("truth_file"), flags.get("qrels")])]
    sources += flags["ref"] if _are_lines(flags) else ()
    paths = [Path(path) for source in sources for path in expand(source) if path != STANDARD_INPUT]
    if folders := [path for path in paths if path.is_dir()]:
        from trueerror.sources.logs.find import logs_in

        paths += logs_in(folders)
    either = [
        name for names in (*_files_or_columns(flags).values(), flags.get("human", ())) for name in names
    ]
    return paths + [Path(name) for name in either if os.path.isfile(name)]  # noqa: PTH113 - never raises


def _are_lines(flags: dict[str, Any]) -> bool:
    return bool(flags.get("ref")) and not flags["pred"]


def _files_or_columns(flags: dict[str, Any]) -> dict[str, list[str]]:
    """What each of these arguments is given. Beside files of lines, those are files too."""
    given = {"groups": "groups", "by": "by", "ids": "id", "sample_weight": "weight"}
    values = {argument: flags.get(flag) or () for argument, flag in given.items()}
    return {
        argument: [value] if isinstance(value, str) else list(value) for argument, value in values.items()
    }


def arguments(flags: dict[str, Any], *, many: bool) -> dict[str, Any]:
    """The keyword arguments for ``compare`` (with ``many``) or ``evaluate``."""
    if flags["ref"]:
        refuse(
            flags,
            ("truth", "score", "grade", "confidence", "score_labels", *_BESIDE_GRADES),
            "--ref, which scores text",
        )
        if flags["task"] not in (None, "text"):
            raise InputError(f"--ref scores text, but --task is {flags['task']!r}. Leave one of them out.")
    if flags["qrels"] and flags["task"] not in (None, "retrieval"):
        raise InputError(f"--qrels scores retrieval, but --task is {flags['task']!r}. Leave one of them out.")
    runs = parse_runs(flags.get("runs", ()))
    # Runs are laid out as several models are, even for evaluate.
    many = many or bool(runs and not flags.get("model_column"))
    return (
        ({"runs": _with_files_named(runs, flags["files"])} if runs else {})
        | {
            "task": "retrieval" if flags["qrels"] else "text" if flags["ref"] else flags["task"],
            "pos_label": flags["positive"],
            "classes": class_list(flags["classes"]),
            "threshold": flags["threshold"],
            "missing": flags["missing"],
            "ignore": [value for text in flags["ignore"] for value in class_list(text) or [""]] or None,
        }
        | _data_arguments(flags, many)
        | _not_columns(flags)
    )


def _not_columns(flags: dict[str, Any]) -> dict[str, Any]:
    """A file of people's marks, and a number of samples."""
    human, samples = (own[0] if len(own := flags.get(name, ())) == 1 else "" for name in _BESIDE_GRADES)
    found: dict[str, Any] = {"samples": int(samples)} if samples.isdecimal() else {}
    return found | ({"human": Path(human)} if os.path.isfile(human) else {})  # noqa: PTH113 - never raises


def _beside_grades(flags: dict[str, Any]) -> dict[str, Sequence[str]]:
    """The columns that each model has beside its grades."""
    return {
        name: flags[name] for name in _BESIDE_GRADES if flags.get(name) and name not in _not_columns(flags)
    }


def _with_files_named(runs: dict[str, list[str]], files: Sequence[str]) -> dict[str, list[str]]:
    """A file's model also answers to its path, and to its name with the extension."""
    from trueerror.data.runs import by_model_names
    from trueerror.io.formats.files import expand
    from trueerror.sources.logs.find import holds_logs
    from trueerror.sources.submissions import model_names

    if len(paths := expand(files)) < 2 or holds_logs(files):
        return runs
    models = dict(zip(map(Path, paths), model_names(paths), strict=True))
    by_path = by_model_names(runs, {str(path): model for path, model in models.items()})
    return by_model_names(by_path, {path.name: model for path, model in models.items()})


def _data_arguments(flags: dict[str, Any], many: bool) -> dict[str, Any]:
    from trueerror.io.options import ReadOptions
    from trueerror.sources.lines import line_advice, line_arguments, refuse_references_as_truth
    from trueerror.sources.logs.find import holds_logs

    files, options = flags["files"], ReadOptions(**_reading(flags))
    if flags["qrels"]:
        from trueerror.sources.trec import run_arguments

        of_tables = ("truth", "pred", "score", "grade", "confidence", "score_labels", "ref", "filter", "id")
        refuse(
            flags,
            (*of_tables, *_BESIDE_GRADES, "usage", "truth_file", *options.given() - {"encoding"}),
            "--qrels",
        )
        described = _files_or_columns(flags) | {
            name: [flags[name]] for name in _OTHER_COLUMNS if flags.get(name)
        }
        return run_arguments(files, flags["qrels"], described, options.encoding, many=many)
    if not any(flags[name] for name in ("truth", "pred", "score", "ref")) and holds_logs(files):
        from trueerror.sources.logs.arguments import log_arguments

        refuse(flags, (*_OF_TABLES, "confidence", "score_labels", *options.given()), "logs")
        if columns := _beside_grades(flags):
            raise InputError(
                f"There is no file {listed(columns['human'])}. With logs, --human names one file of marks."
                if "human" in columns
                else "Logs hold their own samples, so leave --samples out."
            )
        named: dict[str, Any] = {
            argument: names or None for argument, names in _files_or_columns(flags).items()
        }
        chosen = {"grades": flags["grade"], "task": flags["task"], "metrics": flags.get("metric")}
        chosen |= {
            "missing": flags["missing"],
            "baseline": flags.get("baseline"),
            "usage": flags.get("usage"),
        }
        return log_arguments(files, many=many, filters=flags["filter"], **chosen, **named)
    refuse(flags, ("filter",), "anything but the logs of lm-evaluation-harness")
    if _are_lines(flags):
        refuse(
            flags, (*_OF_TABLES, "usage", *options.given() - {"encoding"}), "files with one text on each line"
        )
        return line_arguments(files, flags["ref"], _files_or_columns(flags), options.encoding, many=many)
    refuse_references_as_truth(files, flags["truth"])
    try:
        return _table_arguments(flags, options, many)
    except InputError as error:
        if any(flags[name] for name in ("truth", "pred", "score", "grade")):
            raise
        raise line_advice(error, files) from None


def _table_arguments(flags: dict[str, Any], options: ReadOptions, many: bool) -> dict[str, Any]:
    from trueerror.sources.layouts import gather
    from trueerror.sources.named_columns import Names

    outputs = {"y_pred": flags["pred"], "y_score": flags["score"], "grades": flags["grade"]}
    labels = flags["score_labels"]
    # Models may share one column of labels.
    labels = labels * len(flags["score"]) if many and len(labels) == 1 and flags["score"] else labels
    names = Names(
        y_true=flags["truth"],
        outputs=outputs | {"confidence": flags["confidence"], "score_labels": labels},
        ids=flags["id"],
        groups=flags["groups"],
        by=flags["by"],
        sample_weight=flags["weight"],
        references=flags["ref"],
        others={name: flags[name] for name in _OTHER_COLUMNS if flags.get(name) is not None},
        runs=parse_runs(flags.get("runs", ())),
        beside_grades=_beside_grades(flags),
        usage=flags.get("usage", ()),
        absent_is_missing=flags["missing"] == "wrong",
    )
    return gather(
        flags["files"], flags["truth_file"], names, options, many=many, in_parts=bool(flags.get("scheduler"))
    )


def refuse(flags: dict[str, Any], names: Sequence[str], what: str) -> None:
    for name in names:
        if flags.get(name) not in (None, ()):
            raise InputError(f"{spelled(name)} does not go with {what}. Leave it out.")


def single(flags: dict[str, Any], name: str) -> str | None:
    """The value of a flag that other commands take once for each model."""
    if len(flags[name]) > 1:
        raise InputError(f"{spelled(name)} is given {len(flags[name])} times, but this command takes one.")
    return next(iter(flags[name]), None)
