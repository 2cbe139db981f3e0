"""The tables and the method phrases of splits, cross-validations, tunings, diagnoses and selections."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from trueerror.report.tables import FEW_MODELS, MARKS, MOST_LINES, MOST_MATRIX_CLASSES, Table, score_tables
from trueerror.results.base import Result
from trueerror.results.digits import percent
from trueerror.results.evaluation import Evaluation
from trueerror.results.model_records import Trial, beside
from trueerror.results.models import CrossValidation, Diagnosis, Selection, Split, SplitCheck, Tuning
from trueerror.results.verdicts import sentence


def tables(result: Result) -> list[Table]:
    if isinstance(result, SplitCheck):
        return [_parts(result)]
    if isinstance(result, CrossValidation):
        return [*_means(result), *_beside_the_mean(result), *_folds(result)]
    if isinstance(result, Tuning):
        return [_trials(result)]
    if isinstance(result, Diagnosis):
        return [_references(result), _learning_curve(result)]
    return list(_selection(result)) if isinstance(result, Selection) else []


def phrases(result: Result) -> list[str]:
    settings = result.settings
    found = [settings.get("split"), settings.get("folds")]
    if isinstance(result, Selection):
        found.append(f"split fingerprint {result.split.fingerprint}")
    elif isinstance(result, Split):
        found.append(f"fingerprint {result.fingerprint}")
    elif result.estimates and result.estimates[0].method == "nadeau_bengio":
        found.append("intervals are approximate, and about the training procedure, not one fitted model")
    if isinstance(result, CrossValidation) and settings.get("final_model"):
        found.append(f"model: {settings['final_model']}")
    if settings.get("random_state") is not None:
        found.append(f"seed {settings['random_state']}")
    return [phrase for phrase in found if phrase]


def _parts(result: SplitCheck) -> Table:
    parts, total = result.parts, sum(part.rows for part in result.parts)
    lines = [["rows", *(f"{part.rows:,} ({percent(part.rows / total)})" for part in parts)]]
    if parts[0].groups is not None:
        lines.append(["groups", *(f"{part.groups:,}" for part in parts)])
    classes = list(parts[0].classes)
    lines += [
        [f"class {name}", *(f"{p.classes[name]:,} ({percent(p.classes[name] / p.rows)})" for p in parts)]
        for name in classes[:MOST_MATRIX_CLASSES]
    ]
    if parts[0].mean is not None:
        lines.append(["target's mean", *(f"{part.mean:,.5g}" for part in parts)])
    if parts[0].first is not None:
        lines += [["from", *(str(part.first) for part in parts)], ["to", *(str(part.last) for part in parts)]]
    if parts[0].file is not None:
        lines.append(["file", *(str(part.file) for part in parts)])
    more = len(classes) - MOST_MATRIX_CLASSES
    note = f"{more:,} more classes are in the JSON." if more > 0 else ""
    return Table("", ["", *(part.name for part in parts)], lines, note=note)


def _means(result: CrossValidation) -> list[Table]:
    """As for a comparison or an evaluation, but without the pooled confusion matrix."""
    if len(result.models) == 1:
        alone: Evaluation = result[result.models[0]]
        return score_tables(replace(alone, confusions=()))
    return score_tables(result)


def _beside_the_mean(result: CrossValidation) -> Iterator[Table]:
    def line(label: str, model: str, metric: str) -> list[str]:
        training = result.training_score(metric, model)
        pooled = [str(result.pooled_score(metric, model))] if several else []
        return [label, *pooled, beside(training.value, result[model][metric])]

    several, main = len(result.folds) > 1, result.metrics[0]
    header = ["", *(["pooled"] if several else []), "training"]
    title = "Out-of-fold predictions pooled, and training rows" if several else "On the training rows"
    if len(result.models) == 1:
        (model,) = result.models
        lines = [line(info.title, model, info.name) for info in result.metrics]
        yield Table(title, header, lines, note=f"One fit takes {_seconds(result.fit_seconds[model])}.")
    else:
        lines = [[*line(name, name, main.name), _seconds(result.fit_seconds[name])] for name in result.models]
        yield Table(f"{title}: {main.title}", [*header, "one fit"], lines)


def _seconds(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{max(1000 * seconds, 1):.0f} ms"


def _folds(result: CrossValidation) -> Iterator[Table]:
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
    more = len(result.folds) - len(shown)
    if len(result.folds) > 1:
        note = f"{more:,} more folds are in the JSON." if more else ""
        header = ["", "rows", *(line.model for line in scores)]
        yield Table(f"{sentence(main.title)} in each fold", header, lines, note=note)


def _trials(result: Tuning) -> Table:
    main, trials = result.metrics[0], result.trials
    names = short_names(result)
    places: Sequence[int] = range(len(trials))
    if len(trials) > MOST_LINES:
        merit = [main.merit(t.validation.value if t.validation else math.nan) for t in trials]
        places = sorted(places, key=lambda place: (place != result.chosen_index, -merit[place]))[:MOST_LINES]
    lines = []
    for place in places:
        marks = [
            word for word, at in (("best", result.best_index), ("chosen", result.chosen_index)) if at == place
        ]
        mark = ", ".join(marks) or ("tied" if trials[place].tied else "")
        values = (spelled(trials[place].params.get(name, "")) for name in names)
        lines.append([*values, *_trial_scores(trials[place]), mark])
    note = f"{len(trials) - len(lines):,} more are in the JSON." if len(trials) > len(lines) else ""
    header = [*names.values(), "training", "validation", "gap", ""]
    return Table(f"Tuning {result.name}: {main.title}", header, lines, len(names), note)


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


def _references(result: Diagnosis) -> Table:
    lines = [[result.name, "", beside(result.training.value, result.validation), str(result.validation)]]
    lines += [
        [
            other.name,
            other.role,
            "" if other.training is None else beside(other.training.value, result.validation),
            f"{other.validation} {MARKS.get(other.verdict, '')}".strip(),
        ]
        for other in result.references
    ]
    title = f"Against reference learners: {result.metrics[0].title}"
    return Table(title, ["", "", "training", "validation"], lines, labels=2)


def _learning_curve(result: Diagnosis) -> Table:
    lines = [
        [f"{point.rows:,}", beside(point.training.value, result.validation), str(point.validation)]
        for point in result.learning_curve
    ]
    return Table(f"Learning curve: {result.metrics[0].title}", ["rows", "training", "validation"], lines)


def _selection(result: Selection) -> Iterator[Table]:
    yield replace(score_tables(result.test)[0], title="On the test part")
    race = _main_metric_of(result.comparison)
    how = f"{'Before tuning, on' if result.tunings else 'On'} {race.settings['folds']}"
    yield replace(_means(race)[0], title=how, note=result.cv_because)
    if race.data is not None and race.data.groups == len(race.folds):
        yield from _folds(race)
    if len(race.models) > 1:
        yield from _beside_the_mean(race)
    yield from map(_trials, result.tunings)
    yield replace(_references(result.diagnosis), note=result.diagnosis.summary.replace("\n", " "))
    are_joined = len(race.folds) > 1 and len(result.split.parts) > 2
    note = "The folds were made from train and validation together." if are_joined else ""
    yield replace(_parts(result.split), title="The split", note=note)


def _main_metric_of(race: CrossValidation) -> CrossValidation:
    """Only that one played a part in the choice."""
    main = race.metrics[0]
    estimates = tuple(line for line in race.estimates if line.metric == main.name)
    return replace(race, metrics=(main,), estimates=estimates)
