"""The samples and summaries that the guards work on."""

import numpy as np
import pandas as pd

from wrapsel.records.objective import FloatArray, IntArray


def some_rows(count: int, most: int) -> IntArray:
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def distinct_counts(values: FloatArray) -> IntArray:
    """For each column, not counting NaN."""
    return np.asarray((np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0) + 1)


def centred(values: FloatArray) -> FloatArray:
    """With NaN at the column's mean, which is then zero."""
    means = np.nansum(values, axis=0) / np.maximum(1, (~np.isnan(values)).sum(axis=0))
    return np.nan_to_num(values - means)


def explained_share(levels: np.ndarray, outcome: FloatArray) -> float:
    """The share of a centred outcome's variance between levels, less what chance gives."""
    codes = pd.factorize(levels, use_na_sentinel=False)[0]
    sizes = np.bincount(codes)
    between = sum((np.bincount(codes, column) ** 2 / sizes).sum() for column in outcome.T)
    left = 1 - between / max((outcome**2).sum(), np.finfo(float).tiny)
    return float(1 - left * (len(codes) - 1) / max(1, len(codes) - len(sizes)))


def usual_size(errors: FloatArray) -> float:
    """The size that nine errors in ten stay within, which a few wrong cells do not move."""
    return float(np.quantile(np.abs(errors), 0.9))
