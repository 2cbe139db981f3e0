"""A contest's file: its rules and solution, every accepted entry, and at last its final board."""

from __future__ import annotations

import hashlib
import io
import json
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from trueerror.contest.solution import Rules, Solution
from trueerror.io.integrity import TIME, DamageError, check_record, check_values, require
from trueerror.io.sqlite import Connection, Store, now
from trueerror.results.plain import plain, restored
from trueerror.results.records import Estimate
from trueerror.results.tracking import Board, Standing


def _check_unsealed(db: Connection) -> None:
    check_values(db, CONTEST.names, {"time": TIME, "closed": TIME, "digest": "[0-9a-f]{64}"})
    # All of it is read, so that the checksum which replaces these checks does not vouch for damage.
    ((rules, closed, saved, packed),) = db.execute("SELECT * FROM contest").fetchall()
    check_record(Rules, json.loads(rules))
    check_record(Board, json.loads(saved))
    board, solution = ContestFile(db).board(), _unpacked(packed)
    classes = ContestFile(db).rules().classes
    require(board.closed == (closed is not None), "its board and its closing time do not agree")
    require(
        {"id", "hidden"} <= set(solution.columns) <= {"id", "hidden", "truth", "groups", "weight"}
        and not solution["hidden"].has_nulls()
        and solution["id"].drop_nulls().n_unique() == solution.height == board.public_rows + board.hidden_rows
        and solution["hidden"].sum() == board.hidden_rows
        and (not classes or set(solution["truth"].unique()) <= set(classes)),
        "its solution is not the one that it was made with",
    )
    _check_teams(db)
    _check_entries(db, board.metrics[0].name)


def _check_entries(db: Connection, metric: str) -> None:
    for team, number, _, digest, public, output in db.execute("SELECT * FROM entries"):
        entry = _unpacked(output)
        require(
            _digest(entry) == digest
            and entry.columns in (["pred"], ["grade"], [*map(str, range(entry.width))]),
            f"entry {number} from {team} does not match its digest",
        )
        if public is not None:
            check_record(Estimate, score := json.loads(public))
            require(score["metric"] == metric, f"entry {number} from {team} has a score of another metric")


def _check_teams(db: Connection) -> None:
    (sound,) = db.execute(
        """SELECT NOT EXISTS (SELECT team FROM entries EXCEPT SELECT key FROM teams)
        AND NOT EXISTS (SELECT 1 FROM teams WHERE (
            SELECT min(number) = 1 AND max(number) = count(*) AND coalesce(final, 1) BETWEEN 1 AND count(*)
                AND shown = max(CASE WHEN public IS NOT NULL THEN number END)
            FROM entries WHERE team = key) IS NOT 1)"""
    ).fetchone()
    named = all(key == _key(name) for key, name in db.execute("SELECT key, name FROM teams"))
    require(sound and named, "its teams and their entries do not agree")


def _unpacked(packed: bytes) -> pl.DataFrame:
    try:
        return pl.read_parquet(packed)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DamageError("a stored table cannot be read") from error


CONTEST = Store(
    noun="contest",
    tag=b"teCT",
    format=1,
    tables=(
        # `board` is the board without its teams and, once `closed`, the final one. Frames are Parquet.
        "CREATE TABLE contest (rules TEXT NOT NULL, closed TEXT, board TEXT NOT NULL, solution BLOB NOT NULL)",
        # `shown` is the entry on the public board, and `final` the one that the team has picked, if any.
        "CREATE TABLE teams (key TEXT PRIMARY KEY, name TEXT NOT NULL, shown INTEGER NOT NULL, final INTEGER)",
        """CREATE TABLE entries (
            team TEXT NOT NULL, number INTEGER NOT NULL, time TEXT NOT NULL, digest TEXT NOT NULL, public TEXT,
            output BLOB NOT NULL, PRIMARY KEY (team, number), UNIQUE (team, digest))""",
    ),
    how_to_start="Make one with: trueerror contest create contest.db solution.csv --metric NAME",
    older_changes=("INSERT ON entries", "UPDATE OF final ON teams", "UPDATE OF closed ON contest"),
    check_unsealed=_check_unsealed,
)


