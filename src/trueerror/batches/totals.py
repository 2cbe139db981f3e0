"""Sums, and leave-one-out values, of rows that an engine keeps in parts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from trueerror.batches.engine import Engine, Handle, Job
from trueerror.stats.arrays import Array
from trueerror.stats.jackknife import Block, Jackknife, summed
from trueerror.stats.layout import Layout
from trueerror.stats.totals import Formula, RowTotals, Statistics


class Recipe(NamedTuple):
    """For each part, the handles from whose contents ``make`` makes something. It must hold no rows itself."""

    make: Callable[..., Any]
    inputs: Sequence[Sequence[Handle]]

    def then(self, step: Callable[[Any], Any]) -> Recipe:
        return Recipe(partial(_composed, self.make, step), self.inputs)

    @staticmethod
    def together(recipes: Sequence[Recipe]) -> Recipe:
        """Makes the list of what each recipe makes."""
        makers = [(recipe.make, len(recipe.inputs[0])) for recipe in recipes]
        parts = zip(*(recipe.inputs for recipe in recipes), strict=True)
        return Recipe(partial(_each, makers), [[handle for own in part for handle in own] for part in parts])

    def tasks(self) -> list[Job]:
        return [Job(self.make, inputs) for inputs in self.inputs]


def _composed(make: Callable[..., Any], step: Callable[[Any], Any], *inputs: Any) -> Any:
    return step(make(*inputs))


def _each(makers: Sequence[tuple[Callable[..., Any], int]], *inputs: Any) -> list[Any]:
    rest = iter(inputs)
    return [make(*islice(rest, count)) for make, count in makers]


@dataclass(frozen=True, kw_only=True)
class PartJackknife(Jackknife):
    """Its blocks are made, and summed, where the parts are."""

    engine: Engine
    recipe: Recipe

    @classmethod
    def like(cls, jackknife: Jackknife, engine: Engine, recipe: Recipe) -> PartJackknife:
        return cls(jackknife.value, _not_here, jackknife.scale, jackknife.known, engine=engine, recipe=recipe)

    def fold(self, jackknives: Sequence[Any], sums_of: Callable[..., Array]) -> Array:
        recipe = Recipe.together([jackknife.recipe for jackknife in jackknives]).then(
            partial(summed, sums_of=sums_of)
        )
        return np.asarray(sum(self.engine.map("Finding intervals", recipe.tasks())))


def _not_here() -> Iterable[Block]:
    raise AssertionError("The blocks of a table in parts are never brought together.")


class PartTotals(RowTotals):
    """``layout`` is that of the summary rows, and ``recipe`` makes the RowTotals of each part."""

    def __init__(self, engine: Engine, recipe: Recipe, layout: Layout) -> None:
        super().__init__(self._of_summary_rows, layout)
        self._engine, self._recipe = engine, recipe

    def sums(self, grouped: bool) -> Statistics:
        total: Any = 0.0
        for own in self._engine.map(
            "Adding up", self._recipe.then(lambda totals: totals.sums(grouped)).tasks()
        ):
            total = total + np.array(own)
        return own._make(total)

    def blocks(self, formula: Formula) -> Recipe:
        return self._recipe.then(partial(_without_rows, self.total, formula))

    def _jackknife(self, formula: Formula, grouped: bool) -> Jackknife:
        jackknife = super()._jackknife(formula, grouped)
        return jackknife if grouped else PartJackknife.like(jackknife, self._engine, self.blocks(formula))

    def _of_summary_rows(self, _: slice) -> Statistics:
        # An interval asks only which rows are trials, and for a share of scores or grades that is all of them.
        return self.total._make(1.0 if own.ndim == 1 else np.ones((len(own), 1)) for own in self.total)


def _without_rows(total: Statistics, formula: Formula, part: RowTotals) -> Iterable[Block]:
    part.total = total
    return part.without_rows(formula)
