"""Cross-validation and selection that leave out one site at a time."""

import numpy as np
import polars as pl
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

import trueerror as te

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
SITES = np.tile([0, 1, 2], 40)
X = np.random.default_rng(0).standard_normal((120, 1))
NOISE = np.random.default_rng(1).normal(0, 0.3, 120)


def test_cross_validation_scores_the_predictions_as_evaluate_does():
    y = X[:, 0] + SITES + NOISE
    frame = pl.DataFrame({"x": X[:, 0], "y": y, "clinic": SITES})
    result = te.cross_validate({"m": LinearRegression()}, frame, "y", sites="clinic", metrics="mae")
    predicted = cross_val_predict(LinearRegression(), X, y, groups=SITES, cv=LeaveOneGroupOut())
    expected = te.evaluate(y, predicted, sites=SITES, metrics="mae")
    assert (result["mae"].low, result.sites[0].new_high) == pytest.approx(
        (expected["mae"].low, expected.sites[0].new_high)
    )
    assert [fold.label for fold in result.folds] == ["0", "1", "2"]
    assert result.model.n_features_in_ == 1
    assert "typical site" in str(result)


def test_a_site_has_no_say_in_the_choice_that_it_tests():
    # The line holds at two sites and is reversed at the third, so only without that one does it win.
    y = np.where(SITES == 2, -1, 1) * X[:, 0] + NOISE
    result = te.select(
        {"line": LinearRegression(), "flat": DummyRegressor()}, X, y, sites=SITES, metrics="mae"
    )
    line = LinearRegression().fit(X[SITES < 2], y[SITES < 2])
    assert result.chosen == "flat"
    assert result.test.estimate(slice="2").value == pytest.approx(
        np.abs(line.predict(X) - y)[SITES == 2].mean()
    )
    assert "flat at 2 sites and line at 1 site" in result.summary
    assert result.to_dict()["sites"][0]["sites"] == 3
    result.save("chosen.json")
    assert str(te.load("chosen.json")) == str(result)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"cv": 5}, "each fold is one site"),
        ({"time": range(120)}, "cannot go with"),
        ({"sizes": (80, 20)}, "in turn"),
    ],
)
def test_other_ways_to_split_are_refused(arguments, words):
    with pytest.raises(te.InputError, match=words):
        te.select(LinearRegression(), X, NOISE, sites=SITES, **arguments)
