"""A few weighted points that stand for many, by Gauss's quadrature."""

from __future__ import annotations

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins

POINTS = 3


def stand_ins(values: Array) -> tuple[Array, Array]:
    """At most three points and how many values each stands for, with the same sums of the first five powers.

    Lanczos's recurrence gives the matrix whose eigenvalues they are (Golub and Welsch).
    """
    dot, mean = Bins(values.size).dot, values.mean()
    centred = values - mean
    diagonal, beside = [mean], list[float]()
    before: Array | float = 1.0
    vector, squares = centred, float(values.size)
    for _ in range(POINTS - 1):
        following = centred * vector
        length, moment = dot(vector, vector)[0], dot(following, vector)[0]
        # Nothing is left once there are as many points as distinct values.
        if (size := np.sqrt(length / squares)) <= 1e-9 * mean:
            break
        diagonal.append(mean + moment / length)
        beside.append(size)
        if len(diagonal) < POINTS:
            following -= moment / length * vector
            following -= size * size * before
        before, vector, squares = vector, following, length
    points, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside, -1))
    return points.clip(values.min(), values.max()), values.size * vectors[0] ** 2
