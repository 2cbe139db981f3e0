import numpy as np
import pytest
from scipy import stats

from trueerror.stats.added import Part
from trueerror.stats.jackknife import Spread


def spread(variance, df):
    variance, df = np.array(variance, float), np.array(df, float)
    return Spread(variance, df, 0 * variance, variance < 0, 0 * variance)


def test_the_critical_value_is_the_mean_of_the_parts_weighted_by_variance():
    both = spread([3.0], [40]).plus(Part(np.array([1.0]), np.array([2.0])))
    assert both.variance == 4
    assert both.df == 2
    assert both.critical(0.975) == pytest.approx(0.75 * stats.t.ppf(0.975, 40) + 0.25 * stats.t.ppf(0.975, 2))


@pytest.mark.parametrize("level", [0.1, 0.8, 0.95, 0.999, 1 - 1e-9])
def test_the_p_value_is_one_minus_the_level_at_which_the_interval_reaches_zero(level):
    both = spread([[3.0, 0.0, 1e-9]], [[400, 9, 5]]).plus(Part(np.array([1.0, 2.0, 5.0]), np.array(1.0)))
    reach = both.critical((1 + level) / 2) * np.sqrt(both.variance)
    np.testing.assert_allclose(both.p_value(-reach), np.full((1, 3), 1 - level), rtol=1e-6)


def test_a_part_without_variance_changes_nothing():
    alone = spread([2.0], [12])
    both, gap = alone.plus(Part(np.zeros(1), np.ones(1))), np.array([3.0])
    assert both.df == 12
    assert both.critical(0.975) == pytest.approx(alone.critical(0.975))
    assert both.p_value(gap) == pytest.approx(alone.p_value(gap))


def test_no_variance_at_all_takes_the_most_degrees_of_freedom():
    both = spread([0.0], [12]).plus(Part(np.zeros(1), np.array([3.0])))
    assert both.critical(0.975) == pytest.approx(stats.t.ppf(0.975, 12))
