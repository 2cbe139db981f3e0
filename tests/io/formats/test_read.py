import bz2
import gzip
import io
import lzma
import zipfile

import openpyxl
import polars as pl
import pytest

from trueerror.io import limits
from trueerror.io.formats.read import read

CLEAN = "truth,pred,p\ncat,011,0.25\nNA,11,0.5\nZoë,11,1234.5\n"
EXPECTED = (["cat", "NA", "Zoë"], ["011", "11", "11"], [0.25, 0.5, 1234.5])


def labels(column):
    codes, names, _ = column.labels()
    return [names[code] for code in codes]


def content(table):
    return labels(table.column("truth")), labels(table.column("pred")), table.column("p").numbers().tolist()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet(columns):
    pl.DataFrame(columns).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


SHEET = [["truth", "pred", "p"], ["cat", "011", 0.25], ["NA", 11, 0.5], ["Zoë", 11.0, 1234.5]]
RECORDS = [
    '{"truth": "cat", "pred": "011", "p": 0.25}',
    '{"p": 5e-1, "truth": "NA", "pred": 11, "extra": {"a": [1]}}',
    '{"truth": "Zo\\u00eb", "pred": 11.0, "p": "1234.5"}',
]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "title with a comma": "Results, final\n\n" + SEMICOLONS,
    "padded": CLEAN.replace(",", " , "),
    "quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "quoted and padded": '"' + CLEAN.strip().replace(",", '" , "').replace("\n", '" \n"') + '"',
    "header case": CLEAN.replace("truth,pred,p", "Truth ,PRED,P"),
    "numpy header": "# " + CLEAN,
    "title": "Model results\n\n" + CLEAN,
    "title in a full row": "Model results,,\n,,\n" + CLEAN,
    "details": "Exported,2025-01-02\nBy,me\n" + CLEAN,
    "details as wide as the table": "Run,one,of two\n\n" + CLEAN,
    "groups of columns": "Labels,,Scores\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n , ,\n   \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("5\n", "5,\n"),
    "index": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.split())),
    "line break in a cell": CLEAN.replace("p\n", "p,note\n").replace("5\n", '5,"a,\n""b"""\n'),
    "stray quote": CLEAN.replace("p\n", "p,note\n").replace("5\n", '5,5" disk\n'),
    "markdown": "".join(f"| {line} |\n" for line in CLEAN.replace("p\n", "p\n---,:-:,--:\n").split()).replace(
        ",", " | "
    ),
    "protected zeros": CLEAN.replace("011", '="011"'),
    "code fence": f"```csv\n{CLEAN}```\n",
    "same column twice": "".join(f"{line},{line.split(',')[2]}\n" for line in CLEAN.split()),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "json lines": "\n\n".join(RECORDS),
    "json array": f"[{','.join(RECORDS)}]",
    "parquet": parquet(dict(zip(["truth", "pred", "p"], EXPECTED, strict=True))),
    "xlsx": workbook(data=SHEET),
    "xlsx with notes": workbook(notes=[["Read me"]], data=[["Title"], [], *([None, *row] for row in SHEET)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_one(saved, form):
    table = read(saved(FORMS[form]))
    assert (content(table), table.findings) == (EXPECTED, ())


@pytest.mark.parametrize(
    ("text", "words", "options"),
    [
        (CLEAN.encode("cp1252"), ["line 4", "--encoding"], {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), ["--encoding"], {"encoding": "utf-16"}),
        (CLEAN + "Total,,1235.25\n", ["line 5", "--totals"], {"totals": "drop"}),
        (CLEAN.replace(",", " "), ["--separator"], {"separator": " "}),
        ("a,b,c\n" + CLEAN, ["--header-row"], {"header_row": 2}),
    ],
)
def test_an_error_names_the_option_that_settles_it(saved, refusal, text, words, options):
    path = saved(text)
    message = refusal(lambda: content(read(path)))
    assert all(word in message for word in words), message
    assert content(read(path, **options)) == EXPECTED


@pytest.mark.parametrize(
    "text", [CLEAN.replace("NA,", "truth,pred,p\nNA,"), CLEAN.replace("p\n", "p\n,(code),(kg)\n")]
)
def test_rows_that_are_not_data_are_left_out_aloud(saved, text):
    table = read(saved(text))
    assert (content(table), [finding.code for finding in table.findings]) == (EXPECTED, ["not-data"])


def test_totals(saved, refusal):
    unlabelled = "y,p\n" + "1.5,2\n" * 6 + "9,12\n"
    assert "sums of those above" in refusal(read, saved(unlabelled))
    assert len(read(saved(unlabelled), totals="keep")) == 7
    assert len(read(saved("y,p\naverage,good\ngood,good\naverage,poor\n"))) == 3


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("y;p, kg;q, kg\n1;0,5;0,25\n0;0,75;0,5\n", ("y", "p, kg", "q, kg")),
        ("y,a;b\n1,x;z\n0,x;w\n", ("y", "a;b")),
    ],
)
def test_two_separators_that_cut_every_line_evenly(saved, text, names):
    assert read(saved(text)).names == names


