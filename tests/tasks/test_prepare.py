import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from trueerror.data.request import Output, Request
from trueerror.tasks.prepare import prepare


def rows(dataset):
    return next(iter(dataset.models.values()))


def codes(dataset):
    return [finding.code for finding in dataset.findings]


class Tensor:
    """As much of a torch tensor as is used: one that needs a gradient refuses to become an array."""

    dtype = "torch.float32"

    def __init__(self, values, device="cpu"):
        self.values, self.device = values, device

    def detach(self):
        return np.array(self.values)


CONTAINERS = [
    list,
    tuple,
    iter,
    np.array,
    lambda v: np.array(v, dtype=object),
    lambda v: np.array(v)[:, None],
    lambda v: [[item] for item in v],
    np.ma.array,
    pd.Series,
    lambda v: pd.Series(v, dtype="category"),
    lambda v: pd.Series(v).convert_dtypes(),
    lambda v: pd.Series(v).convert_dtypes(dtype_backend="pyarrow"),
    pd.Index,
    pd.DataFrame,
    pl.Series,
    lambda v: pl.DataFrame({"x": v}),
    pa.array,
    lambda v: pa.array(v).dictionary_encode(),
    lambda v: pa.chunked_array([v[:1], v[1:]]),
    Tensor,
]


@pytest.mark.parametrize("values", [[1, 0, 1], [1.0, 0.0, 1.0], [True, False, True], ["yes", "no", "yes"]])
def test_every_container_gives_the_same_rows(one, values):
    for container in CONTAINERS:
        dataset = one(container(values), y_score=container([0.25, 0.5, 0.75]))
        assert rows(dataset).truth.tolist() == [1, 0, 1]
        assert rows(dataset).score.tolist() == [0.25, 0.5, 0.75]
        assert dataset.fingerprint == one(values, values).fingerprint


@pytest.mark.parametrize(
    "make", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, lambda d: pl.DataFrame(d).to_dicts()]
)
def test_columns_by_name(one, make):
    dataset = one("sick", "Old", data=make({"sick": [0, 1], "old": [1, 1]}))
    assert (dataset.truth_name, list(dataset.models)) == ("sick", ["Old"])
    assert rows(dataset).pred.tolist() == [1, 1]


