"""Files as NumPy, R, Spark, pandas and others write them."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import trueerror as te
from trueerror.io import limits
from trueerror.io.formats import files
from trueerror.io.formats.read import read

Y, P = [0, 1, 1, 0, 1, 0], [0.125, 0.5, 0.75, 0.625, 0.875, 0.25]
FRAME = pd.DataFrame({"y": Y, "p": P})
RECORDS = FRAME.to_dict("records")


def written(save, *values, **options):
    save(buffer := io.BytesIO(), *values, **options)
    return buffer.getvalue()


def r_table(separator, quote='"', names=range(1, 7)):
    rows = [[f"{quote}{name}{quote}", str(y), str(p)] for name, y, p in zip(names, Y, P, strict=True)]
    return "\n".join(map(separator.join, [[f"{quote}y{quote}", f"{quote}p{quote}"], *rows]))


def numbers(table, *names):
    return [table.column(name).numbers().tolist() for name in names]


NAMED = {
    "savetxt": written(np.savetxt, FRAME, header="y p"),
    "savetxt with a title": written(np.savetxt, FRAME, header="Results\ny p"),
    "savetxt with tabs": written(np.savetxt, FRAME, header="y\tp", delimiter="\t"),
    "savetxt, padded": written(np.savetxt, FRAME, header="y p", fmt="%10.4f"),
    "R": r_table(" "),
    "R with commas": r_table(","),
    "R without quotes": r_table("\t", "", "abcdef"),
    "record array": written(np.save, FRAME.to_records(index=False)),
    "npz": written(np.savez_compressed, y=Y, p=P),
    "indented columns": json.dumps({"model": "a", "y": Y, "p": P, "classes": [0, 1]}, indent=2),
    "columns on one line": json.dumps({"y": Y, "p": P}),
    "records under a key": json.dumps({"run": {"seed": 1}, "tags": ["a"], "rows": RECORDS}, indent=2),
    "indented records": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    **{
        f"pandas {own}": FRAME.to_json(orient=own, indent=1) for own in ("columns", "index", "split", "table")
    },
}
BARE = {
    "commas": written(np.savetxt, FRAME, delimiter=","),
    "spaces": written(np.savetxt, FRAME),
    "decimal commas": FRAME.to_csv(index=False, header=False, sep=";", decimal=","),
    "below a title": "Results\n\n" + FRAME.to_csv(index=False, header=False),
    "xlsx": written(FRAME.to_excel, index=False, header=False),
    "npy": written(np.save, FRAME.to_numpy(np.float16)),
    "json": FRAME.to_json(orient="values"),
}


@pytest.mark.parametrize("form", NAMED)
def test_named_columns(saved, form):
    assert numbers(read(saved(NAMED[form])), "y", "p") == [Y, P]


@pytest.mark.parametrize("form", BARE)
def test_bare_numbers_keep_their_first_row(saved, form):
    table = read(saved(BARE[form], "a.json" if form == "json" else "a.txt"))
    assert numbers(table, "1", "2") == [Y, P]
    assert all(finding.severity == "note" for finding in table.findings)


@pytest.mark.parametrize(
    ("text", "names", "rows", "said"),
    [
        ("20\n21.5\n3.25\n", ("1",), 3, ["note"]),
        ("nan\n21.5\n3.25\n", ("1",), 3, ["note"]),
        ("1 234\n2 500\n3 100\n", ("1",), 3, ["note"]),
        ("0\n0.5\n0.25\n", ("0",), 2, []),
        ("0\n1\n0\n", ("1",), 3, ["warning"]),
        ("0,1\n0.5,0.5\n0.25,0.75\n", ("0", "1"), 2, []),
        ("0,1\n1,1\n0,0\n", ("0", "1"), 2, ["warning"]),
        ("1,1\n1,0\n0,0\n", ("1", "2"), 3, ["note"]),
        ("3,7\n0.5,0.5\n0.25,0.75\n", ("3", "7"), 2, []),
        (",0\n0,1\n1,0\n", ("", "0"), 2, []),
        ("cat\ndog\ncat\n", ("1",), 3, ["warning"]),
        ("y\n1\ny\n0\n", ("y",), 2, ["note"]),
    ],
)
def test_whether_the_first_row_is_a_header(saved, text, names, rows, said):
    table = read(saved(text))
    assert (table.names, len(table), [finding.severity for finding in table.findings]) == (names, rows, said)


def test_a_stated_header_row_is_never_doubted(saved):
    table = read(saved("0.1,0.9\n2.5,3.5\n"), header_row=1)
    assert (table.names, table.findings) == (("0.1", "0.9"), ())


@pytest.mark.parametrize(
    "spell",
    ["${:.2f}", '"{:,.2f}"', "{:.0f} EUR", "R$ {:.2f}", '"{:_.2f} €"', "({:.1f})", "{:.1f}-", "{:.1f}%"],
)
def test_a_totals_row_is_found_however_numbers_are_written(saved, refusal, spell):
    amounts = [1275, 2165, 980, 3400, 1500, 2829]
    cells = [spell.format(amount).replace("_", " ") for amount in (*amounts, sum(amounts))]
    path = saved("y,p\n" + "".join(f"{cell},{cell}\n" for cell in cells))
    assert "--totals" in refusal(read, path)
    assert len(read(path, totals="drop")) == 6


def test_a_totals_row_below_late_negative_numbers(saved):
    amounts = [*range(1, 200), *range(-190, 0)]
    path = saved("y,p\n" + "".join(f"{own},{own}\n" for own in (*amounts, sum(amounts))))
    assert len(read(path, totals="drop")) == len(amounts)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (written(FRAME.to_stata, version=114), "read_stata"),
        (written(FRAME.to_stata, version=118), "read_stata"),
        (b"$FL2@(#) IBM SPSS STATISTICS" + bytes(40), "read_spss"),
        (gzip.compress(b"X\n\0\0\0\3\0\4"), "write.csv"),
        (written(np.save, np.array([{}, 1], dtype=object)), "can run code"),
        (written(np.save, np.zeros((2, 2, 2))), "shape (2, 2, 2)"),
        (written(np.save, np.zeros(40))[:-9], "damaged"),
        (written(np.savez, y=Y, p=P[1:]), "differ in length"),
        (json.dumps({"dev": RECORDS, "test": RECORDS}, indent=1), "'dev' and 'test'"),
        ('{\n"y": [1],\n"y": [0]\n}', "'y' twice"),
        ('{\n"y": [1],\n"p": [0,]\n}', "Line 3"),
    ],
    ids=range(11),
)
def test_a_refusal_says_what_the_file_is(saved, refusal, content, words):
    assert words in refusal(read, saved(content))


@pytest.mark.parametrize("kind", ["csv", "parquet", "json"])
def test_a_folder_that_spark_wrote(saved, tmp_path, refusal, kind):
    writers = {"csv": pl.DataFrame.write_csv, "parquet": pl.DataFrame.write_parquet}
    write, frame = writers.get(kind, pl.DataFrame.write_ndjson), pl.from_pandas(FRAME)
    folder = saved(b"", f"out/part-00003.{kind}").parent
    for place, part in enumerate([frame[:0], frame[:4], frame[4:]]):
        write(part, folder / f"part-0000{place}.{kind}")
    saved(b"\1\2", f"out/.part-00001.{kind}.crc")
    write(frame, saved(b"", f"out/_temporary/part-00001.{kind}"))
    assert "has not finished" in refusal(read, folder)
    saved(b"", "out/_SUCCESS")
    for source in (folder, folder / "*", folder / "**" / f"*.{kind}"):
        table = read(source)
        assert numbers(table, "y", "p") == [Y, P]
        assert [finding.code for finding in table.findings] == ["skipped-files"]
    (folder / "_delta_log").mkdir()
    assert "Delta table" in refusal(read, folder)


def test_each_folder_is_a_model(saved, tmp_path, as_json):
    for model in ("old", "new"):
        for place, part in enumerate((FRAME[:2], FRAME[2:])):
            saved(part.assign(p=part.p if model == "new" else 1 - part.p).to_csv(), f"{model}/{place}.part")
    race = as_json("compare --truth y --score p --metric roc_auc", tmp_path / "old", tmp_path / "new")
    assert {own["model"]: own["value"] for own in race["estimates"]} == pytest.approx(
        {"old": 1 / 9, "new": 8 / 9}
    )


def test_a_matrix_of_probabilities_beside_its_truth(saved, as_json):
    scores = saved(written(np.save, np.column_stack([1 - np.array(P), P])), "scores.npy")
    result = as_json("evaluate --metric roc_auc --truth-file", saved(written(np.save, Y), "y.npy"), scores)
    assert result["estimates"][0]["value"] == pytest.approx(8 / 9)


def test_a_stray_cell_is_named_before_the_sheet_is_loaded(saved, refusal, monkeypatch):
    book = openpyxl.Workbook()
    for row in [["y", "p"], *zip(Y, P, strict=True)]:
        book.active.append(row)
    book.active["Z900000"] = " "
    monkeypatch.setattr("trueerror.io.formats.workbook.CalamineWorkbook", None)
    assert "reaches to Z900000" in refusal(read, saved(written(book.save)))


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_file_past_the_unpacked_limit_is_refused_early(saved, refusal, monkeypatch, module):
    sizes, check = [], files.check_unpacked
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**25)
    monkeypatch.setattr(files, "check_unpacked", lambda size, name: sizes.append(size) or check(size, name))
    member = module.compress(bytes(2**19))
    assert "unpacks to more" in refusal(read, saved(member * 80))
    assert len(sizes) == 1
    assert len(files.load(str(saved(member * 60)))) == 60 * 2**19


def test_an_archive_of_arrays_has_the_unpacked_limit(saved, refusal, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100)
    assert zipfile.is_zipfile(path := saved(NAMED["npz"]))
    assert "unpacks to more" in refusal(te.read, path)
