import csv
import html
import io
import math
import re
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

import trueerror as te
from trueerror.cli.main import run
from trueerror.report import latex, markdown, spreadsheet
from trueerror.report.labels import legible
from trueerror.results.base import Result

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_the_terminal_report_fits_and_holds_no_escape_codes(results):
    for name, result in results.items():
        text = str(result)
        assert max(map(cell_len, text.split("\n"))) <= 80, name
        assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", text), name


def test_even_the_first_wide_character_wraps_within_the_width():
    assert max(map(cell_len, str(Result(summary="\u1100" * 100)).split("\n"))) <= 80


def test_long_and_wide_names_fit_too(risks):
    truth, scores = risks(models=["模型" * 60, "a" * 200, "b" * 70])
    text = str(te.compare(truth, y_score=scores, by=["切" * 90, "c" * 90] * 200))
    assert max(map(cell_len, text.split("\n"))) <= 80


def test_a_wide_comparison_keeps_each_difference_beside_its_scores(results):
    gap = results["pair"].difference("new", "old")
    value, interval = str(gap).split(" ", 1)
    assert re.search(
        rf"(?m)^ROC AUC .* {re.escape(value)}.*\n +\[.*\] +\[.*\] +{re.escape(interval)}$",
        str(results["pair"]),
    )


@pytest.mark.parametrize(
    ("terminal", "no_color", "coloured"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_colour_is_only_for_a_terminal_that_wants_it(monkeypatch, capsys, terminal, no_color, coloured):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    assert run(["interval", "12/40"]) == 0
    assert ("\x1b[" in capsys.readouterr().out) == coloured


def test_the_terminal_report_survives_a_closed_pipe_and_loads_no_chart_library(pages):
    code = (
        "import os, sys; from trueerror.cli.main import run\n"
        "read, write = os.pipe(); os.close(read); os.dup2(write, 1)\n"
        "sys.exit(run(['report', sys.argv[1]]) or bool({'matplotlib', 'jinja2'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, pages["pair"].with_suffix(".json")], capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")


@given(
    st.lists(st.sampled_from([*"\\`*_[]()<>|~!#&:;-+=. a1\n", "[0, 1]", "&amp;", "<b>", "http://a.b"])).map(
        "".join
    )
)
def test_any_label_stays_text_in_markdown(text):
    cell = (
        GITHUB.render(f"| a |\n|--|\n| {markdown.escaped(text)} |").partition("<td>")[2].partition("</td>")[0]
    )
    assert "<" not in cell
    assert html.unescape(cell).replace("\u2060", "") == legible(text).strip()


def test_markdown_has_only_its_own_markup(results):
    allowed = {"p", "strong", "h4", "table", "thead", "tbody", "tr", "th", "td", "ul", "li"}
    for name, result in results.items():
        text = markdown.render(result)
        assert set(re.findall(r"<(\w+)", GITHUB.render(text))) <= allowed, name
        assert "@team" not in text
    assert f"| ROC AUC | {results['pair']['old']['roc_auc']} |" in markdown.render(results["pair"])


def test_latex_spells_out_every_special_character():
    assert latex.escaped(r"\x{a}_5%--$&#^~") == (
        r"\textbackslash{}x\{a\}\_5\%-{}-\$\&\#\textasciicircum{}\textasciitilde{}"
    )


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="pdflatex is not installed")
def test_latex_compiles(results, tmp_path):
    # pdfLaTeX has no Urdu or Chinese.
    body = "\n\\clearpage\n".join(re.sub("[\u0600-\u9fff]", "x", latex.render(r)) for r in results.values())
    paper = (
        f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\n\\end{{document}}"
    )
    (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-600:]


def read(result, delimiter=","):
    return list(csv.reader(io.StringIO(spreadsheet.render(result).lstrip("\ufeff")), delimiter=delimiter))


def test_csv_has_every_estimate_in_full_with_its_difference(results):
    race = results["pair"]
    header, *lines = read(race)
    assert [float(line[header.index("value")]) for line in lines] == [e.value for e in race.estimates]
    new, gap = dict(zip(header, lines[1], strict=True)), race.difference("new", "old")
    assert (new["versus"], float(new["difference_low"]), new["verdict"]) == ("old", gap.low, gap.verdict)
    assert read(results["plan"])[1] == ["rows", str(float(results["plan"].rows))]
    assert read(results["split"])[0] == ["", "train", "validation", "test"]


@pytest.mark.parametrize("delimiter", ",;")
def test_csv_holds_no_formulas(results, delimiter):
    for name in ("classes", "many"):
        cells = {cell for line in read(results[name], delimiter) for cell in line}
        assert any("SUM" in cell for cell in cells)
        assert [cell for cell in cells if re.match(r"\s*([=+@]|-(?!\d))", cell)] == []
        assert spreadsheet.render(results[name]).startswith("\ufeff")


def test_the_flat_dictionary_suits_mlflow(results):
    for name, result in results.items():
        for key, value in result.to_flat_dict().items():
            assert re.fullmatch(r"[\w-]+(/[\w-]+)*", key) and len(key) <= 250, name
            assert type(value) is float and math.isfinite(value), name
    race, flat = results["pair"], results["pair"].to_flat_dict()
    assert flat["new/slice_A/f1_low"] == race["new"].estimate("f1", slice="A").low
    assert flat["new_minus_old/roc_auc_p_adjusted"] == race.difference("new", "old").p_adjusted
    assert results["threshold"].to_flat_dict()["threshold"] == results["threshold"].threshold


def test_flat_names_never_collide_and_undefined_is_left_out():
    flat = te.compare(
        [0, 1] * 20, {"a b": [0, 1] * 20, "a.b": [1] * 40, "c": [0] * 40}, metrics="precision"
    ).to_flat_dict()
    assert (flat["a_b/precision"], flat["a_b/precision_2"]) == (1.0, 0.5)
    assert "c/precision" not in flat


def test_long_names_stay_apart_and_a_gap_keeps_its_minus_sign():
    names = ["the_larger_finetuned_model", "the_smaller_verified_model"]
    documents = [f"en_de_client_support_{i % 2}_recorded_batch_document" for i in range(80)]
    text = str(te.compare(grades=dict(zip(names, ([0, 1, 1, 0] * 20, [1] * 80), strict=True)), by=documents))
    assert "second - first" in text
    assert len({line.split()[0] for line in text.splitlines() if line.startswith("en_de")}) == 2


def test_a_table_says_which_models_it_leaves_out():
    grades = {f"m{i}": [1] * (10 + i) + [0] * (70 - i) for i in range(11)}
    assert "3 more models are in the JSON." in str(te.compare(grades=grades, by=[0, 1] * 40))
