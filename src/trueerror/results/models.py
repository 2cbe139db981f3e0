"""The results of splitting data, and of cross-validating, tuning, diagnosing and selecting models."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.digits import decimals, number
from trueerror.results.evaluation import Evaluation
from trueerror.results.records import Difference, Estimate, Verdict

if TYPE_CHECKING:
    import polars as pl
    from numpy.typing import NDArray

Fit = Literal["overfit", "underfit", "good", "undecided"]

# The findings that make a test score wrong, rather than only doubtful.
LEAKS = (
    "shared-rows",
    "shared-groups",
    "repeated-ids",
    "time-overlap",
    "target-leak",
    "already-fitted",
    "split-changed",
)
# Marks a field that is None in a result that was loaded.
_UNSAVED = {"saved": False}


def beside(value: float, like: Estimate) -> str:
    """A score alone, to the digits of the estimate that it belongs with."""
    if math.isnan(value):
        return "undefined"
    return number(value, 2 if math.isnan(like.value) else decimals(like.value, like.low, like.high))


@dataclass(frozen=True, slots=True)
class Part:
    """One side of a split: the rows of each class or the target's mean, and its first and last time."""

    name: str
    rows: int
    groups: int | None = None
    classes: dict[str, int] = field(default_factory=dict)
    mean: float | None = None
    first: str | None = None
    last: str | None = None
    # Where the command wrote it, and the hash of that file.
    file: str | None = None
    sha256: str | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class SplitCheck(Result):
    """What the parts of a split hold, and in ``findings`` what leaks between them."""

    kind: ClassVar[str] = "split_check"

    parts: tuple[Part, ...]

    @property
    def passed(self) -> bool:
        """Whether no leak was found."""
        return not any(f.code in LEAKS and f.severity == "warning" for f in self.findings)


@dataclass(frozen=True, kw_only=True, repr=False)
class Split(SplitCheck):
    """``train``, ``validation`` and ``test`` are row positions, in rising order."""

    kind: ClassVar[str] = "split"

    # Of each row's part, target, group and time.
    fingerprint: str
    # A character for each row: 0 train, 1 validation, 2 test, 3 left out.
    assignment: str

    @cached_property
    def train(self) -> NDArray[Any]:
        return self._rows("0")

    @cached_property
    def validation(self) -> NDArray[Any]:
        return self._rows("1")

    @cached_property
    def test(self) -> NDArray[Any]:
        return self._rows("2")

    def _rows(self, mark: str) -> NDArray[Any]:
        import numpy as np

        return np.flatnonzero(np.frombuffer(self.assignment.encode(), np.uint8) == ord(mark))


@dataclass(frozen=True, slots=True)
class Fold:
    """``repeat`` and ``number`` count from 1. ``label`` is the one group, or the span of time, that it holds out."""

    repeat: int
    number: int
    training_rows: int
    validation_rows: int
    label: str | None = None


@dataclass(frozen=True, slots=True)
class FoldScores:
    """One value for each of the result's ``folds``, NaN where the score is undefined."""

    model: str
    metric: str
    validation: list[float]
    training: list[float]


@dataclass(frozen=True, kw_only=True, repr=False)
class CrossValidation(Comparison):
    """Models on the same folds. ``estimates`` are means over the folds, and are about the training procedure.

    With one model, ``result["f1"]`` is ``result[name]["f1"]``. The confusions and curves are of the pooled
    out-of-fold predictions of the first repeat. A hold-out is one fold.
    """

    kind: ClassVar[str] = "cross_validation"

    folds: tuple[Fold, ...] = ()
    fold_scores: tuple[FoldScores, ...] = ()
    # The first repeat's out-of-fold predictions, scored together.
    pooled: tuple[Estimate, ...] = ()
    # Each fold's model on the rows that it was fitted on.
    training: tuple[Estimate, ...] = ()
    # The mean time of one fit.
    fit_seconds: dict[str, float] = field(default_factory=dict, compare=False)
    # Why each model that is not in `models` failed.
    failed: dict[str, str] = field(default_factory=dict)
    # The name of the model with the best mean, and that model fitted.
    chosen: str | None = None
    model: Any = field(default=None, compare=False, metadata=_UNSAVED)
    _predictions: Any = field(default=None, compare=False, metadata=_UNSAVED)

    def __getitem__(self, key: Any) -> Any:
        if str(key) in self.failed:
            raise KeyError(f"The model {key!r} failed, so it has no scores: {self.failed[str(key)]}")
        if str(key) not in self.models and len(self.models) == 1:
            return super().__getitem__(self.models[0])[key]
        return super().__getitem__(key)

    def pooled_score(self, metric: Any = None, model: Any = None) -> Estimate:
        """The score of the out-of-fold predictions taken together: by default, the chosen model's main one."""
        return self._of(self.pooled, metric, model)

    def training_score(self, metric: Any = None, model: Any = None) -> Estimate:
        """The mean score on the rows that each fold's model was fitted on."""
        return self._of(self.training, metric, model)

    def predictions(self, model: Any = None) -> pl.DataFrame:
        """A model's out-of-fold predictions, a line for each repeat and row, in that order."""
        import polars as pl

        if self._predictions is None:
            raise KeyError("A saved result holds no rows, so it has no predictions. Cross-validate again.")
        return pl.DataFrame(self._predictions[self._named(model)]).sort("repeat", "row")

    def _named(self, model: Any) -> str:
        return self._model((self.chosen or self.models[0]) if model is None else model)

    def _of(self, lines: tuple[Estimate, ...], metric: Any, model: Any) -> Estimate:
        name = self._named(model)
        return self._lines((line for line in lines if line.model == name), metric, None, None)[0]


