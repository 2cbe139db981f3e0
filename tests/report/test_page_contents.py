import html
import json
import re

import numpy as np
import pytest

import trueerror as te
from trueerror.cli.main import run
from trueerror.report import headline
from trueerror.report.labels import legible
from trueerror.report.paragraph import methods


def words(page):
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]+>", "", page, flags=re.DOTALL))


def test_every_page_opens_on_its_verdict_and_ends_on_its_methods(results, pages):
    for name, result in results.items():
        page = pages[name].read_text(encoding="utf-8")
        assert words(re.search("<h1.*?</h1>", page)[0]) == legible(result.summary.split("\n")[0]), name
        assert words(page).rstrip().endswith(f"trueerror {te.__version__}."), name
        assert all(finding.code in page for finding in result.findings), name
        assert not re.search(r"https?:|\bnan\b|url\((?!#)", page), name


def test_a_saved_result_gives_the_same_page(results, pages, tmp_path, capsys):
    for name in ("regression", "tuning"):
        results[name].save(tmp_path / "direct.html")
        assert (
            run(["report", str(pages[name].with_suffix(".json")), "--out", str(tmp_path / "again.html")]) == 0
        )
        assert (tmp_path / "again.html").read_bytes() == (tmp_path / "direct.html").read_bytes()
        assert capsys.readouterr().out == f"{results[name]}\n"


def test_the_users_matplotlib_settings_do_not_reach_the_page_or_change(results):
    import matplotlib

    plain = results["regression"]._repr_html_()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red", "font.size": 30}):
        assert results["regression"]._repr_html_() == plain
        assert matplotlib.rcParams["font.size"] == 30


def test_each_metric_is_explained(results, pages):
    for name in ("evaluation", "classes", "pair", "many", "text", "diagnosis", "monitor"):
        page = words(pages[name].read_text(encoding="utf-8"))
        assert [info.name for info in results[name].metrics if info.meaning not in page] == []


def test_a_page_holds_no_texts(pages):
    assert "private" not in pages["text"].read_text(encoding="utf-8")


def test_the_methods_name_the_data_the_design_and_the_intervals(results):
    result = results["evaluation"]
    paragraph = methods(result)
    for fact in (result.data.fingerprint, "400 rows in 200 groups", "5 for a miss", "Agresti-Coull", "95%"):
        assert fact in paragraph
    assert results["selection"].split.fingerprint in methods(results["selection"])
    assert "Holm" in methods(results["many"]) and "Holm" not in methods(results["pair"])
    assert results["text"].metrics[0].signature in methods(results["text"])


def test_only_a_clear_gap_is_called_a_win():
    truth = [0, 1] * 50
    close = te.compare(truth, {"a": truth, "b": [1, *truth[1:]]})
    clear = te.compare(truth, {"a": truth, "b": [1] * 40 + truth[40:]})
    assert [headline.status(race).words for race in (close, clear)] == ["Too close to call", "Clear winner"]


def test_the_largest_page_stays_small(risks):
    truth, scores = risks(300, [f"{i} {'<模型>' * 200}" for i in range(100)])
    race = te.compare(truth, y_score=scores, by=["&切片" * 200, "b"] * 150, metrics=["roc_auc", "brier"])
    assert len(race._repr_html_().encode()) < 400_000


RNG = np.random.default_rng(0)
AWKWARD = {
    "one row": lambda: te.evaluate([1], [1], task="binary"),
    "one class": lambda: te.evaluate([1] * 40, y_score=RNG.random(40)),
    "one score": lambda: te.evaluate([0, 1] * 20, y_score=[0.5] * 40, groups=[0, 0, 1, 1] * 10),
    "one group": lambda: te.evaluate([0, 1] * 20, y_score=RNG.random(40), groups=[7] * 40),
    "logits": lambda: te.evaluate([0, 1] * 20, y_score=RNG.normal(0, 1e9, 40), sample_weight=RNG.random(40)),
    "no error": lambda: te.evaluate([2.5] * 40, [2.5] * 40),
    "huge": lambda: te.evaluate(RNG.normal(0, 1e150, 40), RNG.normal(0, 1e150, 40), task="regression"),
    "tiny": lambda: te.evaluate(RNG.normal(0, 1e-20, 40), RNG.normal(0, 1e-20, 40)),
    "far from zero": lambda: te.evaluate(1e12 + RNG.random(40), 1e12 + RNG.random(40)),
    "many classes": lambda: te.evaluate(
        RNG.integers(0, 60, 500), RNG.integers(0, 60, 500), task="multiclass"
    ),
    "undefined pair": lambda: te.compare([0] * 40, {"a": [0] * 40, "b": [0, 1] * 20}, metrics="recall"),
    "twins": lambda: te.compare([0, 1] * 20, {name: [1, 1, 0, 1] * 10 for name in "abc"}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_results_render(case, tmp_path):
    result = AWKWARD[case]()
    for extension in ("html", "md", "tex", "csv"):
        result.save(tmp_path / f"result.{extension}")
        assert not re.search(r"\bnan\b", (tmp_path / f"result.{extension}").read_text(encoding="utf-8"))


def test_a_result_saved_without_chart_data_still_renders(pages, tmp_path):
    saved = json.loads(pages["threshold"].with_suffix(".json").read_text())
    saved["curves"] = [
        {k: v for k, v in c.items() if "effective" not in k and k != "rows"} for c in saved["curves"]
    ]
    del saved["reliability"], saved["densities"]
    (tmp_path / "old.json").write_text(json.dumps(saved))
    page = te.load(tmp_path / "old.json")._repr_html_()
    assert "ROC curve" in page and "Shading" not in page


@pytest.mark.parametrize("damage", [{"metrics": []}, {"estimates": []}, {"summary": 3}])
def test_a_damaged_result_is_bad_input(pages, tmp_path, capsys, damage):
    saved = json.loads(pages["pair"].with_suffix(".json").read_text())
    (tmp_path / "bad.json").write_text(json.dumps(saved | damage))
    assert run(["report", str(tmp_path / "bad.json"), "--out", str(tmp_path / "page.html")]) == 2
    assert "is damaged" in capsys.readouterr().err
    assert not (tmp_path / "page.html").exists()


def test_the_command_never_writes_over_its_input(pages, capsys):
    saved = str(pages["pair"].with_suffix(".json"))
    assert run(["report", saved, "--out", saved]) == 2
    assert "would be overwritten" in capsys.readouterr().err
