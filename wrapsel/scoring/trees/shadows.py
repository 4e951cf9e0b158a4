"""Measures every column against shuffled shadows of the table.

Small trees are grown on some columns. Each column, and each shadow, is then asked what it could
have gained at their nodes, and none of them is split on. So a column is measured by itself,
however many others say the same, and a column of noise stands no better than a shadow.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wrapsel.data.split import SplitRule
from wrapsel.records.objective import FloatArray, Fold, IntArray
from wrapsel.scoring.trees.bins import Binned
from wrapsel.scoring.trees.boosting import Boosted, Recipe
from wrapsel.scoring.trees.kernel import SURPLUS
from wrapsel.scoring.trees.splits import MAY_SPLIT

_TREES, _LEAVES = 8, 16
_BATCH = 256


class _Forest(NamedTuple):
    splitters: IntArray
    """For each tree, the columns that it may split on."""
    rate: float = 0.0


def against_shadows(
    table: Binned, known: IntArray, paired: IntArray, copies: int, random: np.random.Generator
) -> FloatArray:
    """Scores of the table and then of each copy, on one scale.

    The trees grow on the `known` columns, and on each `paired` one alone.
    """
    # A root alone shows a plain effect, and trees that learn nothing show redundant columns.
    # Trees that do learn show a weak column beside strong ones.
    forests = [_Forest(np.empty((1 if table.n_classes < 3 else _TREES, 0), dtype=np.intp))]
    if len(known):
        draws = random.random((_TREES, len(known))).argsort(axis=1)
        forests += [_Forest(known[draws[:, : math.ceil(len(known) / 2)]], it) for it in (0.0, 0.5)]
    forests += [_Forest(paired[:, None])] * bool(len(paired))
    orders = [np.arange(len(table.y)), *_shuffles(table.rule, copies, random)]
    gains = np.array([[_gains(table, forest, rows) for forest in forests] for rows in orders])
    # A column and its shadows are scaled together, so that none of them is favoured.
    scores = gains - np.median(gains, axis=0)
    kinds = np.unique(table.kinds, axis=0, return_inverse=True)[1]
    for kind in range(kinds.max() + 1):
        alike = scores[..., kinds == kind]
        spread = np.quantile(np.abs(alike), 0.75, axis=(0, 2), keepdims=True)
        scores[..., kinds == kind] = alike / (spread + 1)
    return np.asarray(scores.max(axis=1))


def _shuffles(rule: SplitRule, count: int, random: np.random.Generator) -> Iterator[IntArray]:
    """A group's or a period's rows stay together, as they may in a column of noise."""
    _, units, sizes = np.unique(rule.units, return_inverse=True, return_counts=True)
    n_rows = len(units)
    by_period = rule.time is not None and 2 * len(sizes) > n_rows
    order = np.argsort(rule.time if rule.time is not None and by_period else units, kind="stable")
    places, starts = np.argsort(order), sizes.cumsum() - sizes
    for _ in range(count):
        if by_period:
            yield np.roll(order, random.integers(n_rows // 10, n_rows - n_rows // 10))[places]
        else:
            donors = random.permutation(len(sizes))[units]
            yield order[starts[donors] + (places - starts[units]) % sizes[donors]]


def _gains(table: Binned, forest: _Forest, rows: IntArray) -> FloatArray:
    """Of the table's columns, with their values taken from these rows."""
    everyone = np.arange(len(table.y))
    model = Boosted(table, Fold(everyone, everyone[:0]))
    known, splitters = np.unique(forest.splitters, return_inverse=True)
    recipe, found = Recipe(len(splitters), forest.rate, _LEAVES), []
    for start in range(0, len(table.cells), _BATCH):
        batch = np.s_[start : start + _BATCH]
        cells = np.vstack([table.cells[known], table.cells[batch].take(rows, axis=1)])
        kinds = np.vstack([table.kinds[known], table.kinds[batch]])
        kinds[len(known) :, MAY_SPLIT] = 0
        asked = np.tile(np.arange(len(known), len(cells)), (len(splitters), 1))
        plans = np.sort(np.hstack([splitters, asked]), axis=1).astype(np.uint32)
        found.append(model.grow(cells, kinds, plans, recipe, model.start())[SURPLUS, len(known) :])
    return np.concatenate(found)
