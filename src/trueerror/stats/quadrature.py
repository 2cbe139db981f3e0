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
    dot, diagonal, beside = Bins(values.size).dot, [], [0.0]
    before, vector = np.zeros(values.size), np.full(values.size, values.size**-0.5)
    while True:
        following = values * vector
        diagonal.append(dot(following, vector)[0])
        if len(diagonal) == POINTS:
            break
        following -= diagonal[-1] * vector + beside[-1] * before
        # Nothing is left once there are as many points as distinct values.
        if (size := np.sqrt(dot(following, following)[0])) <= 1e-9 * diagonal[0]:
            break
        beside.append(size)
        before, vector = vector, following / size
    points, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside[1:], -1))
    return points.clip(values.min(), values.max()), values.size * vectors[0] ** 2
