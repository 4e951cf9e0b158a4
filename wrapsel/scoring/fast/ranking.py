"""AUC and average precision for many score vectors against one set of labels."""

import numpy as np

from wrapsel.records.objective import FloatArray
from wrapsel.scoring.fast.jit import exact_kernel


def sorted_side(scores: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """One side's scores, each row sorted upwards, and the weights in that order.

    Equal weights need no order, so one row serves all, and the far quicker plain sort does.
    """
    if not np.ptp(weights):
        scores.sort()
        return scores, weights[None]
    orders = scores.argsort()
    return np.take_along_axis(scores, orders, axis=1), weights[orders]


@exact_kernel
def curve_areas(
    positives: FloatArray,
    positive_weights: FloatArray,
    negatives: FloatArray,
    negative_weights: FloatArray,
    roc: bool,
) -> FloatArray:
    """Merge each row's two sorted sides from the top, taking tied scores together."""
    areas = np.full(len(positives), np.nan)
    for subset in range(len(positives)):
        ups, up_weights = positives[subset], positive_weights[subset % len(positive_weights)]
        downs, down_weights = negatives[subset], negative_weights[subset % len(negative_weights)]
        up, down = len(ups) - 1, len(downs) - 1
        if np.isnan(ups[up]) or np.isnan(downs[down]):
            continue
        area = hits = misses = 0.0
        total_misses = down_weights.sum()
        while up >= 0:
            score, gained, tied = ups[up], 0.0, 0.0
            while down >= 0 and downs[down] > score:
                misses += down_weights[down]
                down -= 1
            while down >= 0 and downs[down] == score:
                tied += down_weights[down]
                down -= 1
            while up >= 0 and ups[up] == score:
                gained += up_weights[up]
                up -= 1
            hits += gained
            misses += tied
            if roc:
                area += gained * (total_misses - misses + tied / 2)
            elif hits > 0:
                area += gained * hits / (hits + misses)
        areas[subset] = area / (hits * total_misses if roc else hits)
    return areas
