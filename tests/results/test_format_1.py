"""Results saved in format 1 must open whole in every later release."""

import json
from pathlib import Path

import pytest

import trueerror as te
from trueerror.results.storage import kinds

SAVED = sorted(Path(__file__).with_name("format-1").glob("*.json"))
every_saved = pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
# These are keyed by the user's own names.
_FREE_KEYS = ("slice", "classes", "fit_seconds", "failed", "params", "best_params")


def content(path):
    return json.loads(path.read_text(encoding="utf-8"))


def holds(found, saved):
    """Later releases may add fields, but must keep every one that was saved."""
    if isinstance(saved, dict):
        return all(key in found and holds(found[key], value) for key, value in saved.items())
    if isinstance(saved, list):
        return len(found) == len(saved) and all(map(holds, found, saved))
    return found == saved


def fields(value, path=""):
    if isinstance(value, list):
        return {field for item in value for field in fields(item, path)}
    if not isinstance(value, dict) or path.endswith(_FREE_KEYS):
        return {path}
    return {path, *(field for key, item in value.items() for field in fields(item, f"{path}.{key}"))}


def test_every_kind_has_a_saved_result():
    assert {content(path)["kind"] for path in SAVED} == {kind.kind for kind in kinds()}


@every_saved
def test_it_opens_whole(path):
    assert holds(te.load(path).to_dict(), content(path))


@every_saved
def test_it_can_still_be_shown(path, tmp_path):
    result = te.load(path)
    assert result.summary.split()[0] in str(result)
    for extension in ("html", "md", "tex", "csv"):
        result.save(tmp_path / f"result.{extension}")
        assert (tmp_path / f"result.{extension}").stat().st_size > 20


@every_saved
def test_the_same_call_still_gives_every_field(path, results):
    assert fields(content(path)) - fields(results[path.stem].to_dict()) == set()
