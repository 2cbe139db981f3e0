"""SQLite files that say what they are, and that change in whole transactions or not at all."""

from __future__ import annotations

import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from trueerror.errors import InputError
from trueerror.io import integrity
from trueerror.io.paths import real_path

Connection = sqlite3.Connection
# To "create" is to write, after making the file if there is none.
Access = Literal["read", "write", "create"]

WAIT_SECONDS = 120.0
# The module must open no transaction of its own. A later Python is to ignore the older way of saying so.
_BY_HAND: dict[str, Any] = {"autocommit": True} if sys.version_info >= (3, 12) else {"isolation_level": None}


@dataclass(frozen=True)
class Store:
    """A kind of file. ``tag`` is its four bytes in SQLite's header, and ``tables`` makes its tables.

    Every change also stores a checksum of all that they hold. Release 0.1.0 keeps none, so each of its
    ``older_changes`` sets off a trigger that voids the checksum. A file without one gets ``check_unsealed``, which
    raises where its values contradict each other.
    """

    noun: str
    tag: bytes
    format: int
    tables: tuple[str, ...]
    how_to_start: str
    older_changes: tuple[str, ...]
    check_unsealed: Callable[[Connection], None]

    @property
    def names(self) -> list[str]:
        return [statement.split()[2] for statement in self.tables if statement.startswith("CREATE")]

    @contextmanager
    def transaction(self, path: Any, access: Access) -> Iterator[Connection]:
        """Commits when the block ends well. Writers take turns, so what the block reads stays true."""
        file = self._located(path, access)
        try:
            # Closing without a commit rolls back. After a crash, the next process to open the file does.
            with closing(sqlite3.connect(file, timeout=WAIT_SECONDS, **_BY_HAND)) as db:
                db.execute("PRAGMA trusted_schema = OFF")
                # By default, a power cut just after a commit can bring back the journal, and so undo it.
                db.execute("PRAGMA synchronous = EXTRA")
                db.execute("BEGIN" if access == "read" else "BEGIN IMMEDIATE")
                if self._is_new(db, path, access):
                    self._start(db)
                else:
                    self._check_content(db, file)
                yield db
                if db.total_changes:
                    integrity.seal(db, self.names, self.older_changes)
                db.execute("COMMIT")
        except (sqlite3.DatabaseError, integrity.DamageError) as error:
            raise self._explained(error, path) from error
        except UnicodeDecodeError as error:
            # SQLite's own message quotes the damaged bytes, and so cannot be decoded.
            raise self._explained(integrity.DamageError("its tables cannot be read"), path) from error

    def _located(self, path: Any, access: Access) -> Path:
        if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in str(path):
            raise InputError(
                f"A {self.noun} is named by the path of a file, such as '{self.noun}.db', not {path!r}."
            )
        try:
            file = real_path(path)
            if not file.exists():
                if access != "create":
                    raise self._absent(path)
                if not file.parent.is_dir():
                    raise InputError(f"Cannot write {path}: there is no folder {file.parent}. Make it first.")
            # SQLite takes a file of one byte for an empty one, and would write over it.
            elif not file.is_file() or file.stat().st_size == 1:
                raise self._foreign(path)
        except OSError as error:
            raise InputError(
                f"Cannot open the {self.noun} {path}: {error.strerror}. Check the path."
            ) from None
        return file

    def _is_new(self, db: Connection, path: Any, access: Access) -> bool:
        tag, version = (
            db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
        )
        if not (tag or version or db.execute("SELECT 1 FROM sqlite_master").fetchone()):
            if access != "create":
                raise self._absent(path)
            return True
        if tag != int.from_bytes(self.tag):
            raise self._foreign(path)
        if version > self.format:
            raise InputError(
                f"{path} is a {self.noun} of format {version}, from a newer release. This one reads up to format "
                f"{self.format}. Upgrade trueerror to open it."
            )
        return False

    def _start(self, db: Connection) -> None:
        db.execute(f"PRAGMA application_id = {int.from_bytes(self.tag)}")
        db.execute(f"PRAGMA user_version = {self.format}")
        for statement in self.tables:
            db.execute(statement)

    def _check_content(self, db: Connection, file: Path) -> None:
        try:
            integrity.check_structure(db, self.tables, self.older_changes, file.stat().st_size)
            if not integrity.check_seal(db, self.names):
                self.check_unsealed(db)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise integrity.DamageError("a stored value cannot be read") from error

    def _absent(self, path: Any) -> InputError:
        return InputError(f"There is no {self.noun} at {path}. {self.how_to_start}")

    def _foreign(self, path: Any) -> InputError:
        return InputError(
            f"{path} is not a {self.noun}, and was left as it is. Check the path. {self.how_to_start}"
        )

    def _explained(self, error: Exception, path: Any) -> InputError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            return self._foreign(path)
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            cause, remedy = "the disk is full or failing", "Free some space"
        elif code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            cause, remedy = f"another process has held it for {WAIT_SECONDS:g} seconds", "Let that one finish"
        elif code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
            cause, remedy = "access was refused", "Check the permissions of the file and of its folder"
        elif code == sqlite3.SQLITE_TOOBIG:
            cause, remedy = "the data pass SQLite's limit of 1 GB for one value", "Use fewer rows"
        else:
            cause, remedy = "it is damaged", "Restore it from a copy"
        return InputError(
            f"Cannot use the {self.noun} {path}: {cause} ({error!s:.200}). Nothing was recorded, and the file is "
            f"as it was. {remedy}, and try again."
        )


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
