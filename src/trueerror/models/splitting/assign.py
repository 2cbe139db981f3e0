"""Assign rows to parts of given shares: at random, by whole groups, or in order of time."""

from __future__ import annotations

import numpy as np

from trueerror.data.rows import Groups
from trueerror.errors import InputError
from trueerror.models.inputs.split_basis import SplitBasis
from trueerror.stats.arrays import Array
from trueerror.wording import option

# Only the largest groups are placed one by one. The rest are small enough to even out by chance.
_MOST_PLACED = 1000
_MOST_SWAPS = 100
# Shares within about a quarter of a point are near enough, and leave the seed something to decide.
_NEAR_ENOUGH = 1e-4


def assign_rows(count: int, strata: Array | None, shares: Array, rng: np.random.Generator) -> Array:
    """Each row's part. Every stratum is spread evenly along one line, which is then cut."""
    order = rng.permutation(count)
    if strata is not None:
        order = order[np.argsort(strata[order], kind="stable")]
        sizes, own = np.bincount(strata), strata[order]
        place = (np.arange(count) - (sizes.cumsum() - sizes)[own] + 0.5) / sizes[own]
        order = order[np.argsort(place, kind="stable")]
    parts = np.empty(count, dtype=np.intp)
    parts[order] = cut_periods(np.arange(count), shares)
    return parts


def reach_every_part(parts: Array, strata: Array, count: int, rng: np.random.Generator) -> None:
    """Give a part that lacks a rare class one row of it, from the part that has most."""
    held = np.bincount(strata.astype(np.int64) * count + parts, minlength=(int(strata.max()) + 1) * count)
    held = held.reshape(-1, count)
    for code, part in zip(*np.nonzero(held == 0), strict=True):
        donor = held[code].argmax()
        if held[code, donor] > 1:
            parts[rng.choice(np.flatnonzero((strata == code) & (parts == donor)))] = part
            held[code, donor] -= 1


def cut_periods(periods: Array, shares: Array) -> Array:
    """Each row's part, cutting between periods as near the shares as leaves no part empty."""
    ends = np.bincount(periods).cumsum()
    cuts = [-1]
    for place, wanted in enumerate(shares.cumsum()[:-1] * len(periods)):
        nearest = int(np.abs(ends - wanted).argmin())
        cuts.append(min(max(nearest, cuts[-1] + 1), len(ends) - len(shares) + place))
    return np.searchsorted(cuts[1:], periods)


def periods_of(basis: SplitBasis, needed: int) -> Array:
    """Codes in order of time for the stretches that no cut may enter: a timestamp, or overlapping groups."""
    assert basis.moments is not None and basis.time is not None
    periods = np.unique(basis.moments, return_inverse=True)[1]
    if (count := int(periods.max()) + 1) < needed:
        raise InputError(
            f"{basis.time.title} has only {count:,} different time{'s' * (count > 1)}, and {needed} are needed, "
            "since a cut never falls inside one. Ask for fewer parts or folds, or use a finer time."
        )
    if basis.groups is None:
        return periods
    last = np.zeros(basis.groups.count, dtype=np.intp)
    np.maximum.at(last, basis.groups.codes, periods)
    reach = np.zeros(count, dtype=np.intp)
    np.maximum.at(reach, periods, last[basis.groups.codes])
    closed = np.maximum.accumulate(reach) == np.arange(count)
    periods = (closed.cumsum() - closed)[periods]
    if periods.max() + 1 < needed or np.bincount(periods).max() > 0.8 * basis.rows:
        raise InputError(
            f"The groups ({basis.groups.name}) overlap in {basis.time.mention}, so no cuts keep them whole and "
            f"in order of time. To test on new groups, leave out {option('time')}; to test on the future of known "
            f"groups, leave out {option('groups')}; or give each group one time, such as its first."
        )
    return periods


