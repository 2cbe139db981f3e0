"""Notice damage to a SQLite file. SQLite checks its own structure, and not the values that it holds."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

from trueerror.results.plain import plain, restored

TIME = r"[0-9]{4}-[01][0-9]-[0-3][0-9]T[0-2][0-9]:[0-5][0-9]:[0-6][0-9]Z"

_VOID = "changed by an older release"
_TYPES = {"INTEGER": int, "REAL": float, "TEXT": str, "BLOB": bytes}


class DamageError(Exception):
    """Says what is wrong with a file's content."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise DamageError(problem)


def check_structure(
    db: Connection, statements: Sequence[str], older_changes: Sequence[str], size: int
) -> None:
    """``statements`` made the tables, and ``size`` is the file's."""
    # SQLite reads what a last page lacks as zeros.
    require(size % db.execute("PRAGMA page_size").fetchone()[0] == 0, "it is cut short")
    require(db.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",), "SQLite's integrity check fails")
    found = {sql for (sql,) in db.execute("SELECT sql FROM sqlite_master")}
    tables = {statement for statement in statements if statement.startswith("CREATE")}
    of_seal = set(_seal_statements(older_changes))
    require(
        tables <= found and (of_seal <= found or not of_seal & found),
        "its tables are not those of its format",
    )


def _seal_statements(older_changes: Sequence[str]) -> list[str]:
    triggers = (
        f"CREATE TRIGGER unseal_{number} AFTER {change} BEGIN UPDATE seal SET sha256 = '{_VOID}'; END"
        for number, change in enumerate(older_changes)
    )
    return ["CREATE TABLE seal (sha256 TEXT NOT NULL)", *triggers]


def _has_seal(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master WHERE name = 'seal'").fetchone() is not None


def seal(db: Connection, tables: Sequence[str], older_changes: Sequence[str]) -> None:
    if not _has_seal(db):
        for statement in _seal_statements(older_changes):
            db.execute(statement)
    db.execute("DELETE FROM seal")
    db.execute("INSERT INTO seal VALUES (?)", (_checksum(db, tables),))


def check_seal(db: Connection, tables: Sequence[str]) -> bool:
    """Whether there was a checksum to check."""
    if not _has_seal(db) or (stored := db.execute("SELECT sha256 FROM seal").fetchall()) == [(_VOID,)]:
        return False
    require(stored == [(_checksum(db, tables),)], "its content does not match its checksum")
    return True


def _checksum(db: Connection, tables: Sequence[str]) -> str:
    """Of every value in order, and not of the file's bytes, which a backup or a VACUUM may change."""
    digest = hashlib.sha256()
    dump = json.JSONEncoder(default=lambda blob: [hashlib.sha256(blob).hexdigest()]).encode
    for table in tables:
        digest.update(table.encode())
        rows = db.execute(f"SELECT * FROM {table} NOT INDEXED")
        # The size of a batch is part of the format.
        while batch := rows.fetchmany(16):
            digest.update(dump(batch).encode())
    return digest.hexdigest()


def check_values(db: Connection, tables: Sequence[str], patterns: dict[str, str]) -> None:
    """For a file with no checksum: each value has its column's type, and each text its column's pattern."""
    for table in tables:
        for _, name, declared, *_ in db.execute(f"PRAGMA table_info({table})").fetchall():
            pattern = re.compile(patterns.get(name, r"[^\x00-\x1f]+"))
            for (value,) in db.execute(f"SELECT {name} FROM {table} WHERE {name} IS NOT NULL"):
                require(
                    isinstance(value, _TYPES[declared])
                    and (declared != "TEXT" or pattern.fullmatch(str(value))),
                    f"a value in {table}.{name} is garbled",
                )


def check_record(kind: type, saved: Any) -> None:
    """A garbled key would be passed over on loading, and its field given the default."""
    require(_keeps(saved, plain(restored(kind, saved))), "a stored record is garbled")


def _keeps(saved: Any, again: Any) -> bool:
    if isinstance(saved, dict):
        return all(key in again and _keeps(value, again[key]) for key, value in saved.items())
    return not isinstance(saved, list) or all(map(_keeps, saved, again))
