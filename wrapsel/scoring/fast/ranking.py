"""AUC and average precision for many score vectors against one set of labels."""

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.jit import exact_kernel


@exact_kernel
def curve_areas(
    scores: FloatArray, orders: IntArray, positive: FloatArray, negative: FloatArray, roc: bool
) -> FloatArray:
    """Walk each row of scores from the top, taking tied scores together.

    `orders` sorts each row upwards; `positive` and `negative` split each test row's weight.
    """
    areas = np.empty(len(scores))
    for subset in range(len(scores)):
        score, order = scores[subset], orders[subset]
        area = hits = misses = hits_before = misses_before = 0.0
        for rank in range(len(order) - 1, -1, -1):
            row = np.uintp(order[rank])
            hits += positive[row]
            misses += negative[row]
            if rank > 0 and score[np.uintp(order[rank - 1])] == score[row]:
                continue
            if roc:
                area += (misses - misses_before) * (hits + hits_before)
            elif hits > 0:
                area += (hits - hits_before) * hits / (hits + misses)
            hits_before, misses_before = hits, misses
        areas[subset] = area / (2 * hits * misses if roc else hits)
    return areas
