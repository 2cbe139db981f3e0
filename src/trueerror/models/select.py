"""From a table to one chosen model, with one look at the test rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit

from trueerror.api.evaluate import evaluate
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.paths import user_path
from trueerror.ledger.record import AfterSplit
from trueerror.models.cross_validate import report, with_caveats
from trueerror.models.diagnose import examine
from trueerror.models.fitting import grids
from trueerror.models.fitting.candidates import Candidate, by_name, candidate, estimator_of
from trueerror.models.fitting.checks import about_the_models
from trueerror.models.fitting.learners import usual_names
from trueerror.models.fitting.predict import Asker
from trueerror.models.fitting.run import FitResults, fit_folds, refit
from trueerror.models.inputs.problem import FitArguments, Problem, take_rows
from trueerror.models.select_summary import carried, of_the_test, summary
from trueerror.models.splitting.plans import HOLD_OUT, FoldPlan, hold_out, make_plan, names_hold_out
from trueerror.models.splitting.scheme import choose_scheme
from trueerror.models.splitting.splits import SIZES, checked_shares, make_split, over_all_rows
from trueerror.models.tune import Search, configured
from trueerror.models.validation.fold_scores import ScoredFolds
from trueerror.results.evaluation import Evaluation
from trueerror.results.finding import Finding
from trueerror.results.models import Selection, Tuning
from trueerror.results.splits import Split
from trueerror.stats.arrays import Array
from trueerror.typing import (
    ColumnLike,
    ColumnNames,
    CostsLike,
    FeaturesLike,
    FilePath,
    FoldsLike,
    Label,
    MetricsLike,
    ModelsLike,
)
from trueerror.wording import option

_FROM_THE_TEST = ("estimates", "baselines", "versus_baseline", "metrics", "data")


def select(
    models: ModelsLike | None,
    X: FeaturesLike,
    y: ColumnLike | None = None,
    *,
    groups: ColumnLike | None = None,
    time: ColumnLike | None = None,
    cv: FoldsLike | None = None,
    sizes: Sequence[float] = SIZES,
    drop: ColumnNames | None = None,
    metrics: MetricsLike | None = None,
    task: str | None = None,
    pos_label: Label | None = None,
    costs: CostsLike | None = None,
    missing: str = "error",
    level: float = 0.95,
    n_jobs: int | None = None,
    random_state: int = 0,
    ledger: FilePath | None = None,
) -> Selection:
    """Split, compare, tune, diagnose, choose, and score the winner once on the test part.

    ``result.model`` is fitted on every row but the test part's, and ``result.test`` is its evaluation.

    Args:
        models: One model, a list, or ``{name: model}``. A model is anything with ``fit`` and ``predict``, the
            name of a standard learner such as ``"forest"``, or ``(model, grid)``. One with a grid is tuned, and
            so is a standard learner that leads. None tries four standard learners.
        X: The features: an array, a frame, or the path of a raw table.
        y: The target, or its name in ``X``.
        groups: The independent unit of each row, such as a patient. Each stays in one part, and on one side of
            every fold.
        time: When each row happened. The latest rows are the test part, and the folds go forward in time.
        cv: How to compare models on the rows outside the test part. By default folds or a hold-out, by the size
            of the data and the fitting time; ``result.cv`` records which.
        sizes: The shares of the split. Folds use the training and validation parts together.
        drop: Columns of ``X`` to leave out.
        metrics: Names such as ``"f1"``, or functions ``f(y_true, y_pred)``. The first is the main one. By
            default, a short panel for the task.
        task: ``"binary"``, ``"multiclass"`` or ``"regression"``, where the models and the target leave a doubt.
        pos_label: The positive class.
        costs: ``{"fn": 20, "fp": 1}``, or a matrix with the true classes along its rows.
        missing: ``"drop"`` leaves out rows that lack their target, group or time, and says how many.
        level: How often the intervals hold the true score.
        n_jobs: How many fits to run at once, through joblib.
        random_state: The seed of the split, of the folds, and of any model whose own is None.
        ledger: The path of a ledger, in which to record the one look at the test part.

    >>> from sklearn.datasets import load_wine
    >>> result = select(["naive_bayes"], *load_wine(return_X_y=True), cv="holdout")
    >>> result.chosen, result.test.data.rows, result.verdict
    ('naive_bayes', 36, 'better')
    """
    _check_early(cv, ledger)
    given, shares = {} if models is None else by_name(models), checked_shares(sizes)
    call = FitArguments(
        groups, time, cv, metrics, task, pos_label, costs, level, n_jobs, random_state, drop, missing
    )
    whole = Problem.of(map(estimator_of, given.values()), X, y, call)
    given = given or by_name(usual_names(whole))
    candidates = {name: candidate(entry, whole) for name, entry in given.items()}
    settings = _settings(candidates, whole.options.random_state)
    parts = make_split(whole.design, whole.features, whole.others, shares, whole.options.random_state)
    # From here until the last step, the test rows are out of reach.
    seen = np.union1d(parts.train, parts.validation)
    problem = whole.take(seen)
    scheme, because, plan, fitted = _compare(problem, candidates, cv, np.isin(seen, parts.validation))
    scored = ScoredFolds(problem, plan, fitted.fits)
    compared = report(scored, fitted, plan.findings)
    searches, notes = _search(scored, candidates, settings, str(compared.chosen))
    notes += about_the_models(problem, plan, given, fitted.fits)
    chosen = max(fitted.fits, key=lambda name: _merit(name, scored, searches, candidates[name]))
    search = searches.get(chosen)
    winner, fits = (search.model, search.fits) if search else (candidates[chosen].model, fitted.fits[chosen])
    diagnosis = examine(problem, plan, chosen, winner, fits)
    tunings = tuple(_tuning(one, candidates[name]) for name, one in searches.items())
    model = refit(problem, winner, None, chosen)
    test = _test_once(whole, parts, model, chosen, problem.y, scored.has_scores, call, ledger)
    tested = whole.design.take(parts.test)
    parts = over_all_rows(parts, whole.kept, whole.rows_given, list(whole.left_out))
    notes += [*carried([compared, *tunings, diagnosis]), *of_the_test(test, whole.design)]
    result = Selection(
        summary="",
        findings=tuple(dict.fromkeys((*parts.findings, *whole.design.findings, *notes))),
        **{key: getattr(test, key) for key in _FROM_THE_TEST},
        settings=test.settings | {key: parts.settings[key] for key in ("split", "sizes")},
        chosen=chosen,
        cv=scheme,
        cv_because=because,
        test=test,
        comparison=compared,
        tunings=tunings,
        diagnosis=diagnosis,
        split=parts,
        model=model,
    )
    return replace(result, summary=with_caveats(summary(result, tested), result.findings))


def _check_early(cv: Any, ledger: Any) -> None:
    if isinstance(cv, Split | PredefinedSplit | Iterable) and not isinstance(cv, str):
        raise InputError(
            f"The selection makes its own split, so {option('cv')} cannot name rows. Give a splitter or a number "
            f"of folds; the same {option('sizes')} and seed repeat a split."
        )
    if isinstance(ledger, str | Path) and not (folder := user_path(ledger).parent).is_dir():
        raise InputError(f"Cannot write the ledger {ledger}: there is no folder {folder}. Make it first.")


def _settings(candidates: Mapping[str, Candidate], seed: int) -> dict[str, list[grids.Setting]]:
    """Each grid's settings, refusing before any fit those that the model does not take."""
    settings = {}
    for name, one in candidates.items():
        if one.grid is not None:
            settings[name] = grids.settings_of(one.grid, one.model, None, seed)
            configured(name, one.model, settings[name], seed)
    return settings


