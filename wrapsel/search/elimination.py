"""Recursive elimination: drop the least important features, and ask again."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress

import numpy as np

from wrapsel.errors import DataError
from wrapsel.records.objective import FloatArray, Subset
from wrapsel.search.ties import weakest_first

_KEPT_NEAR_THE_END = 0.74


class NoRankingError(DataError):
    """The first fit failed, so there is nothing to eliminate by."""


def schedule(
    n_features: int, smallest: int, step: float | str = 1, halve_above: int = 32
) -> list[int]:
    """The sizes from `n_features` down to `smallest`.

    `step` is a count, a fraction of `n_features`, or "auto": steps that shrink to 1.

    >>> schedule(100, 1, "auto")
    [100, 50, 25, 18, 13, 10, 7, 5, 4, 3, 2, 1]
    """
    if not isinstance(step, str):
        stride = int(max(1, step * n_features if step < 1 else step))
        return [*range(n_features, smallest, -stride), smallest]
    ahead = [n_features - smallest + 1]
    while (left := ahead[-1]) > 1:
        ahead.append(round(left * (0.5 if left > halve_above else _KEPT_NEAR_THE_END)))
    return [left + smallest - 1 for left in ahead]


@dataclass
class Path:
    """Nested subsets, from the widest down, learnt on one fold (None: on all rows)."""

    subsets: list[Subset]
    fold: int | None = None
    required: Subset = ()
    scores: list[float] = field(default_factory=list)
    _importances: FloatArray | None = None

    @property
    def subset(self) -> Subset:
        return self.subsets[-1]

    def shrink(self, size: int, importances: FloatArray | None = None) -> None:
        """Add the next subset. Without new importances, or if their fit failed, use the last."""
        if importances is None or (math.isnan(importances[0]) and np.isnan(importances).all()):
            importances = self._importances
        if importances is None:
            raise NoRankingError("The estimator fails on all the columns together.")
        subset, order = self.subset, weakest_first(importances)
        if self.required:
            order = order[~np.isin(np.array(subset)[order], self.required)]
        kept = np.ones(len(subset), dtype=bool)
        kept[order[: len(subset) - size]] = False
        self._importances = importances[kept]
        self.subsets.append(tuple(compress(subset, kept.tolist())))


def eliminate(
    paths: Sequence[Path], sizes: Sequence[int], rank: Callable[[], Sequence[FloatArray | None]]
) -> Iterator[int]:
    """Shrink the paths in step, and yield each size. Past the last, they lose one at a time.

    `rank` gives each path's importances for its present subset.
    """
    yield sizes[0]
    for size in chain(sizes[1:], range(sizes[-1] - 1, 0, -1)):
        for path, importances in zip(paths, rank(), strict=True):
            path.shrink(size, importances)
        yield size
