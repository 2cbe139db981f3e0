"""Does this model overfit or underfit, and what would help?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.models.cross_validate import main_scores, with_caveats
from trueerror.models.fitting import learners
from trueerror.models.fitting.candidates import by_name, candidate, the_only
from trueerror.models.fitting.checks import about_the_models
from trueerror.models.fitting.plans import FoldPlan, make_plan
from trueerror.models.fitting.run import Fit, fit_folds
from trueerror.models.inputs.split_basis import SplitBasis
from trueerror.models.problem import FitArguments, Problem
from trueerror.models.splitting.assign import assign_rows, reach_every_part
from trueerror.models.validation import checks
from trueerror.models.validation.fit_verdict import LINEAR, FitAssessment, ReferenceLoss
from trueerror.models.validation.fold_scores import TRIVIAL, ScoredFolds
from trueerror.results.base import recast
from trueerror.results.finding import Finding
from trueerror.results.model_records import LearningPoint, Reference, beside
from trueerror.results.models import Diagnosis
from trueerror.stats.arrays import Array
from trueerror.typing import ColumnLike, CostsLike, FeaturesLike, FoldsLike, Label, MetricsLike, ModelLike

_SHARES = (0.125, 0.25, 0.5, 0.75)
_FEWEST_ROWS = 10
_REMEDIES = {
    "overfit": "Restrain it: more regularisation, fewer features, a lower degree or depth, or early stopping.",
    "underfit": "Free it: less regularisation, more features or interactions, or a more flexible learner.",
    "good": "Nothing needs mending.",
    "undecided": "Compare it with that reference, or a model like it, on more rows.",
}


def diagnose(
    model: ModelLike,
    X: FeaturesLike,
    y: ColumnLike | None = None,
    *,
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
) -> Diagnosis:
    """Say whether a model is ``"overfit"``, ``"underfit"``, ``"good"`` or ``"undecided"``, and what to do.

    Its training and validation scores are set against the baseline, a linear model, splines and a forest on
    the same folds, with a learning curve.

    Args:
        model: Anything with ``fit`` and ``predict``, or the name of a standard learner.
        X: The features: an array, a frame, a list, or the path of a raw table.
        y: The target, or its name in ``X``. A column that is named as ``y``, ``groups`` or ``time`` is no
            feature.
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

    >>> from sklearn.linear_model import LinearRegression
    >>> x = np.linspace(-3, 3, 40)
    >>> diagnose(LinearRegression(), x[:, None], x**2, cv=5).verdict
    'underfit'
    """
    name, given = the_only(by_name(model), "diagnose")
    call = FitArguments(groups, time, cv, metrics, task, pos_label, costs, level, n_jobs, random_state)
    problem = Problem.of([given], X, y, call)
    plan, ready = make_plan(cv, problem), candidate(given, problem).model
    fitted = fit_folds(problem, {name: ready}, plan.sides, f"Cross-validating {name}")
    fitted.require_one()
    findings = [
        *fitted.findings(),
        *checks.about_the_data(problem, plan),
        *about_the_models(problem, plan, {name: given}, fitted.fits),
    ]
    return examine(problem, plan, name, ready, fitted.fits[name], findings)


def examine(
    problem: Problem,
    plan: FoldPlan,
    name: str,
    model: Any,
    fits: Sequence[Fit],
    findings: Sequence[Finding] = (),
) -> Diagnosis:
    alone = ScoredFolds(problem, plan, {name: fits})
    main = main_scores(alone)
    others, unfit = _reference_fits(problem, plan, name)
    assessment = FitAssessment(ScoredFolds(problem, plan, {name: fits, **others}), name)
    verdict, evidence = assessment.verdict()
    curve = tuple(_learning_curve(alone, name, model))
    training, validation = alone.estimate(name, alone.main, "training"), alone.estimate(name, alone.main)
    remedy = _remedy(verdict, evidence, assessment) + _more_rows(verdict, curve, alone)
    seen = beside(training.value, validation)
    scores = f"{alone.main.title} {validation} on validation rows, and {seen} on its training rows"
    openings = {"undecided": f"Cannot tell whether {name} fits well", "good": f"{name} fits well"}
    opening = openings.get(verdict, f"{name} is {verdict}")
    summary = (
        f"{opening}: {scores}. {_because(verdict, evidence, assessment)}{_judged_on(assessment)}\n{remedy}"
    )
    findings = (*findings, *unfit, *(f for f in main.findings if f.code != "no-better-than-baseline"))
    return recast(
        main,
        Diagnosis,
        summary=with_caveats(summary, findings),
        findings=findings,
        name=name,
        verdict=verdict,
        remedy=remedy,
        training=training,
        validation=validation,
        references=tuple(
            _reference(reference, assessment) for reference in (assessment.baseline, *assessment.learners)
        ),
        learning_curve=curve,
    )


def _reference_fits(
    problem: Problem, plan: FoldPlan, name: str
) -> tuple[dict[str, list[Fit]], list[Finding]]:
    try:
        models = {f"reference {kind}": model for kind, model in learners.references(problem).items()}
        fitted = fit_folds(
            problem, {k: v for k, v in models.items() if k != name}, plan.sides, "Fitting reference learners"
        )
        fits, reasons = fitted.fits, list(fitted.failed.values())
    except (ValueError, TypeError, RuntimeError) as error:
        fits, reasons = {}, [str(error)]
    if not reasons:
        return fits, []
    which = "some" if fits else "the"
    message = f"{which} reference learners cannot use these features, which limits the verdict: {reasons[0]}"
    return fits, [Finding("model-failed", "note" if fits else "warning", message)]


def _reference(reference: ReferenceLoss, assessment: FitAssessment) -> Reference:
    scored = assessment.scored
    validation, training = (
        scored.estimate(reference.name, scored.main),
        scored.estimate(reference.name, scored.main, "training"),
    )
    role: Any = {TRIVIAL: "baseline", LINEAR: "simple"}.get(reference.name, "flexible")
    return Reference(str(validation.model), role, training, validation, reference.verdict, reference.p_value)


def _because(verdict: str, evidence: ReferenceLoss | None, assessment: FitAssessment) -> str:
    scored = assessment.scored
    if evidence is None:
        if verdict == "undecided":
            return "It beats the baseline, but no reference learner could be fitted to show what is possible."
        harmless = " Its gap to the training score does no harm." if assessment.has_wide_gap else ""
        rivals = (
            "a forest does no better"
            if assessment.memorises_harmlessly and any(r.verdict == "better" for r in assessment.learners)
            else "no reference learner does much better"
        )
        return f"It beats the baseline, and {rivals}.{harmless}"
    score = scored.estimate(evidence.name, scored.main)
    other = f"the baseline, {score.model}" if evidence.name == TRIVIAL else f"the {evidence.name}"
    if verdict == "underfit":
        return f"Even there it falls short of what {other} scores on validation rows ({score})."
    if verdict == "overfit":
        behind = "worse" if evidence.verdict == "better" else "no better"
        how = behind if evidence.loss < assessment.validation else "hardly better"
        return f"What it learns there does not carry over: on validation rows it is {how} than {other} ({score})."
    if evidence.name == TRIVIAL:
        return f"These rows do not show it to be better than {other} ({score})."
    if evidence.verdict == "better":
        return f"It is worse than {other} ({score}), but by its shape rather than by too much or too little freedom."
    return f"It may be worse than {other} ({score}), but these rows cannot show it."


def _judged_on(assessment: FitAssessment) -> str:
    is_other = (
        assessment.measure.name != assessment.scored.main.name and assessment.scored.problem.schema.classes
    )
    return f" This is judged on {assessment.measure.title}." if is_other else ""


def _remedy(verdict: str, evidence: ReferenceLoss | None, assessment: FitAssessment) -> str:
    learnable = any(reference.loss < 0.9 * assessment.scale for reference in assessment.learners)
    if evidence is not None and evidence.name == TRIVIAL and assessment.learners and not learnable:
        return "No reference learner does much better than the baseline either. Look for better features, or more rows."
    if verdict != "undecided":
        return _REMEDIES[verdict]
    if evidence is None:
        return "Compare it with a simpler and a more flexible model of your own, in te.cross_validate."
    if evidence.name == TRIVIAL:
        return f"Collect more {assessment.scored.problem.design.unit}s."
    return "Try a learner of that kind." if evidence.verdict == "better" else _REMEDIES[verdict]


def _more_rows(verdict: str, curve: Sequence[LearningPoint], scored: ScoredFolds) -> str:
    """Whether doubling the rows has lately been worth a twentieth of the score's margin over the baseline."""
    if verdict == "undecided" or len(curve) < 3:
        return ""
    half = min(curve[:-1], key=lambda point: abs(2 * point.rows - curve[-1].rows))
    last, merit = curve[-1].validation.value, scored.main.metric.merit
    baseline = scored.estimate(TRIVIAL, scored.main).value
    if all(point.validation.low <= baseline <= point.validation.high for point in (half, curve[-1])):
        # A curve that cannot be told from the baseline moves by chance.
        return ""
    gain, reach = merit(last) - merit(half.validation.value), abs(last - baseline)
    if gain > 0.05 * reach and verdict != "underfit":
        return " The learning curve is still improving, so more rows should help."
    return (
        " The learning curve is flat, so more rows alone will do little." if abs(gain) <= 0.05 * reach else ""
    )


