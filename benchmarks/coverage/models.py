"""Simulations of the protocol: coverage over folds, false wins, false claims on noise, and diagnoses.

    python -m benchmarks.coverage.models [folds] [forward] [wins] [noise] [fit] [--draws N]

Each part takes a few CPU minutes at its own number of draws.
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import lfilter
from sklearn import datasets, ensemble, linear_model, pipeline, preprocessing

import trueerror as te

FEATURES = 4


class LeastSquares:
    """A linear model on some columns, quick enough to fit a million times. On 0 and 1 it classifies."""

    def __init__(self, columns: slice = slice(None), classes: bool = False) -> None:
        self.columns, self.classes = columns, classes

    def fit(self, X: Any, y: Any) -> LeastSquares:
        design = np.column_stack([np.ones(len(X)), X[:, self.columns]])
        self.weights = np.linalg.solve(design.T @ design + 1e-6 * np.eye(design.shape[1]), design.T @ y)
        return self

    def predict(self, X: Any) -> Any:
        values = self.weights[0] + X[:, self.columns] @ self.weights[1:]
        return (values > 0.5).astype(int) if self.classes else values


class World(NamedTuple):
    """Rows in groups that share part of their features and of their noise. One row a group is no groups."""

    name: str
    groups: int
    size: int
    classes: bool
    unequal: bool = False

    @property
    def metric(self) -> str:
        return "accuracy" if self.classes else "mae"

    def draw(self, rng: np.random.Generator, groups: int | None = None) -> tuple[Any, Any, Any]:
        count = groups or self.groups
        sizes = (
            np.ceil(self.size * rng.lognormal(-0.4, 0.9, count))
            if self.unequal
            else np.full(count, self.size)
        )
        codes = np.repeat(np.arange(count), sizes.astype(int))
        both = (
            rng.normal(size=(count, FEATURES + 1))[codes] + rng.normal(size=(len(codes), FEATURES + 1))
        ) / 2**0.5
        X, y = both[:, 1:], both[:, 1:].sum(axis=1) / 2 + both[:, 0]
        return X, (y > 0).astype(int) if self.classes else y, codes if self.size > 1 else None

    def truth(self, rng: np.random.Generator) -> float:
        """The procedure's mean score on new groups, over training sets of this size."""
        scores = []
        for _ in range(1000):
            (X, y, _), (new, true, _) = self.draw(rng), self.draw(rng, 200)
            pred = LeastSquares(classes=self.classes).fit(X, y).predict(new)
            scores.append((pred == true).mean() if self.classes else np.abs(pred - true).mean())
        return float(np.mean(scores))


WORLDS = [
    World(f"{name}, {'accuracy' if classes else 'MAE'}", groups, size, classes, "unequal" in name)
    for name, groups, size in [
        ("100 rows", 100, 1), ("50 groups", 50, 10), ("40 unequal groups", 40, 10), ("15 groups", 15, 20),
        ("6 groups", 6, 40), ("4 groups", 4, 60),
    ]
    for classes in (True, False)
]  # fmt: skip


def folds(draws: int = 300) -> None:
    print(f"Coverage of 95% intervals, {draws} draws\n{'':30}{'mean':>7}{'pooled':>8}{'groups ignored':>16}")
    for place, world in enumerate(WORLDS):
        rng = np.random.default_rng(place)
        truth, hits, model = world.truth(rng), [], LeastSquares(classes=world.classes)
        for seed in range(draws):
            X, y, groups = world.draw(rng)
            shared = {"metrics": world.metric, "final": None, "random_state": seed}
            result = te.cross_validate(model, X, y, groups=groups, **shared)
            ignored = result if groups is None else te.cross_validate(model, X, y, cv=10, **shared)
            found = (result[world.metric], result.pooled_score(), ignored[world.metric])
            hits.append([line.low <= truth <= line.high for line in found])
        mean, pooled, ignored = 100 * np.mean(hits, axis=0)
        print(f"{world.name:30}{mean:7.1f}{pooled:8.1f}{f'{ignored:.1f}' if world.size > 1 else '':>16}")


def _series(rng: np.random.Generator, rows: int, memory: float, classes: bool) -> tuple[Any, Any]:
    """Features and noise that each keep this share of their last value, with a variance of 1 throughout."""
    shocks = rng.normal(size=(rows, FEATURES + 1))
    shocks[1:] *= np.sqrt(1 - memory**2)
    both = lfilter([1], [1, -memory], shocks, axis=0)
    X, y = both[:, 1:], both[:, 1:].sum(axis=1) / 2 + both[:, 0]
    return X, (y > 0).astype(int) if classes else y