def assign_groups(
    groups: Groups, strata: Array | None, shares: Array, rng: np.random.Generator, *, polish: bool = False
) -> Array:
    """Each row's part, with groups whole, and sizes and classes near the shares. Needs a group for each part."""
    if groups.count == len(shares) and np.ptp(shares) == 0:
        return groups.codes
    sizes = np.bincount(groups.codes)
    # Large groups go first, while there is room for them. The noise lets each seed choose differently.
    order = np.argsort(-sizes * rng.uniform(0.5, 1.5, groups.count))
    placed, rest = np.split(order, [max(_MOST_PLACED, len(shares))])
    parts = np.full(groups.count, -1)
    if len(rest) >= len(shares):
        mix = (
            np.zeros(len(rest))
            if strata is None
            else 4 * np.bincount(groups.codes, strata)[rest] / sizes[rest]
        )
        alike = np.unique(64 * np.ceil(mix) + np.log2(sizes[rest]).astype(int), return_inverse=True)[1]
        parts[rest] = assign_rows(len(rest), alike, shares, rng)
    else:
        placed = order
    slot = np.full(groups.count, -1)
    slot[placed] = np.arange(len(placed))
    balance = _Balance(_portions(parts[groups.codes], len(shares), strata), shares)
    portions = _portions(slot[groups.codes], len(placed), strata)
    chosen = np.array([balance.place(portion) for portion in portions])
    if polish:
        balance.polish(portions, chosen, rng)
    parts[placed] = chosen
    return parts[groups.codes]


def _portions(bins: Array, count: int, strata: Array | None) -> Array:
    """Each bin's share of all the rows, and then of each class. Rows in bin -1 count only in the totals."""
    codes = np.zeros(len(bins), np.intp) if strata is None else np.unique(strata, return_inverse=True)[1]
    classes = int(codes.max()) + 1
    held = np.bincount((bins + 1) * classes + codes, minlength=(count + 1) * classes).reshape(-1, classes)
    held = np.column_stack([held.sum(axis=1), held])
    return (held / held.sum(axis=0))[1:]


class _Balance:
    """What each part holds so far, and how far that is from its share."""

    def __init__(self, held: Array, shares: Array) -> None:
        self.held, self.shares = held, shares[:, None]
        classes = held.shape[1] - 1
        self.weights = np.array([1.0, *[1 / classes] * classes])
        # An empty part is worse than a part without some class, which is worse than any unevenness.
        self.penalties = np.array([1e6, *[1e3 / classes] * classes])

    def cost(self, held: Array, shares: Array) -> Array:
        return ((held - shares) ** 2 / shares) @ self.weights + (held < 1e-12) @ self.penalties

    def place(self, portion: Array) -> int:
        part = int((self.cost(self.held + portion, self.shares) - self.cost(self.held, self.shares)).argmin())
        self.held[part] += portion
        return part

    def polish(self, portions: Array, parts: Array, rng: np.random.Generator) -> None:
        """Swap two groups, or move one by swapping it with nothing, for as long as that helps."""
        count, width = self.held.shape
        for _ in range(_MOST_SWAPS):
            costs = self.cost(self.held, self.shares)
            if costs.sum() < _NEAR_ENOUGH:
                return
            some = rng.permutation(len(parts))[: max(8, int(300 / width**0.5))]
            offered = np.vstack([portions[some], np.zeros((count, width))])
            homes = np.concatenate([parts[some], np.arange(count)])
            gains = offered[None] - offered[:, None]
            change = self.cost(self.held[homes, None] + gains, self.shares[homes, None]) - costs[homes, None]
            change = np.where(homes[:, None] == homes, 0.0, change + change.T)
            one, other = np.unravel_index(change.argmin(), change.shape)
            if change[one, other] > -1e-9:
                return
            for mover, home in ((one, homes[other]), (other, homes[one])):
                if mover < len(some):
                    self.held[homes[mover]] -= offered[mover]
                    self.held[home] += offered[mover]
                    parts[some[mover]] = home
