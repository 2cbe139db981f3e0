"""Risk models and raters whose population scores are one-dimensional integrals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import root
from scipy.special import expit, ndtr, ndtri

from benchmarks.scenarios import Array, Design

_NORMAL = ndtri((np.arange(20_000) + 0.5) / 20_000)
_NODES, _MASSES = np.polynomial.hermite_e.hermegauss(41)


@dataclass(frozen=True)
class RiskModel:
    """True log odds are normal. The model sees them through ``noise``, and states shift + stretch times that."""

    centre: float
    spread: float = 1.3
    shift: float = 0.0
    stretch: float = 1.0
    noise: float = 0.0
    output = "y_score"

    def draw(self, design: Design, rng: np.random.Generator, *others: RiskModel) -> tuple[Array, ...]:
        """The truth, and then the risks of this model and of any others."""
        while True:
            odds = self.centre + self.spread * design.noise(rng)
            truth = (ndtr(design.noise(rng)) < expit(odds)).astype(int)
            if 2 <= truth.sum() <= truth.size - 2:
                return truth, *(own.stated(odds + own.noise * design.noise(rng)) for own in (self, *others))

    def stated(self, seen: Array) -> Array:
        return expit(self.shift + self.stretch * seen)

    def rival(self, worse: bool) -> tuple[RiskModel, RiskModel]:
        """Two models of the same events: equally good, or the second noisier and overconfident."""
        first = replace(self, noise=0.4)
        return first, replace(first, noise=0.9, stretch=1.2 * self.stretch) if worse else first

    @cached_property
    def population(self) -> tuple[Array, Array]:
        """Stated risks of equal mass in rising order, and the true risk at each."""
        width = np.hypot(self.spread, self.noise)
        unseen = self.spread * self.noise / width * _NODES
        real = (
            expit(self.centre + (self.spread**2 / width * _NORMAL)[:, None] + unseen)
            @ _MASSES
            / _MASSES.sum()
        )
        return self.stated(self.centre + width * _NORMAL), real

    def truth(self, metric: str) -> float:
        (told, real), (name, _, option) = self.population, metric.partition(":")
        key, at = option.partition("=")[0], float(option.partition("=")[2] or 0.5)
        x, rate = np.log(told / (1 - told)), real.mean()
        recall, alarms = (np.cumsum(own[::-1]) / own.sum() for own in (real, 1 - real))
        tpr, fpr = (own[np.count_nonzero(told >= 0.5)] for own in (recall, alarms))
        both = np.array([x**0, x])
        formulas = {
            "oe_ratio": lambda: rate / told.mean(),
            "calibration_slope": lambda: root(lambda b: both @ (real - expit(b @ both)), [0, 0.5]).x[1],
            "calibration_intercept": lambda: root(lambda a: np.mean(real - expit(a + x)), 0).x[0],
            "calibration_error": lambda: np.sqrt(np.mean((real - told).reshape(10, -1).mean(1) ** 2)),
            "ece": lambda: np.abs(np.bincount((told * 15).astype(int), real - told)).sum() / told.size,
            "net_benefit threshold": lambda: np.mean((told >= at) * (real - (1 - real) * at / (1 - at))),
            "recall specificity": lambda: np.interp(1 - at, alarms, recall),
            "specificity recall": lambda: 1 - np.interp(at, recall, alarms),
            "precision recall": lambda: at * rate / (at * rate + np.interp(at, recall, alarms) * (1 - rate)),
            "precision prevalence": lambda: at * tpr / (at * tpr + (1 - at) * fpr),
            "npv prevalence": lambda: (1 - at) * (1 - fpr) / ((1 - at) * (1 - fpr) + at * (1 - tpr)),
            "positive_likelihood_ratio": lambda: tpr / fpr,
            "negative_likelihood_ratio": lambda: (1 - tpr) / (1 - fpr),
        }
        return float(formulas[f"{name} {key}".strip()]())


@dataclass(frozen=True)
class Rater:
    """Each step further from the true grade is ``decay`` times as likely, and a ``wild`` share is a blind guess."""

    shares: Sequence[float]
    decay: float
    wild: float = 0.0
    output = "y_pred"

    @property
    def steps(self) -> Array:
        return np.abs(np.arange(len(self.shares))[:, None] - np.arange(len(self.shares)))

    @property
    def rates(self) -> Array:
        near = self.decay**self.steps
        return (1 - self.wild) * near / near.sum(1, keepdims=True) + self.wild / len(self.shares)

    def draw(self, design: Design, rng: np.random.Generator, *others: Rater) -> tuple[Array, ...]:
        truth = design.classes(rng, self.shares)
        borders = (own.rates.cumsum(1)[truth, :-1] for own in (self, *others))
        return truth, *((ndtr(design.noise(rng))[:, None] > own).sum(1) for own in borders)

    def rival(self, worse: bool) -> tuple[Rater, Rater]:
        return self, replace(self, decay=self.decay + 0.1 * worse)

    def truth(self, metric: str) -> float:
        table, costs = (
            np.array(self.shares)[:, None] * self.rates,
            self.steps ** (1 + ("quadratic" in metric)),
        )
        return float(1 - (table * costs).sum() / (table.sum(1) @ costs @ table.sum(0)))


Model = RiskModel | Rater

# The design, and the standard deviation of the log of the weights.
DESIGNS = {
    "100 rows": (Design(100), 0.0),
    "1,000 rows": (Design(1000), 0.0),
    "50 unequal groups": (Design(1000, 50, 0.8), 0.0),
    "400 weighted rows": (Design(400), 0.7),
}
_RISKS = (RiskModel(-1.0), RiskModel(-2.5, shift=-0.3), RiskModel(0.5, 0.8, -0.8, 1 / 0.6))
_TESTS = (RiskModel(0.0, 1.5), RiskModel(-3.0, 3.0), RiskModel(-1.0, 1.0))
_EVEN, _SKEWED = (0.2,) * 5, (0.55, 0.2, 0.12, 0.08, 0.05)
_RATERS = (Rater(_EVEN, 0.4), Rater(_SKEWED, 0.15, 0.03), Rater(_EVEN, 0.02, 0.03))

MODELS: dict[str, Sequence[Model]] = {
    **dict.fromkeys(
        ("oe_ratio", "calibration_slope", "calibration_intercept", "calibration_error", "ece"), _RISKS
    ),
    **dict.fromkeys(("net_benefit:threshold=0.05", "net_benefit:threshold=0.3"), _RISKS),
    **dict.fromkeys(("recall:specificity=0.9", "specificity:recall=0.9", "precision:recall=0.8"), _TESTS),
    **dict.fromkeys(("positive_likelihood_ratio", "negative_likelihood_ratio"), _TESTS),
    **dict.fromkeys(("precision:prevalence=0.02", "npv:prevalence=0.3"), _TESTS),
    **dict.fromkeys(("kappa:weights=quadratic", "kappa:weights=linear"), _RATERS),
}


def stacked_draws(models: Sequence[Any], design: Design, unevenness: float, count: int) -> dict[str, Any]:
    """The arguments for ``count`` draws, each as one slice. The outputs are those of the models a and b."""
    rng, size = np.random.default_rng(0), design.labels().size
    truth, *outputs = np.hstack([np.array(models[0].draw(design, rng, *models[1:])) for _ in range(count)])
    return {
        "y_true": truth.astype(int),
        models[0].output: dict(zip("ab", outputs, strict=False)) if len(models) > 1 else outputs[0],
        "groups": np.tile(design.labels(), count) if design.groups else None,
        "sample_weight": rng.lognormal(0, unevenness, truth.size) if unevenness else None,
        "by": np.repeat(np.arange(count), size),
    }
