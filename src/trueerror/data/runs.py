"""Which of a call's models are runs of one method."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from trueerror.errors import InputError
from trueerror.wording import listed, option, suggestion

# Each method's runs, as names or patterns such as "a_*".
Patterns = Mapping[str, Sequence[str]]

_EXAMPLE = "runs={'A': ['a1', 'a2']} / --runs 'A=a*'"


def run_patterns(runs: Any) -> dict[str, list[str]]:
    """From ``runs=``. Names or patterns that are not in a mapping are the runs of one method."""
    if runs is None:
        return {}
    named = runs.items() if isinstance(runs, Mapping) else [("method", runs)]
    found = {str(name): _names(name, own) for name, own in named}
    if not found or len(found) < len(named):
        raise InputError(f"{option('runs')} should name each method once, with its runs, as in {_EXAMPLE}.")
    return found


def _names(method: Any, runs: Any) -> list[str]:
    names = [runs] if isinstance(runs, str) or not isinstance(runs, Iterable) else list(runs)
    if (
        not names
        or not all(isinstance(name, str) or hasattr(name, "__index__") for name in names)
        or any(isinstance(name, bool) or getattr(name, "ndim", 0) for name in names)
    ):
        raise InputError(
            f"{option('runs')} should give the names of the runs of {str(method)!r}, as in {_EXAMPLE}. Their "
            "values go in y_pred, y_score or grades, under those names."
        )
    return [str(name) for name in names]


def is_pattern(name: str) -> bool:
    return "*" in name or "?" in name


def matched(pattern: str, names: Iterable[str]) -> list[str]:
    """A name stands for itself. So do brackets, unless only a range such as ``[1-5]`` matches."""
    names = list(names)
    if pattern in names:
        return [pattern]
    found = (
        [name for name in names if fnmatchcase(name, own)] for own in (pattern.replace("[", "[[]"), pattern)
    )
    return next(filter(None, found), [])


def is_run(name: str, patterns: Patterns) -> bool:
    return any(matched(pattern, [name]) for own in patterns.values() for pattern in own)


def run_columns(name: str, columns: Iterable[str], patterns: Patterns) -> list[str]:
    """The columns that a pattern such as ``a_*`` stands for, if any of them is a run."""
    found = matched(name, columns) if is_pattern(name) else []
    return found if any(is_run(column, patterns) for column in found) else []


def by_model_names(patterns: Patterns, other_names: Mapping[str, str]) -> dict[str, list[str]]:
    """With each pattern for paths replaced by the models in those files. ``other_names`` gives a path's model."""

    def models(pattern: str) -> list[str]:
        paths = (
            [] if matched(pattern, other_names.values()) else matched(os.path.normpath(pattern), other_names)
        )
        return [other_names[path] for path in paths] or [pattern]

    return {method: [name for pattern in own for name in models(pattern)] for method, own in patterns.items()}


def methods_of(patterns: Patterns, models: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Each method's runs, in the order of the models. A model that is no method's run stands alone."""
    owners: dict[str, str] = {}
    for method, pattern in ((method, pattern) for method, own in patterns.items() for pattern in own):
        if not (runs := matched(pattern, models)):
            raise InputError(
                f"{option('runs')} names {pattern!r} for {method!r}, but that matches no run."
                f"{suggestion(pattern, models)} The names to choose from are {listed(models, 12)}."
            )
        for run in runs:
            if owners.setdefault(run, method) != method:
                raise InputError(
                    f"{option('runs')} makes {run!r} a run of both {owners[run]!r} and {method!r}. Give each run to "
                    "one method."
                )
    if clashes := [model for model in models if model in patterns and model not in owners]:
        raise InputError(
            f"{clashes[0]!r} names both a method in {option('runs')} and a model that is not among its runs. "
            "Rename the method."
        )
    methods: dict[str, tuple[str, ...]] = {}
    for model in models if patterns else ():
        name = owners.get(model, model)
        methods[name] = (*methods.get(name, ()), model)
    return methods
