"""Writes search.qrels, bm25.run and dense.run: made-up judgments of 40 queries, and two systems' rankings."""

from pathlib import Path

import numpy as np

rng, folder = np.random.default_rng(0), Path(__file__).parent
grades = rng.choice(3, (40, 10), p=[0.7, 0.2, 0.1])
lines = (f"q{query} 0 d{query}-{doc} {grade}\n" for (query, doc), grade in np.ndenumerate(grades))
(folder / "search.qrels").write_text("".join(lines))
for name, skill in (("bm25", 0.7), ("dense", 1.6)):
    scores = skill * grades + rng.normal(size=grades.shape)
    lines = (
        f"q{query} Q0 d{query}-{doc} {rank} {own[doc]:.4f} {name}\n"
        for query, own in enumerate(scores)
        for rank, doc in enumerate(np.argsort(-own)[:6], 1)
    )
    (folder / f"{name}.run").write_text("".join(lines))
