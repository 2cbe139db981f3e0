"""The models of a call by name, each with its grid and behind the steps that its data need."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline

from trueerror.errors import InputError
from trueerror.models.copies import parameters
from trueerror.models.problem import Problem
from trueerror.wording import listed, option


class Candidate(NamedTuple):
    model: Any
    # Settings to try, and whether they are the user's own rather than a standard learner's.
    grid: Any = None
    own_grid: bool = False


def by_name(models: Any) -> dict[str, Any]:
    """One model, a list, named pairs or a mapping, as a mapping. Each may be a name, or come with its grid."""
    if isinstance(models, Mapping):
        named = [(str(name), model) for name, model in models.items()]
    elif isinstance(models, list | tuple) and all(map(_is_named, models)):
        named = list(models)
    else:
        several = models if isinstance(models, list | tuple) and not has_grid(models) else [models]
        names = [_name_of(model) for model in several]
        named = [
            (name if names.count(name) == 1 else f"{name}-{names[: i + 1].count(name)}", several[i])
            for i, name in enumerate(names)
        ]
    if not named:
        raise InputError(f"{option('models')} is empty. Give at least one model.")
    if len(dict(named)) < len(named):
        raise InputError(f"Two models have the same name: {listed(name for name, _ in named)}. Rename one.")
    for name, entry in named:
        _check(name, estimator_of(entry))
    return dict(named)


def _is_named(entry: Any) -> bool:
    """A name and a model, as scikit-learn lists them."""
    return isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[0], str) and not has_grid(entry)


def the_only(models: dict[str, Any], job: str) -> tuple[str, Any]:
    (name, model), *others = models.items()
    if others or has_grid(model):
        raise InputError(f"te.{job} takes one model. For several, each with its grid, use te.select.")
    return name, model


def has_grid(entry: Any) -> bool:
    return (
        isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[1], Mapping | list | ParameterGrid)
    )


def estimator_of(entry: Any) -> Any:
    return entry[0] if has_grid(entry) else entry


def _name_of(entry: Any) -> str:
    model = estimator_of(entry)
    if isinstance(model, Pipeline):
        return _name_of(model.steps[-1][1])
    return model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)


def _check(name: str, model: Any) -> None:
    if isinstance(model, type):
        raise InputError(f"The model {name!r} is a class. Pass an instance: {model.__name__}().")
    if not isinstance(model, str) and not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(
            f"The model {name!r} needs fit(X, y) and predict(X), but is of type {type(model).__name__}."
        )


def is_prepared(model: Any, problem: Problem) -> bool:
    """Whether the model goes behind the steps that turn a raw table into numbers."""
    return isinstance(model, str) or (problem.raw_kinds is not None and not _picks_columns(model))


def candidate(entry: Any, problem: Problem) -> Candidate:
    model, grid = entry if has_grid(entry) else (entry, None)
    grid = grid.param_grid if isinstance(grid, ParameterGrid) else grid
    if not is_prepared(model, problem):
        return Candidate(model, grid, grid is not None)
    from trueerror.models.fitting import learners

    model, usual = (
        learners.standard(model, problem)
        if isinstance(model, str)
        else (learners.prepared(model, problem), None)
    )
    if grid is None:
        return Candidate(model, usual)
    grids = [grid] if isinstance(grid, Mapping) else grid
    return Candidate(
        model, [{_path(model, key): values for key, values in one.items()} for one in grids], True
    )


def _path(pipeline: Any, parameter: str) -> str:
    """Where a parameter of the user's model went when it was put behind the steps that prepare a table."""
    known = pipeline.get_params()
    paths = (
        parameter,
        f"model__{parameter}",
        f"model__regressor__{parameter}",
        f"model__estimator__{parameter}",
        f"prepare__numbers__expand__terms__{parameter}",
    )
    return next((path for path in paths if path in known), paths[1])


def _picks_columns(model: Any) -> bool:
    """Whether the model chooses and prepares its own columns, and so wants the table as it is."""
    from sklearn.compose import ColumnTransformer

    return any(isinstance(part, ColumnTransformer) for part in parameters(model).values())
