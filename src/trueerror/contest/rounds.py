"""A contest in one file: create it, take entries, show the board, and close it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from trueerror.contest.entries import check_entry, team_name
from trueerror.contest.file import CONTEST, ContestFile, Team
from trueerror.contest.ladder import rounded, step_level
from trueerror.contest.solution import ContestSetup, Solution, make_solution, perfect_entry
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.sqlite import Access
from trueerror.io.table import Table
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.results.records import Estimate, Rank
from trueerror.results.tracking import Board, Standing
from trueerror.scoring.options import Options, share
from trueerror.stats.intervals.rules import FEW_UNITS
from trueerror.wording import option


@contextmanager
def _opened(path: str | Path, access: Access) -> Iterator[ContestFile]:
    with CONTEST.transaction(path, access) as db:
        yield ContestFile(db)


def create(path: str | Path, table: Table, setup: ContestSetup) -> Board:
    Options.checked(setup.level, random_state=setup.random_state)
    if not isinstance(setup.hidden, str):
        share("hidden", setup.hidden)
    if "," in setup.metric.partition(":")[0]:
        raise InputError(
            f"One metric decides a contest, but {option('metrics')} is {setup.metric!r}. Name one."
        )
    findings: list[Finding] = []
    solution = make_solution(Path(path).stem, table, setup, findings)
    empty = _empty_board(solution, findings)
    with _opened(path, "create") as file:
        if file.is_started():
            raise InputError(f"{path} is already a contest, and was left as it is. Choose another name.")
        file.start(solution, empty)
    needs = "lines, in order" if setup.lines else f"ids, in a column {solution.rules.id_name!r}"
    summary = (
        f"Made the contest {empty.name}, scored by {empty.metrics[0].title}. An entry needs all "
        f"{solution.rows.height:,} {needs}. {Path(path).name} holds the solution, so keep it from the teams."
    )
    return replace(empty, summary=summary, findings=tuple(findings))


def _empty_board(solution: Solution, findings: list[Finding]) -> Board:
    """Trying a perfect entry shows now, and not at the close, that a part cannot be scored."""
    rules, entry, parts = solution.rules, perfect_entry(solution), []
    for part in ("public", "hidden"):
        tried = solution.evaluate("perfect", entry, hidden=part == "hidden")
        score = tried.estimate()
        if score.undefined_because:
            raise InputError(
                f"No entry could be scored on the {part} part, since {tried.metrics[0].title} is undefined where "
                f"{score.undefined_because}. Choose another metric, or change {option('hidden')}."
            )
        parts.append(score)
    findings += _few_units(*parts)
    return Board(
        summary="",
        metrics=tried.metrics[:1],
        settings={"level": rules.level, "task": rules.task, "positive": rules.positive, "costs": rules.costs},
        name=rules.name,
        closed=False,
        limit=rules.limit,
        public_rows=parts[0].rows,
        hidden_rows=parts[1].rows,
    )


def _few_units(public: Estimate, hidden: Estimate) -> Iterator[Finding]:
    if min(public.units, hidden.units) >= FEW_UNITS:
        return
    grouped = public.units + hidden.units < public.rows + hidden.rows
    message = (
        f"the public part has {counted(public.units, 'group' if grouped else 'row')} and the hidden part "
        f"{hidden.units:,}. With fewer than {FEW_UNITS}, few gaps between entries will be clear. Use a larger "
        "solution if you can."
    )
    yield Finding("few-groups", "warning", message) if grouped else Finding("few-rows", "warning", message)


def takes_lines(path: str | Path) -> bool:
    with _opened(path, "read") as file:
        return file.rules().lines


def submit(
    path: str | Path,
    team: str,
    table: Table,
    column: str | None = None,
    scores: Sequence[str] = (),
    *,
    final: bool = False,
) -> Board:
    """The board after this entry. With ``final``, it is the team's entry for the close, shown or not."""
    team, findings = team_name(team), list[Finding]()
    with _opened(path, "read") as file:
        _refuse_closed(file, path)
        solution = file.solution()
    # Checking takes no lock, so that other teams need not wait for it.
    try:
        entry = check_entry(solution, table, column, scores, findings)
        public = solution.evaluate(team, entry, hidden=False).estimate()
        if public.undefined_because:
            raise InputError(f"Its {public.metric} is undefined, as {public.undefined_because}.")
    except InputError as error:
        raise InputError(f"{table.source} is refused, and costs no attempt. {error}") from None
    with _opened(path, "write") as file:
        _refuse_closed(file, path)
        own = file.team(team) or Team(team, 0, 0, None)
        if (number := file.number_of(team, entry)) is not None:
            news = f"This is the same as entry {number:,} from {own.name}, and costs no attempt."
        else:
            _refuse_past_limits(file, own, solution.rules.limit)
            number, improves = own.entries + 1, not own.entries or _improves(file, solution, own, entry)
            file.add(own.name, number, entry, rounded(replace(public, model=own.name)) if improves else None)
            news = _news(own, solution.rules.limit, rounded(public) if improves else None)
        if final:
            file.pick(team, number)
        if final or own.final is not None:
            news += f" Entry {number if final else own.final:,} is the one that will count at the close."
        return replace(_open_board(file), summary=news, findings=tuple(findings))


