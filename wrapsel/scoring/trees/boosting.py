"""Small boosted models of a binned table, on any of its columns and rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from wrapsel.records.objective import FloatArray, Fold, IntArray
from wrapsel.scoring.metric import Predictions
from wrapsel.scoring.trees.bins import Binned
from wrapsel.scoring.trees.kernel import LOGISTIC, POISSON, SOFTMAX, SQUARED, boost

Blocks = Sequence[IntArray] | Mapping[int, IntArray]
"""Each feature's columns."""


class Recipe(NamedTuple):
    trees: int
    rate: float
    leaves: int
    column_share: float = 1.0


@dataclass(frozen=True)
class Boosted:
    """One fold of a table. `counts` asks for the Poisson loss."""

    table: Binned
    fold: Fold
    seed: int = 0
    counts: bool = False

    def start(self) -> FloatArray:
        """The scores of a model without columns: of the training rows, then the test rows."""
        y, weights = (part[: len(self.fold.train)] for part in (self._y, self._weights))
        if self._loss == SOFTMAX:
            return np.tile(
                np.bincount(y.astype(int), weights, self._outputs) + 0.5, (len(self._y), 1)
            )
        mean = (y @ weights + 0.5 * (self._loss != SQUARED)) / (weights.sum() + 1)
        odds = mean / (1 - mean) if self._loss == LOGISTIC else mean
        return np.full((len(self._y), 1), mean if self._loss == SQUARED else np.log(odds))

    def fit(self, columns: IntArray, recipe: Recipe, scores: FloatArray) -> FloatArray:
        """Boost on from `scores`, in place. Gives the kernel's gains of each column."""
        plans = _plans(len(columns), recipe.trees, recipe.column_share, self.seed)
        return self.grow(
            self.table.cells[columns], self.table.kinds[columns], plans, recipe, scores
        )

    def grow(
        self,
        cells: NDArray[np.uint8],
        kinds: NDArray[np.int64],
        plans: NDArray[np.uint32],
        recipe: Recipe,
        scores: FloatArray,
    ) -> FloatArray:
        """As `fit`, for any columns of the table's rows, and each tree's own choice of them."""
        gains, count = np.zeros((3, len(cells))), len(self.fold.train)
        if len(cells):
            bins = np.ascontiguousarray(cells.take(self._rows, axis=1).T)
            target = self._y, self._weights, self._loss, scores
            directions = _directions(len(plans), self._outputs, self.seed)
            shape = recipe.leaves, recipe.rate, min(20, max(2, count // 16))
            boost(bins, kinds, count, *target, plans, directions, *shape, gains)
        return gains

    def losses(self, scores: FloatArray) -> FloatArray:
        """Of each test row, times its weight."""
        scores, y, weights = (it[len(self.fold.train) :] for it in (scores, self._y, self._weights))
        if self._loss == SOFTMAX:
            return weights * np.log(scores.sum(axis=1) / scores[np.arange(len(y)), y.astype(int)])
        raw = scores[:, 0]
        if self._loss == SQUARED:
            return weights * (raw - y) ** 2
        rising = np.exp(raw) if self._loss == POISSON else np.log1p(np.exp(raw))
        return np.asarray(weights * (rising - y * raw))

    def predictions(self, scores: FloatArray) -> Predictions:
        scores = scores[len(self.fold.train) :]
        if self._loss in (SQUARED, POISSON):
            return Predictions(np.exp(scores[:, 0]) if self.counts else scores[:, 0] + self._centre)
        odds = scores if self._loss == SOFTMAX else expit(np.hstack([-scores, scores]))
        return Predictions(odds.argmax(axis=1), odds / odds.sum(axis=1, keepdims=True))

    @cached_property
    def _loss(self) -> int:
        classes = self.table.n_classes
        return (
            SOFTMAX if classes > 2 else LOGISTIC if classes else POISSON if self.counts else SQUARED
        )

    @property
    def _outputs(self) -> int:
        return self.table.n_classes if self._loss == SOFTMAX else 1

    @cached_property
    def _rows(self) -> IntArray:
        return np.concatenate(self.fold)

    @cached_property
    def _centre(self) -> float:
        return float(self.table.y[self.fold.train].mean()) if self._loss == SQUARED else 0.0

    @cached_property
    def _y(self) -> FloatArray:
        return self.table.y[self._rows] - self._centre

    @cached_property
    def _weights(self) -> FloatArray:
        return self.table.weights[self._rows]


def columns_of(blocks: Blocks, features: Sequence[int]) -> tuple[IntArray, IntArray]:
    """The features' columns, and for each the place of its feature."""
    members = [blocks[feature] for feature in features]
    owners = np.repeat(np.arange(len(members)), [len(one) for one in members])
    return np.concatenate([owners[:0], *members]), owners


@lru_cache(maxsize=256)
def _plans(count: int, trees: int, share: float, seed: int) -> NDArray[np.uint32]:
    draws = np.random.default_rng(seed).random((trees, count)).argsort(axis=1)
    return np.sort(draws[:, : int(np.ceil(share * count))], axis=1).astype(np.uint32)


@lru_cache(maxsize=64)
def _directions(trees: int, outputs: int, seed: int) -> FloatArray:
    """The same for every subset, so that two of them differ by their columns alone."""
    return np.random.default_rng(seed).normal(size=(trees, outputs))
