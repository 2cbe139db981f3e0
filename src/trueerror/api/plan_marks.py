"""How many more human marks a plan takes, where the pilot's judge was corrected by some."""

from __future__ import annotations

import math
from dataclasses import replace

from trueerror.results.comparison import Comparison
from trueerror.results.decisions import Plan
from trueerror.results.digits import counted
from trueerror.results.evaluation import Scores
from trueerror.results.graded import precision_of
from trueerror.scoring.standings import best_first


def with_human_marks(plan: Plan, pilot: Scores, *, solved_rows: bool) -> Plan:
    """``plan`` has the rows that it would take if the human marks grew in step with them."""
    assert pilot.data is not None
    order = best_first(pilot) if isinstance(pilot, Comparison) else [pilot.judges[0].model]
    versus = None
    if plan.gap is not None and len(order) > 1:
        versus = pilot.settings["baseline"] if pilot.settings.get("baseline") in order[1:] else order[1]
    precision, items = precision_of(pilot.precisions, order[0], versus), pilot.data.rows
    growth = plan.rows / items
    marks, rows = (
        precision.needs(growth, items) if solved_rows else (math.ceil(precision.labelled * growth), plan.rows)
    )
    claim = plan.summary[plan.summary.index("row") :].partition(" ")[2]
    each, more = " for each model" * (len(order) > 1), marks - precision.labelled
    if more <= 0:
        advice = f"The pilot has {precision.labelled:,}, so no more are needed."
    elif rows > items and solved_rows:
        advice = (
            f"That is {more:,} more marks, and more items too: marking all {items:,} would not be enough."
        )
    else:
        advice = f"That is {more:,} more marks, on items drawn at random."
    return replace(
        plan,
        summary=f"{counted(marks, 'human mark')}{each}, among {counted(rows, 'judged item')}, {claim} {advice}",
        rows=rows,
        groups=plan.groups if rows == plan.rows else pilot.data.groups,
        human_marks=marks,
    )