def test_numpy_input_imports_no_frame_library():
    script = (
        "import sys, numpy as np; from trueerror.tasks.prepare import prepare;"
        "from trueerror.data.request import *; y = np.arange(9) % 2;"
        "prepare(Request({None: Output(y, y / 2)}, y, groups=y * 10**9, by=y, ids=np.arange(9)));"
        "assert not {'polars', 'pandas', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_numbers_are_widened_and_never_broadcast(one):
    small = rows(one(np.uint8([10, 200, 30]), np.uint8([[40], [180], [30]]), implied=("regression",)))
    assert np.mean((small.truth - small.pred) ** 2) == pytest.approx(433.333, abs=1e-3)
    assert rows(one([Decimal("1.5"), Decimal(2), 3], np.float32([1, 2, 3]))).truth.tolist() == [1.5, 2, 3]


def test_series_in_another_order_are_ambiguous(one, refusal):
    truth = pd.Series([1, 0, 0], index=[2, 0, 1])
    assert rows(one(truth, np.array([1, 0, 0]))).truth.tolist() == [1, 0, 0]
    assert rows(one(truth, pd.Series([1, 0, 0], index=[7, 8, 9]))).pred.tolist() == [1, 0, 0]
    assert "another order" in refusal(one, truth, truth.sort_index())
    assert "another order" in refusal(one, "y", truth.sort_index(), data=truth.to_frame("y"))


@pytest.mark.parametrize(
    ("truth", "pred", "more", "task"),
    [
        ([0, 1, 1], [0, 1, 0], {}, "binary"),
        ([1, 2, 3], [1, 2, 2], {}, "multiclass"),
        ([1, 2, 3], [1, 2, 2], {"implied": ("regression",)}, "regression"),
        ([1, 2, 3], [1, 2, 2], {"implied": ("regression",), "task": "multiclass"}, "multiclass"),
        ([1, 2, 3], [1, 2.5, 2], {}, "regression"),
        ([2.5, 3.5], [2.4, 3.1], {}, "regression"),
        ([0.5, 1.5], [1.5, 1.5], {}, "binary"),
        ([0.1, 0.1], [0.1, 0.2], {}, "regression"),
        ([0, 1], [0.2, 0.7], {"task": "regression"}, "regression"),
        ([0, 0.2, 0.4, 0.8, 1], [0.1, 0.2, 0.3, 0.7, 0.9], {}, "regression"),
        (["1,5", "2,25", "3"], ["1", "2", "3"], {}, "regression"),
        ([f"{i:03}" for i in range(25)], [f"{i:03}" for i in range(25)], {}, "multiclass"),
        (range(25), range(25), {"task": "multiclass"}, "multiclass"),
    ],
)
def test_task(one, truth, pred, more, task):
    assert one(truth, pred, **more).schema.task == task


DRAWS = [0, 1] * 10 + [0.5, 0.5]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"y_true": range(25), "y_pred": range(25)}, ["25 different whole numbers", "--task"]),
        ({"y_true": DRAWS, "y_score": [0.4] * 22}, ["2 of 22", "0.5 in row 21", "remove", "--metric mse"]),
        ({"y_true": DRAWS, "y_pred": [0.4] * 22}, ["2 of 22", "regression"]),
        ({"y_true": [0, 1], "y_pred": [0.2, 0.7]}, ["0.2 in row 1", "y_score"]),
        ({"y_true": ["1.5", "2.5", "oops"], "y_pred": [1, 2, 3]}, ["'oops' in row 3"]),
        ({"y_true": [["a"], ["a", "b"]], "y_pred": ["a", "b"]}, ["Multi-label"]),
        ({"y_true": ["[1, 2]", "[2]"], "y_pred": ["[1]", "[2]"], "task": "multiclass"}, ["Multi-label"]),
        ({"y_true": [0, 1], "y_pred": [0, 1, 1]}, ["2 rows", "has 3"]),
        ({"y_true": [], "y_pred": []}, ["empty"]),
        ({"y_true": [0, 1]}, ["nothing to score"]),
        ({"y_pred": [0, 1]}, ["no truth"]),
        ({"y_true": 1, "y_pred": {1}}, ["should be a column"]),
        ({"y_true": "y", "y_pred": "p"}, ["data="]),
        ({"y_true": "lable", "y_pred": "p", "data": {"label": [1], "p": [1]}}, ["Did you mean 'label'"]),
        ({"data": {"a": [1], "b": [1]}}, ["--truth", "'a' and 'b'"]),
        ({"data": {"label": [1], "truth": [1], "pred": [1]}}, ["'label' and 'truth'"]),
        ({"y_true": [0, 1, np.inf], "y_pred": [0, 1, 1]}, ["inf in row 3"]),
        ({"y_true": [0, 1], "y_score": [0.1, np.inf]}, ["inf in row 2"]),
        ({"y_true": [0, 1], "y_score": Tensor([0.1, 0.2], "cuda:0")}, [".cpu()"]),
        ({"y_true": [0, 1], "y_pred": [0, 1], "task": "regresion"}, ["Did you mean 'regression'"]),
        ({"y_true": [0, 1, 2], "y_pred": [0, 1, 2], "task": "binary"}, ["3 classes"]),
        ({"y_true": [0, 1], "y_pred": [0, 1], "threshold": 0.3}, ["--threshold"]),
        ({"y_true": [0, 1, 2], "y_score": np.eye(3), "threshold": 0.3}, ["two classes"]),
        ({"y_true": [0, 1], "y_score": [0, 1], "threshold": np.nan}, ["should be a number"]),
        ({"y_true": [0.5, 1, 2], "y_pred": [0, 1, 2], "pos_label": 1}, ["--positive", "regression"]),
        ({"y_true": [0, 1], "y_score": [0, 1], "task": "regression"}, ["--score", "regression"]),
        ({"y_true": [0, 1], "grades": [0, 1]}, ["--grade"]),
        ({"grades": [0, 1], "threshold": 0.5}, ["--threshold"]),
        ({"grades": ["pass", "maybe"]}, ["'maybe' in row 2"]),
        ({"grades": ["C", "F"]}, ["not a grade"]),
        ({"grades": [0, 1], "missing": "skip"}, ["'error' or 'drop'"]),
        ({"grades": [0, 1], "sample_weight": [1, -2]}, ["-2 in row 2"]),
        ({"grades": [0, 1], "sample_weight": [0, 0]}, ["weight zero"]),
        ({"grades": [None, None], "missing": "drop"}, ["nothing left"]),
        ({"y_true": range(10_001), "y_pred": range(10_001), "task": "multiclass"}, ["limit is 10,000"]),
        ({"grades": np.ones(100_001), "by": np.arange(100_001)}, ["limit is 100,000 slices"]),
    ],
)
def test_bad_input_is_named(one, refusal, arguments, words):
    message = refusal(one, **arguments)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    "pred",
    [
        [1, None, 0],
        [1, np.nan, 0],
        ["1", "NA", "0"],
        ["yes", " ", "no"],
        ["yes", "n/a", "no"],
        ["cat", np.nan, "dog"],
        np.ma.array([1, 1, 0], mask=[0, 1, 0]),
        pd.Series([1, None, 0], dtype="Int64"),
        pd.Series([True, None, False], dtype="boolean"),
        pd.Series(["a", None, "b"]),
        pd.Series(["a", None, "b"], dtype="category"),
        pl.Series([True, None, False]),
        pa.array([1, None, 0]),
    ],
)
def test_missing_values(one, refusal, pred):
    message = refusal(one, [1, 1, 0], pred)
    assert "1 of 3 rows" in message and "row 2" in message and "--missing drop" in message


