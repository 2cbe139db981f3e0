"""The result of comparing models, and the gate that a build can hang on it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from trueerror.errors import InputError
from trueerror.results.evaluation import PER_MODEL, Evaluation, Scores, summary_of
from trueerror.results.gate import Gate, Incomplete, gate_on
from trueerror.results.records import Difference, Rank
from trueerror.typing import Label, MetricLike, SliceLike
from trueerror.wording import listed, option


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Scores):
    """Several models on the same rows. ``race["a"]`` is one model's Evaluation, and looping gives the models.

    >>> import trueerror as te
    >>> race = te.compare([1, 0] * 50, {"old": [1, 1] * 10 + [1, 0] * 40, "new": [1, 0] * 50})
    >>> {name: race[name]["accuracy"].value for name in race}
    {'old': 0.9, 'new': 1.0}
    """

    kind: ClassVar[str] = "comparison"

    models: tuple[str, ...]
    ranks: tuple[Rank, ...] = ()
    # Set by the command's --require.
    gate: Gate | None = None
    # Set where marks, tasks or logs are missing, and were not dropped on purpose.
    incomplete: Incomplete | None = None

    def __getitem__(self, model: Label) -> Evaluation:
        name = self._model(model)
        own: dict[str, Any] = {
            part: tuple(line for line in getattr(self, part) if line.model == name) for part in PER_MODEL
        }
        result = Evaluation(
            summary="",
            baselines=self.baselines,
            precisions=tuple(own for own in self.precisions if (own.model, own.versus) == (name, None)),
            findings=self.findings,
            metrics=self.metrics,
            data=self.data,
            settings=self.settings,
            _rows=replace(self._rows, model=name),
            **own,
        )
        return replace(result, summary=summary_of(result))

    def __iter__(self) -> Iterator[str]:
        return iter(self.models)

    def __contains__(self, model: Any) -> bool:
        return str(model) in self.models

    def difference(
        self,
        model: Label,
        versus: Label,
        metric: MetricLike | None = None,
        *,
        slice: SliceLike | None = None,
        class_: Label | None = None,
    ) -> Difference:
        """``model`` minus ``versus`` on the main or named metric, overall or in one slice or class.

        Args:
            model: The name of one model.
            versus: The name of the model whose score is subtracted.
            metric: A metric's name, alias or function. By default, the main one.
            slice: One slice of ``by``, as ``{"site": "A"}`` or just ``"A"``.
            class_: One class, for a score that is given per class.

        >>> import trueerror as te
        >>> race = te.compare([1, 0] * 50, {"old": [1, 1] * 10 + [1, 0] * 40, "new": [1, 0] * 50})
        >>> gap = race.difference("old", "new", "accuracy")
        >>> round(gap.value, 2), gap.verdict
        (-0.1, 'worse')
        """
        first, second = self._model(model), self._model(versus)
        if first == second:
            raise KeyError(f"A difference needs two models, but both are {first!r}.")
        pair = (line for line in self.differences if {line.model, line.versus} == {first, second})
        line = self._lines(pair, metric, slice, class_)[0]
        return line if line.model == first else -line

    def require(self, requirement: str, *, margin: float | None = None) -> None:
        """Assert that every other model is ``"better"`` than the baseline model, or ``"not-worse"`` by a margin.

        The baseline model is the one named in ``baseline=``, or else the first. A gap that is too small to
        call fails the assertion too, and so does one that missing marks could undo.

        Args:
            requirement: ``"better"`` or ``"not-worse"``.
            margin: For ``"not-worse"``, the loss in the main metric to tolerate. By default, that of the
                comparison.

        >>> import trueerror as te
        >>> race = te.compare([1, 0] * 50, {"old": [1, 1] + [1, 0] * 49, "new": [1, 0] * 50})
        >>> race.require("not-worse", margin=0.1)
        >>> race.require("better")
        Traceback (most recent call last):
        AssertionError: Gate undecided: new may or may not be better than old (balanced accuracy +0.01...).
        """
        __tracebackhide__ = True
        gate = judge(self, requirement, margin)
        if gate.outcome != "passed":
            raise AssertionError(gate.message)

    def _model(self, model: Any) -> str:
        if str(model) not in self.models:
            raise KeyError(f"This result has no model {model!r}. It has {listed(self.models, 20)}.")
        return str(model)


def judge(race: Comparison, requirement: str, margin: float | None) -> Gate:
    """The main metric, over all the rows, decides."""
    requirement = str(requirement).replace("_", "-")
    if requirement not in ("better", "not-worse"):
        raise InputError(f"The requirement must be 'better' or 'not-worse', not {requirement!r}.")
    if requirement == "better" and margin is not None:
        raise InputError("A margin belongs to the requirement 'not-worse'. Leave it out, or require that.")
    margin = race.settings.get("margin") if margin is None else margin
    if requirement == "not-worse" and not (isinstance(margin, int | float) and 0 < margin < math.inf):
        raise InputError(
            f"'not-worse' needs {option('margin')}: a positive loss in the main metric to tolerate."
        )
    if len(race.models) < 2:
        raise InputError(f"A gate needs two models or methods, but there is only {listed(race.models)}.")
    baseline = race.settings.get("baseline") or race.models[0]
    gaps = [race.difference(model, baseline) for model in race.models if model != baseline]
    loss = None if requirement == "better" else margin
    gate = gate_on(gaps, race.metrics[0], loss, race.incomplete or Incomplete())
    return replace(gate, message=f"{gate.message} That is at these sites, pooled.") if race.sites else gate
