"""Calls from several threads leave Python's warnings and matplotlib's settings as they were."""

import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest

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
