import threading
from functools import partial

import numpy as np
import pytest

from trueerror.stats import threads
from trueerror.stats.threads import in_threads


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(threads.os, "cpu_count", lambda: 2)


def test_two_jobs_run_at_once_under_the_callers_settings():
    both = threading.Barrier(2, timeout=30)

    def job(number):
        both.wait()
        return number, np.geterr()["divide"]

    with np.errstate(divide="raise"):
        assert in_threads(partial(job, number) for number in range(6)) == [(n, "raise") for n in range(6)]


def test_the_earliest_jobs_error_is_raised_and_later_jobs_are_dropped():
    has_failed, later = threading.Event(), []

    def first():
        has_failed.wait(30)
        raise ValueError("first")

    def second():
        has_failed.set()
        raise KeyError("second")

    with pytest.raises(ValueError, match="first"):
        in_threads([first, second, partial(later.append, 1)])
    assert not later
