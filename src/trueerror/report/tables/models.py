"""The tables of cross-validations, tunings, diagnoses and selections."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from trueerror.report.phrases import left_out
from trueerror.report.tables import comparison, evaluation, splits
from trueerror.report.tables.table import FEW_MODELS, MOST_LINES, ReportTable, marked
from trueerror.results.evaluation import Evaluation
from trueerror.results.model_records import Trial, beside
from trueerror.results.models import CrossValidation, Diagnosis, Selection, Tuning
from trueerror.results.verdicts import sentence


def cross_validation(result: CrossValidation) -> Iterator[ReportTable]:
    yield from _means(result)
    yield _beside_the_mean(result)
    yield from _folds(result)


def diagnosis(result: Diagnosis) -> list[ReportTable]:
    return [_references(result), _learning_curve(result)]


def _means(result: CrossValidation) -> list[ReportTable]:
    """As for a comparison or an evaluation, but without the pooled confusion matrix."""
    if len(result.models) == 1:
        alone: Evaluation = result[result.models[0]]
        return list(evaluation.tables(replace(alone, confusions=())))
    return list(comparison.tables(result))


def _beside_the_mean(result: CrossValidation) -> ReportTable:
    """The pooled score, the training score and the time of a fit."""
    several, main = len(result.folds) > 1, result.metrics[0]

    def line(label: str, model: str, metric: str) -> list[str]:
        training = result.training_score(metric, model)
        pooled = [str(result.pooled_score(metric, model))] if several else []
        return [label, *pooled, beside(training.value, result[model][metric])]

    header = ["", *(["pooled"] if several else []), "training"]
    title = "Out-of-fold predictions pooled, and training rows" if several else "On the training rows"
    if len(result.models) == 1:
        (model,) = result.models
        lines = [line(info.title, model, info.name) for info in result.metrics]
        return ReportTable(title, header, lines, note=f"One fit takes {_seconds(result.fit_seconds[model])}.")
    lines = [[*line(name, name, main.name), _seconds(result.fit_seconds[name])] for name in result.models]
    return ReportTable(f"{title}: {main.title}", [*header, "one fit"], lines)


def _seconds(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{max(1000 * seconds, 1):.0f} ms"


def _folds(result: CrossValidation) -> Iterator[ReportTable]:
    if len(result.folds) < 2:
        return
    main = result.metrics[0]
    scores = [line for line in result.fold_scores if line.metric == main.name][:FEW_MODELS]
    means = [result[line.model][main.name] for line in scores]
    shown = [(place, fold) for place, fold in enumerate(result.folds) if fold.repeat == 1][:MOST_LINES]
    lines = [
        [
            fold.label or str(fold.number),
            f"{fold.validation_rows:,}",
            *(beside(line.validation[place], mean) for line, mean in zip(scores, means, strict=True)),
        ]
        for place, fold in shown
    ]
    header = ["", "rows", *(line.model for line in scores)]
    note = left_out(len(result.folds) - len(shown), "more folds")
    yield ReportTable(f"{sentence(main.title)} in each fold", header, lines, note=note).with_notes(
        left_out(len(result.models) - FEW_MODELS, "more models")
    )


def tuning(result: Tuning) -> ReportTable:
    main, trials = result.metrics[0], result.trials
    names = short_names(result)
    places: Sequence[int] = range(len(trials))
    if len(trials) > MOST_LINES:
        merit = [main.merit(t.validation.value if t.validation else math.nan) for t in trials]
        places = sorted(places, key=lambda place: (place != result.chosen_index, -merit[place]))[:MOST_LINES]
    lines = []
    for place in places:
        values = (spelled(trials[place].params.get(name, "")) for name in names)
        lines.append([*values, *_trial_scores(trials[place]), _trial_mark(result, place)])
    note = left_out(len(trials) - len(lines))
    header = [*names.values(), "training", "validation", "gap", ""]
    return ReportTable(f"Tuning {result.name}: {main.title}", header, lines, len(names), note)


def _trial_mark(result: Tuning, place: int) -> str:
    special = {"best": result.best_index, "chosen": result.chosen_index}
    marks = ", ".join(word for word, index in special.items() if index == place)
    return marks or ("tied" if result.trials[place].tied else "")


def short_names(result: Tuning) -> dict[str, str]:
    """Each parameter without its place in a pipeline, where that leaves no doubt."""
    short = {name: name.rpartition("__")[2] for trial in result.trials for name in trial.params}
    return short if len(set(short.values())) == len(short) else {name: name for name in short}


def spelled(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _trial_scores(trial: Trial) -> list[str]:
    if trial.training is None or trial.validation is None:
        return ["", "failed", ""]
    gap = abs(trial.training.value - trial.validation.value)
    return [
        beside(trial.training.value, trial.validation),
        str(trial.validation),
        beside(gap, trial.validation),
    ]


def _references(result: Diagnosis) -> ReportTable:
    lines = [[result.name, "", beside(result.training.value, result.validation), str(result.validation)]]
    lines += [
        [
            other.name,
            other.role,
            "" if other.training is None else beside(other.training.value, result.validation),
            marked(other.validation, other.verdict),
        ]
        for other in result.references
    ]
    title = f"Against reference learners: {result.metrics[0].title}"
    return ReportTable(title, ["", "", "training", "validation"], lines, labels=2)


def _learning_curve(result: Diagnosis) -> ReportTable:
    lines = [
        [f"{point.rows:,}", beside(point.training.value, result.validation), str(point.validation)]
        for point in result.learning_curve
    ]
    return ReportTable(
        f"Learning curve: {result.metrics[0].title}", ["rows", "training", "validation"], lines
    )


def selection(result: Selection) -> Iterator[ReportTable]:
    yield replace(
        evaluation.scores(result.test), title="At the sites left out" if result.sites else "On the test part"
    )
    compared = _main_metric_of(result.comparison)
    how = f"{'Before tuning, on' if result.tunings else 'On'} {compared.settings['folds']}"
    yield replace(_means(compared)[0], title=how, note=result.cv_because)
    if compared.data is not None and compared.data.groups == len(compared.folds):
        yield from _folds(compared)
    if len(compared.models) > 1:
        yield _beside_the_mean(compared)
    yield from map(tuning, result.tunings)
    yield replace(_references(result.diagnosis), note=result.diagnosis.summary.replace("\n", " "))
    are_joined = len(compared.folds) > 1 and len(result.split.parts) > 2 and not result.sites
    note = "The folds were made from train and validation together." if are_joined else ""
    yield replace(splits.parts(result.split), title="The split", note=note)


def _main_metric_of(compared: CrossValidation) -> CrossValidation:
    """Only that one played a part in the choice."""
    main = compared.metrics[0]
    estimates = tuple(line for line in compared.estimates if line.metric == main.name)
    return replace(compared, metrics=(main,), estimates=estimates)
