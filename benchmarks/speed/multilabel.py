"""Multi-label scores with intervals beside scikit-learn's without, and sparse labels at their limit.

python -m benchmarks.speed.multilabel [ROWS]
"""

from __future__ import annotations

import sys
import time
import tracemalloc
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn import metrics as sk

import trueerror as te
from benchmarks.timing import best_time, header, line

LABELS, SPARSE_LABELS, TARGET = 100, 50_000, 5


def beside_scikit_learn(rows: int) -> float:
    rng = np.random.default_rng(0)
    y = (rng.random((rows, LABELS)) < np.geomspace(0.3, 0.005, LABELS)).astype(int)
    score = expit(3 * y - 2 + rng.standard_normal(y.shape))
    p, ratios = (score >= 0.5).astype(int), []
    header(f"{rows:,} rows of {LABELS} labels", "trueerror, ms", "scikit-learn, ms", "Times as fast")
    for metric, output, peer in [
        ("macro_f1", p, partial(sk.f1_score, average="macro")),
        ("micro_f1", p, partial(sk.f1_score, average="micro")),
        ("accuracy", p, sk.accuracy_score),
        ("hamming_loss", p, sk.hamming_loss),
        (None, p, partial(sk.classification_report, zero_division=0)),
        ("roc_auc", score, sk.roc_auc_score),
        ("average_precision", score, sk.average_precision_score),
    ]:
        work = partial(te.evaluate, y, metrics=metric, **{"y_pred" if output is p else "y_score": output})
        if metric is not None:
            np.testing.assert_allclose(work()[metric].value, peer(y, output), atol=1e-9)
        ours, theirs = best_time(work), best_time(partial(peer, y, output), 2)
        ratios.append(theirs / ours)
        line(metric or "The default report, and classification_report", 1e3 * ours, 1e3 * theirs, ratios[-1])
    return min(ratios)


def at_the_limit(rows: int) -> None:
    rng, each = np.random.default_rng(0), 5
    true = (SPARSE_LABELS * rng.random(rows * each) ** 3).astype(np.int32)
    called = np.where(rng.random(true.size) < 0.7, true, rng.permutation(true))
    places = np.repeat(np.arange(rows), each)
    y, p = (
        sparse.csr_array((np.ones(true.size, bool), (places, labels)), (rows, SPARSE_LABELS))
        for labels in (true, called)
    )
    header(f"{rows:,} rows of {SPARSE_LABELS:,} sparse labels, {each} in each", "Seconds", "Peak MB")
    tracemalloc.start()
    start = time.process_time()
    te.evaluate(y, p)
    line("The default report", time.process_time() - start, tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()


def main(rows: int = 100_000) -> int:
    least = beside_scikit_learn(rows)
    at_the_limit(10 * rows)
    return int(least < TARGET)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
