"""How often the 95% intervals of multi-label scores hold the truth, and how often equal models get a winner.

python -m benchmarks.coverage.multilabel [DRAWS]

The labels run from 30% of the rows down to the rarest. A row's labels go together, and so do its mistakes.
"""

from __future__ import annotations

import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit, ndtr, ndtri

import trueerror as te
from benchmarks import simulate
from benchmarks.scenarios import Array, Design
from benchmarks.timing import exit_code, header, line

_NORMAL = ndtri((np.arange(20_000) + 0.5) / 20_000)
METRICS = (
    "macro_f1",
    "micro_f1",
    "weighted_f1",
    "macro_recall",
    "hamming_loss",
    "roc_auc",
    "average_precision",
)


@dataclass(frozen=True)
class Tagging:
    design: Design
    labels: int
    rarest: float
    separation: float
    weighted: bool = False

    @property
    def name(self) -> str:
        rows = f"{self.design.rows:,} {'weighted ' * self.weighted}rows"
        groups = f" in {self.design.groups} groups" * bool(self.design.groups)
        return (
            f"{rows}{groups}, {self.labels} labels down to {self.rarest:.0%}, separation {self.separation:g}"
        )

    @property
    def shares(self) -> Array:
        return np.geomspace(0.3, self.rarest, self.labels)

    @property
    def cut(self) -> float:
        return self.separation / 2 + 0.5

    def truths(self) -> list[float]:
        share, apart = self.shares, self.separation
        hit, alarm = share * ndtr(apart - self.cut), (1 - share) * ndtr(-self.cut)
        f1, found = 2 * hit / (share + hit + alarm), share[:, None] * ndtr(-_NORMAL)
        return [
            f1.mean(),
            2 * hit.sum() / (share + hit + alarm).sum(),
            np.average(f1, weights=share),
            np.mean(hit / share),
            np.mean(share - hit + alarm),
            ndtr(apart / np.sqrt(2)),
            np.mean(found / (found + (1 - share[:, None]) * ndtr(-_NORMAL - apart))),
        ]

    def noise(self, rng: np.random.Generator) -> Array:
        common = self.design.noise(rng)[:, None]
        return np.sqrt(0.4) * common + np.sqrt(0.6) * rng.standard_normal((common.size, self.labels))

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        """Every label has a positive, and the models a and b are equally good."""
        while not (y := self.noise(rng) < ndtri(self.shares)).any(0).all():
            pass
        rows = {name: expit(self.separation * y + (1 - 2 * y) * self.noise(rng) - self.cut) for name in "ab"}
        rows |= {"groups": self.design.labels()} if self.design.groups else {}
        return (
            rows | {"y_true": y} | ({"sample_weight": rng.lognormal(0, 0.7, len(y))} if self.weighted else {})
        )

    def arguments(self, count: int) -> dict[str, Any]:
        rng = np.random.default_rng(zlib.crc32(self.name.encode()))
        return simulate.stacked([self.draw(rng) for _ in range(count)]) | {"metrics": METRICS}


SCENARIOS = [
    *(
        Tagging(design, *tags)
        for design, tags in product(
            [Design(200), Design(450, 15)], [(4, 0.1, 2.0), (10, 0.03, 2.5), (6, 0.03, 4.5)]
        )
    ),
    Tagging(Design(1000, 50, 0.8), 6, 0.05, 2.5),
    Tagging(Design(400), 6, 0.05, 2.5, weighted=True),
]
# Most labels have under 10 positives, which a warning says.
HARD = [Tagging(Design(100), 15, 0.03, 1.5)]


def simulated(tagging: Tagging, count: int) -> tuple[list[float], list[float]]:
    """For each metric, the coverage and the share of false wins."""
    arguments = tagging.arguments(count)
    race = te.compare(y_score={name: arguments.pop(name) for name in "ab"}, **arguments)
    covered, wins = [], []
    for metric, truth in zip(METRICS, tagging.truths(), strict=True):
        found = [(e.low, e.high) for e in race.estimates if e.slice and e.metric == metric]
        covered.append(simulate.coverage(np.array(found), truth))
        wins.append(
            simulate.wins(np.array([[g.verdict] for g in race.differences if g.slice and g.metric == metric]))
        )
    return covered, wins


def coverage(count: int) -> Iterator[str]:
    header("Multi-label", *METRICS, "Most false wins")
    for tagging in (*SCENARIOS, *HARD):
        covered, wins = simulated(tagging, count)
        line(tagging.name + " (warned)" * (tagging in HARD), *covered, max(wins))
        is_short = min(covered) < 93 - simulate.slack(93, count) and tagging not in HARD
        if is_short or max(wins) > 5 + simulate.slack(5, count):
            yield f"multi-label: {tagging.name}"


def main(count: int = 1000) -> int:
    missed = list(coverage(count))
    return exit_code(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
