"""Fit models on folds, in parallel, and turn what they predict into checked rows."""

from __future__ import annotations

import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from trueerror.data.arrays import as_array
from trueerror.data.labels import canonical, likeness
from trueerror.data.rows import Array, Rows, Schema
from trueerror.errors import InputError, listed
from trueerror.metrics import catalog
from trueerror.models.candidates import fresh
from trueerror.models.folds import Sides
from trueerror.models.problem import Problem, take_rows
from trueerror.models.progress import tracked
from trueerror.results.finding import Finding

# The training score is taken on a sample of this many rows, or of as many as the validation rows.
MOST_TRAINING_ROWS = 2000


class Fit(NamedTuple):
    training: Rows
    validation: Rows
    seconds: float = 0.0
    # Processor time of the fit and the predictions, which other work on the machine does not change.
    cost: float = 0.0
    warning: str | None = None
    model: Any = None


@dataclass
class Runs:
    """Each model's fit on every fold, and why the others failed."""

    fits: dict[str, list[Fit]] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    def require_one(self) -> None:
        if not self.fits:
            reasons = " ".join(f"{name}: {reason}" for name, reason in list(self.failed.items())[:3])
            raise InputError(f"{'The model' if len(self.failed) == 1 else 'Every model'} failed. {reasons}")

    def findings(self) -> Iterator[Finding]:
        for name, reason in self.failed.items():
            yield Finding("model-failed", "warning", f"{name!r} failed, and is left out: {reason}")
        for name, fits in self.fits.items():
            if said := [fit.warning for fit in fits if fit.warning]:
                yield Finding(
                    "fit-warning", "note", f"{name!r} warned in {len(said)} of {len(fits)} fits: {said[0]}"
                )


@dataclass(frozen=True)
class Asker:
    """Asks a fitted model for what the metrics need."""

    schema: Schema
    needs: frozenset[str]

    @classmethod
    def of(cls, problem: Problem) -> Asker:
        needs = {
            item.metric.needs if isinstance(item, catalog.Named) else "anything" for item in problem.wanted
        }
        return cls(
            problem.schema,
            frozenset(needs or ["anything"]) | ({"labels"} if problem.costs is not None else set()),
        )

    def rows(self, model: Any, X: Any, truth: Array, seen: Array, *, in_full: bool = True) -> Rows:
        """``seen`` is the target that the model was fitted on. ``in_full`` asks for classes that no metric needs."""
        if not self.schema.classes:
            return Rows(self.schema, truth, _finite(_predicted(model, X, len(truth)), "predict"))
        rows = Rows(self.schema, truth)
        if in_full or not self.needs <= {"scores", "probabilities"}:
            rows = replace(rows, pred=self._codes(_predicted(model, X, len(truth))).astype(truth.dtype))
        method = next((name for name in ("predict_proba", "decision_function") if hasattr(model, name)), None)
        if method is None and self.needs & {"scores", "probabilities"}:
            raise InputError(
                "the metrics need scores, but it has neither predict_proba nor decision_function."
            )
        if method is None or self.needs == {"labels"}:
            return rows
        given = _finite(_matrix(getattr(model, method)(X), len(truth), method), method)
        known = self._codes(np.asarray(model.classes_) if hasattr(model, "classes_") else np.unique(seen))
        proper = method == "predict_proba" and given.min() >= -1e-4 and given.max() <= 1 + 1e-4
        return replace(rows, score=self._scores(given, known, proper), probabilities=bool(proper))

    def _codes(self, labels: Array) -> Array:
        distinct, places = np.unique(labels, return_inverse=True)
        exact = {label: code for code, label in enumerate(self.schema.labels)}
        if any(label not in exact for label in distinct.tolist()):
            alike = {likeness(name): code for code, name in enumerate(self.schema.classes)}
            exact |= {
                label: alike.get(likeness(canonical(label)), -1)
                for label in distinct.tolist()
                if label not in exact
            }
        codes = np.array([exact[label] for label in distinct.tolist()])
        if (codes < 0).any():
            raise InputError(
                f"predict gave {listed(distinct[codes < 0], 2)}, but the classes are {listed(self.schema.classes)}. "
                "It should give classes, and predict_proba their probabilities. For amounts, pass task='regression'."
            )
        return codes[places]

    def _scores(self, given: Array, known: Array, proper: bool) -> Array:
        """A column for each class, or the positive one's of two. A class that was never seen scores lowest."""
        if given.ndim == 1:
            given = given[:, None] if len(known) == 1 else np.column_stack([proper - given, given])
        elif len(known) == 2 == given.shape[1] and not proper:
            given = given - given[:, ::-1]
        if given.shape[1:] != known.shape:
            raise InputError(f"it gave {given.shape[1]} columns of scores for {len(known)} classes.")
        scores = np.full((len(given), len(self.schema.classes)), 0.0 if proper else given.min() - 1)
        scores[:, known] = given
        return scores[:, self.schema.positive].copy() if self.schema.task == "binary" else scores


