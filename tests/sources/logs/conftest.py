import json

import pytest

from tests.sources.logs.writers import Printed
from trueerror.cli.main import run


@pytest.fixture
def command(capsys):
    def call(*arguments, code=0):
        status, printed = run([*map(str, arguments), "--json"]), capsys.readouterr()
        assert status == code, printed.err or json.loads(printed.out).get("gate")
        return " ".join(printed.err.split()) if code == 2 else Printed(json.loads(printed.out))

    return call
