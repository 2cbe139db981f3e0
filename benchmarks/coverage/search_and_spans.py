"""How often the 95% intervals of retrieval, spans and short answers hold the truth, for a score and for a gap.

python -m benchmarks.coverage.search_and_spans [DRAWS]

Each draw is a slice of one call. The true scores are those of all the draws pooled. Model b is as good as a, and c is
worse. A hard query, sentence or group is hard for all three.
"""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import trueerror as te
from benchmarks import simulate
from benchmarks.scenarios import Array
from benchmarks.timing import exit_code, header, line

Rng = np.random.Generator
_SKILLS = {"a": 1.0, "b": 1.0, "c": 0.85}
_PLACES = 12


class Scenario(NamedTuple):
    name: str
    metrics: list[str]
    # From each unit's chance of success: the arguments, and the unit of each of their rows.
    draw: Callable[[Rng, Array], tuple[dict[str, Any], Array]]
    units: int
    chance: float
    group_size: int = 1
    weighted: bool = False


def search(rng: Rng, chances: Array, relevant: int) -> tuple[dict[str, Any], Array]:
    """Relevant documents of two grades. Each place holds one with the query's chance, unless it was found earlier."""
    query = np.repeat(np.arange(chances.size), _PLACES + relevant)
    grades = np.tile(np.r_[1 + np.arange(relevant) % 2, np.zeros(_PLACES)], chances.size)
    runs = {}
    for model, skill in _SKILLS.items():
        places = rng.geometric(np.clip(skill * chances, 1e-9, 1)[:, None], (chances.size, relevant)) - 1.5
        others = np.tile(np.arange(_PLACES), (chances.size, 1))
        runs[model] = -np.c_[np.where(places < _PLACES, places, np.nan), others].ravel()
    return {"y_true": grades, "y_score": runs, "groups": [query]}, query


def entities(rng: Rng, chances: Array, density: float) -> tuple[dict[str, Any], Array]:
    """Half of the mistakes are misses, and half end a token early."""
    counts = rng.poisson(density, chances.size)
    sentence = np.repeat(np.arange(chances.size), 2 * counts + 1)
    starts = 2 * np.arange(counts.sum()) + np.repeat(np.arange(chances.size), counts)

    def tags(chance: Array) -> Array:
        found, luck = np.zeros(sentence.size, int), rng.random(starts.size)
        right = luck < np.repeat(chance, counts)
        found[starts], found[starts + 1] = right | (rng.random(starts.size) < 0.5), 2 * right
        return pl.Series(["O", "B-X", "I-X"]).gather(found)

    predicted = {model: tags(skill * chances) for model, skill in _SKILLS.items()}
    return {"y_true": tags(np.ones(chances.size)), "y_pred": predicted, "groups": [sentence]}, sentence


def answers(rng: Rng, chances: Array) -> tuple[dict[str, Any], Array]:
    texts, size = np.array(["Black Sea", "Oslo", "the Baltic Sea."]), chances.size
    given = {
        model: texts[np.where(rng.random(size) < skill * chances, 2, rng.integers(0, 2, size))].tolist()
        for model, skill in _SKILLS.items()
    }
    return {"y_true": ["Baltic Sea"] * size, "y_pred": given, "groups": []}, np.arange(size)


def _scenarios() -> Iterator[Scenario]:
    ranked, spans = (
        ["ndcg@10", "map", "mrr", "recall@5", "precision@10", "hit@5"],
        ["span_f1", "span_precision", "span_recall"],
    )
    for units, chance, relevant in product((25, 100), (0.05, 0.5, 0.95), (1, 4)):
        yield Scenario(
            f"{units} queries, {relevant} relevant", ranked, partial(search, relevant=relevant), units, chance
        )
    for units, chance, density in product((30, 200), (0.5, 0.85, 0.97), (1, 4)):
        yield Scenario(
            f"{units} sentences of {density} spans", spans, partial(entities, density=density), units, chance
        )
    for units, chance in product((30, 100), (0.5, 0.95)):
        yield Scenario(
            f"{units} answers", ["token_f1", "exact_match:normalize=squad"], answers, units, chance
        )
    kinds = (
        ("queries", ranked, partial(search, relevant=2)),
        ("sentences", spans, partial(entities, density=2)),
    )
    for (noun, metrics, draw), chance in product(kinds, (0.5, 0.9)):
        yield Scenario(f"120 {noun} in 30 groups", metrics, draw, 120, chance, group_size=4)
        yield Scenario(f"100 weighted {noun}", metrics, draw, 100, chance, weighted=True)


def race_of(scenario: Scenario, count: int) -> te.Comparison:
    rng = np.random.default_rng(zlib.crc32(f"{scenario.name} {scenario.chance}".encode()))
    size, chance = scenario.units * count, scenario.chance
    chances = np.repeat(
        rng.beta(2 * chance, 2 * (1 - chance), size // scenario.group_size), scenario.group_size
    )
    arguments, unit = scenario.draw(rng, chances)
    groups = [unit // scenario.group_size] * (scenario.group_size > 1) + arguments.pop("groups")
    weights = rng.lognormal(0, 0.7, size)[unit] if scenario.weighted else None
    return te.compare(
        **arguments,
        groups=groups or None,
        sample_weight=weights,
        by=unit // scenario.units,
        metrics=scenario.metrics,
    )


def _covered(lines: list[Any]) -> float:
    """The first line is of all the draws pooled."""
    return simulate.coverage(np.array([(own.low, own.high) for own in lines[1:]]), lines[0].value)


def coverage(count: int) -> Iterator[str]:
    header("Scenario", "True main score", "Main score", "Worst metric", "Worst gap", "False wins")
    for scenario in _scenarios():
        race, scores, gaps, wins = race_of(scenario, count), [], [], []
        for metric in scenario.metrics:
            scores.append(_covered([e for e in race.estimates if (e.model, e.metric) == ("a", metric)]))
            equal, unequal = (
                [d for d in race.differences if d.metric == metric and {d.model, d.versus} == {"a", other}]
                for other in "bc"
            )
            gaps.append(_covered(unequal))
            wins.append(100 * float(np.mean([d.p_value < 0.05 for d in equal[1:]])))
        truth = f"{race['a'][scenario.metrics[0]].value:.2f}"
        line(scenario.name, truth, scores[0], min(scores), min(gaps), max(wins))
        if min(scores + gaps) < 93 - simulate.slack(93, count) or max(wins) > 6 + simulate.slack(6, count):
            yield f"{scenario.name}, true score {truth}"


def main(count: int = 1000) -> int:
    missed = list(coverage(count))
    return exit_code(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
