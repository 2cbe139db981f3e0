import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import expit, ndtr, ndtri
from sklearn import metrics

import trueerror as te
from trueerror.report.charts import bands
from trueerror.report.charts.catalog import charts
from trueerror.report.charts.curves import cost_per_row

KINDS = {
    "evaluation": "scores other_scores slices confusion roc precision_recall threshold cost reliability",
    "regression": "scores predicted residuals",
    "many": "scores differences ranks confusion roc precision_recall reliability",
    "cross_validation": "scores differences folds",
    "tuning": "scores tuning",
    "diagnosis": "references learning",
    "selection": "scores models folds roc",
    "contest": "scores ranks",
    "monitor": "timeline evidence",
    "ledger": "looks",
}


def drawn(result, kind):
    return result.plot(kind, ax=Figure().subplots())


def chart(result, kind):
    return next(found for found in charts(result) if found.kind == kind)


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_of_result_draws_its_charts(results, name):
    for kind in KINDS[name].split():
        assert drawn(results[name], kind).has_data(), kind


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("kind", ["confusion", "slices", "roc"])
def test_labels_are_never_read_as_tex(results, labels, kind):
    ax = drawn(results["classes"], kind)
    ax.figure.draw_without_rendering()
    texts = ax.get_legend().get_texts() if kind == "roc" else ax.get_yticklabels()
    assert any(text.get_text() in labels for text in texts)
    assert not any(text.get_parse_math() for text in texts)


def test_a_missing_chart_says_what_it_needs(results):
    with pytest.raises(te.InputError, match=r"needs by=.*'predicted' and 'residuals'"):
        results["regression"].plot("slices")
    with pytest.raises(te.InputError, match="nothing to chart"):
        results["plan"].plot()


def test_the_roc_curve_and_its_operating_point_are_scikit_learns(risks):
    truth, scores = risks()
    lines = drawn(te.evaluate(truth, y_score=scores["new"]), "roc").get_lines()
    assert metrics.auc(*lines[0].get_data()) == pytest.approx(metrics.roc_auc_score(truth, scores["new"]))
    rates = metrics.confusion_matrix(truth, scores["new"] >= 0.5, normalize="true")
    assert lines[1].get_xydata()[0] == pytest.approx(rates[:, 1])


@pytest.mark.parametrize("positive", [0, 1])
def test_the_cost_curve_is_what_each_threshold_costs(risks, positive):
    truth, scores = risks()
    weights = np.linspace(1, 3, truth.size)
    options = {"y_score": scores["new"], "costs": {"fn": 5, "fp": 1, "tp": 0.5}, "metrics": "cost"}
    options |= {"pos_label": positive, "sample_weight": weights}
    result = te.evaluate(truth, **options)
    curve = result.curves[0]
    costs = cost_per_row(curve, result.settings["costs"], positive)
    for place in (1, 60, -1):
        assert costs[place] == pytest.approx(
            te.evaluate(truth, threshold=curve.thresholds[place], **options)["cost"].value
        )


def test_reliability_bins_add_up_to_the_rows(risks):
    truth, scores = risks(3000)
    (bins,) = te.evaluate(truth, y_score=scores["new"].round(1), metrics="brier").reliability
    sizes = np.array(bins.effective_rows)
    assert sizes.sum() == 3000 and sizes.min() >= 15
    assert sizes @ bins.observed == pytest.approx(truth.sum())
    assert sizes @ bins.predicted == pytest.approx(scores["new"].round(1).sum())
    assert bins.predicted == sorted(set(bins.predicted))


def test_copying_rows_inside_their_groups_adds_no_certainty(risks):
    truth, scores = risks(600)
    once = te.evaluate(truth, y_score=scores["new"])
    copied = te.evaluate(truth.repeat(5), y_score=scores["new"].repeat(5), groups=np.arange(600).repeat(5))
    for size in ("effective_positives", "effective_negatives", "effective_rows"):
        assert getattr(copied.curves[0], size) == pytest.approx(getattr(once.curves[0], size), rel=0.06)
    assert 300 < sum(copied.reliability[0].effective_rows) < 620


def test_the_bands_cover_the_true_curves():
    rng, held, group = np.random.default_rng(0), [], np.arange(100).repeat(6)
    tpr, fpr = ndtr(1.3 + ndtri(0.2)), ndtr(ndtri(0.7) - 1.3)
    for _ in range(150):
        truth = (rng.random(100) < 0.3)[group]
        score = 1.3 * truth + 0.6 * rng.normal(size=100)[group] + 0.8 * rng.normal(size=600)
        (curve,) = te.evaluate(truth, y_score=score, groups=group, metrics="roc_auc").curves
        truths = (bands.roc, 0.2, tpr), (bands.precision_recall, 0.7, 0.21 / (0.21 + 0.7 * fpr))
        limits = [(band(curve, 0.95), x, y) for band, x, y in truths]
        held.append([np.interp(x, b.x, b.low) <= y <= np.interp(x, b.x, b.high) for b, x, y in limits])
    assert np.mean(held, axis=0).min() > 0.9
    assert np.median(limits[0][0].high - limits[0][0].low) < 0.3


def test_the_grid_is_numpys_histogram_and_says_what_it_leaves_out():
    rng = np.random.default_rng(0)
    actual = rng.normal(50, 10, 2000)
    predicted = np.append(actual[:-1] + rng.normal(size=1999), 1e6)
    result = te.evaluate(actual, predicted)
    for grid, values in zip(result.densities, (actual, actual - predicted), strict=True):
        edges = [
            start + step * np.arange(60)
            for start, step in ((grid.x_start, grid.x_step), (grid.y_start, grid.y_step))
        ]
        assert np.histogram2d(predicted, values, edges)[0][grid.across, grid.up].tolist() == grid.counts
        assert (sum(grid.counts), grid.outside) == (1999, 1)
    assert "1 row" in chart(result, "residuals").small_print


def test_a_sample_is_named_and_follows_no_period_in_the_rows():
    truth = np.tile([1, 0, 0, 0], 50_000)
    result = te.evaluate(truth, y_score=expit(np.random.default_rng(0).normal(size=truth.size) + truth))
    (bins,) = result.reliability
    assert np.average(bins.observed, weights=bins.effective_rows) == pytest.approx(0.25, abs=0.005)
    assert "50,000 of the 200,000 rows" in drawn(result, "reliability").texts[0].get_text()
    assert chart(result, "roc").small_print == ""


def test_one_metric_makes_only_its_own_chart_data(risks):
    truth, scores = risks()
    made = {
        name: te.evaluate(truth, y_score=scores["new"], metrics=name) for name in ("f1", "roc_auc", "brier")
    }
    assert [(len(r.curves), len(r.reliability)) for r in made.values()] == [(0, 0), (1, 0), (0, 1)]


def test_small_slices_are_marked(results, labels):
    assert [row.label for row in chart(results["classes"], "slices").rows if row.tone == "rough"] == labels[
        :1
    ]


def test_a_gain_is_always_to_the_right_of_zero(results):
    rows = [row for row in chart(results["pair"], "differences").rows if row.tone == "better"]
    assert {row.value > 0 for row in rows} == {True, False}
    assert all(row.place(row.value) > 0.5 for row in rows)


def test_many_classes_show_their_worst_confusions():
    truth = np.arange(20).repeat(10)
    result = te.evaluate(truth, np.where(truth == 3, 7, np.where(np.arange(200) == 0, 9, truth)))
    assert [(row.label, row.value) for row in chart(result, "confusion").rows] == [
        ("3 → 7", 10),
        ("0 → 9", 1),
    ]
