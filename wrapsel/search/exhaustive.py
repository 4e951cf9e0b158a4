"""Every subset in a range of sizes."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations, islice
from math import comb

import numpy as np

from wrapsel.errors import SettingsError
from wrapsel.records.objective import Subset
from wrapsel.search.archive import Archive, winner
from wrapsel.search.method import Method, Search
from wrapsel.search.space import Space

_BATCH = 8192


def count_subsets(space: Space) -> int:
    """How many subsets lie in the range of sizes, whatever they cost."""
    n_required = len(space.required)
    n_free, first = space.n_features - n_required, space.smallest - n_required
    total, of_size = 0, comb(n_free, first)
    for size in range(first, space.largest - n_required + 1):
        total += of_size
        of_size = of_size * (n_free - size) // (size + 1)
    return total


def exhaustive_search(search: Search, max_subsets: int) -> Archive:
    """The best subset of each size, from the smallest up. A budget lifts the limit."""
    tracker, space, archive = search.tracker, search.space, Archive()
    count = count_subsets(space)
    if count > max_subsets and tracker.max_time is None and tracker.max_evaluations is None:
        stated = f"{count:,}" if count < 10**18 else f"{Decimal(count):.2e}"
        raise SettingsError(
            f"Sizes {space.smallest} to {space.largest} of {space.n_features} features make "
            f"{stated} subsets, and the limit is {max_subsets:,}. Ask for fewer features, raise "
            "max_subsets, or use a floating or genetic search."
        )
    for size in _sizes(space):
        subsets = filter(space.affords, _subsets(space, size))
        while not tracker.stopped_by and (batch := list(islice(subsets, _BATCH))):
            if found := winner(batch, tracker.score(batch)):
                archive.offer(found)
        if tracker.stopped_by:
            break
    archive.steps = list(archive.by_size.values())
    return archive


EXHAUSTIVE = Method(exhaustive_search, ("max_subsets",))


def _sizes(space: Space) -> range:
    """The sizes asked for; if `max_cost` pays for none of them, the largest that it does."""
    if space.costs is None:
        return range(space.smallest, space.largest + 1)
    cheapest_first = np.sort(space.costs[space.additions(space.required)])
    spent = space.cost(space.required) + cheapest_first.cumsum()
    most = len(space.required) + int((spent <= space.allowance).sum())
    return range(min(space.smallest, most), min(space.largest, most) + 1)


def _subsets(space: Space, size: int) -> Iterator[Subset]:
    chosen = combinations(space.additions(space.required).tolist(), size - len(space.required))
    if not space.required:
        return chosen
    return (tuple(sorted(space.required + free)) for free in chosen)
