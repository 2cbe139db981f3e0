"""Cells that hold several values, and containers other than frames."""

import sys
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import trueerror as te

Y = ["oak", "ash", "elm", "ash"]
SCORES = np.array([[0.25, 0.125, 0.625], [0.5, 0.25, 0.25], [0.125, 0.75, 0.125], [0.25, 0.5, 0.25]])
CLASSES = ["ash", "elm", "oak"]


def best_first(row):
    pairs = sorted(zip(CLASSES, row.tolist(), strict=True), key=lambda pair: -pair[1])
    return [{"label": label, "score": score} for label, score in pairs]


TEXTS = {
    "python": lambda row: str(row.tolist()),
    "numpy": str,
    "numpy's repr": lambda row: repr(row.astype(np.float32)),
    "tuple": lambda row: str(tuple(row.tolist())),
    "torch": lambda row: f"tensor({row.tolist()}, device='cuda:0')",
    "postgres": lambda row: "{" + ",".join(map(str, row)) + "}",
    "labelled": lambda row: str(best_first(row)),
}
OBJECTS = {
    "labelled": best_first,
    "by class": lambda row: dict(zip(CLASSES[::-1], row.tolist()[::-1], strict=True)),
    "spark": lambda row: {"type": 1, "size": None, "indices": None, "values": row.tolist()},
}


def scores_of(one, data):
    return one("y", y_score="p", data=data).models["p"].score.tolist()


@pytest.mark.parametrize("form", TEXTS)
def test_a_vector_written_in_a_cell(one, saved, form):
    frame = pl.DataFrame({"y": Y, "p": list(map(TEXTS[form], SCORES))})
    assert scores_of(one, frame) == scores_of(one, saved(frame.write_csv(separator=";"))) == SCORES.tolist()


@pytest.mark.parametrize("form", OBJECTS)
def test_objects_in_a_cell(one, saved, tmp_path, form):
    columns = {"y": Y, "p": list(map(OBJECTS[form], SCORES))}
    frame = pl.DataFrame(columns)
    frame.write_parquet(tmp_path / "a.parquet")
    sources = [frame, tmp_path / "a.parquet", saved(frame.write_ndjson())]
    for data in sources if form == "spark" else [*sources, columns, pd.DataFrame(columns)]:
        assert scores_of(one, data) == SCORES.tolist()


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([best_first(row)[:2] for row in SCORES], "lacks 'elm' in row 1"),
        ([best_first(row)[:1] for row in SCORES], "--confidence"),
        ([best_first(row)[0] for row in SCORES], "--confidence"),
        (["[0.2 0.3 0.5]", "[0.2 ... 0.5]", "[1 0 0]", "[1 0 0]"], "'[0.2 ... 0.5]' in row 2"),
        ([{"type": 0, "size": 3, "indices": [0, 2], "values": [0.5, 0.5]}] * 4, "sparse"),
    ],
)
def test_scores_that_do_not_cover_every_class(one, refusal, cells, words):
    assert words in refusal(scores_of, one, pl.DataFrame({"y": Y, "p": cells}))


@pytest.mark.parametrize("cells", [["[1.5]", "[[-2.]]", "tensor(3e0)"], [[1.5], [-2.0], [3.0]]])
def test_a_vector_of_one_is_its_value(one, cells):
    assert one("y", "p", data={"y": [1.25, 2, 3], "p": cells}).models["p"].pred.tolist() == [1.5, -2, 3]


def test_a_struct_has_columns_in_a_frame_as_in_a_file(one, tmp_path):
    frame = pl.DataFrame({"a": [{"y": y, "b": {"p": "ash"}} for y in Y]})
    frame.write_parquet(tmp_path / "a.parquet")
    assert te.read(tmp_path / "a.parquet").names == ("a.y", "a.b.p")
    for data in (frame, frame.to_arrow(), tmp_path / "a.parquet"):
        assert te.evaluate("a.y", "a.b.p", data=data)["accuracy"].value == 0.5


def test_a_list_from_a_masked_array():
    predicted = list(np.ma.masked_equal([0, 1, 9, 0], 9))
    assert te.evaluate([0, 1, 1, 1], predicted, missing="drop")["accuracy"].value == pytest.approx(2 / 3)


def test_decimals_are_numbers():
    table = pa.table({"y": [Decimal("1.250"), Decimal("2.500"), Decimal("0.125")], "p": [1.0, 2.0, 0.125]})
    for data in (table, table.to_pandas(), pl.from_arrow(table)):
        assert te.evaluate("y", "p", data=data)["mae"].value == 0.25


class Dataset:
    """What is used of Hugging Face's."""

    def __init__(self, **columns):
        self.column_names, self._columns = list(columns), columns

    def __len__(self):
        return len(self._columns[self.column_names[0]])

    def __getitem__(self, name):
        return self._columns[name]


def test_a_hugging_face_dataset(one, refusal, monkeypatch):
    dataset = Dataset(y=Y, p=SCORES.tolist())
    assert scores_of(one, dataset) == SCORES.tolist()
    splits = type("DatasetDict", (dict,), {})
    monkeypatch.setitem(sys.modules, "datasets", SimpleNamespace(DatasetDict=splits))
    assert "data['test']" in refusal(scores_of, one, splits(train=dataset, test=dataset))
