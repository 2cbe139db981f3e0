"""How often the 95% intervals of text metrics hold the true score, when documents are drawn from a real corpus.

python -m benchmarks.coverage.text TEXT_FOLDER [--draws 2000]

The whole corpus stands for the population, so its score is the truth. A test set is some of its documents,
drawn with replacement. All the draws of a case are scored at once, as the slices of one layout.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trueerror.data.request import Output, Request
from trueerror.scoring.differences import gaps
from trueerror.scoring.metric import Measure, Setting
from trueerror.scoring.options import Options
from trueerror.scoring.score import score
from trueerror.scoring.tally import Sample
from trueerror.sources.lines import read_lines
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.design import INDEPENDENT, Grouped
from trueerror.stats.layout import Layout
from trueerror.tasks import catalog
from trueerror.tasks.prepare import prepare

METRICS = ("bleu", "chrf", "rouge1", "rouge2", "rougeL", "meteor", "wer")
SIZES = (15, 30, 100)


class Population(NamedTuple):
    name: str
    references: list[str]
    # The first is the one whose intervals are checked; a second is compared with it.
    systems: list[list[str]]
    documents: list[str] | None = None


def populations(folder: Path) -> Iterator[Population]:
    for pair in ("wmt22-en-de", "wmt22-de-en", "wmt22-en-zh"):
        ref, best, gpt, documents = (
            read_lines(str(folder / pair / f"{name}.txt"), "utf-8")
            for name in ("ref", "wmt-best", "gpt-4", "docids")
        )
        yield Population(pair, ref, [best, gpt], documents)
    ref, gpt = (
        read_lines(str(folder / "flores-en-ur" / f"{name}.txt"), "utf-8") for name in ("ref", "gpt-3.5")
    )
    yield Population("flores-en-ur", ref, [gpt])
    records = list(map(json.loads, read_lines(str(folder / "xsum-summaries.jsonl"), "utf-8")))
    ref, bert, pointer = ([record[key] for record in records] for key in ("reference", "BERTS2S", "PtGen"))
    yield Population("xsum", ref, [bert, pointer])


def drawn(documents: Array, size: int, draws: int, grouped: bool) -> tuple[Array, Layout]:
    """The items of every draw, and a layout with each draw as a slice and each drawn document as a group."""
    members = Bins(documents.size, documents, documents.max() + 1).members()
    chosen = [members[i] for i in np.random.default_rng(size).integers(len(members), size=draws * size)]
    units = np.repeat(np.arange(len(chosen)), list(map(len, chosen)))
    design = Grouped.of(units, len(chosen)) if grouped else INDEPENDENT
    return np.concatenate(chosen), Layout.of(Bins(units.size, units // size, draws), design)


class Study:
    def __init__(self, population: Population, metrics: tuple[str, ...] = METRICS) -> None:
        outputs = {str(i): Output(texts) for i, texts in enumerate(population.systems)}
        dataset = prepare(Request({**outputs}, y_true=population.references, task="text"))
        self.models = list(dataset.models.values())
        self.measures = catalog.settle(catalog.parse(metrics), Setting(dataset))
        self.documents = np.unique(population.documents or range(len(self.models[0])), return_inverse=True)[1]

    def coverage(self, size: int, draws: int, grouped: bool = True) -> dict[str, list[float]]:
        """For each metric, the percentage of intervals that hold the score and, if there is one, the gap."""
        items, layout = drawn(self.documents, size, draws, grouped)
        samples = [Sample(rows[items], layout, aligned=True) for rows in self.models]
        with np.errstate(all="ignore"):
            return {measure.name: self._held(measure, samples) for measure in self.measures}

    def _held(self, measure: Measure, samples: list[Sample]) -> list[float]:
        whole, options = Layout(Bins(self.documents.size)), Options(0.95)
        truths = [measure.rule.value(Sample(rows, whole))[0] for rows in self.models]
        scores = [score(measure, sample, options) for sample in samples]
        checks = [(scores[0].limits, truths[0])]
        if len(scores) > 1:
            checks.append((gaps(scores, np.array([1]), np.array([0]), options), truths[1] - truths[0]))
        return [100 * float(np.mean((found.low <= truth) & (truth <= found.high))) for found, truth in checks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=2000)
    given = parser.parse_args()
    print("Each cell: coverage of one system's score / of its gap to a second system.\n")
    print(f"| Corpus | Drawn | {' | '.join(METRICS)} |\n{'|---' * (2 + len(METRICS))}|")
    for population in populations(given.folder):
        study, unit = Study(population), "documents" if population.documents else "items"
        cases = [(f"{size} {unit}", size, bool(population.documents)) for size in SIZES]
        cases += [("30 documents, no groups", 30, False)] if population.documents else []
        for label, size, grouped in cases:
            found = study.coverage(size, given.draws, grouped).values()
            cells = [" / ".join(f"{share:.1f}" for share in shares) for shares in found]
            print(f"| {population.name} | {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
