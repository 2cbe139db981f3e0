"""The types of the public functions' arguments, to annotate your own code with.

They go by what an object can do, so that no frame or tensor library has to be imported to name its types.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any, Protocol, TypeAlias


class SupportsArray(Protocol):
    """A NumPy array, a pandas, polars or Arrow series, or a tensor."""

    def __array__(self) -> Any: ...


class Frame(Protocol):
    """A pandas, polars, Arrow or Dask frame."""

    @property
    def columns(self) -> Any: ...


class NamedColumns(Protocol):
    """The table that ``trueerror.read`` gives."""

    @property
    def names(self) -> tuple[str, ...]: ...

    def __len__(self) -> int: ...


class Predictor(Protocol):
    """A model. Its ``predict_proba`` or ``decision_function`` is used too, where it has one."""

    def fit(self, X: Any, y: Any, /) -> Any: ...

    def predict(self, X: Any, /) -> Any: ...


class Splitter(Protocol):
    """``trueerror.Folds``, or a splitter of scikit-learn."""

    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[tuple[Any, Any]]: ...


class Parts(Protocol):
    """What ``trueerror.split`` gives."""

    @property
    def assignment(self) -> str: ...


class DaskClient(Protocol):
    def scheduler_info(self) -> Any: ...


FilePath: TypeAlias = str | PathLike[str]
# A value or a row of values for each row, or the name of a column. Several columns are a list of those.
ColumnLike: TypeAlias = str | Iterable[Any] | SupportsArray
# One number or, for multi-label data, one for each label.
ThresholdLike: TypeAlias = float | Iterable[float] | Mapping[Any, float]
# A frame, a path or a glob, several paths, a dict of columns, or a list of records.
TableLike: TypeAlias = (
    FilePath
    | Frame
    | NamedColumns
    | Mapping[Any, Any]
    | Sequence[FilePath | Mapping[str, Any]]
    | SupportsArray
)
# What a model learns from: a table, a dense or sparse matrix, or a list of items such as texts.
FeaturesLike: TypeAlias = TableLike | Iterable[Any]
# Each model's output: ``{name: column}``, a frame, or the names of columns.
OutputsLike: TypeAlias = Mapping[Any, ColumnLike] | Frame | ColumnLike
ColumnNames: TypeAlias = str | Iterable[str]
# The name of a class, a model or a slice.
Label: TypeAlias = str | int | float | bool | SupportsArray
SliceLike: TypeAlias = Label | Mapping[str, Label]

MetricLike: TypeAlias = str | Callable[..., Any]
MetricsLike: TypeAlias = MetricLike | Iterable[MetricLike] | Mapping[str, Any]
# ``{"fn": 20, "fp": 1}``, ``{true: {predicted: cost}}``, or a matrix with the true classes along its rows.
# Each method's runs, by name or by a pattern such as "a_*".
RunsLike: TypeAlias = Mapping[str, "str | Sequence[Label]"]
CostsLike: TypeAlias = Mapping[Any, Any] | Sequence[Sequence[float]] | SupportsArray

# A model, or the name of a standard learner.
ModelLike: TypeAlias = str | Predictor
# ``{parameter: values}``, a list of those, or scikit-learn's ``ParameterGrid``.
GridLike: TypeAlias = Mapping[str, Any] | Iterable[Mapping[str, Any]]
_Entry: TypeAlias = ModelLike | tuple[ModelLike, GridLike]
ModelsLike: TypeAlias = _Entry | Sequence[_Entry | tuple[str, _Entry]] | Mapping[str, _Entry]
# A number of folds, a share to hold out, a word such as ``"5x2"``, a splitter, a split, or each fold's rows.
FoldsLike: TypeAlias = int | float | str | Splitter | Parts | Iterable[tuple[Any, Any]]
# A number of rows, or a duration.
WindowLike: TypeAlias = int | str | timedelta | SupportsArray
