"""Every case of the outside data's exports, logs and tasks."""

import json
import os
from pathlib import Path

import pytest

from tests.cases import check_case

DATA = Path(os.environ.get("TRUEERROR_TEST_DATA", "")) / "data"
CASES = [
    (folder, case["name"])
    for folder in ("exports", "logs", "tasks")
    if (DATA / folder / "cases.json").is_file()
    for case in json.loads((DATA / folder / "cases.json").read_text(encoding="utf-8"))
]


@pytest.mark.parametrize(("folder", "name"), CASES)
def test_case(folder, name):
    check_case(DATA / folder, name)
