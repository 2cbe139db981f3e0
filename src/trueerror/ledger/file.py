"""The ledger's file: each look at each test set. It holds hashes and scores, and no labels or predictions."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from trueerror.errors import InputError
from trueerror.io.integrity import TIME, check_record, check_values, require
from trueerror.io.sqlite import Connection, Store, now
from trueerror.results.digits import counted
from trueerror.results.plain import plain, restored
from trueerror.results.records import DataInfo, Estimate
from trueerror.results.tracking import Look, Usage, short_name
from trueerror.wording import listed, option


def _check_unsealed(db: Connection) -> None:
    hashes = dict.fromkeys(Digest._fields, "[0-9a-f]{24}") | {"fingerprint": "[0-9a-f]{16}"}
    check_values(db, LEDGER.names, hashes | {"time": TIME, "task": "[a-z_]+"})
    (sound,) = db.execute(
        """SELECT (SELECT count(*) FROM settings) = 1
        AND NOT EXISTS (SELECT test_set FROM looks UNION SELECT test_set FROM models EXCEPT SELECT id FROM test_sets)
        AND NOT EXISTS (SELECT 1 FROM test_sets WHERE size < 1 OR NOT (
            SELECT count(*) > 0 AND min(number) = 1 AND max(number) = count(*)
                AND count(*) <= (SELECT count(*) FROM models WHERE test_set = id)
            FROM looks WHERE test_set = id))"""
    ).fetchone()
    require(sound, "its test sets, looks and models do not agree")
    for (scores,) in db.execute("SELECT scores FROM looks"):
        for line in json.loads(scores):
            check_record(Estimate, line)


LEDGER = Store(
    noun="ledger",
    tag=b"teLG",
    format=1,
    tables=(
        "CREATE TABLE settings (budget INTEGER)",
        "INSERT INTO settings VALUES (NULL)",
        """CREATE TABLE test_sets (
            id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, task TEXT NOT NULL, size INTEGER NOT NULL,
            budget INTEGER, split TEXT)""",
        """CREATE TABLE looks (
            test_set INTEGER NOT NULL, number INTEGER NOT NULL, time TEXT NOT NULL, scores TEXT NOT NULL,
            threshold REAL, PRIMARY KEY (test_set, number))""",
        """CREATE TABLE models (
            test_set INTEGER NOT NULL, content TEXT NOT NULL, sequence TEXT NOT NULL, row_order TEXT NOT NULL,
            PRIMARY KEY (test_set, content, sequence)) WITHOUT ROWID""",
    ),
    how_to_start=f"A new one is made by the first look ({option('ledger')}), or by setting a --budget.",
    older_changes=("INSERT ON looks", "UPDATE ON settings", "UPDATE OF budget, split ON test_sets"),
    check_unsealed=_check_unsealed,
)

_USAGE = """SELECT fingerprint, task, size,
    (SELECT count(*) FROM looks WHERE test_set = id), (SELECT count(*) FROM models WHERE test_set = id),
    coalesce(budget, (SELECT budget FROM settings)), split FROM test_sets"""


class Digest(NamedTuple):
    """Hashes of one model's output: with its truth in any order, as it stands, and of the rows' order."""

    content: str
    sequence: str
    row_order: str


def record(
    path: Any, data: DataInfo, digests: Sequence[Digest], scores: Sequence[Estimate], threshold: float | None
) -> tuple[Usage, bool]:
    """The test set's use with this look included, and whether the look is a new one."""
    with LEDGER.transaction(path, "create") as db:
        db.execute(
            """INSERT INTO test_sets (fingerprint, task, size, split) VALUES (?, ?, ?, ?) ON CONFLICT (fingerprint)
            DO UPDATE SET split = excluded.split WHERE split IS NULL AND excluded.split IS NOT NULL""",
            (data.fingerprint, data.task, data.rows, data.split_fingerprint),
        )
        (key,) = db.execute("SELECT id FROM test_sets WHERE fingerprint = ?", (data.fingerprint,)).fetchone()
        usage, unseen = _usage(db, key), {digest for digest in digests if not _is_known(db, key, digest)}
        if not unseen:
            return usage, False
        if usage.budget is not None and usage.looks >= usage.budget:
            raise InputError(
                f"This test set ({short_name(usage)}) has had {counted(usage.looks, 'look')}, and its budget "
                f"in {path} is {usage.budget:,}, so these new predictions get no score. Choose among models on "
                f"validation rows, collect a new test set, or raise the budget: trueerror ledger {path} --budget N"
            )
        look = key, usage.looks + 1, now(), json.dumps(plain(scores)), threshold
        db.execute("INSERT INTO looks VALUES (?, ?, ?, ?, ?)", look)
        db.executemany("INSERT INTO models VALUES (?, ?, ?, ?)", [(key, *digest) for digest in unseen])
        return _usage(db, key), True


def _usage(db: Connection, key: int) -> Usage:
    return Usage(*db.execute(f"{_USAGE} WHERE id = ?", (key,)).fetchone())


def _is_known(db: Connection, key: int, digest: Digest) -> bool:
    """The same output row for row or, where the rows have been reordered, the same pairs of truth and output."""
    query = "SELECT 1 FROM models WHERE test_set = ? AND content = ? AND (sequence = ? OR row_order != ?)"
    return db.execute(query, (key, *digest)).fetchone() is not None


def set_budget(path: Any, budget: int | None, test_set: str | None = None) -> None:
    """For the test set whose fingerprint starts so, or else for every one without a budget of its own."""
    with LEDGER.transaction(path, "create" if test_set is None else "write") as db:
        if test_set is None:
            db.execute("UPDATE settings SET budget = ?", (budget,))
        else:
            db.execute("UPDATE test_sets SET budget = ? WHERE id = ?", (budget, _named(db, path, test_set)))


def contents(path: Any, test_set: str | None = None) -> tuple[list[Usage], list[Look], int | None]:
    """The test sets, their looks, and the ledger's own budget."""
    with LEDGER.transaction(path, "read") as db:
        key = None if test_set is None else _named(db, path, test_set)
        chosen = "WHERE id = coalesce(?, id)"
        used = [Usage(*row) for row in db.execute(f"{_USAGE} {chosen} ORDER BY id", (key,))]
        rows = db.execute(
            f"SELECT fingerprint, number, time, scores, threshold FROM looks JOIN test_sets ON test_set = id {chosen} "
            "ORDER BY looks.rowid",
            (key,),
        ).fetchall()
        (budget,) = db.execute("SELECT budget FROM settings").fetchone()
    looks = [
        Look(
            fingerprint,
            number,
            time,
            tuple(restored(Estimate, line) for line in json.loads(scores)),
            threshold,
        )
        for fingerprint, number, time, scores, threshold in rows
    ]
    return used, looks, budget


def _named(db: Connection, path: Any, start: str) -> int:
    known = dict(db.execute("SELECT fingerprint, id FROM test_sets"))
    found = [key for fingerprint, key in known.items() if fingerprint.startswith(start.strip().lower())]
    if len(found) != 1:
        raise InputError(
            f"{path} has {'several test sets' if found else 'no test set'} whose fingerprint starts with "
            f"{start!r}. It has {listed(known, 10) or 'none yet'}."
        )
    return found[0]
