"""False slices and power of the search, beside the reference implementation; and the gaps between given slices.

python -m benchmarks.coverage.slices [DRAWS] [search | gaps]
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

import trueerror as te
from benchmarks import simulate
from benchmarks.reference import reference_module
from benchmarks.scenarios import Design
from benchmarks.timing import exit_code, header, line
from trueerror.stats.arrays import Array

ROWS, FEW, GROUPS, UNEQUAL = Design(2000), Design(200), Design(2000, 40), Design(2000, 200, 0.8)


def _size(design: Design) -> str:
    return f"{design.rows:,} rows" + (f" in {design.groups} groups" if design.groups else "")


@dataclass(frozen=True)
class Search:
    """Six features, two of them fixed within a group. The loss is ``factor`` times higher in one region of ten."""

    design: Design
    loss: str = "errors"
    factor: float = 1.0
    # One of: "one feature", "weights" that are far higher in some regions, "two models", "new is better".
    twist: str = ""

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [f"{self.loss} ×{self.factor:g}", _size(self.design), self.twist]))

    def draw(self, rng: np.random.Generator) -> dict[str, Any]:
        unit = self.design.labels()
        rows, units = unit.size, unit.max() + 1
        features = {
            "region": rng.choice(list("abcdefghij"), rows),
            "device": rng.choice(["phone", "desk", "tablet"], rows, p=[0.6, 0.35, 0.05]),
            "length": rng.lognormal(size=rows),
            "hour": rng.uniform(0, 24, rows),
            "age": rng.normal(50, 15, units)[unit],
            "sex": rng.choice(["f", "m"], units)[unit],
        }
        planted, truth = features["region"] == "a", np.zeros(rows)

        def loss(scale: Array | float) -> Array:
            noise = self.design.noise(rng)
            return 1.0 * (ndtr(noise) < 0.1 * scale) if self.loss == "errors" else scale * np.exp(noise)

        given: dict[str, Any] = {"y_pred": loss(np.where(planted, self.factor, 1.0))}
        if self.twist == "one feature":
            features = {"region": features["region"]}
        elif self.twist == "weights":
            given["sample_weight"] = rng.lognormal(size=rows) * np.where(features["region"] < "c", 5, 1)
        elif self.twist == "two models":
            # Both are far worse on phones, where they therefore disagree more.
            hard = np.where(features["device"] == "phone", 3.0, 1.0)
            given["y_pred"] = {"old": loss(hard), "new": loss(hard * np.where(planted, self.factor, 1.0))}
        elif self.twist == "new is better":
            given["y_pred"] = {"old": loss(3.0), "new": loss(np.where(planted, 3.0 * self.factor, 1.0))}
        return self.design.pack(y_true=truth, features=features, **given) | {"metrics": "mae"}


SEARCHES = [
    *(Search(design, loss) for design in (FEW, ROWS, GROUPS, UNEQUAL) for loss in ("errors", "lognormal")),
    *(
        Search(ROWS, loss, twist=twist)
        for twist in ("one feature", "weights", "two models", "new is better")
        for loss in ("errors", "lognormal")
    ),
    Search(UNEQUAL, twist="two models"),
    *(Search(design, "errors", factor) for design in (ROWS, UNEQUAL) for factor in (2, 3)),
    Search(ROWS, "lognormal", 2),
    Search(ROWS, "errors", 3, "weights"),
    Search(ROWS, "errors", 2, "two models"),
]


def search(count: int) -> Iterator[str]:
    header("Search", "A slice listed; if planted, by region", "Reference", "Worst unseen, in times the rest")
    reference = reference_module("slices")
    for case in SEARCHES:
        rng, ours, theirs, unseen = np.random.default_rng(0), [], [], []
        draws = count if case.factor == 1 else count // 2
        for _ in range(draws):
            given = case.draw(rng)
            found = te.find_slices(**given)
            ours.append(any(case.factor == 1 or "region" in own.columns for own in found.slices))
            unseen.append(
                (found.unseen.value or np.inf) / found.estimates[0].value if found.unseen else np.nan
            )
            if reference is not None and case.twist in ("", "one feature"):
                listed = reference.find_slices(given["y_pred"], given["features"], given.get("groups"))
                theirs.append(any(case.factor == 1 or "region" in own.columns for own in listed))
        share, other = 100 * np.mean(ours), 100 * np.mean(theirs) if theirs else np.nan
        line(case.name, share, other, np.nanmedian(unseen) if case.factor == 1 and not case.twist else np.nan)
        if share > 5 + simulate.slack(5, draws) if case.factor == 1 else share < other - 3:
            yield f"search: {case.name}"


@dataclass(frozen=True)
class Sliced:
    """Slices with one true score. Groups lie within slices or, if ``crossed``, across them."""

    metric: str
    design: Design
    slices: int
    # The share of the rows in the first slice, if it is not like the others.
    first: float = 0.0
    # One of: "crossed", "opposed" (a group that is good in one slice is bad in the next), "weights", "time".
    twist: str = ""

    @property
    def name(self) -> str:
        shape = f"{self.slices:,} slices" + (f", one with {self.first:.0%}" if self.first else "")
        return ", ".join(filter(None, [f"`{self.metric}`", _size(self.design), shape, self.twist]))

    def draw(self, rng: np.random.Generator) -> dict[str, Any]:
        unit, noise, more = self.design.labels(), self.design.noise(rng), {}
        rows = unit.size
        shares = np.append(self.first or 1 / self.slices, np.zeros(self.slices - 1))
        shares[1:] = (1 - shares[0]) / (self.slices - 1)
        by = rng.choice(self.slices, rows, p=shares)
        if self.twist == "opposed":
            noise *= 1 - 2 * (by % 2)
        elif self.twist == "weights":
            more["sample_weight"] = rng.lognormal(size=rows) * (1 + 4 * (by == 0))
        elif self.twist == "time":
            for row in range(1, rows):
                noise[row] = 0.8 * noise[row - 1] + 0.6 * noise[row]
            by, more["time"] = np.sort(by), np.arange(rows)
        elif self.twist != "crossed":
            by = by[unit]
        truth = rng.integers(0, 2, rows)
        if self.metric == "mae":
            more |= {"y_true": np.zeros(rows), "y_pred": np.exp(noise)}
        elif self.metric == "r2":
            more |= {"y_true": (actual := rng.normal(0, 2, rows)), "y_pred": actual + noise}
        elif self.metric in ("roc_auc", "average_precision"):
            more |= {"y_true": truth, "y_score": noise + 1.5 * truth}
        else:
            more |= {"y_true": truth, "y_pred": truth ^ (ndtr(noise) < 0.1)}
        return self.design.pack(by=by, **more) | {"metrics": self.metric}


LARGE = Design(20_000)
SLICINGS = [
    *(Sliced(metric, Design(400), 2, 0.2) for metric in ("recall", "mae", "roc_auc", "balanced_accuracy")),
    *(Sliced(metric, ROWS, 10) for metric in ("accuracy", "f1", "mae", "roc_auc")),
    *(Sliced(metric, LARGE, 1000) for metric in ("accuracy", "mae")),
    *(Sliced(metric, LARGE, 250, 0.5) for metric in ("accuracy", "mae", "r2", "average_precision")),
    *(Sliced(metric, UNEQUAL, 4, twist=twist) for twist in ("", "crossed") for metric in ("accuracy", "mae")),
    Sliced("accuracy", Design(4000, 40, correlation=0.6), 2, twist="opposed"),
    *(
        Sliced(metric, ROWS, 4, twist=twist)
        for twist in ("weights", "time")
        for metric in ("accuracy", "mae")
    ),
]


def gaps(count: int) -> Iterator[str]:
    header("Equal slices", "All gaps cover", "A slice called worse")
    for case in SLICINGS:
        rng, covered, named = np.random.default_rng(0), [], []
        for _ in range(count):
            found = te.evaluate(**case.draw(rng)).slice_gaps
            covered.append(all(gap.low <= 0 <= gap.high for gap in found))
            named.append(any(gap.verdict == "worse" for gap in found))
        line(case.name, share := 100 * np.mean(covered), 100 * np.mean(named))
        if share < 94 - simulate.slack(94, count):
            yield f"gaps between slices: {case.name}"


def main(count: int = 1000, *parts: str) -> int:
    missed = [miss for part in (search, gaps) if not parts or part.__name__ in parts for miss in part(count)]
    return exit_code(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:2]), *sys.argv[2:]))
