"""Checked rows for a multi-label task."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.rows import ABSENT, Rows, Schema
from trueerror.errors import InputError
from trueerror.io.arrays import is_a
from trueerror.io.column import Column
from trueerror.io.labels import canonical, from_scalar
from trueerror.results.finding import Finding
from trueerror.scoring.learning import are_probabilities
from trueerror.scoring.task import Outputs
from trueerror.stats.arrays import Array
from trueerror.tasks.multilabel import sparse
from trueerror.tasks.multilabel.inputs.cells import tidy
from trueerror.tasks.multilabel.inputs.checks import check_listed_labels
from trueerror.tasks.multilabel.inputs.column import LabelColumn
from trueerror.tasks.multilabel.inputs.pairing import Labels
from trueerror.tasks.multilabel.inputs.reading import given_names
from trueerror.tasks.multilabel.sets import LabelSets, sets_of
from trueerror.tasks.multilabel.sparse import Sparse
from trueerror.wording import listed, option

NAME = "multilabel"


def label_column(column: Column | None) -> LabelColumn:
    assert isinstance(column, LabelColumn)
    return column


def label_rows(request: Request, roles: Roles, findings: list[Finding]) -> Outputs:
    truth = label_column(roles.truth)
    preds = {name: label_column(own.pred) for name, own in roles.models.items() if own.pred is not None}
    scored = {name: label_column(own.scores[0]) for name, own in roles.models.items() if own.scores}
    labels = Labels.of(given_names(request.classes), [truth, *preds.values(), *scored.values()])
    findings += check_listed_labels(truth, list(preds.values()))

    def in_order(column: LabelColumn) -> Any:
        places, values = labels.places(column, findings), column.values
        if not isinstance(values, np.ndarray):
            return sparse.renumbered(values, places, len(labels.names))
        return values if (np.diff(places) > 0).all() else values[:, np.argsort(places)]

    true_sets, scores = in_order(truth), {name: in_order(column) for name, column in scored.items()}
    proper = {
        name: are_probabilities(matrix if isinstance(matrix, np.ndarray) else matrix.data)
        for name, matrix in scores.items()
    }
    cuts = _thresholds(request.threshold, labels.names, bool(preds), all(proper.values()))
    schema = Schema(NAME, labels.names, labels.names, class_noun="label")
    if cuts is not None:
        findings += _check_scale(cuts, proper)
        schema = schema if cuts.min() == cuts.max() else replace(schema, thresholds=tuple(cuts.tolist()))
    models = {}
    for name in roles.models:
        pred = in_order(preds[name]) if preds else None if cuts is None else _cut(scores[name], cuts)
        score = _dense(scores[name]) if scores else ABSENT
        sets = LabelSets(true_sets, pred)
        models[name] = Rows(schema, score=score, probabilities=proper.get(name, False), items=sets)
    return Outputs(models, None if cuts is None or schema.thresholds else float(cuts[0]))


def with_answers(rows: Rows, gaps: Array, *, right: bool) -> Rows:
    """With every label right, or every label wrong, in the rows that ``gaps`` marks."""
    sets, score = sets_of(rows), rows.score.copy()
    answers, pred = (
        sparse.spread_out(sets.truth[gaps], "counting what is missing as wrong") == right,
        sets.pred,
    )
    if pred is not None:
        places = np.where(gaps, len(gaps) + gaps.cumsum() - 1, np.arange(len(gaps)))
        pred = sparse.stacked([pred, sparse.from_mask(answers)])[places]
    if len(score):
        score[gaps] = np.where(answers, score.max() + 1, score.min() - 1)
    return replace(rows, score=score, items=LabelSets(sets.truth, pred))


def _dense(scores: Any) -> Array:
    if isinstance(scores, np.ndarray):
        return np.asarray(scores, np.float64)
    # Past the limit, sparse scores give predictions but are not ranked.
    return (
        ABSENT if math.prod(scores.shape) > sparse.MOST_DENSE_CELLS else scores.astype(np.float64).toarray()
    )


def _cut(scores: Any, cuts: Array) -> Sparse:
    # In single precision 0.7 lies under the threshold 0.7, unless that is in single precision too.
    with np.errstate(over="ignore"):
        cuts = cuts.astype(scores.dtype)
    if isinstance(scores, np.ndarray):
        return sparse.from_mask(scores >= cuts)
    if cuts.min() <= 0:
        raise InputError(
            f"A label that sparse scores leave out scores 0, so the threshold {cuts.min():g} would predict it in "
            f"every row. Give a {option('threshold')} above 0, or a dense matrix."
        )
    return sparse.kept(scores, scores.data >= cuts.take(scores.indices))


def _thresholds(given: Any, names: Sequence[str], has_pred: bool, proper: bool) -> Array | None:
    """One for each label, or None where no scores are cut."""
    if (given := from_scalar(given)) is None:
        return np.full(len(names), 0.5) if proper and not has_pred else None
    if has_pred:
        raise InputError(
            f"{option('threshold')} turns scores into predictions, but {option('y_pred')} gives predictions "
            f"already. Leave out the threshold, or give only {option('y_score')}."
        )
    if is_a(given, "pandas", "Series") and given.index.dtype.kind not in "iu":
        given = given.to_dict()
    if isinstance(given, Mapping):
        given = _by_label(given, names)
    is_several = hasattr(given, "__len__") and not isinstance(given, str | set)
    cuts = [from_scalar(own) for own in given] if is_several else [given] * len(names)
    if odd := [own for own in cuts if not isinstance(own, Real) or math.isnan(own)]:
        raise InputError(f"{option('threshold')} should be a number, or one for each label, not {odd[0]!r}.")
    if len(cuts) != len(names):
        raise InputError(
            f"{option('threshold')} has {len(cuts):,} values, but there are {len(names):,} labels "
            f"({listed(names)}). Give one number, or one for each label."
        )
    return np.array(cuts, float)


def _by_label(given: Mapping[Any, Any], names: Sequence[str]) -> list[Any]:
    cuts = {tidy(label) if isinstance(label, str) else canonical(label): cut for label, cut in given.items()}
    if unknown := cuts.keys() - set(names):
        raise InputError(
            f"{option('threshold')} names {listed(sorted(unknown))}, but the labels are {listed(names, 10)}. "
            "Correct the names."
        )
    if lacking := [name for name in names if name not in cuts]:
        raise InputError(
            f"{option('threshold')} has no value for {listed(lacking)}. Give one for each label."
        )
    return [cuts[name] for name in names]


def _check_scale(cuts: Array, proper: Mapping[str, bool]) -> Iterator[Finding]:
    others = [name for name, own in proper.items() if not own]
    if not others and (outside := cuts[(cuts < -0.01) | (cuts > 1.01)]).size:
        message = (
            f"the scores lie between 0 and 1, so the threshold {outside[0]:g} predicts a label for every row or for "
            f"none. Give {option('threshold')} on the scores' scale, such as 0.5."
        )
        yield Finding("threshold-out-of-range", "warning", message)
    if 0 < len(others) < len(proper):
        message = (
            f"the scores of {listed(others)} are not probabilities as the others' are, but all were cut alike. "
            f"Put them on one scale, or give {option('y_pred')}."
        )
        yield Finding("mixed-scales", "warning", message)
