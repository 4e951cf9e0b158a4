"""One scale for every test: evidence, which is minus the logarithm of the p-value."""

import numpy as np
from scipy.special import chdtrc, gammaln
from scipy.stats import false_discovery_control

LEVEL = 0.01


def chi2_evidence(statistic: np.ndarray, df: np.ndarray | float) -> np.ndarray:
    """Finite even where the p-value underflows. NaN without degrees of freedom."""
    half, shape = np.maximum(statistic, 0) / 2, np.where(df > 0, df, np.nan) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        tail = chdtrc(2 * shape, 2 * half)
        far = half - shape * np.log(half) + gammaln(shape) + np.log(half - shape + 1)
        return np.where(tail > 1e-300, -np.log(tail), far)


def explained_statistic(share: np.ndarray, df: np.ndarray, rows: np.ndarray | float) -> np.ndarray:
    """Bartlett's chi-square for a share of variance explained: the F test, on an additive scale."""
    return -np.maximum(rows - 2 - df / 2, 1e-6) * np.log1p(-np.clip(share, 0, 1 - 1e-15))


def discoveries(evidence: np.ndarray) -> np.ndarray:
    """The tests that pass Benjamini and Hochberg's rule, at a false discovery rate of LEVEL."""
    return false_discovery_control(np.exp(-np.nan_to_num(evidence))) < LEVEL
