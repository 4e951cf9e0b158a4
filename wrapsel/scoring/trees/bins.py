"""A table as one byte a cell. It is binned once, for every fold and subset of a search."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wrapsel.data.split import SplitRule
from wrapsel.records.objective import FloatArray
from wrapsel.scoring.trees.splits import BINS, CATEGORICAL, MAY_SPLIT, MISSING_BIN, SIGN

_BINS = 32
_LEVELS = 64


@dataclass(frozen=True)
class Binned:
    cells: NDArray[np.uint8]
    """Columns x rows."""
    kinds: NDArray[np.int64]
    y: FloatArray
    """Class numbers, or amounts."""
    n_classes: int
    weights: FloatArray
    rule: SplitRule

    @classmethod
    def of(
        cls,
        columns: Iterable[tuple[FloatArray, bool]],
        y: np.ndarray,
        n_classes: int,
        weights: FloatArray | None,
        rule: SplitRule,
        signs: Mapping[int, int] | None = None,
    ) -> Self:
        """From each column's values, and whether they are level numbers. NaN is missing."""
        lines, flags = zip(*((_binned(*column), column[1]) for column in columns), strict=True)
        cells, kinds = np.array(lines), np.zeros((len(lines), 4), dtype=np.int64)
        kinds[:, BINS], kinds[:, CATEGORICAL], kinds[:, MAY_SPLIT] = cells.max(axis=1) + 1, flags, 1
        for at, sign in (signs or {}).items():
            kinds[at, SIGN] = sign * (not flags[at])
        weights = np.ones(len(y)) if weights is None else weights / weights.mean()
        return cls(cells, kinds, np.asarray(y, dtype=float), n_classes, weights, rule)


def _binned(values: FloatArray, is_categorical: bool) -> NDArray[np.uint8]:
    known = ~np.isnan(values)
    _, places, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    if is_categorical:  # rare levels join the missing ones
        ranks = 1 + np.argsort(np.argsort(-counts, kind="stable"))
        bins = np.where(ranks < _LEVELS, ranks, MISSING_BIN)
    elif len(counts) < _BINS:
        bins = 1 + np.arange(len(counts))
    else:  # a value that fills many rows, as zero often does, takes one bin and no more
        shares = np.minimum(counts, len(places) / _BINS)
        bins = 1 + ((shares.cumsum() - shares / 2) * (_BINS - 1) / shares.sum()).astype(int)
    cells = np.full(len(values), MISSING_BIN, dtype=np.uint8)
    cells[known] = bins[places]
    return cells