def _learning_curve(whole: ScoredFolds, name: str, model: Any) -> Iterator[LearningPoint]:
    """On one repeat's folds, each fitted on a part of its training rows. A size that cannot be fitted is left out."""
    problem, plan = whole.problem, whole.plan.first_repeat
    smaller_fits, sizes = [], {_mean_size(plan)}
    for share in _SHARES:
        sides = [
            (_some(problem.design, rows, share, problem.options.random_state), held)
            for rows, held in plan.sides
        ]
        smaller = replace(plan, sides=sides)
        if (size := _mean_size(smaller)) >= _FEWEST_ROWS and size not in sizes:
            sizes.add(size)
            if fits := fit_folds(
                problem, {name: model}, sides, f"Learning curve, at {share:.0%} of the rows"
            ).fits:
                smaller_fits.append(ScoredFolds(problem, smaller, fits))
    for scored in (*smaller_fits, ScoredFolds(problem, plan, {name: whole.fits[name][: len(plan.sides)]})):
        training, validation = (
            scored.estimate(name, whole.main, "training"),
            scored.estimate(name, whole.main),
        )
        yield LearningPoint(_mean_size(scored.plan), training, validation)


def _mean_size(plan: FoldPlan) -> int:
    return round(np.mean([len(training) for training, _ in plan.sides]))


def _some(basis: SplitBasis, rows: Array, share: float, seed: int) -> Array:
    """A share of these rows: the latest, whole groups, or a sample with every class."""
    rng, count = np.random.default_rng(seed), max(2, round(share * len(rows)))
    if basis.moments is not None:
        return rows[np.argsort(basis.moments[rows], kind="stable")][-count:]
    if basis.groups is not None:
        codes = basis.groups.codes[rows]
        present = rng.permutation(np.unique(codes))
        return rows[np.isin(codes, present[: max(1, round(share * len(present)))])]
    strata = None if basis.strata is None else basis.strata[rows]
    parts = assign_rows(len(rows), strata, np.array([share, 1 - share]), rng)
    if strata is not None:
        reach_every_part(parts, strata, 2, rng)
    return rows[parts == 0]
