"""The mean that people would give, from a judge's marks on all the items and theirs on a random part.

People's marks are regressed on the judge's, as in prediction-powered inference. Pseudo-rows at the four corners leave
room for disagreements that few marks may not show. Arrays have one value for each slice.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.jackknife import power_sums, spread_of
from trueerror.stats.layout import Layout

# The weight of each corner, in squared critical values.
OF_MEAN, OF_GAP = 1 / 4, 1 / 8
_CORNER_MARKS = np.array([[0.0], [1.0], [0.0], [1.0]])


class Marks(NamedTuple):
    """``human`` runs from 0 to 1, and is NaN where nobody looked. The judge's marks may have any scale."""

    judge: Array
    human: Array
    # The share of each row that counts as the mark ``filling`` whatever anyone would say, as a crash does.
    filled: Array | None = None
    filling: Array | float = 0.0


class Corrected(NamedTuple):
    """The interval lies around ``centre``, which the corners pull a little from ``value``."""

    value: Array
    centre: Array
    df: Array
    labelled: Array
    design_effect: Array
    # How far each row moves the centre, and the variance that the corners add to that of the rows.
    pulls: Array
    corners: Array
    variance: Array
    # The part of the variance that comes from which items were tested, and that no more human marks remove.
    from_items: Array
    # What people would give each row, by the line.
    fitted: Array

    def half_width(self, tail: float) -> Array:
        return stdtrit(self.df, tail) * np.sqrt(self.variance)

    def p_value(self, null: float) -> Array:
        p_value = 2 * stdtr(self.df, -np.abs(self.centre - null) / np.sqrt(self.variance))
        # Smoothing may carry the centre across the null, where it says nothing for the value.
        return np.where((self.value - null) * (self.centre - null) > 0, p_value, 1.0)


class _Line:
    """The sums that a fit needs, whatever the weight of the corners."""

    def __init__(self, marks: Marks, layout: Layout) -> None:
        slices, self.filled, self.filling = layout.slices, marks.filled, marks.filling
        weights = np.ones(slices.size) if layout.weights is None else layout.weights
        self.slices, self.shares = slices, weights / slices.at(slices.sum(weights))
        judged = weights if marks.filled is None else weights * (1 - marks.filled)
        self.judged_shares = judged / slices.at(slices.sum(judged))
        self.judge = marks.judge - slices.at(slices.sum(self.judged_shares * marks.judge))
        self.seen = np.flatnonzero(~np.isnan(marks.human) & (judged > 0))
        self.own, self.x, self.y = slices[self.seen], self.judge[self.seen], marks.human[self.seen]
        # Scaled so that they add up to the number of equal marks that they are worth.
        w = weights[self.seen]
        self.w = w * self.own.at(self.own.sum(w) / self.own.sum(w * w))
        self.count = self.own.sum(self.w)
        least, most = _ends(self.judge, slices)
        self.corners, self.varies = np.array([least, least, most, most]), most > least

    def fit(self, corner: Array, effect: Array, df: Array) -> Corrected:
        own, slices, w, count = self.own, self.slices, self.w, self.count
        mass, x_sum, y_sum = count + 4 * corner, own.sum(w * self.x), own.sum(w * self.y)
        x_mean, y_mean = (x_sum + corner * self.corners.sum(0)) / mass, (y_sum + 2 * corner) / mass
        x, y = self.x - own.at(x_mean), self.y - own.at(y_mean)
        corner_x, corner_y = self.corners - x_mean, _CORNER_MARKS - y_mean
        squares = np.where(self.varies, own.sum(w * x * x) + corner * (corner_x**2).sum(0), np.inf)
        slope = np.maximum((own.sum(w * x * y) + corner * (corner_x * corner_y).sum(0)) / squares, 0.0)

        def pull(x: Array, y: Array, weight: Array, line: Array) -> Array:
            mass, x_mean, squares, slope = line
            leverage = weight * (1 / mass + x * x / squares)
            return (1 / mass - x_mean * x / squares) * (y - slope * x) / np.sqrt(1 - leverage)

        line = np.array([mass, x_mean, squares, slope])
        corners = corner * (pull(corner_x, corner_y, np.minimum(corner, 1.0), line) ** 2).sum(0)
        value, centre = np.clip((y_sum - slope * x_sum) / count, 0, 1), y_mean - slope * x_mean
        fitted = np.clip(slices.at(value) + slices.at(slope) * self.judge, 0, 1)
        pulls = slices.at(slope) * self.judge * self.judged_shares
        if self.filled is not None:
            values, centres, fitted = (
                rest + self.filled * (self.filling - rest)
                for rest in (slices.at(value), slices.at(centre), fitted)
            )
            value, centre = slices.sum(self.shares * values), slices.sum(self.shares * centres)
            pulls += self.shares * (centres - slices.at(centre))
        from_items = effect * slices.dot(pulls, pulls)
        pulls[self.seen] += w * pull(x, y, w, own.at(line))
        variance = effect * (slices.dot(pulls, pulls) + corners)
        return Corrected(value, centre, df, own.sizes, effect, pulls, corners, variance, from_items, fitted)

    def dependence(self, pulls: Array, groups: Bins, group_slices: Bins) -> tuple[Array, Array]:
        """The design effect and its degrees of freedom, from the pulls summed by group."""
        pulls = pulls.copy()
        pulls[self.seen] -= self.w * self.own.at(self.slices.sum(pulls) / self.count)
        sizes = groups[self.seen].sum(self.w)
        rest = np.maximum(1 - sizes / group_slices.at(self.count), 1e-6)
        spread = spread_of(power_sums(groups.sum(pulls) / rest, group_slices, None), np.ones(1), 1.0)
        least, most = _ends(self.y, self.own)
        # Marks that all agree show nothing of how alike a group's rows are, so each group counts once.
        unknown = (least == most) | (group_slices.sum(1.0 * (sizes > 0)) < 2)
        effect = spread.variance / self.slices.dot(pulls, pulls)
        effect = np.where(unknown, group_slices.dot(sizes, sizes) / self.count, effect)
        return np.fmax(effect, 1.0), spread.df


