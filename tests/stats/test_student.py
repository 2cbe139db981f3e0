import numpy as np
import pytest
import scipy
from scipy import stats

from trueerror.stats.student import t_quantile


@pytest.mark.parametrize("tail", [0.6, 0.975, 1 - 1e-7])
@pytest.mark.parametrize("shape", [(50,), (6000,), (3, 2000)])
def test_quantiles_are_scipys(rng, shape, tail):
    df = np.exp(rng.uniform(0, 16, shape))
    df.flat[:4] = np.nan, 1, 10, np.inf
    # Older releases of SciPy find each quantile by a search, to eight digits.
    close = 1e-7 if np.lib.NumpyVersion(scipy.__version__) < "1.17.0" else 1e-12
    np.testing.assert_allclose(t_quantile(df, tail), stats.t.ppf(tail, df), rtol=close)
