"""Which setting of this model should I use?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trueerror.errors import InputError
from trueerror.models.copies import fresh
from trueerror.models.cross_validate import main_scores, with_caveats
from trueerror.models.fitting import grids
from trueerror.models.fitting.candidates import by_name, candidate, the_only
from trueerror.models.fitting.checks import about_the_models
from trueerror.models.fitting.grids import Setting
from trueerror.models.fitting.plans import FoldPlan, make_plan, own_folds, usual_folds
from trueerror.models.fitting.run import Fit, FitResults, fit_each, fit_folds, refit
from trueerror.models.problem import FitArguments, Problem
from trueerror.models.validation import checks
from trueerror.models.validation.fold_scores import ScoredFolds
from trueerror.results.base import recast
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.results.model_records import Trial, beside
from trueerror.results.models import Tuning
from trueerror.results.records import Estimate
from trueerror.results.verdicts import sentence
from trueerror.typing import (
    ColumnLike,
    CostsLike,
    FeaturesLike,
    FoldsLike,
    GridLike,
    Label,
    MetricsLike,
    ModelLike,
)

_INNER_FOLDS = 5


def tune(
    model: ModelLike,
    grid: GridLike,
    X: FeaturesLike,
    y: ColumnLike | None = None,
    *,
    samples: int | None = None,
    nested: bool = False,
    groups: ColumnLike | None = None,
    time: ColumnLike | None = None,
    cv: FoldsLike | None = None,
    metrics: MetricsLike | None = None,
    task: str | None = None,
    pos_label: Label | None = None,
    costs: CostsLike | None = None,
    level: float = 0.95,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> Tuning:
    """Try settings on the same folds, and fit the steadiest of those that are tied with the best.

    Of the settings that the folds cannot tell from the best, the one with the smallest gap between its
    training and validation scores is chosen. Pass no test rows, or pass a ``split`` as ``cv``, whose test part
    is left alone.

    Args:
        model: Anything with ``fit`` and ``predict``, or the name of a standard learner.
        grid: ``{parameter: values}``, or a list of those. A scipy distribution may stand for the values.
        X: The features: an array, a frame, a list, or the path of a raw table.
        y: The target, or its name in ``X``.
        samples: Try this many settings at random. By default all, or 20 where there is a distribution.
        nested: Also repeat the search inside each fold, for a score that the choice has not flattered.
        groups: The independent unit of each row, such as a patient. Each stays on one side of every fold.
        time: When each row happened. Each fold is then fitted on all that came before it.
        cv: By default 10 folds repeated 3 times. Or a number of folds, ``"5x2"``, ``"groups"`` to leave one group
            out, ``"holdout"``, a share to hold out, ``Folds``, a ``split`` or any scikit-learn splitter.
        metrics: Names such as ``"f1"``, or functions ``f(y_true, y_pred)``. The first is the main one. By
            default, a short panel for the task.
        task: ``"binary"``, ``"multiclass"`` or ``"regression"``, where the models and the target leave a doubt.
        pos_label: The positive class.
        costs: ``{"fn": 20, "fp": 1}``, or a matrix with the true classes along its rows.
        level: How often the intervals hold the true score.
        n_jobs: How many fits to run at once, through joblib.
        random_state: The seed of the folds, and of any model whose own is None.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> tune(DecisionTreeClassifier(), {"max_depth": [1, 3]}, X, y, cv=5).best_params
    {'max_depth': 3}
    """
    name, given = the_only(by_name(model), "tune")
    call = FitArguments(groups, time, cv, metrics, task, pos_label, costs, level, n_jobs, random_state)
    problem = Problem.of([given], X, y, call)
    ready = candidate((given, grids.as_grids(grid)), problem)
    settings = grids.settings_of(ready.grid, ready.model, samples, problem.options.random_state)
    plan = make_plan(cv, problem)
    search = Search.of(problem, plan, name, ready.model, settings)
    unbiased = _nested(problem, plan, name, ready.model, settings) if nested else None
    findings = [
        *checks.about_the_data(problem, plan),
        *about_the_models(problem, plan, {name: given}, {name: search.fits}),
    ]
    result = search.report(findings, unbiased)
    return replace(result, model=refit(problem, search.model, plan.rows, name))


def configured(name: str, model: Any, settings: Sequence[Setting], seed: int) -> dict[str, Any]:
    """A copy of the model for each setting, by its place as text."""
    try:
        return {str(place): fresh(model, seed, own) for place, own in enumerate(settings)}
    except Exception as error:
        raise InputError(f"The grid does not fit the model {name!r}: {error}") from error


@dataclass(frozen=True)
class Search:
    """Every setting's fits, by its place in ``settings`` as text."""

    name: str
    base: Any
    settings: Sequence[Setting]
    fitted: FitResults
    scored: ScoredFolds
    best: int
    tied: list[int]
    chosen: int

    @classmethod
    def of(
        cls, problem: Problem, plan: FoldPlan, name: str, model: Any, settings: Sequence[Setting]
    ) -> Search:
        models = configured(name, model, settings, problem.options.random_state)
        fitted = fit_folds(problem, models, plan.sides, f"Tuning {name}")
        if not fitted.fits:
            raise InputError(
                f"Every setting of {name!r} failed, such as {grids.in_words(settings[0])}: {fitted.failed['0']}"
            )
        scored = ScoredFolds(problem, plan, fitted.fits)
        best = max(fitted.fits, key=scored.merit)
        if reason := scored.estimate(best, scored.main).undefined_because:
            raise InputError(
                f"Cannot tune on {scored.main.title}, which is undefined: {reason}. Use fewer folds, or another metric."
            )
        tied = _tied_with(best, scored)
        chosen = min(tied, key=lambda key: (round(_gap(key, scored), 12), -scored.merit(key)))
        return cls(name, model, settings, fitted, scored, int(best), [int(key) for key in tied], int(chosen))

    @property
    def model(self) -> Any:
        return fresh(self.base, self.scored.problem.options.random_state, self.settings[self.chosen])

    @property
    def fits(self) -> list[Fit]:
        return self.fitted.fits[str(self.chosen)]

    def report(self, findings: Sequence[Finding] = (), nested: Estimate | None = None) -> Tuning:
        trials = tuple(self._trial(place, params) for place, params in enumerate(grids.shown(self.settings)))
        scores = main_scores(ScoredFolds(self.scored.problem, self.scored.plan, {self.name: self.fits}))
        labelled = {
            str(place): f"{self.name} with {grids.in_words(trial.params)}"
            for place, trial in enumerate(trials)
        }
        # The settings that were not chosen matter only where they failed, and a few of those make the point.
        fitted = FitResults(
            {labelled[str(self.chosen)]: self.fits},
            {labelled[key]: reason for key, reason in list(self.fitted.failed.items())[:3]},
        )
        findings = (
            *fitted.findings(),
            *findings,
            *grids.edges(trials, self.best, self.name),
            *scores.findings,
        )
        return recast(
            scores,
            Tuning,
            summary=with_caveats(self._summary(trials, nested), findings),
            findings=findings,
            name=self.name,
            trials=trials,
            chosen_index=self.chosen,
            best_index=self.best,
            parameter_curves=tuple(grids.curves(trials, self.chosen, self.best)),
            nested=nested,
            best_params=dict(self.settings[self.chosen]),
        )

    def _trial(self, place: int, params: Setting) -> Trial:
        key, scored = str(place), self.scored
        if key in self.fitted.failed:
            return Trial(params, None, None, failed_because=self.fitted.failed[key])
        training, validation = (
            scored.estimate(key, scored.main, "training"),
            scored.estimate(key, scored.main),
        )
        return Trial(
            params,
            replace(training, model=self.name),
            replace(validation, model=self.name),
            place in self.tied,
        )

    def _summary(self, trials: Sequence[Trial], nested: Estimate | None) -> str:
        chosen, best, title = trials[self.chosen], trials[self.best], self.scored.main.title
        tried = counted(len(trials), "setting")
        lines = [f"Chose {grids.in_words(chosen.params)} from {tried}: {title} {chosen.validation}."]
        if self.chosen != self.best:
            gaps = (_gap(str(place), self.scored) for place in (self.chosen, self.best))
            own, other = (beside(gap, self.scored.estimate(str(self.best), self.scored.main)) for gap in gaps)
            lines[0] += (
                f" It is tied with the best, {grids.in_words(best.params)} ({best.validation}), and has the "
                f"smallest gap between training and validation: {own} against {other}."
            )
        if nested is not None:
            lines.append(
                f"{sentence(title)} {nested} on outer folds that took no part in the choice. Report that score."
            )
        elif len(trials) > 1:
            lines.append(
                "These rows chose the setting, which flatters its score. Report a test score, or use nested=True."
            )
        return "\n".join(lines)


