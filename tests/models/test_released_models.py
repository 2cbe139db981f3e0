"""A ``model.joblib`` names functions and classes of this package, and has to keep loading."""

from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
import sklearn
from scipy.sparse import csr_matrix
from sklearn.linear_model import Ridge

from trueerror.models import copies, encoding

RELEASED = Path(__file__).parent / "released"
ROWS = {
    "c": [0.2, 0.9, None],
    "v": [8.0, 9.5, 7.0],
    "vc": [8.5, 9.0, 6.0],
    "w": [0.5, None, 2.0],
    "site": ["north", "unseen", None],
    "note": ["rain the dogs", "more needs", ""],
}


@pytest.mark.skipif(
    not sklearn.__version__.startswith("1.9."), reason="scikit-learn's pickles load in their own version only"
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_files_of_the_first_release_load_and_predict_as_they_did():
    model = joblib.load(RELEASED / "table.joblib")
    assert model.predict_proba(ROWS)[:, 1] == pytest.approx([0.0221925989, 0.9626808856, 0.1640269686])
    assert model.predict(ROWS).tolist() == [0, 1, 0]
    model = joblib.load(RELEASED / "matrix.joblib")
    assert model.predict_proba([[0, 1, 2], [3, 4, 5]])[:, 1] == pytest.approx([0.3936274977, 0.5087167964])


def test_what_those_files_name_still_takes_the_arguments_that_they_hold():
    """This holds the package's own part, with any version of scikit-learn."""
    amounts = {"c": "numbers", "day": "dates"}
    found = encoding.numbers({**ROWS, "day": ["1970-01-02", "1970-01-11", None]}, names=amounts)
    np.testing.assert_array_equal(found, [[0.2, 1], [0.9, 10], [np.nan, np.nan]])
    assert encoding.categories(ROWS, names=["site"]).tolist() == [["north"], ["unseen"], [""]]
    assert encoding.texts(ROWS, names=["note"]) == ["rain the dogs", "more needs", "_"]
    assert encoding.names_taken(SimpleNamespace(kw_args={"names": amounts}), None) == ["c", "day"]
    assert encoding.flat([[[1, 2], [3, 4]]]).tolist() == [[1, 2, 3, 4]]
    assert encoding.dense(csr_matrix([[0, 2]])).tolist() == [[0, 2]]
    assert encoding.Scaler().fit_transform([[1.0], [3.0]]).tolist() == [[-1], [1]]
    # Unpickling sets the attributes, and calls no constructor.
    plain = copies.Plain.__new__(copies.Plain)
    plain.__setstate__({"inner": Ridge(alpha=0).fit([[0], [1]], [1, 3]), "fitted_": True})
    assert plain.predict([[2]]) == pytest.approx([5])
