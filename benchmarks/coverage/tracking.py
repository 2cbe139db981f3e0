"""Do the ledger, the contest and the monitor keep their promises? Simulations against known true scores.

    python -m benchmarks.coverage.tracking [ledger | contest | alarm | metrics | shift ...] [--scale 0.2]

Every run goes through the same functions as a user's call, with real files. `--scale` multiplies the runs.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

import trueerror as te
from trueerror.contest import rounds
from trueerror.contest.solution import ContestSetup
from trueerror.data.arguments import as_table

Generator = np.random.Generator
# Draws the arguments of a call, for this many rows of a model that is healthy or has decayed.
Draw = Callable[[Generator, int, bool], dict[str, Any]]

TEST_ROWS = 2000
_files = count()


def labels(healthy: float, decayed: float, classes: int = 2) -> Draw:
    def draw(rng: Generator, rows: int, bad: bool) -> dict[str, Any]:
        truth = rng.integers(classes, size=rows)
        wrong = rng.random(rows) > (decayed if bad else healthy)
        return {"y_true": truth, "y_pred": (truth + wrong * rng.integers(1, classes, rows)) % classes}

    return draw


def scores(rng: Generator, rows: int, bad: bool) -> dict[str, Any]:
    truth = rng.random(rows) < 0.2
    return {"y_true": truth, "y_score": expit(rng.normal(truth * (0.7 if bad else 1.5) - 2.0))}


def numbers(df: float) -> Draw:
    def draw(rng: Generator, rows: int, bad: bool) -> dict[str, Any]:
        truth = rng.normal(0, 3, rows)
        return {"y_true": truth, "y_pred": truth + rng.standard_t(df, rows) * (1.4 if bad else 1.0)}

    return draw


def rare(rng: Generator, rows: int, bad: bool) -> dict[str, Any]:
    """One row in 100 is positive, so many windows flag none by chance. The decayed model never flags any."""
    truth = rng.random(rows) < 0.01
    return {"y_true": truth, "y_pred": rng.random(rows) < np.where(truth, 0.6, 0.002) * (not bad)}


def patients(rng: Generator, rows: int, bad: bool) -> dict[str, Any]:
    """Five rows each, which tend to be right or wrong together."""
    truth, accuracy = rng.integers(2, size=rows), 0.75 if bad else 0.9
    own = np.repeat(rng.beta(3 * accuracy, 3 * (1 - accuracy), rows // 5), 5)
    patient = np.repeat(rng.integers(2**52, size=rows // 5), 5)
    return {"y_true": truth, "y_pred": truth ^ (rng.random(rows) > own), "groups": patient}


def watched(rng: Generator, draw: Draw, metric: str, window: int, good: int, bad: int, test_rows: int) -> Any:
    test = te.evaluate(**draw(rng, test_rows, False), metrics=metric)
    before, after = draw(rng, good * window, False), draw(rng, bad * window, True)
    log = {name: np.concatenate([before[name], after[name]]) for name in before}
    return te.monitor(**log, against=test, window=window)


def alarm(scale: float, _: Path) -> None:
    rng, runs, draw = np.random.default_rng(1), round(2000 * scale), labels(0.9, 0.8)
    print(f"Accuracy 0.9, windows of 200 rows, a new test set of {TEST_ROWS:,} rows in each of {runs:,} runs")
    steady = [watched(rng, draw, "accuracy", 200, 100, 0, TEST_ROWS) for _ in range(runs)]
    plain = [min(result.timeline.difference_high) < 0 for result in steady]
    print(f"  false alarms in 100 windows                      {np.mean([r.alarm for r in steady]):6.1%}")
    print(f"  the same, with an ordinary interval each window  {np.mean(plain):6.1%}")
    for good in (0, 80):
        falls = [watched(rng, draw, "accuracy", 200, good, 3, TEST_ROWS) for _ in range(runs)]
        caught = [r for r in falls if r.alarm and r.alarm_window > good]
        dated = np.mean([abs(r.drop_window - good - 1) <= 1 for r in caught])
        print(f"  fall to 0.8 after {good:2} windows, caught within 3     {len(caught) / runs:6.1%}", end="")
        print(f"  (start found to one window: {dated:.1%})")


def metrics(scale: float, _: Path) -> None:
    cases = [
        ("accuracy 0.9 to 0.8, test set of 200", labels(0.9, 0.8), "accuracy", 200, 200),
        ("accuracy 0.9 to 0.8, test set of 100,000", labels(0.9, 0.8), "accuracy", 200, 100_000),
        ("accuracy 0.9 to 0.8", labels(0.9, 0.8), "accuracy", 10, TEST_ROWS),
        ("accuracy 0.9 to 0.8", labels(0.9, 0.8), "accuracy", 2000, TEST_ROWS),
        ("accuracy 0.99 to 0.95", labels(0.99, 0.95), "accuracy", 200, TEST_ROWS),
        ("accuracy 0.9 to 0.75, groups of 5", patients, "accuracy", 200, TEST_ROWS),
        ("F1 0.9 to 0.8", labels(0.9, 0.8), "f1", 200, TEST_ROWS),
        ("macro F1 0.8 to 0.7, 10 classes", labels(0.8, 0.7, 10), "macro_f1", 200, TEST_ROWS),
        ("macro F1 0.8 to 0.7, 10 classes", labels(0.8, 0.7, 10), "macro_f1", 40, TEST_ROWS),
        ("ROC AUC 0.86 to 0.69", scores, "roc_auc", 200, TEST_ROWS),
        ("log loss of the same scores", scores, "log_loss", 200, TEST_ROWS),
        ("RMSE up 40%, normal errors", numbers(1000), "rmse", 200, TEST_ROWS),
        ("RMSE up 40%, t(3) errors", numbers(3), "rmse", 200, TEST_ROWS),
        ("R² of the same, normal errors", numbers(1000), "r2", 30, TEST_ROWS),
        ("precision, 1% positive, flags stop", rare, "precision", 200, TEST_ROWS),
        ("MCC of the same", rare, "mcc", 200, TEST_ROWS),
    ]
    runs = round(300 * scale)
    print(f"{runs:,} runs each\n{'':42}window  false alarms  caught within 3  within 10")
    for seed, (name, draw, metric, window, test_rows) in enumerate(cases):
        rng = np.random.default_rng(seed)
        # The first 100 windows are steady, and an alarm never depends on later ones.
        first = [watched(rng, draw, metric, window, 100, 10, test_rows).alarm_window for _ in range(runs)]
        delays = np.array([np.inf if place is None else place - 100 for place in first])
        caught = [np.mean(delays[delays > 0] <= most) for most in (3, 10)]
        print(f"{name:42}{window:6,}  {np.mean(delays <= 0):12.1%}  {caught[0]:15.1%}  {caught[1]:9.1%}")


def shift(scale: float, _: Path) -> None:
    def moved(draw: Draw, rng: Generator, rows: int) -> Any:
        """The output of a model that sees other inputs."""
        (output,) = (column for name, column in draw(rng, rows, False).items() if name != "y_true")
        return np.where(rng.random(rows) < 0.25, np.quantile(output, 0.9, method="lower"), output)

    cases = [("two classes", labels(0.9, 0.9)), ("ten classes", labels(0.8, 0.8, 10)), ("scores", scores)]
    runs = round(300 * scale)
    print(
        f"No labels, windows of 200 rows, {runs:,} runs each; after 100 windows a quarter of the outputs move"
    )
    print(f"{'':14}false notes  noted within 5")
    for seed, (name, draw) in enumerate([*cases, ("numbers", numbers(1000))]):
        rng, early, late = np.random.default_rng(seed), 0, 0
        for _ in range(runs):
            test = te.evaluate(**draw(rng, TEST_ROWS, False))
            ((role, output),) = ((k, v) for k, v in draw(rng, 20_000, False).items() if k != "y_true")
            early += te.monitor(**{role: output}, against=test).shift_window is not None
            longer = np.concatenate([output, moved(draw, rng, 1000)])
            late += te.monitor(**{role: longer}, against=test).shift_window is not None
        print(f"{name:14}{early / runs:11.1%}  {late / runs:14.1%}")


def ledger(scale: float, folder: Path) -> None:
    rng, runs, rows, accuracy = np.random.default_rng(2), round(300 * scale), 500, 0.8
    covered = np.zeros(2)
    for _ in range(runs):
        truth, path = rng.integers(2, size=rows), folder / f"{next(_files)}.db"
        models = truth ^ (rng.random((20, rows)) > accuracy)
        values = [
            te.evaluate(truth, model, metrics="accuracy", ledger=path)["accuracy"].value for model in models
        ]
        best = [te.evaluate(truth, models[np.argmax(values)], ledger=own)["accuracy"] for own in (None, path)]
        covered += [score.low <= accuracy <= score.high for score in best]
    print(
        f"The best of 20 equal models on {rows} rows: how often its interval holds the truth, {runs:,} runs"
    )
    print(f"  without a ledger  {covered[0] / runs:6.1%}\n  with one          {covered[1] / runs:6.1%}")


# A board takes an entry, and gives the best public score that it shows for the team.
Board = Callable[[Any], float]


def boosting(rng: Generator, board: Board, rows: int, plain: bool, entries: int = 500) -> float:
    """Blum and Hardt's attack: guess at random, and send the vote of the guesses that did well."""
    votes, shown = np.zeros(rows), 0.5
    for _ in range(entries - 1):
        guess = rng.integers(2, size=rows)
        score = board(guess)
        if score > (0.5 if plain else shown):
            votes, shown = votes + 2 * guess - 1, max(score, shown)
    return max(shown, board((votes + rng.normal(0, 0.01, rows) > 0).astype(int)))


