"""What a search has found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wrapsel.records.objective import Batch, FloatArray, Subset
from wrapsel.search.ties import beats, best


class Scored(NamedTuple):
    subset: Subset
    fold_scores: FloatArray
    mean: float

    @classmethod
    def of(cls, subset: Subset, fold_scores: FloatArray) -> "Scored":
        return cls(subset, fold_scores, float(fold_scores.mean()) if len(fold_scores) else np.nan)


def winner(batch: Batch, scores: FloatArray) -> Scored | None:
    """The batch's best subset; None when every one of them failed on some fold."""
    means = scores.sum(axis=1) / scores.shape[1]
    at = best(means)
    return None if at is None else Scored(batch[at], scores[at].copy(), float(means[at]))


@dataclass
class Archive:
    """The steps of a search in order, and the best subset of each size."""

    steps: list[Scored] = field(default_factory=list)
    by_size: dict[int, Scored] = field(default_factory=dict)
    answer: Subset | None = None
    """Where the method's own stopping rule ended, if it has one."""
    fold_paths: list[list[Subset]] = field(default_factory=list)
    """The subsets that each fold scored in place of the steps, if it chose its own."""
    statistics: dict[str, FloatArray] = field(default_factory=dict)
    """What else the method measured at each step."""

    @classmethod
    def of(cls, subsets: Sequence[Subset], scores: Sequence[FloatArray]) -> "Archive":
        """Of two subsets of one size, the later one stands."""
        steps = [Scored.of(*step) for step in zip(subsets, scores, strict=True)]
        return cls(steps, {len(step.subset): step for step in steps})

    def improves(self, found: Scored) -> bool:
        held = self.by_size.get(len(found.subset))
        return held is None or beats(found.mean, held.mean)

    def offer(self, found: Scored) -> None:
        """Keep a subset if it is the best of its size. Of tied ones, the lowest columns stay."""
        held = self.by_size.get(len(found.subset), found)
        if self.improves(found) or (
            found.subset < held.subset and not beats(held.mean, found.mean)
        ):
            self.by_size[len(found.subset)] = found

    def step(self, found: Scored) -> None:
        self.steps.append(found)
        if self.improves(found):
            self.by_size[len(found.subset)] = found
