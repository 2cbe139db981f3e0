"""From a table to one chosen model, with one look at each test row."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import PredefinedSplit

from trueerror.api.evaluate import evaluate
from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.paths import user_path
from trueerror.ledger.record import AfterSplit
from trueerror.models.choosing import Choice, choose
from trueerror.models.cross_validate import with_caveats
from trueerror.models.diagnose import examine
from trueerror.models.fitting.candidates import Candidate, by_name, candidate, estimator_of
from trueerror.models.fitting.checks import about_the_models
from trueerror.models.fitting.learners import usual_names
from trueerror.models.fitting.predict import Asker
from trueerror.models.fitting.run import refit
from trueerror.models.inputs.split_basis import SplitBasis
from trueerror.models.problem import FitArguments, Problem, take_rows
from trueerror.models.select_summary import carried, of_the_test, summary
from trueerror.models.splitting.sites import site_column, site_folds, split_by_site
from trueerror.models.splitting.splits import SIZES, checked_shares, make_split, over_all_rows
from trueerror.results.evaluation import Evaluation
from trueerror.results.models import Diagnosis, Selection
from trueerror.results.splits import Split
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import FEW_UNITS
from trueerror.tasks import catalog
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

_FROM_THE_TEST = ("estimates", "baselines", "versus_baseline", "metrics", "data", "sites")
# With more sites than this, several are left out at a time.
_MOST_ROUNDS = 10


def select(
    models: ModelsLike | None,
    X: FeaturesLike,
    y: ColumnLike | None = None,
    *,
    groups: ColumnLike | None = None,
    time: ColumnLike | None = None,
    sites: ColumnLike | None = None,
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
        sites: Which of a few sites each row is from. Each is then the test part in turn, for a model that was
            chosen and tuned without it, and ``result.model`` is fitted on them all.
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
        groups, time, cv, metrics, task, pos_label, costs, level, n_jobs, random_state, drop, missing, sites
    )
    whole = Problem.of(map(estimator_of, given.values()), X, y, call)
    given = given or by_name(usual_names(whole))
    candidates = {name: candidate(entry, whole) for name, entry in given.items()}
    if whole.design.sites is not None and tuple(sizes) != SIZES:
        raise InputError(
            f"With {option('sites')} each site is the test part in turn, so leave {option('sizes')} out."
        )
    protocol = _with_a_test_part if whole.design.sites is None else _leaving_sites_out
    choice, diagnosis, model, parts, tested = protocol(whole, candidates, shares, cv)
    problem, plan, compared, tunings = (
        choice.scored.problem,
        choice.scored.plan,
        choice.comparison,
        choice.tunings,
    )
    test = _scored(whole, tested, parts, call, ledger)
    parts = over_all_rows(parts, whole.kept, whole.rows_given, list(whole.left_out))
    notes = [
        *choice.findings,
        *about_the_models(problem, plan, given, choice.scored.fits),
        *carried([compared, *tunings, diagnosis]),
        *of_the_test(test, whole.design),
    ]
    result = Selection(
        summary="",
        findings=tuple(dict.fromkeys((*parts.findings, *whole.design.findings, *notes))),
        **{key: getattr(test, key) for key in _FROM_THE_TEST},
        settings=test.settings | {key: parts.settings[key] for key in ("split", "sizes")},
        chosen=choice.name,
        cv=choice.scheme,
        cv_because=choice.because,
        test=test,
        comparison=compared,
        tunings=tunings,
        diagnosis=diagnosis,
        split=parts,
        model=model,
    )
    words = summary(result, whole.design.take(tested.rows), tested.chosen)
    return replace(result, summary=with_caveats(words, result.findings))


class _Tested(NamedTuple):
    """The rows that were tested, the output for them, and the model that gave it at each site or for them all."""

    rows: Array
    outputs: Sequence[Rows]
    chosen: Sequence[str]
    has_scores: bool


_Run = tuple[Choice, Diagnosis, Any, Split, _Tested]


def _examined(choice: Choice) -> Diagnosis:
    return examine(choice.scored.problem, choice.scored.plan, choice.name, choice.model, choice.fits)


def _with_a_test_part(whole: Problem, candidates: Mapping[str, Candidate], shares: Array, cv: Any) -> _Run:
    parts = make_split(whole.design, whole.features, whole.others, shares, whole.options.random_state)
    # From here until the last step, the test rows are out of reach.
    seen = np.union1d(parts.train, parts.validation)
    problem = whole.take(seen)
    choice = choose(problem, candidates, cv, np.isin(seen, parts.validation))
    diagnosis, model = _examined(choice), refit(problem, choice.model, None, choice.name)
    output = _asked(whole, parts.test, model, choice.name, problem)
    return (
        choice,
        diagnosis,
        model,
        parts,
        _Tested(parts.test, [output], [choice.name], choice.scored.has_scores),
    )


def _leaving_sites_out(whole: Problem, candidates: Mapping[str, Candidate], _: Array, cv: Any) -> _Run:
    """The whole choice is made again without each site, or a site would have a say in what it tests."""
    sites = whole.design.sites
    assert sites is not None
    choice = choose(whole, candidates, cv, np.zeros(whole.design.rows, bool))
    sides, outputs, chosen = site_folds(sites.codes, _MOST_ROUNDS), [], list[str]()
    has_scores = choice.scored.has_scores
    for seen, unseen in sides:
        problem = whole.take(seen)
        if np.ptp(sites.codes[seen]) == 0:
            problem = replace(problem, design=replace(problem.design, sites=None))
        own = choose(problem, candidates, None, np.zeros(seen.size, bool))
        outputs.append(_asked(whole, unseen, refit(problem, own.model, None, own.name), own.name, problem))
        chosen += [own.name] * np.unique(sites.codes[unseen]).size
        has_scores &= own.scored.has_scores
    tested = _Tested(np.concatenate([unseen for _, unseen in sides]), outputs, chosen, has_scores)
    parts = split_by_site(whole.design, sites, whole.options.random_state)
    return choice, _examined(choice), refit(whole, choice.model, None, choice.name), parts, tested


def _check_early(cv: Any, ledger: Any) -> None:
    if isinstance(cv, Split | PredefinedSplit | Iterable) and not isinstance(cv, str):
        raise InputError(
            f"The selection makes its own split, so {option('cv')} cannot name rows. Give a splitter or a number "
            f"of folds; the same {option('sizes')} and seed repeat a split."
        )
    if isinstance(ledger, str | Path) and not (folder := user_path(ledger).parent).is_dir():
        raise InputError(f"Cannot write the ledger {ledger}: there is no folder {folder}. Make it first.")


def _asked(whole: Problem, rows: Array, model: Any, name: str, seen: Problem) -> Rows:
    try:
        return Asker.of(whole).rows(model, take_rows(whole.X, rows), whole.truth[rows], seen.y)
    except Exception as error:
        raise InputError(f"{name!r} was chosen, but failed on the test rows: {error}") from error


def _scored(whole: Problem, tested: _Tested, parts: Split, call: FitArguments, ledger: Any) -> Evaluation:
    schema, basis, outputs = whole.schema, whole.design.take(tested.rows), tested.outputs
    name = tested.chosen[0] if len(set(tested.chosen)) == 1 else "the chosen model"
    pred = whole.learning.held(np.concatenate([whole.learning.pred(rows) for rows in outputs]))
    has_scores = tested.has_scores and all(len(rows.score) for rows in outputs)
    # These are of types that the public signature does not offer.
    checked: dict[str, Any] = {
        "y_true": basis.target,
        "y_pred": as_column(pred, "y_pred", name) if pred.ndim == 1 else pred,
        "sites": None if basis.sites is None else site_column(basis.sites),
        "time": basis.time if _can_allow_for_time(whole, basis) else None,
        "ledger": None if ledger is None else AfterSplit(ledger, parts.fingerprint),
    }
    test = evaluate(
        **checked,
        y_score=np.concatenate([rows.score for rows in outputs]) if has_scores else None,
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


def _can_allow_for_time(whole: Problem, test: SplitBasis) -> bool:
    """A user's function needs a bootstrap, and a few steps cannot show how errors carry over."""
    steps = 0 if test.moments is None else np.unique(test.moments).size
    return steps >= FEW_UNITS and all(isinstance(own, catalog.Named) for own in whole.wanted)
