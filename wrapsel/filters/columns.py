"""What a filter is given, and the views of it that several filters share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from wrapsel.errors import DataError
from wrapsel.filters.ranks import Ranks, rank_columns
from wrapsel.settings import Task

MIN_LEVEL_ROWS = 3


@dataclass(frozen=True, eq=False)
class Columns:
    """Rows x columns of floats, with NaN for missing and integer codes for categories."""

    values: np.ndarray
    categorical: np.ndarray
    y: np.ndarray
    """Class codes from 0, or floats."""
    task: Task
    weights: np.ndarray | None = None
    seed: int = 0

    @property
    def count(self) -> int:
        return self.values.shape[1]

    def take(self, rows: np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, values=self.values[rows], y=self.y[rows], weights=weights)

    def sample(self, size: int) -> Self:
        """At most `size` rows. Rare classes stay whole, and weights restore the class shares."""
        if len(self.y) <= size:
            return self
        strata = self.outcome if self.task == "classification" else np.zeros(len(self.y), np.intp)
        sizes = np.bincount(strata)
        chance = np.clip(size / (10 * len(sizes) * sizes), 0.9 * size / len(strata), 1)[strata]
        draw = np.random.default_rng(self.seed).random(len(strata)) / chance
        rows = np.sort(np.argpartition(draw, size)[:size])
        return replace(self.take(rows), weights=(self.mass / chance)[rows])

    def weighted_rows(self) -> Self:
        """Without the rows of weight zero."""
        if self.weights is None or (self.weights > 0).all():
            return self
        if (self.weights < 0).any() or not self.weights.any():
            raise DataError("Weights must not be negative, and not all of them may be zero.")
        return self._without_zeros

    @cached_property
    def _without_zeros(self) -> Self:
        return self.take(np.flatnonzero(self.mass))

    @cached_property
    def mass(self) -> np.ndarray:
        """Weights that add up to Kish's effective number of rows, so their unit does not matter."""
        if self.weights is None:
            return np.ones(len(self.y))
        relative = self.weights / self.weights.max()
        return relative * relative.sum() / (relative @ relative)

    @cached_property
    def ranks(self) -> Ranks:
        return rank_columns(self.values, self.mass)

    @cached_property
    def target_quantiles(self) -> np.ndarray:
        return rank_columns(self.y[:, None].astype(float), self.mass).quantiles[:, 0]

    @cached_property
    def outcome(self) -> np.ndarray:
        """The classes that occur, or bins of a numeric target, as codes without gaps."""
        labels = self.y
        if self.task == "regression":
            labels = np.floor(self.target_quantiles * np.clip(np.cbrt(len(labels)) // 1.5, 3, 10))
        return np.unique(labels, return_inverse=True)[1]

    @cached_property
    def bins(self) -> np.ndarray:
        """Codes for every cell: equally filled bins, or levels. Missing is a code of its own."""
        count = np.clip(round(0.8 * np.cbrt(self.mass.sum() / (self.outcome.max() + 1))), 3, 16)
        scaled = np.minimum(self.ranks.quantiles * np.float32(count), np.float32(count - 1))
        codes = np.where(np.isnan(scaled), np.float32(count), scaled).astype(np.int32)
        for position in np.flatnonzero(self.categorical):
            codes[:, position] = codes_by_frequency(self.values[:, position], MIN_LEVEL_ROWS)
        return codes


def codes_by_frequency(values: np.ndarray, min_rows: float) -> np.ndarray:
    """Codes from 0, the most frequent level first. Rare levels share the last code."""
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    sizes = np.bincount(codes)
    place = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.minimum(place, np.count_nonzero(sizes >= min_rows))[codes]
