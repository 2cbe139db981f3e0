"""Fit models on folds, in parallel, keeping what went wrong with those that fail."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.io.progress import tracked
from trueerror.models.copies import fresh
from trueerror.models.fitting.predict import Asker
from trueerror.models.problem import Problem, take_rows
from trueerror.models.splitting.folds import Sides
from trueerror.quiet import FILTERS_RESTORED, caught_warnings
from trueerror.results.finding import Finding
from trueerror.scoring.metric import Measure, Setting
from trueerror.stats.arrays import Array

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
class FitResults:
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


def scored_training(sides: Sides) -> Array:
    training, most = sides[0], max(MOST_TRAINING_ROWS, len(sides[1]))
    if len(training) <= most:
        return training
    return np.sort(np.random.default_rng(0).choice(training, most, replace=False))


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
        # Thirty fits would repeat each warning thirty times.
        with caught_warnings(UserWarning) as caught:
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


def trivial_fit(problem: Problem, sides: Sides, measure: Measure, setting: Setting) -> tuple[str, Fit]:
    """What a fold's training rows say without their features, such as the mean, and its name."""
    learning, truth = problem.learning, problem.truth
    guess = learning.guess(truth[sides[0]], measure, setting)
    training, validation = (
        guess.rows(learning.rows(truth[rows])) for rows in (scored_training(sides), sides[1])
    )
    return guess.name, Fit(training, validation)


def fit_folds(
    problem: Problem, models: Mapping[str, Any], folds: Sequence[Sides], stage: str, *, keep: bool = False
) -> FitResults:
    """Fit every model on every fold. A model that fails on one fold has failed."""
    fitted, ready = FitResults(), {}
    for name, model in models.items():
        try:
            ready[name] = fresh(model, problem.options.random_state)
        except Exception as error:
            fitted.failed[name] = f"it cannot be copied. {_reason(error)}"
    tasks = [(name, sides) for name in ready for sides in folds]
    fits = fit_each(problem, [(ready[name], sides) for name, sides in tasks], stage, keep)
    for (name, _), fit in zip(tasks, fits, strict=True):
        if isinstance(fit, str):
            fitted.failed.setdefault(name, fit)
        else:
            fitted.fits.setdefault(name, []).append(fit)
    fitted.fits = {name: fits for name, fits in fitted.fits.items() if name not in fitted.failed}
    return fitted


def fit_each(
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
    with FILTERS_RESTORED:
        return list(tracked(parallel(calls), len(tasks), stage))


def refit(problem: Problem, model: Any, rows: Array | None, name: str) -> Any:
    """The final model. Its warnings are those of the folds, which are already reported."""
    rows = np.arange(problem.design.rows) if rows is None else rows
    if problem.design.moments is not None:
        rows = rows[np.argsort(problem.design.moments[rows], kind="stable")]
    model = fresh(model, problem.options.random_state)
    try:
        with caught_warnings(UserWarning):
            for _ in tracked([None], 1, f"Fitting {name} on all the training rows"):
                model.fit(take_rows(problem.X, rows), problem.y[rows])
    except Exception as error:
        raise InputError(
            f"{name!r} worked on the folds, but failed on all the training rows: {_reason(error)}"
        ) from error
    return model
