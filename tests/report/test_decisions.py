"""A page leads to the right decision."""

import numpy as np
import pytest

import trueerror as te
from trueerror.report.charts.catalog import charts
from trueerror.report.outline import opening, ranked
from trueerror.report.paragraph import methods

RNG = np.random.default_rng(0)
TRUTH = RNG.normal(size=600)
GUESSES = {
    name: TRUTH + RNG.normal(0, spread, 600) for name, spread in (("old", 1), ("new", 0.5), ("poor", 2))
}


@pytest.mark.parametrize("metrics", [["mae"], ["r2"], ["mae", "r2"]])
@pytest.mark.parametrize("design", ["by", "sites"])
@pytest.mark.parametrize("models", [2, 3])
def test_a_gain_is_on_the_right_of_every_chart_of_gaps(metrics, design, models):
    guesses = dict(list(GUESSES.items())[:models])
    race = te.compare(TRUTH, guesses, metrics=metrics, baseline="old", **{design: np.arange(600) % 3})
    gaps = [chart for chart in charts(race) if "minus" in chart.title]
    assert len(gaps) == 2
    for chart in gaps:
        assert chart.sides[0] == "old is better"
        assert [row.place(row.value) > row.place(0) for row in chart.rows] == [
            row.label != "poor" for row in chart.rows
        ]


def test_it_says_which_metric_decides_only_where_others_disagree():
    truth = np.arange(600) % 2
    score = np.clip(0.3 + 0.4 * truth + RNG.normal(0, 0.15, 600), 0.01, 0.99)
    scores = {"old": score**3, "new": score}
    said = " ".join(opening(te.compare(truth, y_score=scores, metrics=["roc_auc", "brier", "recall"])))
    assert "ROC AUC decides, as the main metric. new is better on Brier score and recall" in said
    assert "decides" not in " ".join(opening(te.compare(truth, y_score=scores, metrics=["brier", "recall"])))


def test_the_costs_are_in_the_opening():
    two = te.evaluate([0, 1] * 20, [0, 1, 1, 1] * 10, costs={"fn": 5, "fp": 1})
    assert "The costs are 5 for a miss and 1 for a false alarm." in opening(two)
    three = te.evaluate(list("abc") * 20, list("abb") * 20, costs=[[0, 1, 1], [1, 0, 4], [9, 2, 0]])
    dearest = "9 for c taken for a, 4 for b taken for c, 2 for c taken for b and 1 for the rest"
    assert f"The costs are {dearest}." in opening(three)
    with_positive = te.evaluate(
        list("abc") * 20, list("abb") * 20, costs=three.settings["costs"], pos_label="c"
    )
    assert f"The costs are {dearest}." in opening(with_positive)


@pytest.mark.parametrize(
    ("metrics", "is_decisive"), [(["accuracy", "f1"], True), (["f1", "accuracy"], False)]
)
def test_a_warning_about_another_metric_is_folded_away(metrics, is_decisive, tmp_path):
    truth = np.arange(2000) % 10 == 0
    te.evaluate(truth, truth ^ (np.arange(2000) % 97 == 0), metrics=metrics).save(tmp_path / "saved.json")
    result = te.load(tmp_path / "saved.json")
    found, page = ranked(result), result._repr_html_()
    assert [own.code for own in (found.decisive if is_decisive else found.other)] == ["imbalance"]
    assert ("could change the verdict" in page, "<details>" in page) == (is_decisive, not is_decisive)


def test_a_task_that_every_model_fails_is_named():
    task = ["easy"] * 20 + ["broken"] * 20 + ["hard"] * 20
    grades = {"a": [1] * 20 + [0] * 40, "b": [1] * 20 + [0] * 39 + [1]}
    [found] = [own for own in te.compare(grades=grades, by=task).findings if own.code == "all-zero"]
    assert "every model scores 0 on every item of 'broken'." in found.message
    assert "all-zero" in [own.code for own in te.evaluate(grades=[0] * 40).findings]
    assert "all-zero" not in [own.code for own in te.evaluate(grades=grades["a"]).findings]
    assert "all-zero" not in [own.code for own in te.evaluate(grades=[-1, 1] * 20).findings]


def test_the_hardest_class_is_named_with_what_it_is_taken_for():
    truth, predicted = ["ant", "bee", "cat", "cat"] * 50, ["ant", "bee", "cat", "bee"] * 50
    assert opening(te.evaluate(truth, predicted))[-1] == (
        "The hardest class is 'cat': recall 0.50 [0.40, 0.60]. It is most often taken for 'bee' (50% of its rows)."
    )


def test_the_monitor_gives_the_size_of_the_fall(results):
    watched = results["monitor"]
    assert f"a fall of {watched.test_score.value - watched.since_drop.value:.2f} [" in watched.summary


def test_every_methods_paragraph_has_the_metric_the_interval_and_the_version(results):
    for name, result in results.items():
        said = methods(result)
        assert said.endswith(f"trueerror {te.__version__}."), name
        assert all(info.title in said for info in result.metrics[:1]), name
        assert ("confidence intervals" in said) == bool(result.estimates), name
    assert "Holm" in methods(results["many"])
    assert "The gate required superiority" in methods(results["gate"])


def test_a_subgroup_with_fewer_events_is_not_called_worse_for_its_net_benefit():
    risk = np.repeat([0.1, 0.6], 2000) + RNG.uniform(-0.09, 0.3, 4000)
    truth, by = RNG.random(4000) < risk, np.repeat(["low", "high"], 2000)
    result = te.evaluate(truth, y_score=risk, by=by, metrics="net_benefit:threshold=0.2")
    assert "worse" in {gap.verdict for gap in result.slice_gaps}
    assert "much worse" not in result.summary
