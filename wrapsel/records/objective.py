"""The contract between searches and scorers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]

Subset = tuple[int, ...]
"""Feature numbers, ascending. One feature may span several columns of the matrix."""


class Fold(NamedTuple):
    """Row numbers of one split."""

    train: IntArray
    test: IntArray


@dataclass(frozen=True)
class Moves:
    """The subsets that are one feature away from a parent: all additions, or all removals.

    Fast scorers update the parent's solution, so a step is never spelt out subset by subset.
    """

    parent: Subset
    features: Sequence[int]
    adding: bool

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, position: int) -> Subset:
        moved = self.features[position]
        if self.adding:
            return tuple(sorted((*self.parent, moved)))
        at = self.parent.index(moved)
        return self.parent[:at] + self.parent[at + 1 :]

    def __iter__(self) -> Iterator[Subset]:
        return (self[position] for position in range(len(self)))

    def pick(self, positions: Sequence[int]) -> "Moves":
        """The moves at these positions."""
        return Moves(self.parent, [self.features[at] for at in positions], self.adding)


Batch = Moves | Sequence[Subset]


class Objective(Protocol):
    """Cross-validated scores of subsets; greater is better."""

    @property
    def n_folds(self) -> int: ...

    def score(
        self, batch: Batch, folds: Sequence[int] | None = None, row_share: float = 1.0
    ) -> FloatArray:
        """A subsets x folds array, with NaN where the estimator failed.

        `folds` picks some of the folds. `row_share` permits training on that share of a fold's
        rows. The empty subset scores a model that has no features.
        """
        ...
