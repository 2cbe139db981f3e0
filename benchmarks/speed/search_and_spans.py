"""Retrieval and spans with intervals, beside pytrec_eval and seqeval without.

python -m benchmarks.speed.search_and_spans [QUERIES]

Each query has 1,000 documents. The times are CPU seconds over all threads, and the values are checked to agree.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import trueerror as te
from benchmarks.timing import best_time, header, line

DEPTH, JUDGED, TOKENS = 1000, 30, 1_000_000
MEASURES = {
    "ndcg@10": "ndcg_cut_10",
    "map": "map",
    "mrr": "recip_rank",
    "recall@100": "recall_100",
    "precision@10": "P_10",
    "hit@5": "success_5",
}


def write_search(folder: Path, queries: int, decimals: int) -> tuple[Path, Path]:
    rng, size = np.random.default_rng(0), queries * DEPTH
    scores = -np.sort(-rng.normal(10, 2, (queries, DEPTH))).round(decimals)
    run = pl.DataFrame(
        {
            "query": np.arange(size) // DEPTH,
            "document": rng.permutation(size),
            "rank": np.arange(size) % DEPTH + 1,
            "score": scores.ravel(),
        }
    ).select(
        "query",
        pl.lit("Q0"),
        pl.format("D{}", "document").alias("document"),
        "rank",
        "score",
        name=pl.lit("run"),
    )
    judged = run.filter(rng.random(size) < JUDGED / 7.5 / run["rank"].to_numpy())
    qrels = judged.select("query", pl.lit(0), "document", relevance=rng.integers(0, 4, len(judged)))
    for frame, name in ((qrels, "qrels"), (run, "run")):
        frame.write_csv(folder / name, separator=" ", include_header=False)
    return folder / "qrels", folder / "run"


def by_pytrec_eval(qrels: Path, run: Path) -> list[float]:
    import pytrec_eval

    with qrels.open() as judged, run.open() as found:
        evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(judged), set(MEASURES.values()))
        scores = evaluator.evaluate(pytrec_eval.parse_run(found))
    return [float(np.mean([own[measure] for own in scores.values()])) for measure in MEASURES.values()]


def tagged(tokens: int) -> list[list[list[str]]]:
    """Sentences of 20 tokens, a sixth of them in spans of four types, and a copy with 3% of the tags changed."""
    rng = np.random.default_rng(0)
    tags = np.array(
        ["O", *(f"{prefix}-{kind}" for prefix in "BI" for kind in ("PER", "LOC", "ORG", "MISC"))], object
    )
    truth = np.where(rng.random(tokens) < 0.12, rng.integers(1, 5, tokens), 0)
    goes_on = np.flatnonzero(
        (truth[:-1] > 0) & (rng.random(tokens - 1) < 0.4) & (np.arange(1, tokens) % 20 > 0)
    )
    truth[goes_on + 1] = truth[goes_on] + 4
    predicted = np.where(rng.random(tokens) < 0.03, rng.integers(0, 9, tokens), truth)
    return [tags[own].reshape(-1, 20).tolist() for own in (truth, predicted)]


def _race(
    title: str, ours: Callable[[], te.Evaluation], theirs: Callable[[], object], target: float, repeats: int
) -> Iterator[str]:
    results, expected = [], []
    own, other = (
        best_time(lambda: results.append(ours()), repeats + 1),
        best_time(lambda: expected.append(theirs()), repeats),
    )
    values = np.atleast_1d(expected[0])
    np.testing.assert_allclose([e.value for e in results[0].estimates[: values.size]], values, atol=1e-9)
    line(title, f"{own:.2f}", f"{other:.2f}", other / own)
    if other / own < target:
        yield title


def main(queries: int = 7000) -> int:
    from seqeval.metrics import classification_report, f1_score

    missed = []
    header(f"{queries:,} queries from files", "trueerror, s", "pytrec_eval, s", "Times as fast")
    for title, decimals in (("Scores to 6 decimals", 6), ("Scores to 1 decimal, nearly all tied", 1)):
        with tempfile.TemporaryDirectory() as folder:
            files = write_search(Path(folder), queries, decimals)
            missed += _race(
                title, partial(te.evaluate, *files, task="retrieval"), partial(by_pytrec_eval, *files), 1, 1
            )
    header(f"{TOKENS:,} tokens in lists", "trueerror, s", "seqeval, s", "Times as fast")
    tags = tagged(TOKENS)
    missed += _race("F1", partial(te.evaluate, *tags, metrics="span_f1"), partial(f1_score, *tags), 10, 3)
    report = partial(classification_report, *tags, output_dict=True)
    missed += _race(
        "The table by type", partial(te.evaluate, *tags), lambda: report()["micro avg"]["f1-score"], 10, 1
    )
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
