"""Coverage, false wins and speed of the forecasters' metrics, the deviances, D² and the averages over classes.

python -m benchmarks.coverage.usual_metrics [DRAWS]

The true score is that of two million rows.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import stats
from scipy.special import expit, ndtr, ndtri, softmax
from sklearn import metrics as sk

import trueerror as te
from benchmarks import simulate
from benchmarks.scenarios import Array, Design, Scenario
from benchmarks.timing import best_time, exit_code, header, line

Columns = Callable[[np.random.Generator, Design], dict[str, Array]]
DESIGNS = {
    "30 rows": Design(30),
    "100 rows": Design(100),
    "1,000 rows": Design(1000),
    "15 groups": Design(450, 15),
    "100 unequal groups": Design(1000, 100, 1.0),
}


def amounts(rng: np.random.Generator, design: Design) -> dict[str, Array]:
    """Skewed amounts, with errors that grow with them."""
    pred = np.exp(2 + 0.5 * design.noise(rng))
    return {"y_true": pred * np.exp(0.3 * design.noise(rng)), "y_pred": pred}


def classes(rng: np.random.Generator, design: Design) -> dict[str, Array]:
    truth = np.searchsorted([0.5, 0.8], ndtr(design.noise(rng)))
    scores = softmax(
        1.5 * (np.column_stack([design.noise(rng) for _ in range(3)]) + 1.5 * np.eye(3)[truth]), axis=1
    )
    return {"y_true": truth, "y_pred": scores.argmax(1), "y_score": scores}


def risks(rng: np.random.Generator, design: Design) -> dict[str, Array]:
    truth = design.noise(rng) < ndtri(0.35)
    return {"y_true": 1 * truth, "y_score": expit(1.2 * (design.noise(rng) + 1.2 * truth) - 1.3)}


def _smape(y: Array, p: Array) -> float:
    return float(np.mean(2 * np.abs(y - p) / (np.abs(y) + np.abs(p))))


METRICS: dict[str, tuple[Columns, str, Callable[..., float]]] = {
    "pinball:quantile=0.9": (amounts, "y_pred", partial(sk.mean_pinball_loss, alpha=0.9)),
    "msle": (amounts, "y_pred", sk.mean_squared_log_error),
    "rmsle": (amounts, "y_pred", sk.root_mean_squared_log_error),
    "poisson_deviance": (amounts, "y_pred", sk.mean_poisson_deviance),
    "gamma_deviance": (amounts, "y_pred", sk.mean_gamma_deviance),
    "explained_variance": (amounts, "y_pred", sk.explained_variance_score),
    "d2_absolute_error": (amounts, "y_pred", sk.d2_absolute_error_score),
    "smape": (amounts, "y_pred", _smape),
    "wape": (amounts, "y_pred", lambda y, p: np.abs(y - p).sum() / np.abs(y).sum()),
    "bias": (amounts, "y_pred", lambda y, p: np.mean(p - y)),
    "pearson": (amounts, "y_pred", lambda y, p: stats.pearsonr(y, p).statistic),
    "spearman": (amounts, "y_pred", lambda y, p: stats.spearmanr(y, p).statistic),
    "d2_log_loss": (risks, "y_score", sk.d2_log_loss_score),
    # Looked up late, since scikit-learn 1.7 lacks it.
    "d2_brier": (risks, "y_score", lambda *given, **options: sk.d2_brier_score(*given, **options)),
    "macro_fbeta:beta=2": (classes, "y_pred", partial(sk.fbeta_score, beta=2, average="macro")),
    "weighted_fbeta:beta=2": (classes, "y_pred", partial(sk.fbeta_score, beta=2, average="weighted")),
    "macro_jaccard": (classes, "y_pred", partial(sk.jaccard_score, average="macro")),
    "weighted_jaccard": (classes, "y_pred", partial(sk.jaccard_score, average="weighted")),
    "micro_jaccard": (classes, "y_pred", partial(sk.jaccard_score, average="micro")),
    "roc_auc_ovr_weighted": (
        classes,
        "y_score",
        partial(sk.roc_auc_score, multi_class="ovr", average="weighted"),
    ),
    "roc_auc_ovo_weighted": (
        classes,
        "y_score",
        partial(sk.roc_auc_score, multi_class="ovo", average="weighted"),
    ),
}


def _drawn(metric: str, design: Design, rng: np.random.Generator) -> dict[str, Array]:
    columns, output, _ = METRICS[metric]
    found = columns(rng, design)
    return design.pack(y_true=found["y_true"], **{output: found[output]})


def coverage(count: int) -> Iterator[str]:
    header("Metric", *DESIGNS)
    for metric, (_, _, peer) in METRICS.items():
        truth, cells = peer(*_drawn(metric, Design(2_000_000), np.random.default_rng(0)).values()), []
        for name, design in DESIGNS.items():
            scenario = Scenario(f"{metric}, {name}", metric, partial(_drawn, metric, design), truth)
            cells.append(simulate.coverage(simulate.limits(scenario, simulate.draws(scenario, count)), truth))
            if cells[-1] < 93 - simulate.slack(93, count):
                yield scenario.name
        line(f"`{metric}`", *cells)


def false_wins(count: int) -> Iterator[str]:
    """Two models with equally large errors, one as much too high as the other is too low."""
    header("False wins", *DESIGNS)
    for metric in ("bias", "pearson", "spearman", "explained_variance", "d2_absolute_error", "wape"):
        rng, cells = np.random.default_rng(0), []
        for name, design in DESIGNS.items():
            sets = []
            for _ in range(count):
                truth, shared, a, b = (design.noise(rng) for _ in range(4))
                sets.append(
                    design.pack(
                        y_true=2 * truth, a=2 * truth + shared + a + 0.2, b=2 * truth + shared + b - 0.2
                    )
                )
            cells.append(simulate.wins(simulate.verdicts(metric, sets)))
            if cells[-1] > 6 + simulate.slack(6, count):
                yield f"false wins: {metric}, {name}"
        line(f"`{metric}`", *cells)


def speed() -> None:
    header("A million rows", "Ours with an interval, ms", "The peer without, ms")
    for metric, (_, _, peer) in METRICS.items():
        rows = _drawn(metric, Design(1_000_000), np.random.default_rng(0))
        ours, theirs = partial(te.evaluate, **rows, metrics=metric), partial(peer, *rows.values())
        line(f"`{metric}`", 1000 * best_time(ours), 1000 * best_time(theirs))


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 1000
    missed = [*coverage(draws), *false_wins(draws)]
    speed()
    sys.exit(exit_code(missed))
