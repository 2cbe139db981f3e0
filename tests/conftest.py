import json
import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import settings

from tests.every_result import every_result
from trueerror.cli.main import run
from trueerror.data.request import Output, Request
from trueerror.errors import InputError
from trueerror.tasks.prepare import prepare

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


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capsys):
    """Runs a line of the command, and gives its exit code, its output and its errors, each on one line."""

    def call(line, *more):
        code = run([*line.split(), *map(str, more)])
        return code, *(" ".join(text.split()) for text in capsys.readouterr())

    return call


@pytest.fixture
def as_json(capsys):
    def call(line, *more, code=0):
        found = run([*line.split(), *map(str, more), "--json"])
        out, err = capsys.readouterr()
        assert found == code, err
        return json.loads(out)

    return call


@pytest.fixture
def write():
    def call(name, **columns):
        frame = pl.DataFrame(columns, nan_to_null=True)
        {"csv": frame.write_csv, "parquet": frame.write_parquet, "jsonl": frame.write_ndjson}[
            name.split(".")[1]
        ](name)
        return name

    return call


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def one():
    """Prepare one model, with the arguments of `evaluate`."""

    def run(y_true=None, y_pred=None, *, y_score=None, grades=None, **rest):
        return prepare(Request({None: Output(y_pred, y_score, grades)}, y_true, **rest))

    return run


@pytest.fixture(scope="session")
def refusal():
    """The message of the InputError that a call has to raise."""

    def run(function, *args, **kwargs):
        with pytest.raises(InputError) as caught:
            function(*args, **kwargs)
        return str(caught.value)

    return run


@pytest.fixture
def saved(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
