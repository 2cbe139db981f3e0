"""Turn what a fitted model predicts into checked rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from trueerror.data.rows import Rows
from trueerror.models.problem import Problem
from trueerror.scoring.learning import SCORES, Learning
from trueerror.stats.arrays import Array
from trueerror.tasks import catalog


@dataclass(frozen=True)
class Asker:
    """Asks a fitted model for what the metrics need."""

    learning: Learning
    needs: frozenset[str]

    @classmethod
    def of(cls, problem: Problem) -> Asker:
        needs = {
            item.metric.needs if isinstance(item, catalog.Named) else "output" for item in problem.wanted
        }
        return cls(
            problem.learning,
            frozenset(needs or ["output"]) | ({"labels"} if problem.costs is not None else set()),
        )

    def rows(self, model: Any, X: Any, truth: Array, seen: Array, *, in_full: bool = True) -> Rows:
        """``seen`` is the target that the model was fitted on. ``in_full`` asks for classes that no metric needs."""
        needs = self.needs | {"labels"} if in_full and self.needs <= SCORES else self.needs
        return self.learning.ask(model, X, truth, seen, needs)
