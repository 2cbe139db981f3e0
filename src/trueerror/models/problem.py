"""The checked arguments that cross-validation, tuning, diagnosis and selection share."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from trueerror.data.rows import Dataset, Schema
from trueerror.errors import InputError
from trueerror.io.arrays import is_a
from trueerror.io.table import Table, dataset_column, is_dataset
from trueerror.models.inputs.features import (
    Kind,
    as_names,
    feature_positions,
    features_of,
    kinds_of,
    typed_frame,
)
from trueerror.models.inputs.roles import complete_rows, find_roles, is_file, table_of
from trueerror.models.inputs.split_basis import SplitBasis, learning_of, make_basis
from trueerror.models.splitting.folds import with_roles_of
from trueerror.results.finding import Finding
from trueerror.scoring.learning import Learning
from trueerror.scoring.options import Options
from trueerror.scoring.scorecard import Scorecard
from trueerror.stats.arrays import Array
from trueerror.tasks import catalog
from trueerror.tasks.classification import cost
from trueerror.tasks.question import Question
from trueerror.tasks.registry import TASKS
from trueerror.wording import option


@dataclass(frozen=True)
class FitArguments:
    """The shared arguments, as the user gave them."""

    groups: Any = None
    time: Any = None
    cv: Any = None
    metrics: Any = None
    task: str | None = None
    pos_label: Any = None
    costs: Any = None
    level: float = 0.95
    n_jobs: int | None = None
    random_state: int = 0
    drop: Any = None
    missing: str | None = None
    sites: Any = None


@dataclass(frozen=True)
class Problem:
    """``X`` is what the models get, and ``features`` the same as a table, where it can be one."""

    X: Any
    features: Table | None
    design: SplitBasis
    wanted: list[catalog.Wanted]
    costs: Any
    options: Options
    n_jobs: int | None
    # What each column is, where X came from a file and so needs preparing for any model.
    raw_kinds: dict[str, Kind] | None = None
    # Which of the rows given are here, where some were left out.
    kept: Array | None = None
    rows_given: int = 0
    left_out: tuple[Finding, ...] = ()
    # The features with the columns that were dropped, for the leak check of the whole data.
    others: Table | None = None

    @classmethod
    def of(cls, models: Iterable[Any], X: Any, y: Any, call: FitArguments) -> Problem:
        options, wanted = Options.checked(call.level, "auto", call.random_state), catalog.parse(call.metrics)
        if call.n_jobs is not None and (not isinstance(call.n_jobs, Integral) or call.n_jobs == 0):
            raise InputError(
                f"{option('n_jobs')} should be a number of processes, or -1 for all, not {call.n_jobs!r}."
            )
        if y is None:
            raise InputError("y is missing. Pass the target's values, or its name in X.")
        X = _for_models(X)
        table = table_of(X)
        implied = catalog.implied(wanted, call.costs) or _task_of(models)
        roles = with_roles_of(
            call.cv, find_roles(X, table, y, call.groups, call.time, call.task, implied, call.sites), X, table
        )
        kept, left_out = complete_rows(roles, call.missing)
        design = make_basis(roles, kept, task=call.task, implied=implied, pos_label=call.pos_label)
        features = features_of(X, table, roles.taken, call.drop)
        if features is not None and not features.names:
            raise InputError(
                "No column is left to predict from, once the target, groups and time are set aside."
            )
        others = features_of(X, table, roles.taken, None, kept) if as_names(call.drop) else None
        raw_kinds = kinds_of(features) if features is not None and is_file(X) else None
        if features is not None and raw_kinds is not None:
            X = typed_frame(features, raw_kinds)
        elif table is not None:
            X = _columns(X, table, feature_positions(table, roles.taken, as_names(call.drop)))
        X = X.tocsr() if hasattr(X, "tocsr") else X
        if kept is not None:
            X, features = take_rows(X, kept), None if features is None else features.take(kept)
        problem = cls(
            X=X,
            features=features,
            design=design,
            wanted=wanted,
            costs=call.costs,
            options=options,
            n_jobs=call.n_jobs,
            raw_kinds=raw_kinds,
            kept=kept,
            rows_given=roles.rows,
            left_out=tuple(left_out),
            others=features if others is None else others,
        )
        problem._check()
        return problem

    def _check(self) -> None:
        """Refuse now what would otherwise fail only after all the fits."""
        design, truth = self.design, self.truth
        if (truth == truth[0]).all() and design.target is not None:
            raise InputError(f"{design.target.title} holds only one value, so there is nothing to learn.")
        if self.costs is not None or any(isinstance(item, catalog.Named) for item in self.wanted):
            self._card()

    def _card(self) -> Scorecard:
        """For a perfect model with probabilities, to settle the metrics and the costs before any fit."""
        dataset = Dataset(self.schema, {"": self.learning.perfect(self.truth)})
        named = [item for item in self.wanted if isinstance(item, catalog.Named)]
        return Question(named, self.options, self.costs).scorecard(dataset)

    @cached_property
    def cheapest_threshold(self) -> float | None:
        costs = None if self.costs is None else self._card().setting.costs
        return cost.cheapest_threshold(costs, self.schema.positive)

    @property
    def schema(self) -> Schema:
        assert self.design.schema is not None
        return self.design.schema

    @property
    def learning(self) -> Learning:
        return learning_of(self.schema)

    @property
    def truth(self) -> Array:
        assert self.design.truth is not None
        return self.design.truth

    @cached_property
    def y(self) -> Array:
        """The target as the user holds it."""
        return self.learning.held(self.truth)

    @cached_property
    def kinds(self) -> dict[str, Kind] | None:
        """What each column is, or None for a plain matrix of numbers."""
        if self.raw_kinds is not None or self.features is None:
            return self.raw_kinds
        is_matrix = table_of(self.X) is None and np.asarray(self.X[:1]).dtype.kind in "biuf"
        return None if is_matrix else kinds_of(self.features)

    @property
    def numeric_features(self) -> int:
        if self.kinds is not None:
            return sum(kind in ("numbers", "dates") for kind in self.kinds.values())
        return 0 if hasattr(self.X, "toarray") else np.asarray(self.X[:1]).size

    def take(self, rows: Array) -> Problem:
        features = None if self.features is None else self.features.take(rows)
        part = replace(self, X=take_rows(self.X, rows), features=features, design=self.design.take(rows))
        if "kinds" in vars(self):
            # A column is one kind in every part.
            vars(part)["kinds"] = self.kinds
        return part


def _for_models(X: Any) -> Any:
    """Estimators take frames of floats, but no Hugging Face Dataset and no decimals."""
    if is_a(X, "pyarrow", "Table", "RecordBatch"):
        arrow = sys.modules["pyarrow"]
        fields = [
            own.with_type(arrow.float64()) if arrow.types.is_decimal(own.type) else own for own in X.schema
        ]
        return X.cast(arrow.schema(fields))
    if is_dataset(X) or is_a(X, "polars", "DataFrame", "LazyFrame"):
        import polars as pl

        X = pl.DataFrame({name: dataset_column(X, name) for name in X.column_names}) if is_dataset(X) else X
        return X.lazy().with_columns(pl.selectors.decimal().cast(pl.Float64)).collect()
    return X


def take_rows(X: Any, rows: Array) -> Any:
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if isinstance(X, list | tuple | range):
        return [X[row] for row in rows.tolist()]
    return X.take(rows) if is_a(X, "pyarrow", "Table", "RecordBatch") else X[rows]


def _columns(X: Any, table: Table, positions: list[int]) -> Any:
    """The feature columns, in the kind of frame that the user brought."""
    if isinstance(X, dict):
        import polars as pl

        return pl.DataFrame({table.names[i]: table.column_at(i).values for i in positions})
    if len(positions) == len(table.names):
        return X
    if hasattr(X, "iloc"):
        return X.iloc[:, positions]
    names = [table.names[i] for i in positions]
    if isinstance(X, list):
        return [{key: value for key, value in record.items() if str(key) in names} for record in X]
    return X.select(positions) if is_a(X, "pyarrow", "Table", "RecordBatch") else X[names]


def _task_of(models: Iterable[Any]) -> tuple[str, ...]:
    """What the models say that they predict, if they agree. Only scikit-learn's estimators have tags."""
    said = set()
    for model in (model for model in models if isinstance(model, BaseEstimator)):
        # An estimator around a plain object has none either, and will say so when it is fitted.
        with suppress(AttributeError):
            said |= {get_tags(model).estimator_type} & {"classifier", "regressor"}
    return tuple(task.name for task in TASKS if task.learning and {task.learning.estimator_type} == said)
