"""How often the intervals of corrected judges and pass rates hold the truth, and how often equal models get a winner.

python -m benchmarks.coverage.judged [DRAWS]
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.special import betaln, ndtr, ndtri

import trueerror as te
from benchmarks import simulate
from benchmarks.reference import reference_module
from benchmarks.scenarios import Array, Design
from benchmarks.timing import exit_code, header, line

# How often a judge passes a wrong and a right answer.
JUDGES = {"good": (0.1, 0.9), "sharp": (0.02, 0.99), "lenient": (0.5, 0.98), "useless": (0.7, 0.7)}
_UNEQUAL = Design(1000, 50, 0.8)
_REFERENCE_DRAWS = 100


@dataclass(frozen=True)
class Judging:
    """One model or two, whose answers are right with the chances ``means``."""

    design: Design
    marks: int
    means: tuple[float, ...]
    judge: str = "good"
    # "ratings", "weights", "apart" (each model has its own marked items), "whole groups" or "crashes".
    twist: str = ""

    @property
    def name(self) -> str:
        groups = f", {self.design.groups} groups" * bool(self.design.groups)
        means = " minus ".join(map(str, self.means))
        return f"{means}, {self.judge} judge, {self.marks} marks{groups}" + f", {self.twist}" * bool(
            self.twist
        )

    @property
    def truth(self) -> float:
        first = self.means[0] * (0.9 if self.twist == "crashes" else 1)
        gap = first - sum(self.means[1:])
        return 4 * gap + (len(self.means) == 1) if self.twist == "ratings" else gap

    @property
    def options(self) -> dict[str, Any]:
        return {"ratings": {"metrics": "mean:low=1,high=5"}, "crashes": {"missing": "wrong"}}.get(
            self.twist, {}
        )

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        design, rows = self.design, self.design.pack()
        ease, seen = design.noise(rng), self._seen(rng)
        for model, mean in zip("ab", self.means, strict=False):
            # A rating is 1 more than the number of its four criteria that are met.
            tries = range(4 if self.twist == "ratings" else 1)
            right = np.array([(ease + design.noise(rng)) / np.sqrt(2) < ndtri(mean) for _ in tries])
            passed = np.array([ndtr(design.noise(rng)) for _ in tries]) < np.take(
                JUDGES[self.judge], right * 1
            )
            seen, least = self._seen(rng) if self.twist == "apart" else seen, 1.0 * (self.twist == "ratings")
            crashed = rng.random(ease.size) < 0.1 * (self.twist == "crashes" and model == "a")
            rows[model] = np.where(crashed, np.nan, least + passed.sum(0))
            rows[f"human {model}"] = np.where(seen & ~crashed, least + right.sum(0), np.nan)
        return rows | ({"sample_weight": rng.lognormal(0, 0.8, ease.size)} if self.twist == "weights" else {})

    def _seen(self, rng: np.random.Generator) -> Array:
        groups = self.design.labels()
        if self.twist == "whole groups":
            return (rng.permutation(self.design.groups) < self.marks * self.design.groups / groups.size)[
                groups
            ]
        return rng.permutation(groups.size) < self.marks

    def scored(self, rows: dict[str, Any]) -> Any:
        rest = {name: rows.get(name) for name in ("groups", "sample_weight", "by")} | self.options
        if len(self.means) == 1:
            return te.evaluate(grades=rows["a"], human=rows["human a"], **rest)
        return te.compare(
            grades={m: rows[m] for m in "ba"}, human={m: rows[f"human {m}"] for m in "ba"}, **rest
        )

    def reference(self, module: Any, rows: dict[str, Array]) -> tuple[float, float] | None:
        if self.twist not in ("", "whole groups"):
            return None
        columns = [rows[name] for model in "ab"[: len(self.means)] for name in (model, f"human {model}")]
        method = module.judged_mean if len(self.means) == 1 else module.judged_gap
        return method(*columns, rows.get("groups"))[1:3]


@dataclass(frozen=True)
class Attempts:
    """Each problem's chance of success is Beta(``shape``). A second model solves ``second`` of the first's problems."""

    metric: str
    problems: int
    shape: tuple[float, float]
    samples: tuple[int, int] = (10, 10)
    second: float | None = None

    @property
    def name(self) -> str:
        samples = " to ".join(map(str, sorted(set(self.samples))))
        gap = "" if self.second is None else "gap in "
        return (
            f"{gap}{self.metric} of {self.truth:.2f}, {self.problems} problems of {samples}, Beta{self.shape}"
        )

    @property
    def truth(self) -> float:
        (a, b), k = self.shape, int(self.metric[5:])
        all_fail, all_pass = np.exp(betaln([a, a + k], [b + k, b]) - betaln(a, b))
        return float(1 - all_fail if "@" in self.metric else all_pass) * (1 - (self.second or 0))

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        ids = np.repeat(np.arange(self.problems), rng.integers(*self.samples, self.problems, endpoint=True))
        chance = rng.beta(*self.shape, self.problems)
        other = chance * (rng.random(self.problems) < (self.second or 0))
        return {m: 1.0 * (rng.random(ids.size) < p[ids]) for m, p in (("a", chance), ("b", other))} | {
            "ids": ids
        }

    def scored(self, rows: dict[str, Any]) -> Any:
        rest = {"ids": rows["ids"] + self.problems * rows["by"], "by": rows["by"], "metrics": self.metric}
        if self.second is None:
            return te.evaluate(grades=rows["a"], **rest)
        return te.compare(grades={model: rows[model] for model in "ba"}, **rest)

    def reference(self, module: Any, rows: dict[str, Array]) -> tuple[float, float] | None:
        return module.pass_rate(self.metric, rows["a"], rows["ids"])[1:] if self.second is None else None


_MEANS = (0.6,), (0.95,), (0.7, 0.6), (0.95, 0.95)
_SHAPES = (0.3, 0.3), (0.2, 3.0), (3.0, 0.5)
SCENARIOS: list[Any] = [
    *(
        Judging(Design(1000), n, m, j)
        for m, n, j in product(_MEANS, (20, 60, 300), ("good", "sharp", "useless"))
    ),
    Judging(Design(2000), 300, (0.6,), "lenient"),
    Judging(Design(200), 200, (0.8,)),
    *(Judging(design, 100, means) for means, design in product(_MEANS, (_UNEQUAL, Design(600, 15)))),
    *(Judging(Design(1000, 100), 200, means, twist="whole groups") for means in _MEANS[::2]),
    *(Judging(Design(600), 50, m, twist=t) for m, t in product(_MEANS, ("ratings", "weights", "crashes"))),
    *(Judging(design, 60, m, twist="apart") for m, design in product(_MEANS[2:], (Design(600), _UNEQUAL))),
    *(Attempts(*own) for own in product(("pass@5", "pass^5"), (30, 200), _SHAPES)),
    *(Attempts(m, 50, s, n) for m, s, n in product(("pass@3", "pass^3"), _SHAPES[1:], [(3, 3), (3, 12)])),
    *(
        Attempts(m, n, _SHAPES[0], second=s)
        for m, n, s in product(("pass@5", "pass^5"), (30, 200), (0.9, 1.0))
    ),
]
EQUAL = [Judging(Design(1000), n, (0.7, 0.7), judge) for n, judge in product((20, 300), ("good", "useless"))]
EQUAL += [Judging(_UNEQUAL, 100, (0.7, 0.7), twist=twist) for twist in ("", "apart", "weights", "ratings")]


def coverage(count: int) -> Iterator[str]:
    header("Judges and repeated samples", "Covers", "False wins", "Width over the reference's")
    module = reference_module("judging")
    for scenario in [*SCENARIOS, *EQUAL]:
        sets = simulate.draws(scenario, count)
        result = scenario.scored(simulate.stacked(sets))
        lines = [own for own in result.differences or result.estimates if own.slice is not None]
        found, wins, ratio = np.array([(own.low, own.high) for own in lines]), np.nan, ""
        if result.differences and scenario.truth == 0:
            wins = simulate.wins(np.array([[own.verdict] for own in lines]))
        theirs = [module and scenario.reference(module, rows) for rows in sets[:_REFERENCE_DRAWS]]
        if theirs[0]:
            ratio = f"{simulate.width(found[:_REFERENCE_DRAWS]) / simulate.width(np.array(theirs)):.2f}"
        line(scenario.name, covered := simulate.coverage(found, scenario.truth), wins, ratio)
        is_wide = ratio and abs(float(ratio) - 1) > 0.15
        if covered < 93 - simulate.slack(93, count) or wins > 6 + simulate.slack(6, count) or is_wide:
            yield f"graded: {scenario.name}"


def warnings(count: int) -> None:
    header("60 marks on 1,000 items", "Called hand-picked")
    scenario, rng = Judging(Design(1000), 1000, (0.7, 0.6)), np.random.default_rng(0)
    odds = {
        "drawn at random": lambda rows: np.ones(1000),
        "the judge's failures, 5 times as often": lambda rows: 5 - 4 * rows["a"],
        "where the judge tells the models apart, 5 times as often": lambda rows: (
            1 + 4 * (rows["a"] != rows["b"])
        ),
    }
    for name, of in odds.items():
        warned = []
        for rows in simulate.draws(scenario, count):
            seen = np.isin(np.arange(1000), rng.choice(1000, 60, replace=False, p=of(rows) / of(rows).sum()))
            rows |= {f"human {m}": np.where(seen, rows[f"human {m}"], np.nan) for m in "ab"}
            warned.append(any(own.code == "human-marks-not-random" for own in scenario.scored(rows).findings))
        line(name, 100 * float(np.mean(warned)))


def plans(count: int) -> None:
    header("Plan from 50 marks on 2,000 items", "Marks", "Margin reached, in points")
    for judge, margin in product(("good", "useless"), (0.05, 0.03)):
        pilot, rng, found = Judging(Design(2000), 50, (0.7,), judge), np.random.default_rng(0), []
        for rows in simulate.draws(pilot, count):
            plan = te.plan(pilot.scored(rows), margin=margin)
            full = Judging(Design(plan.rows), int(plan.human_marks or 0), (0.7,), judge)
            mean = full.scored(full.draw(rng))["mean"]
            found.append((full.marks, 50 * (mean.high - mean.low)))
        line(f"{judge} judge, ±{100 * margin:g} points", *np.median(found, axis=0))


def main(count: int = 1000) -> int:
    missed = list(coverage(count))
    warnings(count)
    plans(count // 10)
    return exit_code(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