def test_rows_are_dropped_for_all_models_and_keep_their_numbers(refusal):
    outputs = {"a": Output([1, None, 0, 1]), "b": Output([1, 0, None, 0])}
    dataset = prepare(Request(outputs, [1, 2, 2, 0], groups=list("wxyz"), missing="drop"))
    assert [model.pred.tolist() for model in dataset.models.values()] == [[1, 1], [1, 0]]
    assert (dataset.schema.classes, dataset.groups.count) == (("0", "1"), 2)
    assert "2 of 4 rows" in dataset.findings[0].message
    late = Request({"a": Output(y_score=[None, 0.1, np.inf])}, [1, 0, 1], missing="drop")
    assert "row 3" in refusal(prepare, late)


def test_always_predicting_the_class_none(one):
    assert rows(one(["None", "Mild"], ["None", "None"])).pred.tolist() == [1, 1]


def test_models_give_the_same_kinds_of_column(refusal):
    request = Request({"a": Output([0, 1]), "b": Output(y_score=[0, 1])}, [0, 1])
    assert "same kinds" in refusal(prepare, request)


@pytest.mark.parametrize(
    "grades",
    [[True, False], ["Correct", " incorrect"], ["PASS", "fail"], ["C", "I"], ["100%", "0%"], ["yes", 0]],
)
def test_grades(one, grades):
    dataset = one(grades=grades)
    assert (dataset.schema.task, rows(dataset).pred.tolist()) == ("graded", [1.0, 0.0])


def test_weights(one):
    dataset = one([0, 1, 2], [0, 1, 2], sample_weight=[1, 3, 0])
    assert (dataset.weights.tolist(), dataset.schema.task, codes(dataset)) == (
        [1, 3],
        "binary",
        ["rows-dropped"],
    )
    equal = one([0, 1], [0, 1], sample_weight=[2, 2])
    assert (equal.weights, equal.weights_name) == (None, "sample_weight")


@pytest.mark.parametrize(
    "values",
    [
        np.arange(5000) % 7 - 3,
        np.int8([-128, 127, 0, 127]),
        np.uint64([2**64 - 1, 0, 2**63, 0]),
        np.random.default_rng(0).integers(0, 3000, 5000) * 10**12,
        np.random.default_rng(0).integers(0, 3000, 5000) / 7,
        np.array([0.0, -0.0, 0.5]),
        np.append(np.zeros(5000, int), [5, 9]),
        np.array(["a"] * 5000 + ["c", "b"]),
        np.array([f"id{i * 7 % 4999}" for i in range(6000)]),
    ],
)
def test_groups_are_numbered_like_unique_values(one, values):
    before = values.copy()
    groups = one(grades=np.ones(len(values)), groups=values).groups
    distinct, inverse = np.unique(values, return_inverse=True)
    assert (groups.count, groups.codes.tolist()) == (len(distinct), inverse.tolist())
    assert (values == before).all()


def test_spellings_of_groups(one):
    assert (
        one(grades=[1] * 3, groups=pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("a", 1)])).groups.count
        == 2
    )
    assert one(grades=[1] * 4, groups=["7", "7.0", " 7 ", "007"]).groups.count == 2
    assert one(grades=[1] * 3, groups=[2**60, 2**60 + 1, None], missing="drop").groups.count == 2