def _next_stretch(rng: np.random.Generator, rows: int, memory: float, classes: bool) -> float:
    """The procedure's mean score on the tenth that follows a series of this length."""
    scores = []
    for _ in range(4000):
        X, y = _series(rng, rows + rows // 10, memory, classes)
        pred = LeastSquares(classes=classes).fit(X[:rows], y[:rows]).predict(X[rows:])
        scores.append((pred == y[rows:]).mean() if classes else np.abs(pred - y[rows:]).mean())
    return float(np.mean(scores))


def forward(draws: int = 300, rows: int = 550) -> None:
    # With a longer memory, a series of classes may hold only one.
    cases = [*product((0.0, 0.8, 0.95), (True, False)), (0.99, False)]
    print(f"Folds forward in time on {rows} rows, in percent of {draws} draws")
    print(f"{'':30}{'mean':>7}{'pooled':>8}{'time ignored':>14}{'false wins':>12}")
    for place, (memory, classes) in enumerate(cases):
        rng, metric, hits = np.random.default_rng(200 + place), "accuracy" if classes else "mae", []
        truth, model = _next_stretch(rng, rows, memory, classes), LeastSquares(classes=classes)
        for _ in range(draws):
            X, y = _series(rng, rows, memory, classes)
            validate = partial(te.cross_validate, X=X, y=y, metrics=metric, final=None, cv=10)
            result, race = (validate(models, time=np.arange(rows)) for models in (model, _equals(classes)))
            found = (result[metric], result.pooled_score(), validate(model)[metric])
            won = race.difference("a", "b").verdict != "undecided"
            hits.append([*(line.low <= truth <= line.high for line in found), won])
        mean, pooled, ignored, false = 100 * np.mean(hits, axis=0)
        print(f"{f'memory {memory}, {metric}':30}{mean:7.1f}{pooled:8.1f}{ignored:14.1f}{false:12.1f}")


def _equals(classes: bool) -> dict[str, LeastSquares]:
    return {"a": LeastSquares(slice(0, 2), classes), "b": LeastSquares(slice(2, 4), classes)}


def wins(draws: int = 300) -> None:
    print(f"False wins between two equally good models, in percent of {draws} draws")
    for place, world in enumerate(WORLDS):
        rng, false = np.random.default_rng(100 + place), 0
        models = _equals(world.classes)
        for seed in range(draws):
            X, y, groups = world.draw(rng)
            race = te.cross_validate(
                models, X, y, groups=groups, metrics=world.metric, final=None, random_state=seed
            )
            false += race.difference("a", "b").verdict != "undecided"
        print(f"{world.name:30}{100 * false / draws:7.1f}")


def noise(draws: int = 100) -> None:
    """The claim rests on the test part alone, so the quickest scheme of comparison serves."""
    print(f"Runs of select on pure noise that claim to beat the baseline, of {draws}")
    for name, classes, grouped in [
        ("classes", True, False),
        ("amounts", False, False),
        ("groups", True, True),
    ]:
        rng, claims = np.random.default_rng(7), 0
        for seed in range(draws):
            groups = np.repeat(np.arange(50), 4) if grouped else np.arange(200)
            X, y = (
                rng.normal(size=(200, 5))[groups] + 0.3 * rng.normal(size=(200, 5)),
                rng.normal(size=200)[groups],
            )
            result = te.select(
                ["linear", "knn", "tree"],
                X,
                (y > 0).astype(int) if classes else y,
                groups=groups if grouped else None,
                cv="holdout",
                random_state=seed,
            )
            claims += result.verdict == "better"
        print(f"{name:30}{claims:7}")


def _cubic(seed: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, 60)
    return x[:, None], x**3 - 3 * x + 2 * rng.normal(size=60)


def fit(draws: int = 10) -> None:
    def polynomial(degree: int) -> Any:
        return pipeline.make_pipeline(
            preprocessing.PolynomialFeatures(degree), linear_model.LinearRegression()
        )

    cases: list[tuple[str, Any, Callable[[int], Any]]] = [
        *((f"cubic, degree {degree}", polynomial(degree), _cubic) for degree in (1, 3, 15)),
        (
            "forest, 200 rows",
            ensemble.RandomForestClassifier(20),
            lambda s: datasets.make_classification(200, random_state=s),
        ),
    ]
    print(f"Diagnoses, of {draws} draws")
    for name, model, draw in cases:
        verdicts = Counter(te.diagnose(model, *draw(seed)).verdict for seed in range(draws))
        print(f"{name:30}{', '.join(f'{verdict} {count}' for verdict, count in verdicts.most_common())}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (folds, forward, wins, noise, fit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--draws", type=int)
    asked = parser.parse_args()
    for chosen in asked.parts or parts:
        parts[chosen](*([asked.draws] if asked.draws else []))