def _search(
    scored: ScoredFolds, candidates: Mapping[str, Candidate], settings: Mapping[str, Any], leader: str
) -> tuple[dict[str, Search], list[Finding]]:
    """Tune the leader, and each model with the user's grid. One whose search fails competes as it was given."""
    searches, findings = {}, []
    for name in scored.fits:
        if name in settings and (candidates[name].own_grid or name == leader):
            try:
                searches[name] = Search.of(
                    scored.problem, scored.plan, name, candidates[name].model, settings[name]
                )
            except InputError as error:
                findings.append(Finding("model-failed", "warning", f"{name!r} competes untuned. {error}"))
    return searches, findings


def _compare(
    problem: Problem, candidates: Mapping[str, Candidate], cv: Any, held: Array
) -> tuple[str, str, FoldPlan, FitResults]:
    """The scheme, why it was chosen, its folds, and every model's fits on them."""
    models = {name: one.model for name, one in candidates.items()}

    def part() -> FoldPlan:
        return (
            hold_out(np.flatnonzero(~held), np.flatnonzero(held))
            if held.any()
            else make_plan(HOLD_OUT, problem)
        )

    pilots: list[FitResults] = []

    def seconds_a_fold() -> float:
        pilots.append(fit_folds(problem, models, part().sides, "Timing the models"))
        return sum(fits[0].cost for fits in pilots[0].fits.values())

    because = ""
    if cv is None:
        cv, because = choose_scheme(problem.design, part().sides[0][1], seconds_a_fold)
        because += f" To repeat it, pass cv={cv!r} / --cv {cv}."
    is_part = names_hold_out(cv)
    plan = part() if is_part else make_plan(cv, problem)
    fitted = (
        pilots[0] if is_part and pilots else fit_folds(problem, models, plan.sides, "Comparing the models")
    )
    fitted.require_one()
    return str(cv), because, plan, fitted


