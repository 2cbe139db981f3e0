"""The settings that a grid stands for, and what their scores say about each parameter."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from trueerror.errors import InputError
from trueerror.models.copies import parameters
from trueerror.results.finding import Finding
from trueerror.results.model_records import ParameterCurve, Trial
from trueerror.wording import listed, suggestion

MOST_SETTINGS = 10_000
USUAL_SAMPLES = 20
# Counts, which cannot go below 1, so that a grid which starts there has no lower edge.
_COUNT = re.compile(r"n_\w+|\w*depth|degree|min_samples_\w+|k")

Setting = dict[str, Any]


def as_grids(grid: Any) -> list[Mapping[str, Any]]:
    grid = grid.param_grid if isinstance(grid, ParameterGrid) else grid
    grids = [grid] if isinstance(grid, Mapping) else grid
    if (
        not isinstance(grids, list | tuple)
        or not any(grids)
        or not all(isinstance(g, Mapping) for g in grids)
    ):
        raise InputError("The grid should name parameters and their values, such as {'C': [0.1, 1, 10]}.")
    return list(grids)


def settings_of(grid: Any, model: Any, samples: int | None, seed: int) -> list[Setting]:
    """Every setting of a grid or of a list of grids, or a random sample where one is asked for or needed."""
    if samples is not None and not (isinstance(samples, Integral) and 1 <= samples <= MOST_SETTINGS):
        raise InputError(f"samples= should be a whole number from 1 to {MOST_SETTINGS:,}, not {samples!r}.")
    grids = [{key: _values(key, values, model) for key, values in one.items()} for one in as_grids(grid)]
    drawn = any(hasattr(values, "rvs") for one in grids for values in one.values())
    size = math.inf if drawn else sum(math.prod(map(len, one.values())) for one in grids)
    if drawn or (samples is not None and samples < size):
        return list(ParameterSampler(grids, samples or USUAL_SAMPLES, random_state=seed % 2**32))
    if size > MOST_SETTINGS:
        raise InputError(
            f"The grid has {size:,} settings, and the limit is {MOST_SETTINGS:,}. Draw some with samples=."
        )
    return list(ParameterGrid(grids))


def _values(key: str, values: Any, model: Any) -> Any:
    known = list(parameters(model))
    # A grid may swap a pipeline's step, whose own parameters are then unknown until it is set.
    if key not in known and str(key).split("__")[0] not in known:
        nested = [name for name in known if name.endswith(f"__{key}")]
        hint = f" Did you mean {nested[0]!r}?" if nested else suggestion(str(key), known)
        raise InputError(f"The model has no parameter {key!r}.{hint or f' It has {listed(known, 12)}.'}")
    if hasattr(values, "rvs"):
        return values
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable) or not (found := list(values)):
        raise InputError(f"The grid should give {key!r} a list of values or a distribution, not {values!r}.")
    return found


def shown(settings: Sequence[Setting]) -> list[Setting]:
    """The settings as JSON can hold them."""

    def plain(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        is_plain = (
            value is None
            or isinstance(value, str | int)
            or (isinstance(value, float) and math.isfinite(value))
        )
        return value if is_plain else " ".join(repr(value).split())

    return [{key: plain(value) for key, value in setting.items()} for setting in settings]


def in_words(params: Setting) -> str:
    return ", ".join(
        f"{key.rpartition('__')[2]}={f'{value:.4g}' if isinstance(value, float) else value}"
        for key, value in params.items()
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def curves(trials: Sequence[Trial], chosen: int, best: int) -> Iterator[ParameterCurve]:
    """Along each parameter through the chosen setting or, in a random sample, over all the settings."""
    anchor = trials[chosen].params
    for key in anchor:
        usable = [(i, t) for i, t in enumerate(trials) if key in t.params and t.training and t.validation]
        line = [(i, t) for i, t in usable if {**t.params, key: None} == {**anchor, key: None}]
        line = line if len(line) > 1 else usable
        if all(_is_number(t.params[key]) for _, t in line):
            line.sort(key=lambda found: found[1].params[key])
        places, values = [i for i, _ in line], [t.params[key] for _, t in line]
        if len(set(values)) > 1:
            training = tuple(t.training for _, t in line if t.training)
            validation = tuple(t.validation for _, t in line if t.validation)
            on_curve = places.index(best) if best in places else None
            yield ParameterCurve(key, values, training, validation, places.index(chosen), on_curve)


def edges(trials: Sequence[Trial], best: int, name: str) -> Iterator[Finding]:
    for key, value in trials[best].params.items():
        tried = {trial.params[key] for trial in trials if key in trial.params}
        numbers = [x for x in tried if _is_number(x)]
        if not _is_number(value) or len(numbers) < 2:
            continue
        at_floor = value == 0 or (value == 1 and _COUNT.fullmatch(key.rpartition("__")[2]))
        lowest, highest = value == min(numbers) and not at_floor, value == max(numbers) and None not in tried
        if lowest or highest:
            message = (
                f"the best score of {name} is at {in_words({key: value})}, the {'lowest' if lowest else 'highest'} "
                f"value tried, so a better one may lie beyond it. Extend the grid {'down' if lowest else 'up'}wards."
            )
            yield Finding("grid-edge", "warning", message)
