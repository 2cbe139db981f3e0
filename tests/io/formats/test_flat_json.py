"""Large JSON Lines files read as small ones do."""

import json

import pytest

import trueerror as te
from trueerror.io.formats import flat_json

FIRST = [{"y": i % 2, "p": i / 40, "note": "at 10:30", "ok": i > 3} for i in range(40)]


def cells(path):
    table = te.read(path)
    columns = (table.column(name, lists=True) for name in table.names)
    return {own.name: (own.text().to_list()[1:], str(own.where(len(own) - 1))) for own in columns}


@pytest.mark.parametrize(
    ("last", "is_quick"),
    [
        ('{"ok": null, "note": "a \\"b\\": c", "p": 0.5, "y": 1}', True),
        ('{"y": "011"}', True),
        ('{"y": 1, "p": 0.5, "note": "a", "late": 3}', False),
        ('{"y": 1, "p": 0.5, "note": "a", "ok": true, "y": 0}', False),
        ('{"y": 1, "p": [0.5], "note": "a", "ok": true}', False),
        ('{"y": 1, "p": {}, "note": "a", "ok": true}', False),
        ('{"y": 1, "p": NaN, "note": "a", "ok": true}', False),
        ('\n{"y": 1, "p": 0.5, "note": "a", "ok": true}', False),
    ],
)
def test_the_quick_way_gives_the_same_cells_or_gives_way(tmp_path, monkeypatch, last, is_quick):
    path = tmp_path / "rows.jsonl"
    path.write_text("\n".join([*map(json.dumps, FIRST), last]))
    expected = cells(path)
    monkeypatch.setattr(flat_json, "_LARGE", 100)
    assert cells(path) == expected
    assert (flat_json.flat_records(path.read_bytes()) is not None) == is_quick
