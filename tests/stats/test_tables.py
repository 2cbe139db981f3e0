"""Many classes in many slices, where only the pairs that occur are counted."""

import numpy as np
import pytest

import trueerror as te
from trueerror.stats import tables


@pytest.mark.parametrize("grouped", [False, True])
def test_counting_only_the_pairs_that_occur_changes_nothing(grouped, rng, monkeypatch):
    truth, by = rng.integers(0, 40, 400), np.minimum(rng.geometric(0.08, 400), 60)
    pred = np.where(rng.random(400) < 0.7, truth, rng.integers(0, 40, 400))
    design = {"groups": np.arange(400) // 2, "sample_weight": rng.uniform(1, 2, 400)} if grouped else {}

    def limits():
        metrics = ["macro_f1", "balanced_accuracy", "mcc", "kappa"]
        result = te.evaluate(truth, pred, by=by, task="multiclass", metrics=metrics, **design)
        return np.array([(own.value, own.low, own.high) for own in result.estimates], dtype=float)

    every_pair = limits()
    monkeypatch.setattr(tables, "_FEW_CELLS", 0)
    np.testing.assert_allclose(limits(), every_pair, atol=1e-6)
