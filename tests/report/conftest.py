import pytest

import trueerror as te
from tests.every_result import LABELS, risks


@pytest.fixture(scope="session")
def pages(results, tmp_path_factory):
    """Each result's page, made from its saved JSON."""
    folder = tmp_path_factory.mktemp("pages")
    for name, result in results.items():
        result.save(folder / f"{name}.json")
        te.load(folder / f"{name}.json").save(folder / f"{name}.html")
    return {name: folder / f"{name}.html" for name in results}


@pytest.fixture
def labels():
    return LABELS


@pytest.fixture(name="risks")
def _risks():
    return risks
