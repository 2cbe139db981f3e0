"""Methods over training seeds, and scores at a few sites: coverage, false wins and cost.

python -m benchmarks.coverage.runs_and_sites [DRAWS [WORD]]
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit, ndtr, ndtri
from sklearn.linear_model import LinearRegression

import trueerror as te
from benchmarks.simulate import slack
from benchmarks.timing import best_time, header, line

Rng = np.random.Generator
# A call's arguments. Models or runs whose names start with "a" are one side, and with "b" the other.
Call = dict[str, Any]
Draw = Callable[[Rng], Call]
Limits = tuple[float, float]

_OUTPUTS = ("y_pred", "y_score", "grades")
_HALF_NORMAL = np.sqrt(2 / np.pi)


def _noise(rng: Rng, rows: int, **runs: int) -> dict[str, np.ndarray]:
    """Standard normal, and partly shared by all the runs, partly by those of one method."""
    hard, own = rng.standard_normal(rows), {side: rng.standard_normal(rows) for side in runs}
    return {
        f"{side}{run}": (hard + 0.5 * own[side] + 0.5 * rng.standard_normal(rows)) / np.sqrt(1.5)
        for side, count in runs.items()
        for run in range(count)
    }


def seeds(rows: int, metric: str, weighted: bool = False, **sides: tuple[float, int]) -> Draw:
    """Each side is (accuracy, runs), on two classes of equal size."""

    def draw(rng: Rng) -> Call:
        truth, noise = rng.integers(0, 2, rows), _noise(rng, rows, **{s: own[1] for s, own in sides.items()})
        right = {
            run: own + 0.12 * rng.standard_normal() < ndtri(sides[run[0]][0]) * np.hypot(1, 0.12)
            for run, own in noise.items()
        }
        call = {
            "y_true": truth,
            "y_pred": {run: np.where(own, truth, 1 - truth) for run, own in right.items()},
        }
        return call | {"metrics": metric, "sample_weight": rng.lognormal(0, 0.7, rows) if weighted else None}

    return draw


def readers(**sides: tuple[float, int]) -> Draw:
    """Each side is (AUC, readers), on 120 cases."""

    def draw(rng: Rng) -> Call:
        truth, noise = np.arange(120) < 45, _noise(rng, 120, **{s: own[1] for s, own in sides.items()})
        scores = {
            run: own + truth * rng.normal(ndtri(sides[run[0]][0]) * np.sqrt(2.09), 0.3)
            for run, own in noise.items()
        }
        return {"y_true": truth, "y_score": scores, "metrics": "roc_auc"}

    return draw


def samplings(**runs: int) -> Draw:
    """Grades on 60 passages of 5 questions. A side with one run is a fixed model."""

    def draw(rng: Rng) -> Call:
        groups, grades = np.repeat(np.arange(60), 5), {}
        for run, own in _noise(rng, 60, **runs).items():
            sd = 0.25 * (runs[run[0]] > 1)
            grades[run] = ndtr(0.5 * np.sqrt(3 + sd**2) + own[groups] + rng.normal(rng.normal(0, sd), 1, 300))
        return {"grades": grades, "groups": groups, "metrics": "mean"}

    return draw


def errors(metric: Any, **runs: int) -> Draw:
    """Each run's errors are normal, with a scale that averages 1."""

    def draw(rng: Rng) -> Call:
        truth = rng.normal(50, 10, 200)
        noise = _noise(rng, 200, **runs)
        predicted = {run: truth + own * rng.lognormal(-0.005, 0.1) for run, own in noise.items()}
        return {"y_true": truth, "y_pred": predicted, "metrics": metric}

    return draw


