"""Every metric by name, and the default panel for each task."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from trueerror.data.rows import Dataset
from trueerror.errors import InputError
from trueerror.results.records import MetricInfo
from trueerror.scoring.metric import Measure, Metric, Rule, Setting
from trueerror.tasks.classification import cost, counts, probability, ranking, tables
from trueerror.tasks.custom import from_function
from trueerror.tasks.graded import metrics as grades
from trueerror.tasks.regression import metrics as regression
from trueerror.tasks.text.metrics import bleu, chrf, edits, meteor, rouge
from trueerror.wording import listed, option, suggestion

METRICS: tuple[Metric, ...] = (
    counts.ACCURACY,
    counts.ERROR_RATE,
    tables.BALANCED_ACCURACY,
    counts.PRECISION,
    counts.RECALL,
    counts.SPECIFICITY,
    counts.FPR,
    counts.FNR,
    counts.NPV,
    counts.F1,
    counts.FBETA,
    counts.JACCARD,
    tables.MCC,
    tables.KAPPA,
    cost.COST,
    *tables.AVERAGES,
    ranking.ROC_AUC,
    ranking.AVERAGE_PRECISION,
    ranking.TOP_K_ACCURACY,
    probability.LOG_LOSS,
    probability.BRIER,
    regression.MAE,
    regression.MSE,
    regression.RMSE,
    regression.R2,
    regression.ADJUSTED_R2,
    regression.MAPE,
    regression.MEDIAN_AE,
    bleu.BLEU,
    *bleu.BY_ORDER,
    chrf.CHRF,
    chrf.CHRF_PLUS,
    *rouge.ROUGES,
    meteor.METEOR,
    edits.EXACT_MATCH,
    edits.WER,
    edits.CER,
    grades.MEAN,
    grades.PERPLEXITY,
    grades.BITS_PER_BYTE,
)

# Names in common use for a metric with an option set.
SHORTHANDS = {"roc_auc_ovo": "roc_auc:multi_class=ovo", "f2": "fbeta:beta=2"} | {
    f"{metric.name.lower()}_{measure}": f"{metric.name}:measure={measure}"
    for metric in rouge.ROUGES
    for measure in rouge.MEASURES
}

_BY_NAME = {name.lower(): metric for metric in METRICS for name in (metric.name, *metric.aliases)}

# The panel for each task: from predictions, and ahead of those from scores.
_PANELS = {
    "binary": (
        ("balanced_accuracy", "accuracy", "precision", "recall", "specificity", "f1", "mcc"),
        ("roc_auc", "average_precision", "log_loss", "brier"),
    ),
    "multiclass": (("balanced_accuracy", "accuracy", "macro_f1", "mcc"), ("roc_auc", "log_loss")),
    "regression": (("rmse", "mae", "r2"), ()),
    "text": (("bleu", "chrf", "rouge1", "rouge2", "rougeL"), ()),
    "graded": (("mean",), ()),
}

Family = Literal["classes", "regression", "text", "graded"]
_FAMILIES: dict[str, Family] = {
    "labels": "classes",
    "scores": "classes",
    "probabilities": "classes",
    "numbers": "regression",
    "text": "text",
    "grades": "graded",
}


class Named(NamedTuple):
    metric: Metric
    options: Mapping[str, Any]


Wanted = Named | Callable[..., Any]


def parse(metrics: Any) -> list[Wanted]:
    """What ``metrics=`` asks for: one name or function, or several. None asks for nothing in particular."""
    if metrics is None:
        return []
    several = isinstance(metrics, Iterable) and not isinstance(metrics, str | Mapping)
    wanted = [item if callable(item) else _named(item) for item in (metrics if several else [metrics])]
    if not wanted:
        raise InputError(f"{option('metrics')} is empty. Name a metric, or leave it out for the usual ones.")
    return wanted


def _named(text: Any) -> Named:
    if not isinstance(text, str):
        raise InputError(f"A metric is a name or a function, but {option('metrics')} holds {text!r}.")
    written, _, options = text.partition(":")
    name = re.sub(r"[\s-]+", "_", written.strip().lower())
    if name in SHORTHANDS:
        return _named(f"{SHORTHANDS[name]},{options}")
    metric = _BY_NAME.get(name) or _BY_NAME.get(name.removesuffix("_score"))
    if metric is None:
        # A far guess would offer another metric in its place, as wer for ter.
        hint = suggestion(name, [*SHORTHANDS, *_BY_NAME], cutoff=0.82)
        hint = hint or f" The metrics are {', '.join(metric.name for metric in METRICS)}."
        raise InputError(
            f"There is no metric named {listed([written])}.{hint} In Python, any function f(y_true, y_pred) is a "
            "metric too, such as those of sklearn.metrics."
        )
    return Named(metric, dict(_option(metric, item) for item in re.split("[,:]", options) if item.strip()))


def _option(metric: Metric, item: str) -> tuple[str, Any]:
    key, _, text = (part.strip() for part in item.partition("="))
    if key not in metric.options:
        takes = f"It takes {listed(metric.options)}." if metric.options else "It takes none."
        raise InputError(f"The metric {metric.name!r} has no option {listed([key])}. {takes}")
    try:
        return key, metric.options[key].parse(text)
    except ValueError:
        expected = metric.options[key].expected
        raise InputError(
            f"The option {key} of {metric.name!r} must be {expected}, not {listed([text])}."
        ) from None


def family(wanted: Sequence[Wanted], costs: Any = None) -> Family | None:
    """The kind of task that the named metrics, or else the costs, are for."""
    kinds = {_FAMILIES[item.metric.needs]: item.metric.name for item in wanted if isinstance(item, Named)}
    if len(kinds) > 1:
        raise InputError(f"The metrics {listed(kinds.values())} are for different tasks. Ask for one kind.")
    return next(iter(kinds), None if costs is None else "classes")


def panel(setting: Setting, method: str) -> list[Wanted]:
    """The default metrics, with the main one first."""
    dataset = setting.dataset
    if dataset.metrics:
        return parse(dataset.metrics)
    rows = next(iter(dataset.models.values()))
    from_predictions, from_scores = _PANELS[dataset.schema.task]
    names = ["cost"] if setting.costs is not None else []
    if method.startswith("mcnemar") and dataset.schema.classes:
        names.append("accuracy")
    names += from_scores if len(rows.score) else ()
    if any(len(model.pred) for model in dataset.models.values()):
        names += from_predictions
        if dataset.schema.task == "multiclass" and dataset.schema.positive is not None:
            names += ("precision", "recall", "specificity", "f1")
    return parse(names)


def class_panel(setting: Setting) -> list[Measure]:
    """The metrics for the table per class."""
    schema, rows = setting.dataset.schema, next(iter(setting.dataset.models.values()))
    metrics = [counts.PRECISION, counts.RECALL, counts.F1] if len(rows.pred) else []
    if rows.score.ndim == 2:
        metrics.append(ranking.ROC_AUC)
    return [measure(Named(metric, {}), setting) for metric in metrics if schema.classes]


def described(measure: Measure) -> MetricInfo:
    """What a result keeps of a metric. Its aliases are the names that stand for it with these options."""
    metric, options = measure.metric, measure.name.removeprefix(measure.metric.name)
    short = (name for name, full in SHORTHANDS.items() if full == measure.name)
    aliases = (*(alias + options for alias in metric.aliases), *short)
    return MetricInfo(
        measure.name, measure.title, metric.meaning, metric.higher_is_better, aliases, measure.rule.signature
    )


def settle(wanted: Sequence[Wanted], setting: Setting) -> list[Measure]:
    """Each metric's rule for this data, once each and in the order asked."""
    measures: dict[str, Measure] = {}
    for item in wanted:
        if isinstance(item, Named):
            _check_applies(item.metric, setting.dataset)
            found = measure(item, setting)
        else:
            found = measure(Named(from_function(item, setting), {}), setting)
            while found.name in measures:
                found = found._replace(name=f"{found.name}_", title=f"{found.title}_")
        measures[found.name] = found
    return list(measures.values())


