"""The first step of a pipeline that turns a raw table into numbers. Saved models refer to these functions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OneHotEncoder, StandardScaler

from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.labels import MISSING_WORDS, canonical
from trueerror.models.inputs.features import MOST_CATEGORIES, Kind, days_of, feature_table, numbers_of
from trueerror.stats.arrays import Array

# Scripts without spaces count each character as a word.
_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+"
# The matrix is dense, which every learner takes, so a longer table gets fewer words.
_MOST_WORDS, _FEWEST_WORDS, _WORD_CELLS = 500, 100, 20_000_000


class Scaler(StandardScaler):  # type: ignore[misc]
    """Leaves a column with no values as it is, without NumPy's warning."""

    def fit(self, X: Any, y: Any = None) -> Any:
        with np.errstate(invalid="ignore", divide="ignore"):
            return super().fit(X, y)


def encoder(X: Any, kinds: dict[str, Kind] | None, expand: Any = None) -> Any:
    """``kinds`` is None for a matrix of numbers. ``expand`` is one more step for the numbers, once scaled."""
    if hasattr(X, "toarray"):
        return MaxAbsScaler()
    # Scaling comes before the flags for gaps: scaled, a flag that is rare in training would be huge elsewhere.
    fill = SimpleImputer(strategy="median", keep_empty_features=True, add_indicator=expand is None)
    numeric = [("scale", Scaler()), ("fill", fill), *([] if expand is None else [("expand", expand)])]
    if kinds is None:
        return FeatureUnion(
            [
                (
                    "numbers",
                    Pipeline([("take", FunctionTransformer(flat, feature_names_out="one-to-one")), *numeric]),
                )
            ]
        )
    blocks = []
    if amounts := {name: kind for name, kind in kinds.items() if kind in ("numbers", "dates")}:
        blocks.append(("numbers", Pipeline([_take(numbers, amounts), *numeric])))
    if names := [name for name in kinds if kinds[name] == "categories"]:
        spread = OneHotEncoder(
            handle_unknown="infrequent_if_exist", max_categories=MOST_CATEGORIES, sparse_output=False
        )
        blocks.append(("categories", Pipeline([_take(categories, names), ("spread", spread)])))
    most = int(np.clip(_WORD_CELLS / len(X), _FEWEST_WORDS, _MOST_WORDS))
    for place, name in enumerate(name for name in kinds if kinds[name] == "text"):
        weigh = TfidfVectorizer(token_pattern=_WORD, max_features=most, sublinear_tf=True)
        steps = [
            _take(texts, [name]),
            ("weigh", weigh),
            ("dense", FunctionTransformer(dense, feature_names_out="one-to-one")),
        ]
        blocks.append((f"text{place + 1}", Pipeline(steps)))
    return FeatureUnion(blocks)


def _take(function: Callable[..., Any], names: Collection[str]) -> tuple[str, Any]:
    return "take", FunctionTransformer(function, kw_args={"names": names}, feature_names_out=names_taken)


def names_taken(step: Any, _: Any) -> list[str]:
    return list(step.kw_args["names"])


def _columns(X: Any, names: Sequence[str]) -> list[Column]:
    if (table := feature_table(X)) is None:
        raise InputError(
            "This model takes a table, as a frame or a path, with the columns that it was fitted on."
        )
    return [table.column(name) for name in names]


def numbers(X: Any, names: dict[str, Kind]) -> Array:
    columns = _columns(X, list(names))
    return np.column_stack([(days_of if names[c.name] == "dates" else numbers_of)(c) for c in columns])


def categories(X: Any, names: Sequence[str]) -> Array:
    """Every way to write a missing value is one category, since readers differ in which they keep."""

    def labels(column: Column) -> Array:
        codes, distinct = Column(column.name, column.text()).coded
        spelled = [canonical(cell) for cell in distinct]
        return np.array(["" if cell.lower() in MISSING_WORDS else cell for cell in spelled], dtype=object)[
            codes
        ]

    return np.column_stack([labels(column) for column in _columns(X, names)])


def texts(X: Any, names: Sequence[str]) -> list[str]:
    return [cell or "_" for cell in _columns(X, names)[0].text()]


def flat(X: Any) -> Array:
    return np.asarray(X, dtype=float).reshape(len(X), -1)


def dense(X: Any) -> Array:
    return X.toarray()
