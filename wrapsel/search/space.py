"""The subsets that a search may return."""

from dataclasses import dataclass

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray, Subset
from wrapsel.search.ties import ROUNDING


@dataclass(frozen=True)
class Space:
    """Features 0 to `n_features - 1`. Where size and cost disagree, the cost limit wins."""

    n_features: int
    smallest: int
    largest: int
    required: Subset = ()
    costs: FloatArray | None = None
    max_cost: float | None = None

    @property
    def everything(self) -> Subset:
        return tuple(range(self.n_features))

    @property
    def allowance(self) -> float:
        """`max_cost`, with room for the rounding of a sum."""
        return np.inf if self.max_cost is None else self.max_cost * (1 + ROUNDING)

    def cost(self, subset: Subset) -> float:
        return 0.0 if self.costs is None else float(self.costs[list(subset)].sum())

    def affords(self, subset: Subset) -> bool:
        return self.max_cost is None or self.cost(subset) <= self.allowance

    def is_small_enough(self, subset: Subset) -> bool:
        return len(subset) <= self.largest and self.affords(subset)

    def additions(self, subset: Subset) -> IntArray:
        """The features that a subset lacks and can pay for."""
        is_open = np.ones(self.n_features, dtype=bool)
        is_open[list(subset)] = False
        if self.max_cost is not None and self.costs is not None:
            is_open &= self.costs <= self.allowance - self.cost(subset)
        return np.flatnonzero(is_open)

    def moves(self, subset: Subset, adding: bool) -> list[int]:
        """The features that may be added to a subset, or removed from it."""
        if adding:
            return self.additions(subset).tolist()
        if len(subset) == 1:
            return []
        return sorted(set(subset).difference(self.required)) if self.required else list(subset)
