"""Compare some models, tune the leader, and choose one, all without the rows that will test it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trueerror.errors import InputError
from trueerror.models.cross_validate import report
from trueerror.models.fitting import grids
from trueerror.models.fitting.candidates import Candidate
from trueerror.models.fitting.plans import HOLD_OUT, FoldPlan, hold_out, make_plan, names_hold_out
from trueerror.models.fitting.run import Fit, FitResults, fit_folds
from trueerror.models.fitting.scheme import choose_scheme
from trueerror.models.problem import Problem
from trueerror.models.splitting.sites import BY_SITE
from trueerror.models.tune import Search, configured
from trueerror.models.validation.fold_scores import ScoredFolds
from trueerror.results.finding import Finding
from trueerror.results.models import CrossValidation, Tuning, how_to_repeat
from trueerror.stats.arrays import Array


class Choice(NamedTuple):
    """``model`` is not fitted yet, and ``fits`` are its fits on the folds."""

    name: str
    model: Any
    fits: Sequence[Fit]
    scored: ScoredFolds
    comparison: CrossValidation
    tunings: tuple[Tuning, ...]
    # How the models were compared, in the form that cv= takes, and why.
    scheme: str
    because: str
    findings: list[Finding]


def choose(problem: Problem, candidates: Mapping[str, Candidate], cv: Any, held: Array) -> Choice:
    """``held`` marks the rows of the validation part, if there is one."""
    settings = _settings(candidates, problem.options.random_state)
    scheme, because, plan, fitted = _compare(problem, candidates, cv, held)
    scored = ScoredFolds(problem, plan, fitted.fits)
    compared = report(scored, fitted, plan.findings)
    searches, notes = _search(scored, candidates, settings, str(compared.chosen))
    name = max(fitted.fits, key=lambda name: _merit(name, scored, searches, candidates[name]))
    search = searches.get(name)
    model, fits = (search.model, search.fits) if search else (candidates[name].model, fitted.fits[name])
    tunings = tuple(_tuning(one, candidates[own]) for own, one in searches.items())
    return Choice(name, model, fits, scored, compared, tunings, scheme, because, notes)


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
    if cv is None and problem.design.sites is not None:
        cv, because = BY_SITE, "Each site was left out in turn."
    elif cv is None:
        cv, because = choose_scheme(problem.design, part().sides[0][1], seconds_a_fold)
        because += how_to_repeat(cv)
    is_part = names_hold_out(cv) and problem.design.sites is None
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
