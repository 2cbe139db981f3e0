"""Scores at a few sites, and slices that are one whole group."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import trueerror as te
from benchmarks.reference import reference_module

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
SITES = np.repeat(list("abcd"), 150)


def hospitals():
    rng = np.random.default_rng(2)
    truth = rng.integers(0, 2, 600)
    return truth, np.repeat([0.6, 1.0, 1.5, 2.2], 150) * (truth - 0.5) + rng.standard_normal(600)


def said(result, code):
    return " ".join(finding.message for finding in result.findings if finding.code == code)


def limits(line):
    return line.value, line.low, line.high


def test_a_loss_at_the_typical_site_and_a_new_one_by_hand():
    errors = np.repeat([1.0, 2.0, 4.0, 8.0], 150)
    result = te.evaluate(np.arange(600.0), np.arange(600) + errors, sites=SITES, metrics="mae")
    (own,) = result.to_dict()["sites"]
    logs = np.log([1, 2, 4, 8])
    reach = stats.t.ppf(0.975, 3) * logs.std(ddof=1) * np.array([0, -0.5, 0.5, -(1.25**0.5), 1.25**0.5])
    found = [own[key] for key in ("value", "low", "high", "new_low", "new_high")]
    assert found == pytest.approx(np.exp(logs.mean() + reach))
    assert (own["sites"], result["mae"].value, result.estimate(slice="c").value) == (4, 3.75, 4.0)
    assert "only 4 sites" in said(result, "few-sites")


@pytest.mark.parametrize("metric", ["roc_auc", "accuracy", "rmse"])
def test_sites_agree_with_the_reference(metric):
    if (reference := reference_module("dependence")) is None:
        pytest.skip("needs the outside test data")
    truth, score = hospitals()
    output = 1 * (score > 0) if metric == "accuracy" else score
    given = {"y_score" if metric == "roc_auc" else "y_pred": output}
    (own,) = te.evaluate(truth, **given, sites=SITES, metrics=metric).sites
    expected = reference.site_summary(metric, truth, output, np.arange(600) // 150)
    assert (own.sites, *limits(own), own.new_low, own.new_high) == pytest.approx(expected, abs=1e-6)


def test_a_site_is_scored_as_its_rows_alone_beside_other_slices():
    (truth, score), patients, weights = hospitals(), np.arange(600) // 3, np.arange(600) % 4 + 1
    result = te.evaluate(
        truth, y_score=score, sites=SITES, groups=patients, sample_weight=weights, by=patients % 2
    )
    alone = te.evaluate(truth[:150], y_score=score[:150], groups=patients[:150], sample_weight=weights[:150])
    assert limits(result.estimate(slice="a")) == pytest.approx(limits(alone.estimate()))
    assert result.estimate(slice="1").rows == 300


def test_undefined_and_perfect_sites_are_named():
    truth, score = hospitals()
    truth[:150], score[450:] = 1, truth[450:]
    result = te.evaluate(truth, y_score=score, sites=SITES, metrics="roc_auc")
    assert (result.sites[0].sites, result.sites[0].left_out) == (3, ("a",))
    assert "'a'" in said(result, "sites-left-out")
    assert "'d'" in said(result, "site-at-limit")
    truth[:450] = 1
    assert "fewer than two sites" in te.evaluate(truth, y_score=score, sites=SITES, metrics="roc_auc").summary


def test_a_lead_at_one_site_is_none_at_the_typical_one():
    truth, score = hospitals()
    better = np.where(SITES == "a", score + 2 * truth - 1, score)
    race = te.compare(truth, y_score={"old": score, "new": better}, sites=SITES, metrics="roc_auc")
    assert (
        race.difference("new", "old").verdict == race.difference("new", "old", slice="a").verdict == "better"
    )
    (gap,) = race.site_differences
    assert gap.value == pytest.approx(race["new"].sites[0].value - race["old"].sites[0].value)
    assert gap.verdict == "undecided"
    assert "Cannot tell whether new beats old at the typical site" in race.summary
    race.save("race.json")
    assert str(te.load("race.json")) == str(race)
    race.save("race.html")
    assert "paired t test over the sites" in Path("race.html").read_text(encoding="utf-8")


def test_the_forest_plot_has_every_site():
    truth, score = hospitals()
    axes = te.evaluate(truth, y_score=score, sites=SITES).plot("sites", ax=Figure().subplots())
    shown = " ".join(text.get_text() for text in (*axes.get_yticklabels(), *axes.texts))
    assert {*"abcd", "Typical", "new"} <= set(shown.split())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"sites": ["a"] * 600}, "only one site"),
        ({"sites": np.arange(600)}, "different value in every row"),
        ({"sites": SITES, "groups": SITES}, "units within the sites"),
        ({"sites": SITES, "time": np.arange(600)}, "cannot go with time="),
    ],
)
def test_refusals(arguments, words):
    truth, score = hospitals()
    with pytest.raises(te.InputError, match=words):
        te.evaluate(truth, y_score=score, **arguments)


def test_under_ten_groups_the_warning_points_to_sites():
    truth, score = hospitals()
    nine, ten = (te.evaluate(truth, y_score=score, groups=np.arange(600) % count) for count in (9, 10))
    assert "sites=" in said(nine, "few-groups")
    assert "sites=" not in said(ten, "few-groups")


def test_a_slice_that_is_one_whole_group_rests_on_its_own_rows():
    truth, score = hospitals()
    groups = np.where(SITES == "a", -1, np.arange(600) // 5)
    result = te.evaluate(truth + 0.0, score, groups=groups, by=SITES, metrics="mae")
    for name, own in (("a", None), ("b", groups[150:300])):
        alone = te.evaluate(truth[name == SITES] + 0.0, score[name == SITES], groups=own, metrics="mae")
        assert limits(result.estimate(slice=name)) == pytest.approx(limits(alone["mae"]))
    assert "the slice 'a' is one whole group" in said(result, "slice-is-one-group")


def test_the_command_takes_sites(as_json, write):
    truth, score = hospitals()
    write("visits.csv", y=truth, p=score, hospital=SITES)
    found = as_json("evaluate visits.csv --truth y --score p --sites hospital --by hospital --metric roc_auc")
    assert found["sites"][0]["value"] == pytest.approx(
        te.evaluate(truth, y_score=score, sites=SITES).sites[0].value
    )
    assert len(found["estimates"]) == 5
