"""The data arguments of a call, as the user gave them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from trueerror.stats.arrays import Array


@dataclass(frozen=True)
class Output:
    """One model's columns, or their names in ``data``."""

    y_pred: Any = None
    y_score: Any = None
    grades: Any = None
    confidence: Any = None
    score_labels: Any = None


@dataclass(frozen=True)
class Request:
    """``outputs`` maps a model's name to its columns. The name None stands for "name it after its column"."""

    outputs: Mapping[str | None, Output]
    y_true: Any = None
    data: Any = None
    ids: Any = None
    task: str | None = None
    # The tasks that have all the metrics named, which counts where `task` is not given.
    implied: tuple[str, ...] = ()
    pos_label: Any = None
    classes: Any = None
    threshold: Any = None
    groups: Any = None
    by: Any = None
    sample_weight: Any = None
    missing: str = "error"
    # The values of the truth that mark rows to leave out.
    ignore: Any = None
    # From a long table: the items that each model has no row for. An empty cell may be a real, blank answer.
    absent: Mapping[str | None, Array] = field(default_factory=dict)
    # Any other columns with one value for each row, by the name of their argument.
    others: Mapping[str, Any] = field(default_factory=dict)
