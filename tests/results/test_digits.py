import math
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import trueerror as te
from trueerror.report.charts.axis import span_of
from trueerror.report.charts.draw import plot
from trueerror.report.charts.shapes import Plot, Series
from trueerror.results.bulk import estimates_from
from trueerror.results.digits import with_interval
from trueerror.results.records import Estimate


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((1.58, 4.8e-6, 522050.0), "1.6 [0.0, 522,050]"),
        ((0.997, -3.2379e177, 0.9999), "0.997 [-inf, 1.000]"),
        ((1.58, 1e-40, 2e40), "1.58 [0.00, inf]"),
        ((4.4, -300.0, 500.0), "4.4 [-300, 500]"),
        ((3.0, -2e12, 2e12), "3.0 [-2.00e+12, 2.00e+12]"),
        ((3.0, -2e99, 2e99), "3.00 [-inf, inf]"),
        ((0.05, -0.03, 0.13), "0.05 [-0.03, 0.13]"),
        ((1e-17, -0.05, 0.05), "0.00 [-0.05, 0.05]"),
    ],
)
def test_a_wide_interval(numbers, text):
    assert with_interval(*numbers) == text


def test_a_value_keeps_two_digits_whatever_its_interval():
    rng = np.random.default_rng(0)
    for size, below, above, sign in zip(*10 ** rng.uniform(-9, 14, (3, 2000)), [1, -1] * 1000, strict=True):
        value = sign * size
        shown = float(with_interval(value, value - below, value + above).split()[0].replace(",", ""))
        assert abs(shown - value) <= 0.501 * 10 ** (math.floor(math.log10(size)) - 1)


def test_every_format_shows_a_far_limit_as_unbounded(tmp_path):
    result = te.evaluate(np.arange(40.0), np.arange(40.0) + np.arange(40) % 3 / 2, metrics="r2")
    result = replace(result, estimates=(replace(result["r2"], low=-3.2379e177),))
    assert result.to_dict()["estimates"][0]["low"] is None
    for extension in ("txt", "md", "tex", "csv", "html"):
        result.save(path := tmp_path / f"x.{extension}")
        text = path.read_text()
        assert ("e+177" in text, "e177" in text, "inf," in text) == (False, False, True), extension


def test_an_axis_has_room_for_an_unbounded_bar_to_pass_the_last_mark():
    assert span_of([0.0, 1.0]) == (0, 1)
    assert span_of([0.0, 1.0, -math.inf]) == (-0.25, 1)


def test_an_unbounded_bar_runs_past_the_edge_of_a_plot():
    series = Series("score", [1, 2], [0.9, 0.8], [0.7, -math.inf], [0.95, 0.9], "points")
    plot(Plot(kind="looks", title="", x_label="", y_label="", series=[series]), ax := Figure().subplots())
    assert -1 < np.nanmin(ax.lines[0].get_ydata()) < ax.get_ylim()[0] < 0.7


@pytest.mark.parametrize("count", [1, 3])
def test_estimates_made_in_bulk_equal_those_made_one_by_one(count):
    rows = [
        ("m", {"site": site}, None, "r2", 0.5, low, high, 0.95, "t", 9, 8, None)
        for site, low, high in [("A", -3e177, 1.0), ("B", 0.1, 0.9), ("C", 0.0, 1e40)][:count]
    ]
    lines = estimates_from(**dict(zip(Estimate.__dataclass_fields__, zip(*rows, strict=True), strict=True)))
    assert lines == [Estimate(*row) for row in rows]
    assert lines[0].low == -float("inf")
