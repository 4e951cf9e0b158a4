"""The training rows in the form that every job works on."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrapsel.data.split import SplitRule
from wrapsel.models.families import family_of
from wrapsel.models.family import SMALL_TABLE, Family, Shape
from wrapsel.models.origin import Origin
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import FloatArray, Fold, IntArray, Subset
from wrapsel.records.schema import Label
from wrapsel.scoring.metric import Metric
from wrapsel.search.features import Features
from wrapsel.search.ties import ROUNDING
from wrapsel.settings import SearchSettings, Task

FINAL = -1
"""The part that holds every training row. Outer folds count from 0."""

FEW_FOLDS = 3
"""Where each fold repeats a whole search."""
_USUAL_FOLDS = 5
"""As in scikit-learn, for a named method or a small table."""


@dataclass(frozen=True)
class Study:
    """Rows in an order that depends on their content only."""

    columns: tuple[str, ...]
    values: FloatArray
    """Numbers with NaN for missing, and level numbers in categorical columns."""
    n_levels: IntArray
    """0 for a numeric column."""
    y: np.ndarray
    weights: FloatArray | None
    rule: SplitRule
    metric: Metric
    features: Features
    """What stays or goes whole: a column, or a group that the user defined."""
    settings: SearchSettings
    total_rows: int
    """More than `len(y)` when the search runs on a sample."""
    origin: Origin
    """The columns that a model's parameters refer to. Its table is kept for a user's own model."""
    labels: tuple[Label, ...]
    """The user's labels in the order of the class numbers."""
    sample: IntArray
    """Each row's place in the table."""

    @property
    def task(self) -> Task:
        return "classification" if self.metric.n_classes else "regression"

    @cached_property
    def outer_folds(self) -> list[Fold]:
        return self.rule.folds(self.settings.outer_folds or FEW_FOLDS, self.seed("outer"))

    @property
    def forced(self) -> Subset:
        return self.features.required

    @cached_property
    def blocks(self) -> list[IntArray]:
        """Each feature's columns."""
        return self.features.blocks()

    @property
    def is_small(self) -> bool:
        """So few rows that it takes more folds, and more doubt, to compare two scores."""
        return len(self.y) < SMALL_TABLE

    def rows(self, part: int) -> IntArray:
        """The rows that a part's jobs may learn from."""
        return np.arange(len(self.y)) if part == FINAL else self.outer_folds[part].train

    def inner_folds(self, part: int) -> list[Fold]:
        usual = FEW_FOLDS if self.settings.is_auto and not self.is_small else _USUAL_FOLDS
        count = self.settings.inner_folds or usual
        return self.folds_within(self.rows(part), count, self.seed("inner", part))

    def folds_within(self, rows: IntArray, count: int, seed: int) -> list[Fold]:
        return [
            Fold(rows[train], rows[test]) for train, test in self.rule.take(rows).folds(count, seed)
        ]

    def seed(self, job: str, part: int = FINAL) -> int:
        """From the run's seed, the part and the job's name, so worker order cannot matter."""
        entropy = [self.settings.seed, part - FINAL, *job.encode()]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)

    def shape(self, rows: IntArray, seed: int = 0, features: int = 1) -> Shape:
        sizes = np.unique(self.y[rows], return_counts=True)[1] if self.metric.n_classes else [0]
        return Shape(
            self.task,
            len(rows),
            seed,
            int(min(sizes)),
            features,
            self.metric.n_classes,
            self.weights is not None,
            self.metric.floor is not None and bool(self.y.min() >= 0),
        )

    def family(self, model: ModelSummary) -> Family:
        return family_of(model, self.settings.objects)

    def weights_of(self, rows: IntArray) -> FloatArray | None:
        return None if self.weights is None else self.weights[rows]

    def columns_of(self, features: Iterable[int]) -> list[int]:
        return [column for feature in features for column in self.blocks[feature].tolist()]

    def names_of(self, features: Iterable[int]) -> list[str]:
        return [self.columns[column] for column in self.columns_of(features)]

    def affordable(self, order: Iterable[int]) -> tuple[int, ...]:
        """The forced features, then those of `order` that the cost limit still allows."""
        ranked = dict.fromkeys([*self.forced, *order])
        if (left := self.settings.max_cost) is None or (costs := self.features.costs) is None:
            return tuple(ranked)
        kept, left = [], left * (1 + ROUNDING)
        for feature in ranked:
            if costs[feature] <= left:
                kept.append(feature)
                left -= costs[feature]
        return tuple(kept)


def is_late(deadline: float | None) -> bool:
    """Wall-clock time, since a deadline is set in one process and read in others."""
    return deadline is not None and time.time() > deadline
