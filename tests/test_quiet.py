"""Calls from several threads leave Python's warnings and matplotlib's settings as they were."""

import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import trueerror as te
from trueerror.quiet import caught_warnings, ignored_warnings

TRUTH = np.arange(40) % 2
SCORES = np.random.default_rng(0).random(40) + TRUTH / 2


@pytest.fixture(autouse=True)
def threads_switch_often():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(usual)


def in_threads(work, count=3):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def test_each_thread_catches_its_own_warnings_and_the_others_are_shown():
    together = threading.Barrier(3, timeout=10)

    def warn(number):
        together.wait()
        warnings.warn(str(number), stacklevel=1)
        together.wait()

    def work(number):
        if not number:
            return warn(number)
        with caught_warnings() as caught:
            warn(number)
        return [str(warning.message) for warning in caught]

    with pytest.warns(UserWarning) as shown:
        before = list(warnings.filters), warnings.showwarning
        assert in_threads(work) == [None, ["1"], ["2"]]
        assert (warnings.filters, warnings.showwarning) == before
    assert [str(warning.message) for warning in shown] == ["0"]


def test_a_users_function_may_overlap_with_itself():
    together, met = threading.Barrier(3, timeout=10), threading.local()

    def hits(y_true, y_pred):
        if not hasattr(met, "others"):
            met.others = together.wait()
        warnings.warn("noisy", stacklevel=1)
        return np.mean(y_true == y_pred)

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        before = list(warnings.filters)
        assert in_threads(lambda _: te.evaluate(TRUTH, TRUTH, metrics=hits)["hits"].value) == [1, 1, 1]
        assert warnings.filters == before


class Noisy(DummyClassifier):
    def fit(self, X, y):
        warnings.warn("noisy", stacklevel=1)
        return super().fit(X, y)


def test_a_fits_warning_is_reported_in_any_thread():
    def codes(_):
        return [finding.code for finding in te.cross_validate(Noisy(), SCORES[:, None], TRUTH, cv=2).findings]

    alone, before = codes(0), list(warnings.filters)
    assert "fit-warning" in alone
    assert in_threads(codes) == [alone] * 3
    assert warnings.filters == before


def test_no_other_module_swaps_the_filters():
    modules = Path(te.__file__).parent.rglob("*.py")
    assert [path.name for path in modules if b"catch_warnings" in path.read_bytes()] == ["quiet.py"]


def test_only_the_named_warnings_are_ignored():
    with pytest.warns(UserWarning) as shown, ignored_warnings("known"):
        warnings.warn("known to us", stacklevel=1)
        warnings.warn("news", stacklevel=1)
    assert [str(warning.message) for warning in shown] == ["news"]


def test_pages_saved_together_are_the_same(tmp_path):
    result = te.evaluate(SCORES, SCORES + TRUTH, metrics="mae")

    def page(number):
        result.save(path := tmp_path / f"{number}.html")
        return path.read_text()

    alone = page("alone")
    before = matplotlib.rcParams.copy(), list(warnings.filters)
    assert in_threads(page) == [alone] * 3
    assert (matplotlib.rcParams.copy(), warnings.filters) == before
