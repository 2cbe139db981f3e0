"""The methods paragraph: what a paper has to say for a result to be reproduced."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from trueerror.report import arena, slices
from trueerror.report.designs import design_sentences
from trueerror.report.labels import label
from trueerror.report.lookup import metric_titles_by
from trueerror.report.method import design_phrases
from trueerror.report.phrases import cost_phrases, rows_in_groups
from trueerror.report.series import time_methods
from trueerror.results.arena import Arena
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.decisions import Plan, Ranking
from trueerror.results.digits import counted, level_name, plural
from trueerror.results.evaluation import Scores
from trueerror.results.models import Selection, Tuning, how_to_repeat
from trueerror.results.records import Difference, Estimate
from trueerror.results.tracking import Board, Monitoring
from trueerror.wording import joined

_MOST_NAMED = 6
_METHODS = {
    "agresti_coull": "the Agresti-Coull method on the effective sample size",
    "wald": "the Wald method",
    "wilson": "Wilson's score method",
    "clopper_pearson": "the Clopper-Pearson method",
    "delong": "DeLong's method",
    "bootstrap": "the percentile bootstrap",
    "expanded_bootstrap": "the expanded percentile bootstrap",
    "logit_jackknife": "the jackknife on the logit scale",
    "log_jackknife": "the jackknife on the log scale",
    "smoothed_table": "the jackknife on a smoothed confusion matrix",
    "smoothed_labels": "the jackknife on the mean of the labels' smoothed scores",
    "bounded_t": "Student's t with pseudo-observations at the ends of the scale",
    "stratified_t": "Student's t, stratified by task, with pseudo-observations at the ends of the scale",
    "skewed_t": "Student's t with a correction for skew",
    "fisher_jackknife": "the jackknife on Fisher's z scale",
    "lower_bound": "the largest error seen, as a lower limit alone",
    "obuchowski_rockette": "Obuchowski and Rockette's method, over runs and rows",
    "t": "Student's t",
    "prediction_powered": "prediction-powered inference with pseudo-observations, from the judge and the human marks",
    "jackknife": "the jackknife",
    "debiased_score": "a score test for the debiased squared error",
    "bias_bounded": "the jackknife, with the lower limit moved down by the estimated bias",
    "woodruff": "Woodruff's method, which allows for the estimated threshold",
    "mover_ratio": "Fieller's method with recovered variances (MOVER)",
    "order_statistics": "order statistics",
    "nadeau_bengio": "Nadeau and Bengio's corrected resampled t",
    "paired_jackknife": "a t test with the paired jackknife's standard error",
    "one_step_jackknife": "the one-step jackknife",
    "two_way_jackknife": "the one-step jackknife with two-way clustering",
    "mover": "the recovery of variance estimates (MOVER)",
    "mcnemar_exact": "McNemar's exact test",
    "mcnemar_midp": "McNemar's mid-p test",
    "mcnemar_chi2": "McNemar's chi-squared test",
    "friedman_z": "the normal approximation for mean ranks",
    "unpaired": "the two scores' own intervals, allowing for any correlation",
}
_TASKS = {
    "binary": "binary classification",
    "multiclass": "classification",
    "multilabel": "multi-label classification",
    "spans": "span tagging",
    "text": "text generation",
    "graded": "graded items",
}


def methods(result: Result) -> str:
    sentences = [
        *(arena.methods(result) if isinstance(result, Arena) else _of_scores(result)),
        *(f"The signature of {info.title} is {info.signature}." for info in result.metrics if info.signature),
        f"Computed with trueerror {result.version}.",
    ]
    return " ".join(filter(None, sentences))


def _of_scores(result: Result) -> Iterator[str]:
    for part in (
        _protocol,
        _data,
        _choices,
        _design,
        _intervals,
        _grades,
        _tests,
        _gate,
        slices.methods,
        design_sentences,
    ):
        yield from part(result)


def _protocol(result: Result) -> Iterator[str]:
    if isinstance(result, Selection):
        parts, compared = result.split.parts, result.comparison
        yield f"The rows were split into {joined(f'{part.name} ({part.rows:,})' for part in parts)}."
        if result.sites:
            yield "Each of these sites was scored by a model that was chosen, tuned and fitted without it."
        yield f"Scores of {joined(map(label, compared.models))} came from {compared.settings['folds']}."
        yield result.cv_because.removesuffix(how_to_repeat(result.cv))
        yield f"The chosen model was {label(result.chosen)}."
    tuning = result.tuning if isinstance(result, Selection) else result
    if isinstance(tuning, Tuning):
        yield f"Tuning tried {counted(len(tuning.trials), 'setting')} of {label(tuning.name)}."
        yield "Of those tied with the best, the one with the smallest gap between training and validation was chosen."


def _data(result: Result) -> Iterator[str]:
    if (data := result.data) is None:
        return
    about = [
        _TASKS.get(data.task, data.task)
        + (f" into {len(data.classes):,} classes" if data.task == "multiclass" else ""),
        data.truth_name and f"truth in '{label(data.truth_name)}'",
        data.positive is not None and f"positive class '{label(data.positive)}'",
        data.fingerprint and f"data fingerprint {data.fingerprint}",
        data.split_fingerprint and f"split fingerprint {data.split_fingerprint}",
    ]
    opening = "The test part held" if isinstance(result, Selection) and not result.sites else "The data were"
    yield (
        f"{opening} {rows_in_groups(data.rows, data.groups, data.row_noun)} ("
        f"{'; '.join(part for part in about if part)})."
    )
    if data.steps is not None:
        yield from time_methods(result)
    elif data.groups is None:
        within = " within each site" * bool(data.sites_name)
        yield f"{plural(data.row_noun).capitalize()} were taken to be independent{within}."
    else:
        named = "" if data.groups_name in (None, "groups") else f" ('{label(str(data.groups_name))}')"
        yield f"The group{named} was the independent unit."
    if data.weights_name is not None:
        yield f"Rows carried the sampling weights in '{label(data.weights_name)}'."


def _choices(result: Result) -> Iterator[str]:
    settings = result.settings
    if settings.get("threshold") is not None:
        yield f"Rows that scored at least {settings['threshold']:.6g} were predicted positive."
    if settings.get("thresholds"):
        yield "Each label was predicted from a threshold of its own, which the saved JSON holds."
    if settings.get("scored_on"):
        demand = f" under the constraint {settings['constraint']}" if settings.get("constraint") else ""
        yield f"The threshold was chosen{demand} on validation rows, and scored on {settings['scored_on']}."
    if prices := cost_phrases(result):
        yield f"The costs were {joined(prices)}."
    if isinstance(result, Plan):
        yield result.summary.partition("\n")[0]
        yield f"Sizes follow from the normal approximation, two-sided, at the {level_name(settings['level'])} level."


def _design(result: Result) -> Iterator[str]:
    already_said = f"split fingerprint {result.data and result.data.split_fingerprint}"
    if phrases := [phrase for phrase in design_phrases(result) if phrase != already_said]:
        yield f"Design: {'; '.join(phrases)}."


def _method_words(method: str) -> str:
    name = method.removesuffix("_adjusted")
    words = _METHODS.get(name, f"the {name.replace('_', ' ')} method")
    return words if name == method else f"{words}, adjusted for the design"


def _by_method(result: Result, lines: Iterable[Estimate | Difference]) -> str:
    """The methods behind these lines and, where there are several, the metrics of each."""
    uncertain = (e for e in lines if e.method not in ("none", "exact") and not e.undefined_because)
    metrics = metric_titles_by(result, ((_method_words(e.method), e.metric) for e in uncertain))
    if len(metrics) == 1:
        return next(iter(metrics))
    return "; ".join(f"{words} for {joined(titles)}" for words, titles in metrics.items())


def _intervals(result: Result) -> Iterator[str]:
    if result.metrics:
        yield f"The {'main ' * (len(result.metrics) > 1)}metric was {result.metrics[0].title}."
    if named := _by_method(result, result.estimates):
        yield f"{level_name(result.estimates[0].level)} confidence intervals came from {named}."
    if (tried := result.settings.get("models_tried", 1)) > 1 and result.settings.get("looks", 1) > 1:
        yield f"That level is Bonferroni's correction for the {tried:,} models that were scored on this test set."
    if any("bootstrap" in line.method for line in result.estimates):
        yield f"Resampling used the seed {result.settings.get('random_state')}."
    if result.baselines:
        yield f"The baseline for {result.metrics[0].title} was {label(str(result.baselines[0].model))}."


def _grades(result: Result) -> Iterator[str]:
    if any(info.name.startswith(("pass@", "pass^")) for info in result.metrics):
        yield "Pass rates were each problem's unbiased estimate from all its samples, averaged over the problems."
    if isinstance(result, Scores) and result.judges:
        marks = joined(f"{own.labelled:,} for {label(own.model)}" for own in result.judges[:_MOST_NAMED])
        yield f"The items that people marked ({marks}) were taken to be a random sample of all the items."


def _gate(result: Result) -> Iterator[str]:
    if isinstance(result, Comparison) and result.gate is not None:
        rule = "superiority" if result.gate.requirement == "better" else "non-inferiority within the margin"
        has_gaps = result.incomplete is not None and bool(result.incomplete.worst_case)
        worst = ", and again with every missing mark set against the candidate" * has_gaps
        yield f"The gate required {rule} on the main metric{worst}."


def _tests(result: Result) -> Iterator[str]:
    if isinstance(result, Ranking):
        test = result.friedman
        yield (
            f"Models were ranked within each of {counted(result.settings['tasks'], 'task')}. Friedman's test, with "
            f"Iman and Davenport's correction, gave F = {test.f:.3g} (p = {test.p_value:.2g}), and Nemenyi's "
            f"critical difference is {test.critical_difference:.2f}."
        )
    if isinstance(result, Comparison) and (named := _by_method(result, result.differences)):
        yield f"Differences were tested, two-sided, by {named}."
        if (count := len(result.models)) > 2:
            pairs = count * (count - 1) // 2
            yield f"Verdicts follow Holm's correction over the {pairs:,} pairs in each metric and slice."
        if len(result.metrics) > 1 or any(gap.slice for gap in result.differences):
            yield "Tests on other metrics and in slices were exploratory, with no correction for their number."
        if result.settings.get("margin") is not None:
            yield f"Models were called equivalent where the interval lay within ±{result.settings['margin']:g}."
    if isinstance(result, Monitoring):
        yield f"Each window was set against the worse limit of the test set's score, {result.test_score}."
    if isinstance(result, Board) and result.closed:
        yield "Ranks came from two-sided paired tests of every pair of teams on the hidden rows."
