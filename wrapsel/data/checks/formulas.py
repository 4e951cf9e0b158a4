"""The few columns whose sum, product or ratio is the target."""

import numpy as np

from wrapsel.data.checks.sampling import centred, usual_size
from wrapsel.records.objective import FloatArray

FEWEST_ROWS = 20
# Shares of the target's spread that a formula may leave. Many fair tables are close to a weighted
# sum, so that must be exact but for rounding. Chance gives no product of whole powers.
_EXACT = 0.001
NEAR = 0.025
_MOST_COMBINED = 6
_MOST_MULTIPLIED = 3
_PURSUIT_STEPS = 20


def summands(values: FloatArray, y: FloatArray) -> list[int]:
    """The columns whose weighted sum is the target, if there are such."""
    return _combination(values, y, _MOST_COMBINED, _EXACT)


def factors(values: FloatArray, y: FloatArray) -> list[int]:
    """The columns whose product or ratio is the target: a sum of their logarithms."""
    values, y = np.abs(values[y != 0]), np.log(np.abs(y[y != 0]))
    if len(y) < FEWEST_ROWS:
        return []
    logs = np.log(np.where(values > 0, values, np.nan))
    columns = _combination(logs, y, _MOST_MULTIPLIED, NEAR)
    if len(columns) < 2:
        return []
    complete = ~np.isnan(logs[:, columns]).any(axis=1)
    logs, y = logs[:, columns][complete], y[complete]
    residual = y - logs @ robust_fit(logs, y)[0].round()
    return columns if left_over(residual - np.median(residual), y) < NEAR else []


def robust_fit(values: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Least squares' weights and predictions, fitted again without the rows that it missed."""
    spread = np.maximum(values.std(axis=0), np.finfo(float).tiny)
    design = np.column_stack([centred(values) / spread, np.ones(len(y))])
    close = np.ones(len(y), dtype=bool)
    for _ in range(4):
        weights = np.linalg.lstsq(design[close], y[close])[0]
        residual = y - design @ weights
        close = np.abs(residual) <= usual_size(residual)
    return weights[:-1] / spread, design @ weights


def left_over(residual: FloatArray, y: FloatArray) -> float:
    """The usual error over the target's usual spread, on the rows away from its median.

    A target that is mostly zero is then not given away by a column that is mostly zero.
    """
    spread = y - np.median(y)
    if (away := spread != 0).sum() < FEWEST_ROWS / 2:
        return np.inf
    return max(usual_size(residual), usual_size(residual[away])) / usual_size(spread[away])


def _combination(values: FloatArray, y: FloatArray, most: int, tolerance: float) -> list[int]:
    def holds(columns: list[int]) -> bool:
        complete = ~np.isnan(values[:, columns]).any(axis=1)
        if complete.sum() < FEWEST_ROWS or not columns:
            return False
        predicted = robust_fit(values[:, columns][complete], y[complete])[1]
        return left_over(y[complete] - predicted, y[complete]) < tolerance

    scaled = centred(values)
    scaled /= np.maximum(np.linalg.norm(scaled, axis=0), np.finfo(float).tiny)
    shortlist = _pursued(scaled, y - y.mean(), min(_PURSUIT_STEPS, len(y) // 4))
    if not shortlist:
        return []
    weights = np.abs(np.linalg.lstsq(scaled[:, shortlist], y - y.mean())[0])
    columns = [shortlist[at] for at in np.argsort(-weights)[:most]]
    if not holds(columns):
        return []
    for column in reversed(columns.copy()):
        if holds([other for other in columns if other != column]):
            columns.remove(column)
    return sorted(columns)


def _pursued(scaled: FloatArray, residual: FloatArray, steps: int) -> list[int]:
    """Forward least squares, which also finds the difference of two nearly equal columns."""
    basis = np.empty((len(residual), 0))
    left, enough = (scaled**2).sum(axis=0), _EXACT**2 * (residual @ residual)
    chosen: list[int] = []
    while len(chosen) < steps and (left > 1e-10).any() and residual @ residual > enough:
        gains = np.where(left > 1e-10, (residual @ scaled) ** 2 / np.maximum(left, 1e-10), -1)
        chosen.append(int(gains.argmax()))
        direction = scaled[:, chosen[-1]] - basis @ (scaled[:, chosen[-1]] @ basis)
        direction /= np.linalg.norm(direction)
        basis = np.column_stack([basis, direction])
        left = left - (direction @ scaled) ** 2
        residual = residual - direction * (direction @ residual)
    return chosen