def _refuse_closed(file: ContestFile, path: str | Path) -> None:
    if (time := file.closed_at()) is not None:
        raise InputError(
            f"The contest closed on {time[:10]}, and takes no more entries. See its result: "
            f"trueerror contest board {path}"
        )


def _refuse_past_limits(file: ContestFile, team: Team, limit: int) -> None:
    if team.entries >= limit:
        raise InputError(
            f"{team.name} has reached the limit of {limit:,} for each team, so this entry is refused. To pick the one "
            "that counts at the close, submit an earlier file again with --final."
        )
    if not team.entries and file.team_count() >= limits.MODELS:
        raise InputError(
            f"The contest has {limits.MODELS:,} teams, which is the limit, so no other can join."
        )


def _improves(file: ContestFile, solution: Solution, team: Team, entry: pl.DataFrame) -> bool:
    pair = {"shown": file.entry(team.name, team.shown), "new": entry}
    compared = solution.compare(pair, hidden=False, level=step_level(solution.rules.level, team.entries))
    return compared.difference("new", "shown").verdict == "better"


def _news(team: Team, limit: int, public: Estimate | None) -> str:
    accepted = f"Accepted entry {team.entries + 1:,} of {limit:,} from {team.name}."
    if public is None:
        return f"{accepted} It is not clearly better than entry {team.shown:,}, so the board stays as it was."
    if team.entries:
        return f"{accepted} It is clearly better than entry {team.shown:,}, and scores {public} on the public part."
    return f"{accepted} It scores {public} on the public part."


def board(path: str | Path) -> Board:
    with _opened(path, "read") as file:
        return _open_board(file) if file.closed_at() is None else file.board()


def _open_board(file: ContestFile) -> Board:
    empty = file.board()
    main = empty.metrics[0]
    standings = sorted(file.standings(), key=lambda own: -main.merit(own.public.value))
    summary = f"The contest {empty.name} is open, and has no entries yet."
    if standings:
        summary = (
            f"The contest {empty.name} is open, with {counted(len(standings), 'team')}. At the top of the public "
            f"board is {standings[0].team}, with {main.title} {standings[0].public}. Only the hidden part gives ranks."
        )
    return replace(
        empty, summary=summary, standings=tuple(standings), estimates=tuple(own.public for own in standings)
    )


def close(path: str | Path) -> Board:
    """Score the hidden part, once. Closing again gives the same board."""
    with _opened(path, "write") as file:
        if file.closed_at() is None:
            standings = file.standings(final=True)
            if not standings:
                raise InputError(f"{path} has no entries, so there is nothing to rank. It stays open.")
            entries = {own.team: file.entry(own.team, own.entry) for own in standings}
            file.close(_final_board(file.board(), file.solution(), standings, entries))
        return file.board()


def _final_board(
    empty: Board, solution: Solution, standings: Sequence[Standing], entries: dict[str, pl.DataFrame]
) -> Board:
    main, first = empty.metrics[0], standings[0].team
    if len(entries) == 1:
        alone = solution.evaluate(first, entries[first], hidden=True)
        scores, ranks = {first: replace(alone.estimate(), model=first)}, [Rank(first, None, main.name, 1, 1)]
        result = replace(empty, summary=f"Only {first} took part. {alone.summary}", findings=alone.findings)
    else:
        compared = solution.compare(entries, hidden=True, level=solution.rules.level)
        scores, ranks = (
            {str(e.model): e for e in compared.estimates if e.metric == main.name},
            list(compared.ranks),
        )
        top = max(scores, key=lambda team: main.merit(scores[team].value))
        gaps = tuple(g if g.versus == top else -g for g in compared.differences if top in (g.model, g.versus))
        # The second line says how many more rows would settle it, and a closed contest gets none.
        result = replace(
            empty, summary=compared.summary.partition("\n")[0], findings=compared.findings, differences=gaps
        )
    places = {rank.model: (rank.best, rank.worst) for rank in ranks}
    # A team without a score has no claim to any place.
    places |= {team: (len(scores),) * 2 for team, score in scores.items() if math.isnan(score.value)}
    lines = [
        replace(s, hidden=scores[s.team], best=places[s.team][0], worst=places[s.team][1]) for s in standings
    ]
    lines.sort(key=lambda own: -main.merit(scores[own.team].value))
    return replace(
        result,
        summary=f"The contest {empty.name} is closed. {result.summary}",
        # Each team was told of its blanks on entry, by their rows in its own file and not in the hidden part.
        findings=tuple(finding for finding in result.findings if finding.code != "blank-predictions"),
        closed=True,
        standings=tuple(lines),
        estimates=tuple(scores[own.team] for own in lines),
    )