@dataclass(frozen=True, kw_only=True, repr=False)
class _OfOneModel(Result):
    def __getitem__(self, metric: Any) -> Estimate:
        return self._lines(self.estimates, metric, None, None)[0]


@dataclass(frozen=True, slots=True)
class Trial:
    """One setting, on the main metric. A value that JSON cannot hold is spelled as text."""

    params: dict[str, Any]
    training: Estimate | None
    validation: Estimate | None
    # Whether these rows cannot tell it from the best.
    tied: bool = False
    failed_because: str | None = None


@dataclass(frozen=True, slots=True)
class ParameterCurve:
    """The main metric against one parameter. ``chosen`` and ``best`` are places in ``values``.

    In a grid the other parameters stay at their chosen values, so the best setting may lie off the curve.
    """

    parameter: str
    values: list[Any]
    training: tuple[Estimate, ...]
    validation: tuple[Estimate, ...]
    chosen: int
    best: int | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Tuning(_OfOneModel):
    """``estimates`` are the chosen setting's validation scores. ``chosen`` and ``best`` are places in ``trials``."""

    kind: ClassVar[str] = "tuning"

    name: str
    trials: tuple[Trial, ...]
    # Of the settings tied with the best, the one with the smallest gap between training and validation.
    chosen: int
    best: int
    parameter_curves: tuple[ParameterCurve, ...] = ()
    # The main metric for the whole search, from outer folds that took no part in it.
    nested: Estimate | None = None
    # The chosen setting, as the objects that were given.
    best_params: Any = field(default=None, compare=False, metadata=_UNSAVED)
    model: Any = field(default=None, compare=False, metadata=_UNSAVED)

    def __post_init__(self) -> None:
        if self.best_params is None:
            object.__setattr__(self, "best_params", self.trials[self.chosen].params)

    def to_dict(self) -> dict[str, Any]:
        saved = super().to_dict()
        return saved | {"best_params": saved["trials"][self.chosen]["params"]}


@dataclass(frozen=True, slots=True)
class Reference:
    """A standard learner on the same folds. ``verdict`` is about it, against the model that was diagnosed."""

    name: str
    role: Literal["baseline", "simpler", "more flexible"]
    training: Estimate | None
    validation: Estimate
    verdict: Verdict
    p_value: float


@dataclass(frozen=True, slots=True)
class LearningPoint:
    """The main metric when the model is fitted on about this many rows."""

    rows: int
    training: Estimate
    validation: Estimate


@dataclass(frozen=True, kw_only=True, repr=False)
class Diagnosis(_OfOneModel):
    """``training`` and ``validation`` are on the main metric, and ``estimates`` are the validation scores."""

    kind: ClassVar[str] = "diagnosis"

    name: str
    verdict: Fit
    remedy: str
    training: Estimate
    validation: Estimate
    references: tuple[Reference, ...] = ()
    learning_curve: tuple[LearningPoint, ...] = ()


@dataclass(frozen=True, kw_only=True, repr=False)
class Selection(_OfOneModel):
    """The whole protocol. ``test`` is the chosen model's one look at the test part, and gives ``estimates``."""

    kind: ClassVar[str] = "selection"

    chosen: str
    # How the models were compared, in the form that cv= takes, and why.
    cv: str
    cv_because: str
    test: Evaluation
    # The models before tuning.
    comparison: CrossValidation
    tunings: tuple[Tuning, ...] = ()
    diagnosis: Diagnosis | None = None
    split: Split
    versus_baseline: tuple[Difference, ...] = ()
    # Fitted on every row but the test part's.
    model: Any = field(default=None, compare=False, metadata=_UNSAVED)

    @property
    def tuning(self) -> Tuning | None:
        """The chosen model's tuning, where it had a grid."""
        return next((tuning for tuning in self.tunings if tuning.name == self.chosen), None)

    @property
    def verdict(self) -> Verdict | None:
        """The chosen model against the trivial baseline, on the test part."""
        return self.test.verdict
