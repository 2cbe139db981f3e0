"""Slow and plain definitions of the metrics for risk models, to test against."""

import numpy as np
from scipy.optimize import root
from scipy.special import expit, logit
from sklearn import metrics as sk


def _of_risks(function, **fixed):
    def reference(y, p, sample_weight):
        if p.ndim == 2:
            y, p = p.argmax(1) == y, p.max(1)
        return function(y, p, np.ones(len(y)) if sample_weight is None else sample_weight, **fixed)

    return reference


def _slope(y, p, w):
    x = np.array([np.ones(len(p)), logit(p)])
    return root(lambda b: x @ (w * (y - expit(b @ x))), [0, 1], tol=1e-14).x[1]


def _intercept(y, p, w):
    return root(lambda a: w @ (y - expit(a + logit(p))), 0, tol=1e-14).x[0]


def _ece(y, p, w, bins):
    inside = [(p > k / bins) & (p <= (k + 1) / bins) for k in range(bins)]
    return sum(abs(w[rows] @ (y - p)[rows]) for rows in inside) / w.sum()


def calibration_error(y, p, sample_weight, groups=None):
    """Over every pair of rows that share a bin and not a group."""
    y, p = (p.argmax(1) == y, p.max(1)) if p.ndim == 2 else (y, p)
    w = np.ones(len(y)) if sample_weight is None else sample_weight
    groups = np.arange(len(y)) if groups is None else groups
    bins = np.floor(10 * ((np.sign(p[:, None] - p) + 1) / 2 @ w) / w.sum() + 1e-9)
    pairs, square = np.outer(w, w) * (groups[:, None] != groups), 0.0
    for rows in (bins == k for k in np.unique(bins)):
        own, gaps = pairs[np.ix_(rows, rows)], (y - p)[rows]
        square += w[rows].sum() / w.sum() * (gaps @ own @ gaps) / own.sum()
    return np.sqrt(max(square, 0.0))


def _best(y, p, w, read, held, target):
    tpr, fpr = (np.array([w[(y == k) & (p >= cut)].sum() for cut in [*np.unique(p), 2]]) for k in (1, 0))
    scores = {
        "recall": tpr / tpr[0],
        "specificity": 1 - fpr / fpr[0],
        "precision": tpr / (tpr + fpr + 1e-300),
    }
    return scores[read][scores[held] >= target - 1e-12].max()


def _at_prevalence(y, p, sample_weight, prevalence, called):
    rates = sk.confusion_matrix(y, p, sample_weight=sample_weight, normalize="true")
    column = rates[:, called] * [1 - prevalence, prevalence]
    return column[called] / column.sum()


OF_PROBABILITIES = {
    "calibration_slope": _of_risks(_slope),
    "calibration_intercept": _of_risks(_intercept),
    "oe_ratio": _of_risks(lambda y, p, w: (w @ y) / (w @ p)),
    "ece:bins=10": _of_risks(_ece, bins=10),
}
OF_TWO_SCORES = {
    "net_benefit:threshold=0.3": _of_risks(
        lambda y, p, w: w @ ((p >= 0.3) * (y - (1 - y) * 3 / 7)) / w.sum()
    ),
    "recall:specificity=0.75": _of_risks(_best, read="recall", held="specificity", target=0.75),
    "specificity:recall=0.75": _of_risks(_best, read="specificity", held="recall", target=0.75),
    "precision:recall=0.75": _of_risks(_best, read="precision", held="recall", target=0.75),
}
OF_TWO_LABELS = {
    "positive_likelihood_ratio": lambda y, p, **weights: sk.class_likelihood_ratios(y, p, **weights)[0],
    "negative_likelihood_ratio": lambda y, p, **weights: sk.class_likelihood_ratios(y, p, **weights)[1],
    "precision:prevalence=0.02": lambda y, p, sample_weight: _at_prevalence(y, p, sample_weight, 0.02, 1),
    "npv:prevalence=0.2": lambda y, p, sample_weight: _at_prevalence(y, p, sample_weight, 0.2, 0),
}
OF_GRADES = {
    f"kappa:weights={kind}": lambda y, p, kind=kind, **weights: sk.cohen_kappa_score(
        y, p, weights=kind, **weights
    )
    for kind in ("linear", "quadratic")
}