def test_short_rows_are_pointed_out(saved):
    assert "line 3" in read(saved("a,b,c\n1,2,3\n1,3\n")).findings[0].message
    assert read(saved("a,b,c\n1,2,3\n1,3,\n")).findings == ()


def test_a_blank_line_in_one_column_is_a_missing_value(saved):
    assert read(saved("p\n1\n\n2\n\n\n")).column("p").missing().tolist() == [False, True, False]


def test_a_second_table_does_not_hide_the_first(saved):
    assert len(read(saved("y,p,q\ncat,1,1\n\ny,P,r\ndog,2,2\n"))) == 3


def test_whole_numbers_with_thousands_marks_are_one_class(saved):
    assert labels(read(saved('y\n"1,200"\n1200\n5\n'), separator=";", decimal=".").column("y")) == [
        "1200",
        "1200",
        "5",
    ]


def test_no_header(saved, refusal):
    path = saved("cat,0.5\ndog,0.25\n")
    assert "no header" in refusal(read(path).column, "p")
    assert read(path, header_row=0).column("2").numbers().tolist() == [0.5, 0.25]


def test_two_columns_with_one_name(saved, refusal):
    table = read(saved("p,p\n1,2\n"))
    assert "'p#2'" in refusal(table.column, "p")
    assert table.column("p#2").numbers().tolist() == [2]


def test_rows_are_placed_by_line(saved):
    table = read(saved('Title\n\na,b\n"x\ny",1\n\nz,2\n'))
    place = table.column("b").where(1)
    assert (place.line, place.row) == (7, 2) and str(place) == f"data row 2 (line 7 of {place.file.name})"


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


