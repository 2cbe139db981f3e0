"""The results of cross-validating, tuning, diagnosing and selecting models."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, cast

from trueerror.results.base import ByMetric
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Evaluation
from trueerror.results.model_records import Fold, FoldScores, LearningPoint, ParameterCurve, Reference, Trial
from trueerror.results.records import Difference, Estimate, Verdict
from trueerror.results.sites import AcrossSites
from trueerror.results.splits import Split
from trueerror.typing import Label, MetricLike

if TYPE_CHECKING:
    import polars as pl

FitVerdict = Literal["overfit", "underfit", "good", "undecided"]

# Marks a field that is None in a result that was loaded.
_UNSAVED = {"saved": False}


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
    pooled_estimates: tuple[Estimate, ...] = ()
    # Each fold's model on the rows that it was fitted on.
    training_estimates: tuple[Estimate, ...] = ()
    # The mean time of one fit.
    fit_seconds: dict[str, float] = field(default_factory=dict, compare=False)
    # Why each model that is not in `models` failed.
    failed: dict[str, str] = field(default_factory=dict)
    # The name of the model with the best mean, and that model fitted.
    chosen: str | None = None
    model: Any = field(default=None, compare=False, metadata=_UNSAVED)
    _predictions: Any = field(default=None, compare=False, metadata=_UNSAVED)

    def __getitem__(self, key: Label | MetricLike) -> Any:
        if str(key) in self.failed:
            raise KeyError(f"The model {key!r} failed, so it has no scores: {self.failed[str(key)]}")
        if str(key) not in self.models and len(self.models) == 1:
            return super().__getitem__(self.models[0])[cast(MetricLike, key)]
        return super().__getitem__(cast(Label, key))

    def pooled_score(self, metric: MetricLike | None = None, model: Label | None = None) -> Estimate:
        """The score of the out-of-fold predictions taken together: by default, the chosen model's main one.

        Args:
            metric: A metric's name, alias or function. By default, the main one.
            model: The name of a model. By default, the chosen one.

        >>> import trueerror as te
        >>> from sklearn.datasets import load_iris
        >>> result = te.cross_validate("naive_bayes", *load_iris(return_X_y=True), cv=5)
        >>> round(result.pooled_score("accuracy").value, 2)
        0.96
        """
        return self._of(self.pooled_estimates, metric, model)

    def training_score(self, metric: MetricLike | None = None, model: Label | None = None) -> Estimate:
        """The mean score on the rows that each fold's model was fitted on.

        Args:
            metric: A metric's name, alias or function. By default, the main one.
            model: The name of a model. By default, the chosen one.

        >>> import trueerror as te
        >>> from sklearn.datasets import load_iris
        >>> result = te.cross_validate("naive_bayes", *load_iris(return_X_y=True), cv=5)
        >>> round(result.training_score("accuracy").value, 2)
        0.96
        """
        return self._of(self.training_estimates, metric, model)

    def predictions(self, model: Label | None = None) -> pl.DataFrame:
        """A model's out-of-fold predictions, a line for each repeat and row, in that order.

        Args:
            model: The name of a model. By default, the chosen one.

        >>> import trueerror as te
        >>> from sklearn.datasets import load_iris
        >>> result = te.cross_validate("naive_bayes", *load_iris(return_X_y=True), cv=5)
        >>> result.predictions().columns
        ['row', 'repeat', 'fold', 'y_true', 'y_pred', 'score_0', 'score_1', 'score_2']
        """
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
class Tuning(ByMetric):
    """``estimates`` are the chosen setting's validation scores. The two indexes are places in ``trials``."""

    kind: ClassVar[str] = "tuning"

    name: str
    trials: tuple[Trial, ...]
    # Of the settings tied with the best, the one with the smallest gap between training and validation.
    chosen_index: int
    best_index: int
    parameter_curves: tuple[ParameterCurve, ...] = ()
    # The main metric for the whole search, from outer folds that took no part in it.
    nested: Estimate | None = None
    # The chosen setting, as the objects that were given.
    best_params: Any = field(default=None, compare=False, metadata=_UNSAVED)
    model: Any = field(default=None, compare=False, metadata=_UNSAVED)

    def __post_init__(self) -> None:
        if self.best_params is None:
            object.__setattr__(self, "best_params", self.trials[self.chosen_index].params)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, with ``best_params`` as JSON can hold it.

        >>> import trueerror as te
        >>> from sklearn.datasets import load_iris
        >>> te.tune("tree", {"max_depth": [1, 3]}, *load_iris(return_X_y=True), cv=5).to_dict()["best_params"]
        {'model__max_depth': 3}
        """
        saved = super().to_dict()
        return saved | {"best_params": saved["trials"][self.chosen_index]["params"]}


@dataclass(frozen=True, kw_only=True, repr=False)
class Diagnosis(ByMetric):
    """``training`` and ``validation`` are on the main metric, and ``estimates`` are the validation scores."""

    kind: ClassVar[str] = "diagnosis"

    name: str
    verdict: FitVerdict
    remedy: str
    training: Estimate
    validation: Estimate
    references: tuple[Reference, ...] = ()
    learning_curve: tuple[LearningPoint, ...] = ()


@dataclass(frozen=True, kw_only=True, repr=False)
class Selection(ByMetric):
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
    diagnosis: Diagnosis
    split: Split
    versus_baseline: tuple[Difference, ...] = ()
    sites: tuple[AcrossSites, ...] = ()
    # Fitted on every row but the test part's or, with sites, on them all.
    model: Any = field(default=None, compare=False, metadata=_UNSAVED)

    @property
    def tuning(self) -> Tuning | None:
        """The chosen model's tuning, where it had a grid."""
        return next((tuning for tuning in self.tunings if tuning.name == self.chosen), None)

    @property
    def verdict(self) -> Verdict | None:
        """The chosen model against the trivial baseline, on the test part."""
        return self.test.verdict


def how_to_repeat(cv: str) -> str:
    """What ends ``cv_because`` where the scheme was chosen for the user."""
    return f" To repeat it, pass cv={cv!r} / --cv {cv}."
