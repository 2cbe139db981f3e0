"""CPU time on a million rows, with intervals, beside a peer's bare value. Exits with 1 if a target is missed.

python -m benchmarks.speed.calibration
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import partial
from unittest.mock import patch

import numpy as np
import statsmodels.api as sm
from scipy.special import logit
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

import trueerror as te
from benchmarks.coverage.risk_models import Rater, RiskModel
from benchmarks.scenarios import Design
from benchmarks.timing import best_time, exit_code, header, line
from trueerror.tasks.classification.task import Classification

ROWS = 1_000_000


def beside_peers() -> Iterator[str]:
    rng = np.random.default_rng(0)
    y, p = RiskModel(-1.0, stretch=1.4).draw(Design(ROWS), rng)
    grades, given = Rater((0.2,) * 5, 0.3).draw(Design(ROWS), rng)
    risks, labels = {"y_true": y, "y_score": p}, {"y_true": y, "y_pred": (p >= 0.5).astype(int)}

    def fit(**terms: object) -> object:
        return sm.GLM(y, family=sm.families.Binomial(), **terms).fit()

    peers: dict[str, tuple[dict[str, object], str, Callable[[], object]]] = {
        "calibration_slope": (
            risks,
            "statsmodels Logit",
            lambda: sm.Logit(y, sm.add_constant(logit(p))).fit(disp=0),
        ),
        "calibration_intercept": (risks, "statsmodels GLM", lambda: fit(exog=np.ones(ROWS), offset=logit(p))),
        "calibration_error": (
            risks,
            "calibration_curve",
            lambda: calibration_curve(y, p, n_bins=10, strategy="quantile"),
        ),
        "ece": (risks, "calibration_curve", lambda: calibration_curve(y, p, n_bins=15)),
        "oe_ratio": (risks, "calibration_curve, one bin", lambda: calibration_curve(y, p, n_bins=1)),
        "net_benefit:threshold=0.2": (risks, "confusion_matrix", lambda: sk.confusion_matrix(y, p >= 0.2)),
        "recall:specificity=0.9": (risks, "roc_curve", lambda: sk.roc_curve(y, p)),
        "precision:recall=0.9": (risks, "precision_recall_curve", lambda: sk.precision_recall_curve(y, p)),
        "positive_likelihood_ratio": (
            labels,
            "class_likelihood_ratios",
            lambda: sk.class_likelihood_ratios(**labels),
        ),
        "kappa:weights=quadratic": (
            {"y_true": grades, "y_pred": given},
            "cohen_kappa_score",
            lambda: sk.cohen_kappa_score(grades, given, weights="quadratic"),
        ),
    }
    header("Metric", "trueerror, ms", "Peer", "Peer, ms")
    for metric, (columns, name, peer) in peers.items():
        ours, theirs = (
            1000 * best_time(work) for work in (partial(te.evaluate, **columns, metrics=metric), peer)
        )
        line(f"`{metric}`", f"{ours:.0f}", name, f"{theirs:.0f}")
        if ours > theirs:
            yield metric


def default_panel() -> Iterator[str]:
    header(
        "Default panel", "Without the calibration check, ms", "Added by it, %: calibrated", "Miscalibrated"
    )
    for rows in (1000, 30_000, ROWS):
        added = []
        for model in (RiskModel(-1.0), RiskModel(-1.0, shift=1.0, stretch=1.6)):
            y, p = model.draw(Design(rows), np.random.default_rng(0))
            work, times = partial(te.evaluate, y, y_score=p), []
            for _ in range(15):
                with patch.object(Classification, "remarks", return_value=()):
                    without = best_time(work, 1)
                times.append((without, best_time(work, 1)))
            without, with_it = np.min(times, axis=0)
            added.append(100 * float(with_it / without - 1))
        line(f"{rows:,} rows", 1000 * float(without), *added)
        if max(added) > 15:
            yield f"default panel, {rows:,} rows"


if __name__ == "__main__":
    missed = [*beside_peers(), *default_panel()]
    sys.exit(exit_code(missed))
