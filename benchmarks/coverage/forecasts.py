"""Rows that follow each other in time: coverage beside Newey and West's interval, folds, and the cost.

python -m benchmarks.coverage.forecasts [coverage|folds|warnings|speed] [DRAWS]

Every series is stationary, so its true score has a closed form. A null pair's misses are false wins.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr, ndtri

import trueerror as te
from benchmarks.reference import reference_module
from benchmarks.scenarios import Array
from benchmarks.simulate import slack
from benchmarks.timing import best_time, exit_code, header, line

Rng = np.random.Generator
# The truth "y", a model "a" and perhaps "b", and any of the arguments time, groups, by and sample_weight.
Rows = dict[str, Any]
_MEAN_SIZE = float(np.sqrt(2 / np.pi))
_WITH_PEERS = ("mae", "rmse", "accuracy", "roc_auc")


class Case(NamedTuple):
    name: str
    metric: str
    truth: float
    draw: Callable[[Rng], Rows]


def ar(rng: Rng, rho: float, *shape: int) -> Array:
    """Series of variance 1 along the last axis, in which neighbours correlate by ``rho``."""
    shocks = rng.standard_normal(shape)
    shocks[..., 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1.0], [1.0, -rho], shocks)


def _forecast(rng: Rng, errors: Array) -> Rows:
    y = rng.normal(50, 10, errors.size)
    return {"y": y, "a": y + errors, "time": np.arange(errors.size)}


def _series(rho: float, steps: int, rng: Rng) -> Rows:
    return _forecast(rng, ar(rng, rho, steps))


def _overlapping(rng: Rng) -> Rows:
    return _forecast(rng, np.convolve(rng.standard_normal(311), np.ones(12), "valid"))


def _seasonal(rng: Rng) -> Rows:
    return _forecast(rng, ar(rng, 0.6, 120) * (1 + 0.6 * np.sin(np.arange(120) * np.pi / 6)))


def _classes(rng: Rng, time: Array, **right: Array) -> Rows:
    y = rng.integers(0, 2, time.size)
    return {"y": y, "time": time, **{model: np.where(own, y, 1 - y) for model, own in right.items()}}


def _regimes(steps: int, stay: int, rng: Rng) -> Rows:
    bad = (rng.integers(2) + np.cumsum(rng.random(steps) < 1 / stay)) % 2
    return _classes(rng, np.arange(steps), a=rng.random(steps) < 0.95 - 0.3 * bad)


def _bursts(rng: Rng) -> Rows:
    return _classes(rng, np.arange(300), a=ar(rng, 0.9, 300) < ndtri(0.98))


def _drifting_auc(rng: Rng) -> Rows:
    time, y = np.repeat(np.arange(150), 8), rng.integers(0, 2, 1200)
    return {"y": y, "a": y * (1.3 + 0.6 * ar(rng, 0.8, 150)[time]) + rng.standard_normal(1200), "time": time}


def _drifting_lead(rng: Rng) -> Rows:
    lead, y = 0.3 * ar(rng, 0.9, 300), rng.normal(50, 10, 300)
    a, b = y + np.exp([lead, -lead]) * rng.standard_normal((2, 300))
    return {"y": y, "a": a, "b": b, "time": np.arange(300)}


def _daily_batches(rng: Rng) -> Rows:
    time = np.repeat(np.arange(100), 10)
    noise = 0.5 * ar(rng, 0.7, 2, 100)[:, time] + rng.standard_normal(1000)
    return _classes(rng, time, a=noise[0] < 1.2, b=noise[1] < 1.0)


def _panel(series: int, steps: int, effect: float, models: str, rng: Rng) -> Rows:
    """The log of an error's size has a lasting effect of its series, and a shock that all series share."""
    groups, time = np.divmod(np.arange(series * steps), steps)
    rows = {"y": rng.normal(50, 10, time.size), "time": time, "groups": groups}
    for model in models:
        size = effect * (rng.standard_normal((series, 1)) + ar(rng, 0.7, steps))
        rows[model] = rows["y"] + (np.exp(size - effect**2) * ar(rng, 0.5, series, steps)).ravel()
    return rows