@pytest.mark.parametrize(
    "pair",
    [
        ("p1", "P1"),
        ("12", "\uff11\uff12"),
        ("p1", "\uff30\uff11"),
        ("p 1", "p1"),
        ("p 1", "p\u00a01"),
        ("p1", "p\u200e1"),
    ],
)
def test_groups_that_look_alike_are_kept_apart_with_a_warning(one, pair):
    dataset = one(grades=[1, 1, 1], groups=[*pair, "q2"])
    assert (dataset.groups.count, codes(dataset)) == (3, ["labels-alike"])
    assert codes(one(grades=[1, 1], groups=[pair[1], "q2"])) == []


def test_slices_are_crossed(one):
    data = {"site": ["B", "A", "B"], "age": [10.0, 9.0, 9.0], "grade": [1, 0, 1]}
    slices = one(data=data, by=["site", "age"]).slices
    assert [slices.labels[code] for code in slices.codes] == [
        {"site": "B", "age": "10"},
        {"site": "A", "age": "9"},
        {"site": "B", "age": "9"},
    ]
    days = pd.to_datetime(["2024-01-02"]).to_numpy()
    assert one(grades=[1], by=days).slices.labels == ({"slice": "2024-01-02"},)


@pytest.mark.parametrize(
    ("name", "warned"),
    [
        ("patient", True),
        ("subject#", True),
        ("userId", True),
        ("doc_id", True),
        ("age", False),
        ("class_id", False),
    ],
)
def test_repeated_ids(one, name, warned):
    data = {name: np.arange(40) // 2, "g": np.ones(40)}
    assert codes(one(grades="g", data=data)) == ["repeated-ids"] * warned
    assert codes(one(grades="g", data=data, groups=name)) == []
    assert codes(one(grades="g", data=data, ids=name)) == ["repeats-grouped"]
    assert codes(one(grades="g", data=data | {name: [f"p{i}" for i in range(40)]})) == []


def test_usual_names_are_taken_and_said(one):
    dataset = one(data={"Label": [0, 1], "Prediction": [0, 1], "other": [3, 4]})
    assert (dataset.truth_name, list(dataset.models)) == ("Label", ["Prediction"])
    assert "'Label' as the truth" in dataset.findings[0].message


def test_fingerprint_follows_the_content(one):
    def of(truth, pred=None, **more):
        return one(truth, truth if pred is None else pred, **more).fingerprint

    assert of([0, 1, 1]) == of(["0", "1.0", "1"]) == of([False, True, True], [0, 2, 1]) != of([1, 0, 1])
    assert of([0, 1, 1]) == of([0, 1, 1], classes=[1, 0]) == "8964b62394cbcb47"
    assert (
        of([0, 1, 1], ids=[2, 10, 7]) == of([1, 1, 0], ids=["7", "10", "2"]) != of([0, 1, 1], ids=[10, 2, 7])
    )
    assert of([0.5, 2, 3], ids=["a", "a", "b"]) == of(["3", "2", ".5"], ids=["b", "a", "a"])


def test_arrays_of_no_dimensions_are_single_values(one):
    groups = [np.array(group) for group in (7, 7, 8)]
    dataset = one(
        [0, 1, 1], y_score=[0.1, 0.3, 0.9], groups=groups, threshold=np.array(0.2), pos_label=np.array(1)
    )
    assert (dataset.groups.count, rows(dataset).pred.tolist()) == (2, [0, 1, 1])


def test_a_matrix_of_scores_in_a_dict_of_columns(one):
    data = {"y": [0, 1, 2], "p": np.eye(3, dtype=np.float16)[[0, 2, 2]]}
    assert rows(one("y", y_score="p", data=data)).pred.tolist() == [0, 2, 2]


@pytest.mark.parametrize("kind", [getattr(pl, name) for name in ("Int128", "UInt128") if hasattr(pl, name)])
def test_integers_wider_than_numpy_has(one, kind):
    assert rows(one(pl.Series([1, 0]).cast(kind), [1, 1])).truth.tolist() == [1, 0]


def test_a_frame_in_the_wrong_place_gets_a_next_step(one, refusal):
    frame = pd.DataFrame({"y": [0, 1], "p": [0, 1], "site": ["a", "b"]})
    assert "as data=" in refusal(one, frame)
    assert "reset_index" in refusal(one, "y", "p", by="site", data=frame.set_index("site"))
