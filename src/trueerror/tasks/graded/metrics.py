"""Items that are already marked: the mean of their grades, or the perplexity of their log-likelihoods."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from trueerror.data.rows import Dataset, Rows
from trueerror.errors import InputError
from trueerror.results.finding import Finding
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Metric, Rule, Setting, number, one_of
from trueerror.scoring.tally import summed
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import BoundedMean, Loss, Proportion
from trueerror.stats.means import Mean, mean_of
from trueerror.tasks.graded.estimator import MeanGrade, questions_of
from trueerror.tasks.graded.judged import JudgedMean
from trueerror.wording import listed, option

_USUAL_TOPS = (1.0, 5.0, 10.0, 100.0)
_HIGHER_ASSUMED = "Higher was taken as better; if lower is, ask for the metric 'mean:better=lower'."


@summed
def _grade(rows: Rows) -> Mean:
    return Mean(rows.pred)


_SHARE = Proportion(lambda n: n.amount, lambda n: n.rows, paired=True)
# The mean of grades that are all 0 or 1, and of those that run from 0 to 1.
OF_MARKS = MeanGrade(_grade, _SHARE.share, _SHARE)
OF_SHARES = MeanGrade(_grade, mean_of, BoundedMean())


def _human_marks(dataset: Dataset) -> list[Array]:
    """Each model's, where a judge is to be corrected by them."""
    columns = (questions_of(rows).human for rows in dataset.models.values())
    return [own[~np.isnan(own)] for own in columns if own is not None]


def judge_shares_scale(dataset: Dataset, scale: tuple[float, float]) -> bool:
    """Whether the judge's marks look to be on people's ``scale``."""
    grades = [rows.pred for rows in dataset.models.values()]
    least, most = min(float(g.min()) for g in grades), max(float(g.max()) for g in grades)
    return scale[0] <= least and most <= scale[1] and _usual_scale(least, most)[1] > scale[1] / 2


def _mean(
    setting: Setting, low: float | None = None, high: float | None = None, better: str | None = None
) -> Rule:
    check_logged_kind(setting, "mean")
    human = _human_marks(setting.dataset)
    grades = human or [rows.pred for rows in setting.dataset.models.values()]
    least, most = min(float(g.min()) for g in grades), max(float(g.max()) for g in grades)
    ends = _usual_scale(least, most)
    guessed = low is None or high is None
    # Grades that fit none of the usual scales show only how far they happened to go.
    is_open = least < 0 or most > 100
    open_ends = (
        low is None and is_open and least != 0,
        high is None and (is_open or ends[1] not in _USUAL_TOPS),
    )
    low, high = ends[0] if low is None else low, ends[1] if high is None else high
    if not low <= least <= most <= high or low == high:
        raise InputError(
            f"The {'human marks' if human else 'grades'} run from {least:g} to {most:g}, which does not fit a "
            f"scale from {low:g} to {high:g}. Give the scale's two ends, as in 'mean:low=1,high=5'."
        )
    findings = tuple(_about_scale(setting, grades, low, high)) if guessed and (low, high) != (0, 1) else ()
    if human:
        rule = Rule(JudgedMean((low, high)), (low, high), findings=findings)
    elif (low, high) == (0, 1) and all(((g == 0) | (g == 1)).all() for g in grades):
        rule = Rule(OF_MARKS)
    else:
        rule = Rule(
            MeanGrade(_grade, mean_of, BoundedMean(low, high), scale=(low, high)),
            (low, high),
            findings=findings,
        )
    # A log may say which way its grades point.
    better = better or ("lower" if "mean:better=lower" in setting.dataset.metrics else None)
    # Costs and times may stay below 1 too, but marks reach it, or are all 0 or a half.
    are_marks = (low, high) == (0, 1) and (most == 1 or all(np.isin(g, (0, 0.5)).all() for g in grades))
    caveat = _HIGHER_ASSUMED if better is None and guessed and not are_marks else ""
    return rule._replace(higher_is_better=better != "lower", caveat=caveat, open_ends=open_ends)


def _usual_scale(least: float, most: float) -> tuple[float, float]:
    """A sample easily misses a judge's rare lowest mark, so the range of its grades would be too narrow."""
    if least < 0 or most > 100:
        return (least, most) if least < most else (min(0.0, most), max(0.0, most))
    if most <= 1:
        return 0.0, 1.0
    top = next((top for top in _USUAL_TOPS if 0.6 * top <= most <= top), most)
    return 1.0 if least >= 1 and top <= 10 else 0.0, top


def _about_scale(setting: Setting, grades: list[Array], low: float, high: float) -> Iterator[Finding]:
    message = (
        f"took the scale to run from {low:g} to {high:g}, going by the grades given. The intervals depend on it, so "
        "if that is wrong give its ends, as in 'mean:low=1,high=7'."
    )
    yield Finding("scale-assumed", "note", message)
    models = zip(setting.dataset.models, grades, strict=True)
    narrow = [name for name, own in models if own.min() >= 0 and 0 < own.max() <= 1]
    if narrow and (most := max(own.max() for own in grades)) >= 5:
        message = (
            f"the grades of {listed(narrow)} stay within 0 to 1, while others reach {most:g}. If they are on "
            "different scales, the gaps mean nothing: put them on one."
        )
        yield Finding("grade-scales-differ", "warning", message)


def check_logged_kind(setting: Setting, name: str) -> None:
    """A log's likelihoods are per word or per byte, so they fit only the metric that they were logged for."""
    logged = [metric for metric in setting.dataset.metrics if metric in ("perplexity", "bits_per_byte")]
    if logged and name not in logged:
        raise InputError(
            f"The grade taken from the logs is scored as {logged[0]!r}, and does not give {name!r}. Leave "
            f"{option('metrics')} out, and choose what to score with {option('grades')}."
        )


def _surprise(sums: Mean) -> Array:
    return -mean_of(sums)


def _of_likelihoods(setting: Setting, metric: str, then: Callable[[Array], Array], least: float) -> Rule:
    check_logged_kind(setting, metric)
    for name, rows in setting.dataset.models.items():
        if rows.pred.max() > 0:
            raise InputError(
                f"This metric takes grades that are log-likelihoods, which are never above 0, but {name!r} has "
                f"{rows.pred.max():g}. For marks, use 'mean'."
            )
    return Rule(Sums(_grade, lambda sums: then(_surprise(sums)), Loss(_surprise, then)), (least, np.inf))


MEAN = Metric(
    name="mean",
    title="mean grade",
    meaning="The average grade of the items: for right or wrong, the share that are right.",
    needs="grades",
    rule=_mean,
    options={"low": number(), "high": number(), "better": one_of("higher", "lower")},
    undefined_when="no item has a human mark, or the values are too large to add up",
    unit="grade",
)
PERPLEXITY = Metric(
    name="perplexity",
    title="perplexity",
    meaning="How many equally likely choices the model is, in effect, guessing among. Lower is better.",
    needs="grades",
    rule=partial(_of_likelihoods, metric="perplexity", then=np.exp, least=1.0),
    higher_is_better=False,
    unit="perplexity",
)
BITS_PER_BYTE = Metric(
    name="bits_per_byte",
    title="bits per byte",
    meaning="The bits that the model needs to encode one byte of the text. Lower is better.",
    needs="grades",
    rule=partial(_of_likelihoods, metric="bits_per_byte", then=lambda nats: nats / math.log(2), least=0.0),
    higher_is_better=False,
    unit="bits",
)
