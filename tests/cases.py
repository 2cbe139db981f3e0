"""Runs the cases that a folder of the outside test data lists in its ``cases.json``.

A case gives the command's ``args``, or ``python`` that sets ``result``, and any of:

- ``expect``: overall scores by ``metric`` or ``model/metric``, with null for undefined
- ``main``: the main metric's value
- ``wider_than``: the least width of a metric's interval
- ``mentions``: words that a finding or a refusal must hold
- ``exit``: the exit codes allowed. By default 0, or also 2 where there is ``mentions``
"""

import contextlib
import io
import json

import pytest

from trueerror.cli.main import run
from trueerror.errors import InputError

REFUSED = 2


def check_case(folder, name):
    """Such as ``check_case(shared / "data" / "exports", "npy_classes")``."""
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    (case,) = (case for case in cases if case["name"] == name)
    with contextlib.chdir(folder):
        code, result, refusal = _command(case["args"]) if "args" in case else _python(case["python"])
    assert code in case.get("exit", [0, REFUSED] if "mentions" in case else [0]), refusal
    said = " ".join([*refusal.split(), *(finding["message"] for finding in result.get("findings", ()))])
    assert [words for words in case.get("mentions", ()) if words not in said] == [], said
    for key, value in case.get("expect", {}).items():
        assert _estimate(result, key)["value"] == _near(value), key
    if "main" in case:
        assert _estimate(result, result["metrics"][0]["name"])["value"] == _near(case["main"])
    for key, width in case.get("wider_than", {}).items():
        estimate = _estimate(result, key)
        assert estimate["high"] - estimate["low"] > width, key


def _command(arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        code = run([*arguments, "--json"])
    return code, json.loads(out.getvalue() or "{}"), err.getvalue()


def _python(source):
    names = {}
    try:
        exec(source, names)
    except InputError as error:
        return REFUSED, {}, str(error)
    return 0, names["result"].to_dict(), ""


def _estimate(result, key):
    overall = [own for own in result["estimates"] if own.get("slice") is None and own.get("class") is None]
    found = [own for own in overall if key in (own["metric"], f"{own['model']}/{own['metric']}")]
    assert len(found) == 1, f"{key} among {[(own['model'], own['metric']) for own in overall]}"
    return found[0]


def _near(value):
    return None if value is None else pytest.approx(value, abs=1e-6)
