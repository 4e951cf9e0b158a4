"""Nogueira's stability index (Nogueira, Sechidis and Brown, JMLR 18, 2018)."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wrapsel.errors import SettingsError


class StabilityIndex(NamedTuple):
    """1 when every run chose the same features, and about 0 when they chose at random."""

    value: float
    low: float
    high: float


def stability_index(chosen: ArrayLike, confidence: float = 0.95) -> StabilityIndex:
    """The index and its asymptotic interval, from a boolean matrix of runs x features.

    Runs that all keep everything, or nothing, agree: their index is 1.
    """
    runs = np.asarray(chosen, dtype=float)
    if runs.ndim != 2 or len(runs) < 2:
        raise SettingsError("Stability needs the selections of at least two runs, one to a row.")
    if not 0 < confidence < 1:
        raise SettingsError(f"confidence lies between 0 and 1, such as 0.95; not {confidence!r}.")
    n_runs, n_features = runs.shape
    frequency, shares, share = runs.mean(axis=0), runs.mean(axis=1), runs.mean()
    by_chance = share * (1 - share)
    if by_chance == 0:
        return StabilityIndex(1.0, 1.0, 1.0)
    value = float(1 - runs.var(axis=0, ddof=1).mean() / by_chance)
    overlap = runs @ frequency / n_features - shares * share
    influence = (overlap + value / 2 * (2 * share * shares - shares - share + 1)) / by_chance
    error = float(2 * np.sqrt(influence.var() / n_runs))
    margin = NormalDist().inv_cdf((1 + confidence) / 2) * error
    return StabilityIndex(value, value - margin, min(1.0, value + margin))