def measure(named: Named, setting: Setting) -> Measure:
    metric, options = named
    rule = metric.rule if isinstance(metric.rule, Rule) else metric.rule(setting, **options)
    if rule.higher_is_better not in (None, metric.higher_is_better):
        metric = replace(metric, higher_is_better=not metric.higher_is_better)
    if not options:
        return Measure(metric.name, metric.title, metric, rule)
    spelled = ",".join(f"{key}={value}".removesuffix(".0") for key, value in options.items())
    return Measure(f"{metric.name}:{spelled}", f"{metric.title} ({spelled})", metric, rule)


def _check_applies(metric: Metric, dataset: Dataset) -> None:
    schema, rows = dataset.schema, next(iter(dataset.models.values()))
    if _FAMILIES[metric.needs] != ("classes" if schema.classes else schema.task):
        usual = (
            "'mean' (the share that is right, for such marks)"
            if schema.task == "graded"
            else "another metric"
        )
        raise InputError(
            f"The metric {metric.name!r} scores {metric.needs}, but the task is {schema.task}. "
            f"Choose {usual}, or change {option('task')}."
        )
    if metric.needs in ("scores", "probabilities") and not len(rows.score):
        raise InputError(
            f"The metric {metric.name!r} needs the model's {metric.needs}, not its predicted classes. "
            f"Give them with {option('y_score')}."
        )
    if metric.of_one_class and schema.positive is None:
        average = f"ask for 'macro_{metric.name}', or " if f"macro_{metric.name}" in _BY_NAME else ""
        raise InputError(
            f"The metric {metric.name!r} is about one class, but there are {len(schema.classes):,} "
            f"({listed(schema.classes)}). To go on, {average}name the class with {option('pos_label')}."
        )
