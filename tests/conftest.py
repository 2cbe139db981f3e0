import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.every_result import every_result

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside test data, which is not part of the project."""
    folder = os.environ.get("TRUEERROR_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TRUEERROR_TEST_DATA does not name the folder of outside test data")
    return Path(folder)


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    return every_result(tmp_path_factory.mktemp("results"))