def _ends(values: Array, slices: Bins) -> tuple[Array, Array]:
    if slices.codes is None:
        return np.array([values.min(initial=np.inf)]), np.array([values.max(initial=-np.inf)])
    least, most = np.full(slices.count, np.inf), np.full(slices.count, -np.inf)
    np.minimum.at(least, slices.codes, values)
    np.maximum.at(most, slices.codes, values)
    return least, most


def corrected(marks: Marks, layout: Layout, tail: float, corner: float = OF_MEAN) -> Corrected:
    """NaN in a slice that has no human mark."""
    line = _Line(marks, layout)
    effect, df = np.ones(layout.slices.count), np.fmax(line.count - 2, 1.0)
    if layout.groups is not None:
        pulls = line.fit(corner * stdtrit(df, tail) ** 2, effect, df).pulls
        by_group, group_df = line.dependence(pulls, layout.groups, layout.group_slices)
        singles = layout.design.changes_nothing(layout.rows)
        effect, df = np.where(singles, 1.0, by_group), np.where(singles, df, np.fmin(df, group_df))
    return line.fit(effect * corner * stdtrit(df, tail) ** 2, effect, df)


def corrected_gap(
    marks: tuple[Marks, Marks], apart: tuple[Corrected, Corrected], layout: Layout, tail: float
) -> Corrected:
    """The first minus the second, from the items that people marked for both where most are such."""
    (a, b), (own_a, own_b) = marks, apart
    gaps = Marks(a.judge - b.judge, (a.human - b.human + 1) / 2)
    if either := [own.filled > 0 for own in marks if own.filled is not None]:
        gaps = gaps._replace(
            filled=1.0 * np.logical_or.reduce(either), filling=(own_a.fitted - own_b.fitted + 1) / 2
        )
    both = corrected(gaps, layout, tail, OF_GAP)
    fewest = np.minimum(own_a.labelled, own_b.labelled)
    is_paired, pulls = 2 * both.labelled > fewest, own_a.pulls - own_b.pulls
    effect = np.maximum(own_a.design_effect, own_b.design_effect)
    variance = effect * (layout.slices.dot(pulls, pulls) + own_a.corners + own_b.corners)
    return both._replace(
        value=np.where(is_paired, 2 * both.value - 1, own_a.value - own_b.value),
        centre=np.where(is_paired, 2 * both.centre - 1, own_a.centre - own_b.centre),
        df=np.where(is_paired, both.df, np.minimum(own_a.df, own_b.df)),
        labelled=np.where(is_paired, both.labelled, fewest),
        variance=np.where(is_paired, 4 * both.variance, variance),
        from_items=np.where(is_paired, 4 * both.from_items, own_a.from_items + own_b.from_items),
    )


def p_value_of_choice(values: Array, chosen: Array, groups: Bins | None) -> float:
    """The chance that rows drawn at random, or whole groups, differ from the rest in these values as the chosen do."""
    count, values = int(chosen.sum()), values - values.mean()
    if not 1 < count < chosen.size or not values.any():
        return 1.0
    parts = (chosen - chosen.mean()) * values
    # The chosen rows' own variance guards against a rare value that happens to be among them.
    variance = count * (1 - chosen.mean()) * max(values.var(ddof=1), values[chosen].var(ddof=1))
    if groups is not None:
        variance = max(variance, groups.count * groups.sum(parts).var())
    return float(2 * stdtr(count - 1, -abs(parts.sum()) / np.sqrt(variance)))
