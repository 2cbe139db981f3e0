"""The speed and memory of the text metrics, with their intervals, beside peers that give none.

python -m benchmarks.speed.text WMT22_FOLDER [--segments 100000] [--peer-segments N]

The folder holds ref.txt and wmt-best.txt, in English. The large corpus is made from their lines. Times are
CPU seconds, so threads do not help, and the median of three where a run is short. With --peer-segments, the
slow peers are timed on that many segments and their time is scaled up, which the table then says.
"""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import shutil
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

WORDNET = Path("/usr/share/wordnet")
ROUGES = ["rouge1", "rouge2", "rougeL"]
METRICS = {"BLEU": ["bleu"], "chrF": ["chrf"], "ROUGE-1, 2, L": ROUGES, "METEOR": ["meteor"]}
PEERS = {
    "BLEU": ["sacrebleu", "bleuscore"],
    "chrF": ["sacrebleu"],
    "ROUGE-1, 2, L": ["rouge-score", "rouge-rust"],
    "METEOR": ["nltk"],
}
SLOW_PEERS = ("sacrebleu", "rouge-score", "nltk")

Scorer = Callable[[list[str], list[str]], float]


def nltk_wordnet(folder: Path) -> Any:
    """nltk's reader of Debian's WordNet, which lacks only a list of names that METEOR never uses."""
    import nltk
    from nltk.corpus.reader import WordNetCorpusReader

    root = shutil.copytree(WORDNET, folder / "corpora" / "wordnet")
    (root / "lexnames").write_text("".join(f"{number:02}\tunused\t0\n" for number in range(45)))
    nltk.data.path.append(str(folder))
    return WordNetCorpusReader(str(root), None)


def read_corpus(folder: Path, segments: int | None) -> tuple[list[str], list[str]]:
    """The files as they are or, for a number of segments, halves of their lines joined in new ways.

    No segment then repeats, which would favour any tool that caches. One in five gets a word of its own, so that
    the vocabulary grows as a real one does.
    """
    columns = [(folder / f"{name}.txt").read_text("utf-8").split("\n")[:-1] for name in ("ref", "wmt-best")]
    if segments is None:
        return columns[0], columns[1]
    pairs = np.random.default_rng(0).integers(len(columns[0]), size=(segments, 2)).tolist()
    made = []
    for lines in columns:
        words = [line.split() for line in lines]
        made.append(
            [
                " ".join(
                    [
                        *words[a][: len(words[a]) // 2],
                        *[f"w{i}"] * (i % 5 == 0),
                        *words[b][len(words[b]) // 2 :],
                    ]
                )
                for i, (a, b) in enumerate(pairs)
            ]
        )
    return made[0], made[1]


def scorer(tool: str, work: str, scratch: Path) -> Scorer:
    if tool == "trueerror":
        import trueerror as te

        return lambda truth, pred: te.evaluate(truth, pred, metrics=METRICS[work]).estimates[0].value
    if tool == "sacrebleu":
        import sacrebleu

        metric = sacrebleu.BLEU if work == "BLEU" else sacrebleu.CHRF
        return lambda truth, pred: metric().corpus_score(pred, [truth]).score
    if tool == "bleuscore":
        import bleuscore

        return lambda truth, pred: 100 * bleuscore.compute([[t] for t in truth], pred, 4, False)["bleu"]
    if tool == "rouge-score":
        from rouge_score.rouge_scorer import RougeScorer

        score = RougeScorer(ROUGES).score
        return lambda truth, pred: np.mean([both["rouge1"].fmeasure for both in map(score, truth, pred)])
    if tool == "rouge-rust":
        import fast_rouge

        return lambda truth, pred: np.mean(fast_rouge.score_batch_flat(truth, pred).rouge1_fmeasure)
    from nltk.translate.meteor_score import meteor_score
    from rouge_score.tokenize import tokenize

    wordnet = nltk_wordnet(scratch)
    return lambda truth, pred: np.mean(
        [
            meteor_score([tokenize(t, None)], tokenize(p, None), wordnet=wordnet)
            for t, p in zip(truth, pred, strict=True)
        ]
    )


def measure(tool: str, work: str, folder: Path, segments: int | None) -> tuple[float, float, float]:
    """The score, CPU seconds and the whole process's peak megabytes. Imports and tables are loaded beforehand."""
    warnings.simplefilter("ignore")
    truth, pred = read_corpus(folder, segments)
    with tempfile.TemporaryDirectory() as scratch:
        score = scorer(tool, work, Path(scratch))
        score(truth[:100], pred[:100])
        times: list[float] = []
        while len(times) < 3 and sum(times) < 5:
            start = time.process_time()
            value = score(truth, pred)
            times.append(time.process_time() - start)
    return value, float(np.median(times)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure_apart(*arguments: Any) -> tuple[float, float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--segments", type=int, default=100_000)
    parser.add_argument("--peer-segments", type=int)
    given = parser.parse_args()
    print(
        "| Work | Segments | Peer | Peer's score | Ours | Peer, s | Ours, s | Times as fast | Our peak, MB |"
    )
    print("|---|---|---|---|---|---|---|---|---|")
    for segments in (None, given.segments):
        size = segments or len(read_corpus(given.folder, None)[0])
        for work, peers in PEERS.items():
            ours, seconds, peak = measure_apart("trueerror", work, given.folder, segments)
            for peer in peers:
                part = given.peer_segments if segments and peer in SLOW_PEERS else None
                theirs, taken, _ = measure_apart(peer, work, given.folder, part or segments)
                taken *= size / (part or size)
                shown = f"timed on {part:,}" if part else f"{theirs:.4f}"
                cells = [work, f"{size:,}", peer, shown, f"{ours:.4f}", f"{taken:.3f}", f"{seconds:.3f}"]
                print(f"| {' | '.join(cells)} | {taken / seconds:.1f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
