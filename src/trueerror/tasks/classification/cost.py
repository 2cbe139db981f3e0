"""The expected cost of a model's decisions, and the forms in which users give costs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from trueerror.data.rows import Schema
from trueerror.errors import InputError
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Metric, Rule, Setting
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import smoothed_table
from trueerror.stats.tables import ClassCounts, TableFormula, TableTotals
from trueerror.wording import listed, option

# Whether each outcome is truly positive, and predicted positive.
_OUTCOMES = {"fn": (True, False), "fp": (False, True), "tp": (True, True), "tn": (False, False)}


def cost_matrix(costs: Any, schema: Schema) -> Array:
    """Costs with true classes along the rows, from ``{"fn": 20, "fp": 1}`` or a matrix."""
    if hasattr(costs, "index") and hasattr(costs, "columns"):
        costs = costs.to_dict("index")
    try:
        if not isinstance(costs, Mapping):
            matrix = np.array(costs, dtype=float)
        elif costs and all(isinstance(row, Mapping) for row in costs.values()):
            matrix = _by_class(costs, schema)
        else:
            matrix = _by_outcome(costs, schema)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"{option('costs')} must hold numbers, such as fn=20 and fp=1: {error}.") from None
    size = len(schema.classes)
    if matrix.shape != (size, size):
        raise InputError(
            f"The cost matrix has shape {matrix.shape}, but there are {size} classes. Give one row for each true "
            f"class and one column for each predicted class, in the order {listed(schema.classes, 10)}."
        )
    if not np.isfinite(matrix).all() or (matrix == matrix[:, :1]).all():
        raise InputError(f"{option('costs')} must be finite, and some decision must cost more than another.")
    return matrix


def _by_outcome(costs: Mapping[Any, Any], schema: Schema) -> Array:
    if not {"fn", "fp"} <= set(costs) <= set(_OUTCOMES):
        raise InputError(
            f"{option('costs')} names {listed(costs) or 'nothing'}. Give fn (a miss) and fp (a false alarm), "
            "and tp or tn if right answers cost something too."
        )
    if schema.positive is None:
        raise InputError(
            f"Costs for fn and fp need a positive class, but there are {len(schema.classes)} classes. "
            f"Name one with {option('pos_label')}, or give a matrix of costs."
        )
    positive = np.arange(len(schema.classes)) == schema.positive
    matrix = np.zeros((positive.size, positive.size))
    for name, (actual, called) in _OUTCOMES.items():
        matrix[np.ix_(positive == actual, positive == called)] = float(costs.get(name, 0.0))
    if matrix.min() < 0 and min(float(costs["fn"]), float(costs["fp"])) < 0:
        raise InputError(f"A mistake cannot have a negative cost, but {option('costs')} gives {dict(costs)}.")
    return matrix


def _by_class(costs: Mapping[Any, Mapping[Any, Any]], schema: Schema) -> Array:
    codes = {name: code for names in (schema.labels, schema.classes) for code, name in enumerate(names)}
    matrix = np.where(np.eye(len(schema.classes)), 0.0, np.nan)
    for true, row in costs.items():
        for predicted, cost in row.items():
            if unknown := [name for name in (true, predicted) if name not in codes]:
                raise InputError(
                    f"The costs name {listed(unknown)}, but the classes are {listed(schema.classes)}."
                )
            matrix[codes[true], codes[predicted]] = float(cost)
    if np.isnan(matrix).any():
        true, predicted = (schema.classes[code] for code in np.argwhere(np.isnan(matrix))[0])
        raise InputError(f"The costs do not say what it costs to predict {predicted!r} for a true {true!r}.")
    return matrix


def cheapest_threshold(costs: Array | None, positive: int | None) -> float | None:
    """The probability from which flagging a row costs least, where the costs of two classes move it off 0.5."""
    if costs is None or len(costs) != 2 or positive is None:
        return None
    miss, alarm = (costs[true, 1 - true] - costs[true, true] for true in (positive, 1 - positive))
    return float(alarm / (miss + alarm)) if min(miss, alarm) > 0 and miss != alarm else None


def _expected_cost(setting: Setting) -> Rule:
    matrix = setting.costs
    if matrix is None:
        raise InputError(f"The metric 'cost' needs {option('costs')}, such as fn=20 and fp=1.")
    cheapest, dearest = matrix.min(1), matrix.max(1)
    # A row's cost, as a share of a hit between the dearest and the cheapest outcome for its class.
    credit = (dearest[:, None] - matrix) / np.where(dearest > cheapest, dearest - cheapest, 1.0)[:, None]

    def tally(sample: Sample) -> TableTotals:
        rows = sample.rows
        return TableTotals(rows.truth, rows.pred, len(credit), sample.layout, credit[rows.truth, rows.pred])

    def terms(n: ClassCounts) -> tuple[Array, Array]:
        return dearest[n.code] * (n.actual - n.hit) + cheapest[n.code] * n.hit, n.actual

    formula = TableFormula(terms, lambda cost, rows: cost / rows)
    estimator = Sums(
        tally, formula, smoothed_table, all_units_count=True, mean_over=lambda own: own.layout.rows
    )
    return Rule(estimator, (matrix.min(), matrix.max()))


COST = Metric(
    name="cost",
    title="cost per row",
    meaning="What the model's decisions cost on average, at the costs given.",
    needs="labels",
    rule=_expected_cost,
    aliases=("expected_cost",),
    higher_is_better=False,
    unit="cost",
)
