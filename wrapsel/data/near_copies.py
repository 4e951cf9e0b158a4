"""Rows that are one record measured or saved again, with small differences."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from wrapsel.data.fingerprints import Fingerprints
from wrapsel.data.matrix import as_numbers, is_categorical
from wrapsel.data.wild import column_limits
from wrapsel.records.objective import FloatArray, IntArray

# Copies are this many times nearer to each other than to any other row.
_JUMP = 3
_MOST_COPIES = 30
# A projection this narrow keeps such a jump, and lets a tree find the neighbours.
_DIMENSIONS = 12
_MOST_COLUMNS = 48
_PROBES = 400
_SCALED_ON = 20_000


def near_copies(
    frame: pd.DataFrame,
    content: Sequence[str],
    target: pd.Series,
    units: Fingerprints,
    records: IntArray,
) -> tuple[IntArray, IntArray]:
    """Pairs of rows to keep on one side. There are none unless copies give each other away.

    Rows lie close by chance too. So a sample must first show that a row's target is much more
    like its copy's than like that of the nearest row beyond its copies. `records` holds
    one row for each distinct record, in the order of their fingerprints, which is a random one.
    """
    none = np.empty(0, np.intp), np.empty(0, np.intp)
    columns = sorted(content)[:: -(-len(content) // _MOST_COLUMNS) or 1]
    if len(records) <= _MOST_COPIES + 1 or is_categorical(frame[columns]).all():
        return none
    points, units = _projected(frame[columns].iloc[records]), units[records]
    probes = np.arange(min(_PROBES, len(records)))
    finder = NearestNeighbors(n_neighbors=_MOST_COPIES + 2, algorithm="brute").fit(points)
    neighbours = finder.kneighbors(points[probes], return_distance=False)
    distances = np.linalg.norm(points[neighbours] - points[probes, None], axis=2)
    sizes = _cluster_sizes(distances)
    found = np.flatnonzero(sizes > 1)
    found = found[units[neighbours[found, sizes[found] - 1]] != units[found]]
    copies, others = neighbours[found, sizes[found] - 1], neighbours[found, sizes[found]]
    if not _give_away(target.iloc[records], found, copies, others):
        return none
    reach = _JUMP**2 * np.quantile(distances[found, sizes[found] - 1], 0.9)
    distances, neighbours = KDTree(points).query(
        points, _MOST_COPIES + 2, distance_upper_bound=reach
    )
    sizes = _cluster_sizes(np.minimum(distances, reach))
    rows, places = np.nonzero(np.arange(_MOST_COPIES + 2) < sizes[:, None])
    return records[rows], records[neighbours[rows, places]]


def _projected(frame: pd.DataFrame) -> FloatArray:
    """Standardised numbers, and a random direction for each level."""
    points = np.zeros((len(frame), _DIMENSIONS))
    random, categorical = np.random.default_rng(0), is_categorical(frame)
    for _, column in frame.loc[:, categorical].items():
        directions = random.normal(size=(len(column.cat.categories) + 1, _DIMENSIONS))
        points += directions[column.cat.codes.to_numpy()]
    values = as_numbers(frame.loc[:, ~categorical])
    low, high = column_limits(values[:_SCALED_ON])
    values = (values.clip(low, high, out=values) - low) / np.where(high > low, high - low, 1)
    values[np.isnan(values)] = 0.5
    values -= values.mean(axis=0)
    spread = np.maximum(values.std(axis=0), np.finfo(float).eps)[:, None]
    return np.asarray(points + values @ (random.normal(size=(len(spread), _DIMENSIONS)) / spread))


def _cluster_sizes(distances: FloatArray) -> IntArray:
    """How many of each row's neighbours, itself first, stand before the last jump in distance."""
    jumps = (distances[:, 1:] >= _JUMP * distances[:, :-1]) & (distances[:, :-1] > 0)
    return np.where(jumps.any(axis=1), jumps.shape[1] - jumps[:, ::-1].argmax(axis=1), 1)


def _give_away(target: pd.Series, rows: IntArray, copies: IntArray, others: IntArray) -> bool:
    labelled = isinstance(target.dtype, pd.CategoricalDtype)
    y = (target.cat.codes if labelled else target.rank()).to_numpy(dtype=float)
    near, far = (
        1.0 * (y[rows] != y[at]) if labelled else np.abs(y[rows] - y[at]) for at in (copies, others)
    )
    saved = far - near
    return bool(near.sum() < far.sum() / 2 and saved.sum() > 3 * np.linalg.norm(saved))