def climbing(rng: Generator, board: Board, rows: int, _: bool, entries: int = 500) -> float:
    """Change a few predictions, and keep the change if the board rises."""
    kept = rng.integers(2, size=rows)
    shown = board(kept)
    for _ in range(entries - 1):
        tried = kept ^ (rng.random(rows) < 0.04)
        if (score := board(tried)) > shown:
            kept, shown = tried, score
    return shown


def contests(scale: float, folder: Path) -> None:
    rng, runs, rows = np.random.default_rng(3), max(round(4 * scale), 1), 2000
    ids, parts = np.arange(rows), np.repeat(["public", "hidden"], rows // 2)
    print(
        f"500 entries without skill (true accuracy 0.5), {rows // 2:,} public rows, mean (highest) of {runs} runs"
    )
    print(f"{'':10}plain board    this board     hidden part")
    for attack in (boosting, climbing):
        found = []
        for _ in range(runs):
            truth, path = rng.integers(2, size=rows), folder / f"{next(_files)}.db"
            rounds.create(
                path, as_table({"id": ids, "y": truth, "part": parts}), ContestSetup("accuracy", 500, "part")
            )

            def plain(entry: Any, truth: Any = truth) -> float:
                return float(np.mean((entry == truth)[: rows // 2]))

            def ladder(entry: Any, path: Path = path) -> float:
                return rounds.submit(path, "team", as_table({"id": ids, "y": entry})).estimates[0].value

            boards = attack(rng, plain, rows, True), attack(rng, ladder, rows, False)
            found.append([*boards, rounds.close(path).estimates[0].value])
        print(
            f"{attack.__name__:10}" + "  ".join(f"{x.mean():.3f} ({x.max():.3f})" for x in np.array(found).T)
        )


STUDIES = {"ledger": ledger, "contest": contests, "alarm": alarm, "metrics": metrics, "shift": shift}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar=" | ".join(STUDIES))
    parser.add_argument("--scale", type=float, default=1.0)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for study in asked.studies or STUDIES:
            STUDIES[study](asked.scale, Path(scratch))
            print()