BAD = {
    "empty": ("", "is empty"),
    "blank": (" \n,,\n", "is empty"),
    "header only": ("a,b\n", "no rows"),
    "long row": ("a,b\n1,2\n1,0,5\n", "Line 3"),
    "row names or decimal commas": ("a,b\n1,0,5\n2,1,6\n", "row names"),
    "open quote": ('a,b\n1,"2\n3,4\n', "line 2"),
    "one unit": ("a,b\n,$\nx,2\ny,4\n", "row of units"),
    "units": ("a,b\nkg,kg\n1,2\n3,4\n", "row of units"),
    "utf-16 without a mark": ("a,b\n1,2\n".encode("utf-16-le"), "--encoding"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "damaged"),
    "cut parquet": (FORMS["parquet"][:-9], "damaged"),
    "cut xlsx": (FORMS["xlsx"][:-99], "damaged"),
    "zip": (zipped("a.csv", CLEAN), "Unpack it"),
    "far cell": (zipped("xl/worksheets/sheet1.xml", '<c r="XFD1048576"><v>1</v></c>'), "stray cells"),
    "bad json": ('{"a": 1}\n{"a": 2,}\n', "Line 2"),
    "json key twice": ('{"a": 1, "a": 2}\n', "'a' twice"),
    "json scalar": ('{"a": 1}\n3\n', "should be an object"),
    "deep json": ('{"a":' * 200 + "1" + "}" * 200, "100 deep"),
    "very deep json": ('{"a":' + "[" * 100_000, "100 deep"),
    "long cell": ("a,b\n1," + "x" * 1_000_001, "1,000,000 characters"),
    "wide": ("a," * 50_001 + "\n1", "50,000"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_files_are_named(saved, refusal, case):
    text, words = BAD[case]
    message = refusal(read, saved(text))
    assert words in message and "table.csv" in message


@pytest.mark.parametrize("end", ["", "\n2,y\n"])
def test_a_long_cell_far_down_is_refused_with_its_column(saved, refusal, end):
    table = read(saved("a,b\n" + "1,x\n" * 170_000 + "1," + "x" * 1_000_001 + end))
    assert "1,000,000 characters, in data row 170001" in refusal(table.column, "b")


def test_unpacked_size_is_limited(saved, refusal, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 20)
    for form in ("gzip", "xlsx"):
        assert "unpacks to more" in refusal(read, saved(FORMS[form]))


@pytest.mark.parametrize(
    "options",
    [{"sheet": "a"}, {"encoding": "nope"}, {"decimal": ";"}, {"separator": "ab"}, {"header_row": 9}],
)
def test_options_that_cannot_apply(saved, refusal, options):
    assert f"read({next(iter(options))}=)" in refusal(read, saved(CLEAN), **options)


def test_sheets(saved, refusal):
    path = saved(workbook(dev=[["x", "y"], [1, 2], [3, 4]], test=SHEET))
    assert "'test'" in read(path).findings[0].message
    assert content(read(path, sheet="Test")) == content(read(path, sheet=2)) == EXPECTED
    assert "Did you mean 'test'" in refusal(read, path, sheet="tset")


def test_globs_are_parts_of_one_table(saved, refusal, tmp_path):
    saved("b,a\n3,x\n", "part-10.csv")
    saved(parquet({"A": ["y"], "b": [2.5]}), "part-2.parquet")
    column = read(tmp_path / "part-*").column("b")
    assert column.numbers().tolist() == [2.5, 3] and "part-10.csv" in column.where(1).file.name
    assert "lacks 'A'" in refusal(read, [tmp_path / "part-*", saved("b\n1\n")])
    assert "twice" in refusal(read, [tmp_path / "part-*", tmp_path / "part-10.csv"])
    assert "No file matches" in refusal(read, tmp_path / "*.tsv")
    assert "Did you mean 'table.csv'" in refusal(read, tmp_path / "tabel.csv")
    assert "is a folder" in refusal(read, tmp_path)
    assert len(read(saved(CLEAN, "run [1].csv"))) == 3


def test_nested_json_and_lists_of_scores(one, saved):
    lines = "".join(f'{{"doc": {{"y": {y}}}, "probs": [0.5, 0.25, 0.25]}}\n' for y in range(3))
    for path in (
        saved(lines, "a.jsonl"),
        saved(parquet({"doc.y": [0, 1, 2], "probs": [[0.5, 0.25, 0.25]] * 3})),
    ):
        assert one("doc.y", y_score="probs", data=path).models["probs"].score[2].tolist() == [0.5, 0.25, 0.25]


def test_brackets_in_a_glob_stand_for_themselves_first(saved, tmp_path):
    saved("y\nwanted\n", "run[1]/a.csv")
    saved("y\nother\n", "run1/a.csv")
    assert labels(read(tmp_path / "run[1]/*.csv").column("y")) == ["wanted"]
    assert labels(read(tmp_path / "run[0-9]/*.csv").column("y")) == ["other"]


def test_a_folder_or_one_json_object_gets_a_next_step(saved, refusal):
    assert "parts/*.parquet" in refusal(read, saved(parquet({"y": [1]}), "parts/0.parquet").parent)
    assert "one for each row" in refusal(read(saved('{"y": {"a": 1, "b": 0}}', "y.json")).column, "y")


def test_a_table_shows_only_what_is_promised(saved):
    assert dir(read(saved("y\n1\n"))) == ["names"]
