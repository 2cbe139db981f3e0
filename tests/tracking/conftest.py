import json

import numpy as np
import polars as pl
import pytest

from trueerror.cli.main import run


@pytest.fixture(autouse=True)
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