class Team(NamedTuple):
    name: str
    entries: int
    shown: int
    final: int | None


def _packed(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def _key(team: str) -> str:
    return team.casefold()


def _digest(entry: pl.DataFrame) -> str:
    """Of the values, since the bytes of a Parquet file change with the version of polars."""
    digest = hashlib.sha256()
    for column in entry:
        if column.dtype in (pl.String, pl.List):
            digest.update(json.dumps(column.to_list()).encode())
        else:
            digest.update((column.to_numpy() + 0.0).astype("<f8").tobytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class ContestFile:
    """The tables, inside one transaction."""

    db: Connection

    def is_started(self) -> bool:
        return self.db.execute("SELECT 1 FROM contest").fetchone() is not None

    def start(self, solution: Solution, board: Board) -> None:
        values = json.dumps(plain(solution.rules)), json.dumps(plain(board)), _packed(solution.rows)
        self.db.execute("INSERT INTO contest VALUES (?, NULL, ?, ?)", values)

    def rules(self) -> Rules:
        return restored(Rules, json.loads(self.db.execute("SELECT rules FROM contest").fetchone()[0]))

    def solution(self) -> Solution:
        return Solution(
            self.rules(), _unpacked(self.db.execute("SELECT solution FROM contest").fetchone()[0])
        )

    def closed_at(self) -> str | None:
        return self.db.execute("SELECT closed FROM contest").fetchone()[0]

    def board(self) -> Board:
        return restored(Board, json.loads(self.db.execute("SELECT board FROM contest").fetchone()[0]))

    def close(self, board: Board) -> None:
        self.db.execute("UPDATE contest SET closed = ?, board = ?", (now(), json.dumps(plain(board))))

    def team_count(self) -> int:
        return self.db.execute("SELECT count(*) FROM teams").fetchone()[0]

    def team(self, name: str) -> Team | None:
        query = "SELECT name, (SELECT count(*) FROM entries WHERE team = key), shown, final FROM teams WHERE key = ?"
        row = self.db.execute(query, (_key(name),)).fetchone()
        return None if row is None else Team(*row)

    def number_of(self, team: str, entry: pl.DataFrame) -> int | None:
        """Of the team's entry with this very output."""
        query = "SELECT number FROM entries WHERE team = ? AND digest = ?"
        row = self.db.execute(query, (_key(team), _digest(entry))).fetchone()
        return None if row is None else row[0]

    def entry(self, team: str, number: int) -> pl.DataFrame:
        query = "SELECT output FROM entries WHERE team = ? AND number = ?"
        return _unpacked(self.db.execute(query, (_key(team), number)).fetchone()[0])

    def add(self, team: str, number: int, entry: pl.DataFrame, public: Estimate | None) -> None:
        """An entry with a public score takes the team's place on the board."""
        shown = None if public is None else json.dumps(plain(public))
        values = _key(team), number, now(), _digest(entry), shown, _packed(entry)
        self.db.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)", values)
        if public is not None:
            self.db.execute(
                "INSERT INTO teams VALUES (?, ?, ?, NULL) ON CONFLICT (key) DO UPDATE SET shown = excluded.shown",
                (_key(team), team, number),
            )

    def pick(self, team: str, number: int) -> None:
        self.db.execute("UPDATE teams SET final = ? WHERE key = ?", (number, _key(team)))

    def standings(self, *, final: bool = False) -> list[Standing]:
        """In the order that their entries came. With ``final``, each names the entry that counts at the close."""
        rows = self.db.execute(
            """SELECT name, (SELECT count(*) FROM entries WHERE team = key), own.number, own.time, best.public
            FROM teams JOIN entries AS best ON best.team = key AND best.number = shown
            JOIN entries AS own ON own.team = key AND own.number = coalesce(CASE WHEN ? THEN final END, shown)
            ORDER BY own.rowid""",
            (final,),
        )
        return [
            Standing(team, entries, number, time, restored(Estimate, json.loads(public)))
            for team, entries, number, time, public in rows
        ]