def own_loss(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    return float(np.abs(y_true - y_pred).mean())


RUNS: dict[str, tuple[float, Draw]] = {
    "accuracy, 5 seeds": (0.85, seeds(500, "accuracy", a=(0.85, 5))),
    "macro F1, 5 seeds, weighted rows": (0.85, seeds(500, "macro_f1", weighted=True, a=(0.85, 5))),
    "ROC AUC, 4 readers": (0.85, readers(a=(0.85, 4))),
    "grades, 3 samplings, 60 groups": (ndtr(0.5), samplings(a=3)),
    "MAE, 5 seeds": (_HALF_NORMAL, errors("mae", a=5)),
    "median absolute error, 5 seeds": (ndtri(0.75), errors("median_ae", a=5)),
    "equal accuracy, 2 and 2 seeds": (0.0, seeds(2000, "accuracy", a=(0.8, 2), b=(0.8, 2))),
    "equal F1, 10 and 5 seeds": (0.0, seeds(2000, "f1", a=(0.8, 10), b=(0.8, 5))),
    "a gap in ROC AUC, 3 and 10 readers": (0.05, readers(a=(0.85, 3), b=(0.8, 10))),
    "equal grades, 6 samplings and a fixed model": (0.0, samplings(a=6, b=1)),
    "equal median absolute error, 10 and 10 seeds": (0.0, errors("median_ae", a=10, b=10)),
    "equal in a user's function, 5 and 5 seeds": (
        0.0,
        errors({"loss": {"function": own_loss, "better": "lower"}}, a=5, b=5),
    ),
}


def _line_of(result: Any, a: str, b: str) -> Any:
    return result.difference(a, b) if b in result else result[a].estimate()


def _over_runs(call: Call) -> list[Limits]:
    """Ours, that of each side's first run, and Welch's t on the runs' scores."""
    kind = next(kind for kind in _OUTPUTS if kind in call)
    sides = dict.fromkeys(name[0] for name in call[kind])
    race = te.compare(**call, runs={side: f"{side}*" for side in sides})
    ours, firsts = _line_of(race, "a", "b"), {f"{side}0": call[kind][f"{side}0"] for side in sides}
    if len(sides) == 1:
        single = te.evaluate(**call | {kind: firsts["a0"]}).estimate()
    else:
        single = te.compare(**call | {kind: firsts}).difference("a0", "b0")
    variances, df = np.array([(own.sd**2 / len(own.runs), len(own.runs) - 1) for own in race.runs]).T
    half = stats.t.ppf(0.975, variances.sum() ** 2 / (variances**2 / df).sum()) * np.sqrt(variances.sum())
    return [(ours.low, ours.high), (single.low, single.high), (ours.value - half, ours.value + half)]


def hospitals(
    metric: str, rows: list[int], shared: float, share: float = 0.3, **models: tuple[float, float]
) -> Draw:
    """Each model is (its typical site's logit, the spread of its own). ``shared`` is the spread that they share."""

    def draw(rng: Rng) -> Call:
        sites, hard = np.repeat(np.arange(len(rows)), rows), rng.normal(0, shared, len(rows) + 1)
        truth, noise = (
            1 * (rng.random(sites.size) < share),
            _noise(rng, sites.size, **dict.fromkeys(models, 1)),
        )
        true = {name: hard + rng.normal(centre, sd, hard.size) for name, (centre, sd) in models.items()}
        true = {name: np.exp(own) if metric == "mae" else expit(own) for name, own in true.items()}
        outputs = {}
        for name, own in true.items():
            at, luck = own[sites], noise[f"{name}0"]
            if metric == "roc_auc":
                outputs[name] = truth * np.sqrt(2) * ndtri(at) + luck
            elif metric == "mae":
                outputs[name] = truth + luck * at / _HALF_NORMAL
            else:
                outputs[name] = np.where(ndtr(luck) < at, truth, 1 - truth)
        kind = "y_score" if metric == "roc_auc" else "y_pred"
        return {"y_true": truth, kind: outputs, "sites": sites, "metrics": metric, "new": true["a"][-1]}

    return draw


def miscalibrated(rng: Rng) -> Call:
    sites, slopes = np.repeat(np.arange(6), 300), rng.normal(0.8, 0.15, 7)
    logits = rng.normal(0, 1.5, sites.size)
    truth = rng.random(sites.size) < expit(rng.normal(0, 0.4, 6)[sites] + slopes[sites] * logits)
    call = {"y_true": truth, "y_score": {"a": expit(logits)}, "sites": sites}
    return call | {"metrics": "calibration_slope", "new": slopes[-1]}


_UNEVEN = [12, 25, 40, 80, 150, 300]
SITES: dict[str, tuple[float, Draw]] = {
    "accuracy, 3 sites": (expit(1.5), hospitals("accuracy", [200] * 3, 0.5, a=(1.5, 0))),
    "accuracy, 5 sites, often perfect": (expit(4), hospitals("accuracy", [50] * 5, 0.5, a=(4, 0))),
    "ROC AUC, 4 sites": (expit(1.5), hospitals("roc_auc", [250] * 4, 0.5, a=(1.5, 0))),
    "ROC AUC, 6 sites, some undefined": (expit(2), hospitals("roc_auc", _UNEVEN, 0.4, 0.15, a=(2, 0))),
    "MAE, 10 sites": (2.0, hospitals("mae", [80] * 10, 0.4, a=(np.log(2), 0))),
    "calibration slope, 6 sites": (0.8, miscalibrated),
    "equal accuracy, 3 sites": (0.0, hospitals("accuracy", [200] * 3, 0.5, a=(1.5, 0.3), b=(1.5, 0.3))),
    "equal accuracy at every site, 8 sites": (0.0, hospitals("accuracy", [60] * 8, 0.7, a=(2, 0), b=(2, 0))),
    "equal ROC AUC, one model less steady, 6 sites": (
        0.0,
        hospitals("roc_auc", [200] * 6, 0.3, a=(1.5, 0.6), b=(1.5, 0)),
    ),
    "equal MAE, 6 unequal sites": (0.0, hospitals("mae", _UNEVEN, 0.4, a=(0, 0.2), b=(0, 0.2))),
    "a gap in accuracy, 5 sites": (
        expit(2) - expit(1.3),
        hospitals("accuracy", [200] * 5, 0.5, a=(2, 0.2), b=(1.3, 0.2)),
    ),
    "a gap in ROC AUC, 4 sites": (
        expit(2) - expit(1.3),
        hospitals("roc_auc", [250] * 4, 0.5, a=(2, 0.2), b=(1.3, 0.2)),
    ),
    "a gap in MAE, 10 sites": (np.exp(0.3) - 1, hospitals("mae", [80] * 10, 0.5, a=(0.3, 0.2), b=(0, 0.2))),
}


def _over_sites(call: Call) -> list[Limits]:
    """The typical site's limits, the pooled ones, and a new site's less its true score."""
    new, kind = call.pop("new"), next(kind for kind in _OUTPUTS if kind in call)
    if len(call[kind]) > 1:
        race = te.compare(**call)
        gap, pooled = -race.site_differences[0], race.difference("a", "b")
        return [(gap.low, gap.high), (pooled.low, pooled.high), (np.nan, np.nan)]
    result = te.evaluate(**call | {kind: call[kind]["a"]})
    own, pooled = result.sites[0], result.estimate()
    return [(own.low, own.high), (pooled.low, pooled.high), (own.new_low - new, own.new_high - new)]


def _new_site_after_fitting(rng: Rng) -> bool:
    """Whether the range from leaving out each of 5 sites holds the final model's true MAE at a sixth."""
    slopes, noise, sites = rng.normal(1, 0.4, (6, 3)), rng.lognormal(0, 0.3, 6), np.repeat(np.arange(5), 100)
    X = rng.standard_normal((sites.size, 3))
    y = (X * slopes[sites]).sum(1) + rng.normal(0, noise[sites])
    result = te.cross_validate(LinearRegression(fit_intercept=False), X, y, sites=sites, metrics="mae")
    true = _HALF_NORMAL * np.hypot(np.linalg.norm(result.model.coef_ - slopes[-1]), noise[-1])
    return bool(result.sites[0].new_low <= true <= result.sites[0].new_high)


def _covered(limits: np.ndarray, truth: float) -> float:
    return (
        np.nan
        if np.isnan(limits).all()
        else 100 * float(np.mean((limits[:, 0] <= truth) & (truth <= limits[:, 1])))
    )


def coverage(count: int, word: str = "") -> Iterator[str]:
    """Where the truth is 0, each miss is a false win."""
    for titles, scenarios, limits_of in (
        (("Runs", "trueerror", "A single run", "t on the runs' scores"), RUNS, _over_runs),
        (("Sites", "Typical site", "Pooled interval", "A new site"), SITES, _over_sites),
    ):
        header(*titles, "Median width")
        for name, (truth, draw) in scenarios.items():
            if word not in f"{titles[0]}: {name}":
                continue
            # A bootstrap of every run is slow.
            rng, draws = np.random.default_rng(0), count // 5 if "function" in name else count
            ours, other, third = np.array([limits_of(draw(rng)) for _ in range(draws)]).swapaxes(0, 1)
            found = (
                _covered(ours, truth),
                _covered(other, truth),
                _covered(third, truth * (scenarios is RUNS)),
            )
            line(name, *found, f"{np.nanmedian(np.diff(ours)):.3f}")
            least = 94 if truth == 0 else 93
            if found[0] < least - slack(least, draws) or (
                scenarios is SITES and found[2] < 93 - slack(93, draws)
            ):
                yield name
    if word in (name := "MAE after cross-validation, 5 sites"):
        rng = np.random.default_rng(0)
        covered = 100 * np.mean([_new_site_after_fitting(rng) for _ in range(count // 2)])
        line(name, np.nan, np.nan, covered, "")
        if covered < 93 - slack(93, count // 2):
            yield name


def cost(rows: int = 1_000_000) -> None:
    rng, models = np.random.default_rng(0), 6
    truth, sites = rng.integers(0, 2, rows), rng.integers(0, 8, rows)
    scores = {f"{'ab'[i % 2]}{i}": expit(2 * truth - 1 + rng.standard_normal(rows)) for i in range(models)}
    classes = {name: 1 * (own > 0.5) for name, own in scores.items()}
    header("Call", "Plain call, ms", "With sites=, times that", "With runs=, times that for each run")
    for name, kind, outputs, metrics in (
        ("accuracy", "y_pred", classes, "accuracy"),
        ("ROC AUC", "y_score", scores, "roc_auc"),
        ("MAE", "y_pred", scores, "mae"),
        ("the default panel", "y_score", scores, None),
    ):
        one = partial(te.evaluate, truth, metrics=metrics, **{kind: outputs["a0"]})
        runs = partial(te.compare, truth, metrics=metrics, runs={"A": "a*", "B": "b*"}, **{kind: outputs})
        plain = best_time(one, 5)
        line(
            name, 1000 * plain, best_time(partial(one, sites=sites)) / plain, best_time(runs) / models / plain
        )


if __name__ == "__main__":
    sys.exit(int(bool(list(coverage(int(sys.argv[1]) if sys.argv[1:] else 1000, *sys.argv[2:])))))
