"""A million votes on 200 models with intervals, beside 100 bootstrap fits by evalica.

python -m benchmarks.speed.arena [VOTES]

evalica's bootstrap takes each vote as independent, so it has one time for all the groupings.
"""

from __future__ import annotations

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import trueerror as te
from benchmarks.timing import best_time, header, line

MODELS, FITS = 200, 100


def simulated(count: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    names, skill = np.array([f"model-{i}" for i in range(MODELS)]), rng.normal(size=MODELS)
    left = rng.integers(0, MODELS, count)
    right = (left + rng.integers(1, MODELS, count)) % MODELS
    winner = np.where(rng.random(count) < expit(skill[left] - skill[right]), "model_a", "model_b")
    columns = {"model_a": names[left], "model_b": names[right], "winner": winner}
    frame = pd.DataFrame(columns | {"winner": np.where(rng.random(count) < 0.2, "tie", winner)})
    sizes = {"many": count // 10, "few": count // 200, "voters": count // 50}
    return frame.assign(**{name: rng.integers(0, size, count) for name, size in sizes.items()})


def evalica_time(frame: pd.DataFrame, board: te.Arena) -> float:
    """Once its strengths are seen to be ours."""
    import evalica

    sides = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    votes = frame["model_a"], frame["model_b"], [sides[word] for word in frame["winner"]]
    theirs = np.log(evalica.bradley_terry(*votes, tolerance=1e-10, limit=10_000).scores[list(board)])
    ours = [line.value for line in board.estimates if line.metric == "strength"]
    np.testing.assert_allclose(ours, theirs - theirs.mean(), atol=1e-6)
    options = {"n_resamples": FITS, "bootstrap_method": "percentile", "random_state": 0}
    return best_time(lambda: evalica.bootstrap(evalica.bradley_terry, *votes, **options), 1)


def main(count: int = 1_000_000) -> int:
    frame = simulated(count)
    theirs, times = evalica_time(frame, te.arena(data=frame)), []
    header(
        f"{count:,} votes on {MODELS} models", "trueerror, s", f"evalica's {FITS} fits, s", "Times as fast"
    )
    for title, groups in {
        "Independent": None,
        "10 votes a prompt": "many",
        "200 votes a prompt": "few",
        "10 votes a prompt, 50 a voter": ["many", "voters"],
    }.items():
        times.append(best_time(partial(te.arena, data=frame, groups=groups), 2))
        line(title, times[-1], theirs, theirs / times[-1])
    return int(max(times) > theirs)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
