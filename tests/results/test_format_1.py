"""Results saved in format 1 must open whole in every later release."""

import json
from pathlib import Path

import pytest

import trueerror as te


def holds(found, saved):
    """Later releases may add fields, but must keep every one that was saved."""
    if isinstance(saved, dict):
        return all(key in found and holds(found[key], value) for key, value in saved.items())
    if isinstance(saved, list):
        return len(found) == len(saved) and all(map(holds, found, saved))
    return found == saved


@pytest.mark.parametrize("kind", ["comparison", "evaluation", "interval", "plan", "ranking", "threshold"])
def test_it_opens_whole_and_prints(kind):
    path = Path(__file__).with_name("format-1") / f"{kind}.json"
    result, saved = te.load(path), json.loads(path.read_text(encoding="utf-8"))
    assert result.kind == kind
    assert holds(result.to_dict(), saved)
    assert result.summary.split()[0] in str(result)
