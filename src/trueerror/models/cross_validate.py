"""How good is this way of training a model, and is it better than that one?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.errors import InputError
from trueerror.models.fitting.candidates import by_name, candidate, has_grid
from trueerror.models.fitting.checks import about_the_models
from trueerror.models.fitting.plans import FoldPlan, make_plan
from trueerror.models.fitting.run import Fit, FitResults, fit_folds, refit
from trueerror.models.leakage.split_checks import leaks_in_words
from trueerror.models.problem import FitArguments, Problem
from trueerror.models.validation import checks
from trueerror.models.validation.fold_scores import TRIVIAL, ScoredFolds
from trueerror.results.base import Result, recast
from trueerror.results.evaluation import Scores, summary_of
from trueerror.results.finding import Finding
from trueerror.results.model_records import FoldScores
from trueerror.results.models import CrossValidation
from trueerror.results.records import Estimate
from trueerror.results.verdicts import overall
from trueerror.scoring.samples import twins
from trueerror.scoring.standings import comparison, pairs_of
from trueerror.stats.arrays import Array
from trueerror.tasks import catalog
from trueerror.typing import ColumnLike, CostsLike, FeaturesLike, FoldsLike, Label, MetricsLike, ModelsLike


def cross_validate(
    models: ModelsLike,
    X: FeaturesLike,
    y: ColumnLike | None = None,
    *,
    groups: ColumnLike | None = None,
    time: ColumnLike | None = None,
    sites: ColumnLike | None = None,
    cv: FoldsLike | None = None,
    metrics: MetricsLike | None = None,
    task: str | None = None,
    pos_label: Label | None = None,
    costs: CostsLike | None = None,
    final: str | None = "refit",
    level: float = 0.95,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> CrossValidation:
    """Score models on the same folds, with intervals and paired verdicts, and end with the best one fitted.

    The intervals are about the average score of each training procedure on data of this size, not about one
    fitted model. A model that fails is reported, and the others finish.

    Args:
        models: One model, a list, or ``{name: model}``. A model is anything with ``fit`` and ``predict``, which
            is copied and never changed, or the name of a standard learner such as ``"forest"``.
        X: The features: an array, a frame, a list, or the path of a raw table.
        y: The target, or its name in ``X``. A column that is named as ``y``, ``groups`` or ``time`` is no
            feature.
        groups: The independent unit of each row, such as a patient. Each stays on one side of every fold.
        time: When each row happened. Each fold is then fitted on all that came before it.
        sites: Which of a few sites, such as hospitals, each row is from. Each is left out in turn, and the
            predictions are scored as ``evaluate`` scores sites.
        cv: By default 10 folds repeated 3 times. Or a number of folds, ``"5x2"``, ``"groups"`` to leave one group
            out, ``"holdout"``, a share to hold out, ``Folds``, a ``split`` or any scikit-learn splitter.
        metrics: Names such as ``"f1"``, or functions ``f(y_true, y_pred)``. The first is the main one. By
            default, a short panel for the task.
        task: ``"binary"``, ``"multiclass"``, ``"multilabel"`` or ``"regression"``, where the models and the
            target leave a doubt.
        pos_label: The positive class.
        costs: ``{"fn": 20, "fp": 1}``, or a matrix with the true classes along its rows.
        final: ``result.model`` is ``"refit"`` on all the rows, or is the fold's model whose score is
            ``"nearest"`` the mean. None leaves it out.
        level: How often the intervals hold the true score.
        n_jobs: How many fits to run at once, through joblib.
        random_state: The seed of the folds, and of any model whose own is None.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> result = cross_validate(GaussianNB(), *load_iris(return_X_y=True), metrics="accuracy")
    >>> len(result.folds), result["accuracy"].low > 0.85
    (30, True)
    """
    if final not in ("refit", "nearest", None):
        raise InputError(f"final= should be 'refit', 'nearest' or None, not {final!r}.")
    given = by_name(models)
    if any(map(has_grid, given.values())):
        raise InputError(
            "A model comes with a grid, which cross_validate does not search. Use te.tune or te.select."
        )
    call = FitArguments(
        groups, time, cv, metrics, task, pos_label, costs, level, n_jobs, random_state, sites=sites
    )
    problem = Problem.of(given.values(), X, y, call)
    plan = make_plan(cv, problem)
    ready = {name: candidate(model, problem).model for name, model in given.items()}
    fitted = fit_folds(problem, ready, plan.sides, "Cross-validating", keep=final == "nearest")
    fitted.require_one()
    scored = ScoredFolds(problem, plan, fitted.fits)
    findings = [
        *checks.about_the_data(problem, plan),
        *about_the_models(problem, plan, given, fitted.fits),
    ]
    result = report(scored, fitted, findings)
    if final is None:
        return result
    chosen = str(result.chosen)
    if final == "nearest":
        model, words = _nearest_the_mean(scored, chosen)
    else:
        model, words = refit(problem, ready[chosen], plan.rows, chosen), "refitted on all the training rows"
    return replace(result, model=model, settings=result.settings | {"final_model": f"{chosen}, {words}"})


def _nearest_the_mean(scored: ScoredFolds, name: str) -> tuple[Any, str]:
    distances = np.abs(scored.values(name, scored.main) - scored.estimate(name, scored.main).value)
    place = int(np.nan_to_num(distances, nan=np.inf).argmin())
    return scored.fits[name][place].model, f"from fold {place + 1}, the nearest to the mean"


def report(scored: ScoredFolds, fitted: FitResults, findings: Sequence[Finding]) -> CrossValidation:
    """All of a cross-validation but its final model."""
    plan, names, measures = scored.plan, tuple(scored.fits), scored.measures
    scores, pooled = over_folds(scored)
    scores = replace(scores, findings=tuple(dict.fromkeys((*fitted.findings(), *findings, *scores.findings))))
    if len(names) > 1:
        scores = comparison(scores, names, twins=twins(scored.card.setting.dataset.models))
    else:
        scores = replace(scores, summary=summary_of(scores))
    result = recast(
        scores,
        CrossValidation,
        models=names,
        folds=tuple(plan.describe(scored.problem.design)),
        fold_scores=tuple(
            FoldScores(
                name, m.name, scored.values(name, m).tolist(), scored.values(name, m, "training").tolist()
            )
            for m in measures
            for name in names
        ),
        pooled_estimates=pooled,
        training_estimates=tuple(
            scored.estimate(name, measure, "training") for measure in measures for name in names
        ),
        fit_seconds={
            name: float(np.mean([fit.seconds for fit in fits])) for name, fits in scored.fits.items()
        },
        failed=dict(fitted.failed),
        chosen=max(names, key=scored.merit),
        _predictions={name: _predictions(scored.problem, plan, fits) for name, fits in scored.fits.items()},
    )
    return replace(result, summary=with_caveats(_with_pooled(result), result.findings))


def over_folds(scored: ScoredFolds) -> tuple[Scores, tuple[Estimate, ...]]:
    """Scores and differences, as means over the folds unless the plan pools them, and the pooled estimates."""
    plan, names, main = scored.plan, tuple(scored.fits), scored.main
    pairs, measures = pairs_of(names, None), {measure.name: measure for measure in scored.measures}
    scores = replace(scored.card, pairs=pairs if plan.is_scored_pooled else ()).scores()
    pooled = tuple(overall(scores.estimates))
    if not plan.sites:
        pooled = tuple(scored.widened(line, measures[line.metric]) for line in pooled)
    findings = list(checks.of_pooled_rows(scores.findings, plan))
    if not plan.is_scored_pooled:
        # A trivial model can be perfect on one class's score, which says nothing against any other model.
        is_perfect = scored.estimate(TRIVIAL, main).value == main.rule.bounds[main.metric.higher_is_better]
        rivals = () if (is_perfect and main.metric.of_one_class) or not main.metric.shows_skill else names
        scores = replace(
            scores,
            estimates=tuple(scored.estimate(name, measure) for measure in scored.measures for name in names),
            baselines=tuple(scored.estimate(TRIVIAL, measure) for measure in scored.measures),
            differences=tuple(
                gap for measure in scored.measures for gap in scored.differences(pairs, measure)
            ),
            versus_baseline=tuple(scored.differences([(name, TRIVIAL)], main)[0] for name in rivals),
        )
        findings += checks.no_better(scores.versus_baseline, main.title)
        findings += checks.undefined_folds(scored)
        findings += checks.one_row_folds(scored, scores.estimates, pooled)
        findings += checks.pooled_differs(scored, scores.estimates, pooled)
    return replace(scores, findings=tuple(findings), settings=scores.settings | {"folds": plan.words}), pooled


def main_scores(scored: ScoredFolds) -> Result:
    """For a report that shows only the main metric: no findings about the others, unless they were asked for."""
    scores = shown = over_folds(scored)[0]
    if not scored.problem.wanted:
        only_main = replace(scored.problem, wanted=catalog.parse(scored.main.name))
        shown = over_folds(ScoredFolds(only_main, scored.plan, scored.fits))[0]
    return Result(
        summary="", estimates=scores.estimates, baselines=scores.baselines, findings=shown.findings,
        metrics=scores.metrics, data=scores.data, settings=scores.settings,
    )  # fmt: skip


def with_caveats(summary: str, findings: Sequence[Finding]) -> str:
    """A leak belongs beside the scores that it inflates."""
    leaks = leaks_in_words(findings)
    return f"{summary}\nThese scores may be far too good, with {leaks}." if leaks else summary


def _with_pooled(result: CrossValidation) -> str:
    lines = [result.summary]
    misleads = any(f.code == "small-folds" and f.severity == "warning" for f in result.findings)
    mean, pooled = result[str(result.chosen)][None], result.pooled_score()
    if (misleads or mean.undefined_because) and not pooled.undefined_because:
        lines.append(f"With the folds' predictions pooled, {result.chosen} scores {pooled}.")
    if result.failed:
        lines.append(f"Failed: {', '.join(result.failed)}.")
    return "\n".join(lines)


def _predictions(problem: Problem, plan: FoldPlan, fits: Sequence[Fit]) -> dict[str, Array]:
    schema, learning, sizes = problem.schema, problem.learning, [len(fit.validation) for fit in fits]
    rows, pred = (
        np.concatenate([v for _, v in plan.sides]),
        np.concatenate([learning.pred(fit.validation) for fit in fits]),
    )
    numbers = [place - plan.repeats.index(repeat) + 1 for place, repeat in enumerate(plan.repeats)]
    columns = {
        "row": rows,
        "repeat": np.repeat(plan.repeats, sizes),
        "fold": np.repeat(numbers, sizes),
        **_by_class("y_true", "true", problem.y[rows], schema.classes),
        **_by_class("y_pred", "pred", learning.held(pred), schema.classes),
    }
    if not all(len(fit.validation.score) for fit in fits):
        return columns
    scores = np.concatenate([fit.validation.score for fit in fits])
    return columns | _by_class("y_score", "score", scores, schema.classes)


def _by_class(name: str, prefix: str, values: Array, classes: Sequence[str]) -> dict[str, Array]:
    if values.ndim == 1:
        return {name: values}
    return {f"{prefix}_{own}": values[:, code] for code, own in enumerate(classes)}