def _uneven(rng: Rng) -> Rows:
    """A shuffled 60% of the steps, less one long stretch."""
    kept = rng.permutation(np.r_[:200, 300:600])[:300]
    return {name: column[kept] for name, column in _series(0.9, 600, rng).items()}


def _weighted(rng: Rng) -> Rows:
    return _series(0.8, 300, rng) | {"sample_weight": rng.lognormal(0, 0.7, 300)}


def _walk(rng: Rng, *, halves: bool = False) -> Rows:
    """A random walk whose steps are twice the size of the model's errors."""
    y = np.cumsum(2 * ar(rng, 0.7, 300))
    rows = {"y": y, "a": y + ar(rng, 0.7, 300), "time": np.arange(300)}
    return rows | {"by": rows["time"] // 150} if halves else rows


def _explained(rng: Rng) -> Rows:
    signal = 2 * ar(rng, 0.8, 300)
    return {"y": signal + ar(rng, 0.8, 300), "a": signal, "time": np.arange(300)}


_DAILY_GAP = float(ndtr(1.2 / 1.25**0.5) - ndtr(1 / 1.25**0.5))
CASES = [
    Case("MAE, independent, 100 steps", "mae", _MEAN_SIZE, partial(_series, 0.0, 100)),
    Case("MAE, AR 0.9, 300 steps", "mae", _MEAN_SIZE, partial(_series, 0.9, 300)),
    Case("RMSE, overlapping 12-step horizons", "rmse", 12**0.5, _overlapping),
    Case("MAE, ten seasons of 12", "mae", _MEAN_SIZE, _seasonal),
    Case("Accuracy, regimes of 20 in 600 steps", "accuracy", 0.8, partial(_regimes, 600, 20)),
    Case("AUC, 8 rows a step", "roc_auc", float(ndtr(1.3 / 2.36**0.5)), _drifting_auc),
    Case("MAE, null pair, AR 0.9", "mae", 0.0, _drifting_lead),
    Case("Accuracy gap, 10 rows a step", "accuracy", _DAILY_GAP, _daily_batches),
    Case("MAE, 20 series of 100", "mae", _MEAN_SIZE, partial(_panel, 20, 100, 0.25, "a")),
    Case("RMSE, null pair, 12 series of 60", "rmse", 0.0, partial(_panel, 12, 60, 0.2, "ab")),
    Case("MAE, shuffled, half the steps missing", "mae", _MEAN_SIZE, _uneven),
    Case("MAE, weighted, AR 0.8", "mae", _MEAN_SIZE, _weighted),
    Case("Median error, AR 0.8", "median_ae", float(ndtri(0.75)), partial(_series, 0.8, 300)),
    Case("R², AR 0.8", "r2", 0.8, _explained),
    Case("Bias, AR 0.8", "bias", 0.0, partial(_series, 0.8, 300)),
    Case("MASE, AR 0.7", "mase", 0.5, _walk),
    Case("MASE, in a slice", "mase", 0.5, partial(_walk, halves=True)),
]
HARD = [
    Case("RMSE, AR 0.97, 100 steps", "rmse", 1.0, partial(_series, 0.97, 100)),
    Case("Accuracy, regimes of 100 in 200 steps", "accuracy", 0.8, partial(_regimes, 200, 100)),
    Case("Accuracy 0.98, mistakes in bursts", "accuracy", 0.98, _bursts),
]


def limits(metric: str, rows: Rows) -> tuple[float, float]:
    role = "y_score" if metric == "roc_auc" else "y_pred"
    given = {name: column for name, column in rows.items() if name not in ("y", "a", "b")}
    found: te.Estimate | te.Difference
    if "b" in rows:
        race = te.compare(rows["y"], **{role: {m: rows[m] for m in "ab"}}, metrics=metric, **given)
        found = race.difference("a", "b")
    else:
        result = te.evaluate(rows["y"], **{role: rows["a"]}, metrics=metric, **given)
        found = result.estimate(slice=0 if "by" in rows else None)
    return found.low, found.high


def _influence(metric: str, y: Array, out: Array) -> tuple[float, Array]:
    """The score, and what each row adds to its error."""
    if metric == "roc_auc":
        wins = 1.0 * (out[y == 1, None] > out[y == 0])
        terms = np.zeros(y.size)
        for class_, own in enumerate((wins.mean(0), wins.mean(1))):
            terms[y == class_] = (own - wins.mean()) / own.size
        return wins.mean(), terms
    loss = 1.0 * (y == out) if metric == "accuracy" else np.abs(y - out) ** (2 if metric == "rmse" else 1)
    value, terms = loss.mean(), (loss - loss.mean()) / y.size
    return (value**0.5, terms / 2 / value**0.5) if metric == "rmse" else (value, terms)


def textbook(metric: str, rows: Rows, lags: int | None = None) -> tuple[float, float]:
    """Newey and West's interval on the steps' sums, by default with their rule for the lags."""
    value, terms = _influence(metric, rows["y"], rows["a"])
    if "b" in rows:
        other, other_terms = _influence(metric, rows["y"], rows["b"])
        value, terms = value - other, terms - other_terms
    sums = np.bincount(np.unique(rows["time"], return_inverse=True)[1], terms)
    lags = int(4 * (sums.size / 100) ** (2 / 9)) if lags is None else lags
    variance = sums @ sums + 2 * sum((1 - k / (lags + 1)) * sums[k:] @ sums[:-k] for k in range(1, lags + 1))
    return value - 1.96 * variance**0.5, value + 1.96 * variance**0.5


def reference(module: Any, metric: str, rows: Rows) -> tuple[float, float]:
    steps, outputs = np.unique(rows["time"], return_inverse=True)[1], [rows[m] for m in "ab" if m in rows]
    rule = module.time_gap if "b" in rows else module.time_interval
    return tuple(rule(metric, rows["y"], *outputs, steps, rows.get("groups"))[1:])


def _covered(found: Any, truth: float) -> float:
    low, high = np.array(found).T
    return 100 * float(np.mean((low <= truth) & (truth <= high)))


def coverage(count: int) -> Iterator[str]:
    header("Scenario", "trueerror", "Newey–West", "Independent steps", "Width over the reference's")
    module = reference_module("dependence")
    for case in (*CASES, *HARD):
        rng = np.random.default_rng(0)
        sets = [case.draw(rng) for _ in range(count)]
        found, peers, ratio = [limits(case.metric, rows) for rows in sets], [np.nan] * 2, np.nan
        if case.metric in _WITH_PEERS and "sample_weight" not in sets[0]:
            peers = [
                _covered([textbook(case.metric, s, lags) for s in sets], case.truth) for lags in (None, 0)
            ]
            if module is not None:
                theirs = [reference(module, case.metric, rows) for rows in sets[:100]]
                ratio = np.median(np.diff(found[:100])) / np.median(np.diff(theirs))
        ours, least = _covered(found, case.truth), 94 if "null pair" in case.name else 93
        line(
            case.name + " (hard)" * (case in HARD), ours, *peers, ratio if np.isnan(ratio) else f"{ratio:.2f}"
        )
        if case in CASES and (ours < least - slack(least, count) or abs(ratio - 1) > 0.15):
            yield f"over time: {case.name}"


class _Line:
    """Least squares on one column."""

    def __init__(self, column: int) -> None:
        self.column = column

    def fit(self, X: Array, y: Array) -> _Line:
        self.line_ = np.polyfit(X[:, self.column], y, 1)
        return self

    def predict(self, X: Array) -> Array:
        return np.polyval(self.line_, X[:, self.column])


def folds(count: int) -> Iterator[str]:
    """The true score is the mean over all draws: what these folds give on average. The two models are equal."""
    header("Folds forward in time, MAE", "Covers", "False wins")
    for rho, steps, k, gap in ((0.0, 330, 10, 0), (0.8, 330, 10, 0), (0.95, 330, 10, 10), (0.8, 180, 5, 5)):
        rng, found, wins = np.random.default_rng(0), [], 0
        for _ in range(count):
            *features, noise = ar(rng, rho, 3, steps)
            result = te.cross_validate(
                {"a": _Line(0), "b": _Line(1)}, np.transpose(features), sum(features) + noise,
                cv=te.Folds(k, time=np.arange(steps), gap=gap), metrics="mae", n_jobs=1,
            )  # fmt: skip
            found += [(e.value, e.low, e.high) for e in result.estimates if e.metric == "mae"]
            wins += result.differences[0].verdict != "undecided"
        values, name = np.array(found), f"AR {rho:g}, {steps} steps, {k} folds, gap {gap}"
        line(name, covered := _covered(values[:, 1:], values[:, 0].mean()), 100 * wins / count)
        if covered < 93 - slack(93, count) or 100 * wins / count > 6 + slack(6, count):
            yield f"folds in time: {name}"


def warnings(count: int) -> Iterator[str]:
    header("Errors of 200 dated rows, with no `time=`", "Warned")
    dates = np.datetime64("2024-01-01") + np.arange(200)
    for rho in (0.0, 0.3, 0.5, 0.9):
        rng = np.random.default_rng(0)
        results = (te.evaluate("y", "a", data=_series(rho, 200, rng) | {"time": dates}) for _ in range(count))
        warned = (
            100 * sum(any(f.code == "autocorrelated-errors" for f in r.findings) for r in results) / count
        )
        line(f"AR {rho:g}", warned)
        if (rho == 0 and warned > 1) or (rho >= 0.5 and warned < 95):
            yield f"warning of autocorrelation at AR {rho:g}"


def speed(size: int = 1_000_000) -> Iterator[str]:
    """Each call beside the same one without ``time=``."""
    header(f"{size:,} rows", "Plain, ms", "With `time=`, ms", "Times")
    rng, order = np.random.default_rng(0), np.arange(size)
    y, classes = np.cumsum(rng.standard_normal(size)), rng.integers(0, 2, size)
    a, b = y + ar(rng, 0.8, 2, size)
    one, score = partial(te.evaluate, y, a), 1 / (1 + np.exp(1 - 2 * classes - rng.standard_normal(size)))
    for name, call, time in (
        ("One series", one, order),
        ("One series, MAE alone", partial(one, metrics="mae"), order),
        ("Two models", partial(te.compare, y, {"a": a, "b": b}), order),
        ("Shuffled", one, rng.permutation(size)),
        ("Timestamps", one, np.datetime64("2024-01-01T00:00") + order),
        ("1,000 series", partial(one, groups=order // (size // 1000)), order % (size // 1000)),
        (
            "Scores of two classes, 100 rows a step",
            partial(te.evaluate, classes, y_score=score),
            order // 100,
        ),
    ):
        plain, timed = best_time(call), best_time(partial(call, time=time))
        line(name, round(1000 * plain), round(1000 * timed), timed / plain)
        if timed > 2 * plain:
            yield f"cost of time=: {name}"


if __name__ == "__main__":
    sections = {section.__name__: section for section in (coverage, folds, warnings, speed)}
    chosen = [name for name in sys.argv[1:] if name in sections] or sections
    draws = next((int(word) for word in sys.argv[1:] if word.isdigit()), 1000)
    missed = [miss for name in chosen for miss in (speed() if name == "speed" else sections[name](draws))]
    sys.exit(exit_code(missed))