def _matrix(output: Any, rows: int, method: str) -> Array:
    array = np.asarray(as_array(output, f"The result of {method}"))
    if len(array) != rows:
        raise InputError(f"{method} gave {len(array):,} values for {rows:,} rows.")
    return array[:, 0] if array.shape[1:] == (1,) else array


def _predicted(model: Any, X: Any, rows: int) -> Array:
    pred = _matrix(model.predict(X), rows, "predict")
    if pred.ndim != 1:
        raise InputError(f"predict gave the shape {pred.shape}, where one value for each row is needed.")
    return pred


def _finite(values: Array, method: str) -> Array:
    numbers = values.astype(float)
    if not np.isfinite(numbers).all():
        raise InputError(
            f"{method} gave NaN or infinity for {np.count_nonzero(~np.isfinite(numbers)):,} values."
        )
    return numbers


def scored_training(sides: Sides) -> Array:
    training, most = sides[0], max(MOST_TRAINING_ROWS, len(sides[1]))
    if len(training) <= most:
        return training
    return np.sort(np.random.default_rng(0).choice(training, most, replace=False))


@contextmanager
def caught_warnings() -> Iterator[Sequence[warnings.WarningMessage]]:
    """Thirty fits would repeat each warning thirty times. The filters are global, so other threads leave them be."""
    if threading.current_thread() is not threading.main_thread():
        yield []
        return
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield caught


def _reason(error: Exception) -> str:
    text = _first_line(error)
    if "could not convert string to float" in text:
        text += ". Encode the text columns in a pipeline, or pass a file's path or a learner's name"
    if "'groups' parameter should not be None" in text:
        text = text.rstrip(".") + ". A model's own folds are not given the groups, so search with te.tune"
    return (text if isinstance(error, InputError) else f"{type(error).__name__}: {text}").rstrip(".:") + "."


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0][:300]


def _fit_fold(
    model: Any, X: Any, y: Array, truth: Array, sides: Sides, asker: Asker, keep: bool
) -> Fit | str:
    """The fit, or why it failed."""
    try:
        with caught_warnings() as caught:
            model, training, seen = clone(model, safe=False), take_rows(X, sides[0]), y[sides[0]]
            start, cost = time.perf_counter(), time.process_time()
            model.fit(training, seen)
            seconds = time.perf_counter() - start
            # The rows are taken afresh, since a model may have changed those that it was fitted on.
            scored = [
                asker.rows(model, take_rows(X, rows), truth[rows], seen, in_full=in_full)
                for rows, in_full in ((scored_training(sides), False), (sides[1], True))
            ]
    except Exception as error:
        return _reason(error)
    warning = f"{caught[0].category.__name__}: {_first_line(caught[0].message)}" if caught else None
    return Fit(scored[0], scored[1], seconds, time.process_time() - cost, warning, model if keep else None)


def run(
    problem: Problem, models: Mapping[str, Any], folds: Sequence[Sides], stage: str, *, keep: bool = False
) -> Runs:
    """Fit every model on every fold. A model that fails on one fold has failed."""
    runs, ready = Runs(), {}
    for name, model in models.items():
        try:
            ready[name] = fresh(model, problem.options.random_state)
        except Exception as error:
            runs.failed[name] = f"it cannot be copied. {_reason(error)}"
    tasks = [(name, sides) for name in ready for sides in folds]
    for (name, _), fit in zip(
        tasks, run_each(problem, [(ready[n], s) for n, s in tasks], stage, keep), strict=True
    ):
        if isinstance(fit, str):
            runs.failed.setdefault(name, fit)
        else:
            runs.fits.setdefault(name, []).append(fit)
    runs.fits = {name: fits for name, fits in runs.fits.items() if name not in runs.failed}
    return runs


def run_each(
    problem: Problem, tasks: Sequence[tuple[Any, Sides]], stage: str, keep: bool = False
) -> list[Fit | str]:
    if not tasks:
        return []
    asker, data = Asker.of(problem), (problem.X, problem.y, problem.truth)
    calls = (delayed(_fit_fold)(model, *data, sides, asker, keep) for model, sides in tasks)
    try:
        parallel = Parallel(problem.n_jobs, return_as="generator")
    except ValueError:
        # Some of joblib's backends hand over their results only at the end.
        parallel = Parallel(problem.n_jobs)
    return list(tracked(parallel(calls), len(tasks), stage))


def refit(problem: Problem, model: Any, rows: Array | None, name: str) -> Any:
    """The final model. Its warnings are those of the folds, which are already reported."""
    rows = np.arange(problem.design.rows) if rows is None else rows
    if problem.design.moments is not None:
        rows = rows[np.argsort(problem.design.moments[rows], kind="stable")]
    model = fresh(model, problem.options.random_state)
    try:
        with caught_warnings():
            for _ in tracked([None], 1, f"Fitting {name} on all the training rows"):
                model.fit(take_rows(problem.X, rows), problem.y[rows])
    except Exception as error:
        raise InputError(
            f"{name!r} worked on the folds, but failed on all the training rows: {_reason(error)}"
        ) from error
    return model
