"""An interval from counts alone."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
from scipy.special import bdtr, ndtri

from trueerror.errors import InputError
from trueerror.io.labels import from_scalar
from trueerror.results.digits import with_interval
from trueerror.results.evaluation import Counts
from trueerror.results.finding import Finding
from trueerror.results.records import Estimate, MetricInfo
from trueerror.scoring.options import Options, method_name
from trueerror.stats.intervals import proportions
from trueerror.stats.roots import crossing


def interval(successes: int, trials: int, *, method: str = "auto", level: float = 0.95) -> Estimate:
    """The share ``successes / trials`` of independent trials, with its interval.

    Args:
        successes: How many trials succeeded.
        trials: How many there were.
        method: ``"auto"`` (Agresti-Coull), ``"wald"``, ``"wilson"``, ``"clopper_pearson"`` or ``"bootstrap"``.
        level: The confidence level.

    >>> errors = interval(12, 40, method="wald")
    >>> round(errors.low, 3), round(errors.high, 3)
    (0.158, 0.442)
    """
    options = Options.checked(level)
    name = method_name(method, ("auto", *proportions.METHODS, "bootstrap")).replace("auto", "agresti_coull")
    hits, total = _count("successes", successes), _count("trials", trials)
    if not hits <= total > 0:
        raise InputError(
            f"{hits:,} of {total:,} is no share: give the count first, and then a total of at least 1."
        )
    value = hits / total
    if name == "bootstrap":
        low, high = (
            _resampled_count(value, total, tail) / total for tail in (1 - options.tail, options.tail)
        )
    else:
        low, high = map(
            float, proportions.METHODS[name](np.array(value), np.array(1.0 * total), ndtri(options.tail))
        )
    return Estimate(None, None, None, "proportion", value, low, high, options.level, name, total, total)


def _count(name: str, value: Any) -> int:
    value = from_scalar(value)
    if not isinstance(value, Real) or not 0 <= float(value) < 2**31 or float(value) % 1:
        raise InputError(f"The {name} must be a whole number from 0 to {2**31 - 1:,}, not {value!r}.")
    return int(float(value))


def _resampled_count(share: float, trials: int, tail: float) -> int:
    """A quantile of the binomial distribution, which is what endless resamples would give."""
    return int(crossing(lambda count: bool(bdtr(int(count), trials, share) >= tail), 0.0, trials + 0.5))


def as_result(share: Estimate) -> Counts:
    shown = with_interval(share.value, share.low, share.high, least=3)
    message = (
        "the interval has no width because the trials all agree, which is no proof. Use the default method."
    )
    return Counts(
        summary=f"{round(share.value * share.rows):,} of {share.rows:,} is {shown}.",
        estimates=(share,),
        findings=(Finding("no-variation", "warning", message),) if share.low == share.high else (),
        metrics=(MetricInfo(share.metric, share.metric, "The share of the trials that were counted.", True),),
        settings={"level": share.level, "method": share.method},
    )