def _merit(name: str, scored: ScoredFolds, searches: Mapping[str, Search], one: Candidate) -> float:
    """A model competes with its best setting. A standard learner keeps the lead that earned it its tuning."""
    if name not in searches:
        return scored.merit(name)
    search = searches[name]
    best = search.fitted.fits[str(search.best)]
    tuned = ScoredFolds(scored.problem, scored.plan, scored.fits | {name: best}).merit(name)
    return tuned if one.own_grid else max(tuned, scored.merit(name))


def _tuning(search: Search, one: Candidate) -> Tuning:
    """The edge of a grid that the user did not write is worth only a note."""
    result = search.report()
    findings = (
        replace(f, severity="note") if f.code == "grid-edge" and not one.own_grid else f
        for f in result.findings
    )
    return replace(result, findings=tuple(findings))


def _test_once(
    whole: Problem,
    parts: Split,
    model: Any,
    name: str,
    seen: Array,
    scored: bool,
    call: FitArguments,
    ledger: Any,
) -> Evaluation:
    schema, basis = whole.schema, whole.design.take(parts.test)
    try:
        rows = Asker.of(whole).rows(model, take_rows(whole.X, parts.test), whole.truth[parts.test], seen)
    except Exception as error:
        raise InputError(f"{name!r} was chosen, but failed on the test rows: {error}") from error
    pred = whole.learning.held(whole.learning.pred(rows))
    # These are of types that the public signature does not offer.
    checked: dict[str, Any] = {
        "y_true": basis.target,
        "y_pred": as_column(pred, "y_pred", name) if pred.ndim == 1 else pred,
        "ledger": None if ledger is None else AfterSplit(ledger, parts.fingerprint),
    }
    test = evaluate(
        **checked,
        y_score=rows.score if scored and len(rows.score) else None,
        metrics=call.metrics,
        task=schema.task,
        pos_label=None if schema.positive is None else schema.labels[schema.positive],
        classes=list(schema.labels) or None,
        costs=call.costs,
        groups=list(basis.group_columns) or None,
        level=call.level,
        random_state=call.random_state,
    )
    assert test.data is not None
    return replace(test, data=replace(test.data, split_fingerprint=parts.fingerprint))