def _gap(key: str, scored: ScoredFolds) -> float:
    gap = abs(scored.estimate(key, scored.main, "training").value - scored.estimate(key, scored.main).value)
    return np.inf if np.isnan(gap) else gap


def _tied_with(best: str, scored: ScoredFolds) -> list[str]:
    """Not clearly worse than the best, and within a standard error of it.

    The first alone would tie a useless setting where the folds are few, and such a setting has no gap at all.
    """
    # ROC AUC cannot see probabilities that are squashed flat, so by default the Brier score has a say too.
    guards = [] if scored.problem.wanted else [m for m in scored.measures if m.name == "brier"]
    near = [key for key in scored.fits if key != best]
    for measure in (scored.main, *guards):
        top, error = scored.estimate(best, measure).value, scored.standard_error(best, measure)
        merit = measure.metric.merit
        near = [key for key in near if not merit(top) - merit(scored.estimate(key, measure).value) > error]
    p_values = (
        scored.gap([(key, best) for key in near], scored.main).judged.p_value[:, 0].tolist() if near else []
    )
    least = 1 - scored.problem.options.level
    return [best, *(key for key, p_value in zip(near, p_values, strict=True) if p_value >= least)]


def _nested(problem: Problem, plan: FoldPlan, name: str, model: Any, settings: Sequence[Setting]) -> Estimate:
    """Search afresh in the training rows of each fold of one repeat, and score each choice on its fold."""
    outer, tasks = plan.first_repeat, []
    for number, sides in enumerate(outer.sides, 1):
        inside = problem.take(sides[0])
        try:
            k = min(usual_folds(inside.design)[0], _INNER_FOLDS)
            inner = own_folds(inside.design, k, 1, problem.options.random_state)
        except InputError as error:
            raise InputError(
                f"The training rows of fold {number} are too few for nested folds. {error}"
            ) from None
        tasks.append((Search.of(inside, inner, f"{name} in fold {number}", model, settings).model, sides))
    fits = fit_each(problem, tasks, "Scoring the nested choices")
    if failure := next((fit for fit in fits if isinstance(fit, str)), None):
        raise InputError(f"A setting that nested folds chose for {name!r} then failed: {failure}")
    scored = ScoredFolds(problem, outer, {name: [fit for fit in fits if isinstance(fit, Fit)]})
    return scored.estimate(name, scored.main)
