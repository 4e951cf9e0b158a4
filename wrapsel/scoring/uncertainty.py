"""The standard error and interval of any metric."""

from collections.abc import Callable

import numpy as np
from scipy import stats

from wrapsel.records.manifest import Estimate
from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.metric import Metric

_JACKKNIFE_BLOCKS = 20


def jackknife_error(statistic: Callable[[IntArray], float], blocks: IntArray) -> float:
    """The jackknife over blocks of rows, which suits any metric and keeps groups whole."""
    left_out = np.array([statistic(np.flatnonzero(blocks != block)) for block in np.unique(blocks)])
    left_out = left_out[np.isfinite(left_out)]
    return float(np.sqrt((len(left_out) - 1) * left_out.var())) if len(left_out) > 1 else np.inf


def jackknife_blocks(units: np.ndarray, time: FloatArray | None) -> IntArray:
    """Blocks that are close to independent: whole units, or stretches of time."""
    position = np.unique(units if time is None else time, return_inverse=True)[1]
    if position.max() < 2:
        position = np.arange(len(units))
    return np.asarray(position * _JACKKNIFE_BLOCKS // (position.max() + 1))


def estimate(metric: Metric, score: float, error: float, blocks: int) -> Estimate:
    """A score with its 95% interval, within the metric's own bounds."""
    reach = float(stats.t.ppf(0.975, max(1, blocks - 1))) * error
    ceiling = metric.perfect if metric.perfect in (0, 1) and score <= metric.perfect else np.inf
    return Estimate(score=score, low=score - reach, high=min(score + reach, ceiling))
