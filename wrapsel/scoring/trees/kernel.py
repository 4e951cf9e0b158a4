"""Gradient boosting that keeps no model: it fits some rows and predicts the others as it goes."""

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.jit import exact_kernel
from wrapsel.scoring.trees.splits import (
    BINS,
    PENALTY,
    Bins,
    Rows,
    best_split,
    fill_histogram,
    partition,
)

SQUARED, LOGISTIC, SOFTMAX, POISSON = range(4)
GAIN, EVIDENCE, SURPLUS = range(3)
_LONGEST_STEP = 3.0


@exact_kernel
def _differentiate(
    loss: int,
    raw: FloatArray,
    y: FloatArray,
    weights: FloatArray,
    direction: FloatArray,
    gradients: FloatArray,
    chances: FloatArray,
) -> None:
    """Several classes share one tree, which splits along one `direction` among them."""
    for row in range(len(y)):
        if loss == SQUARED:
            gradient, hessian = raw[row, 0] - y[row], 1.0
        elif loss == LOGISTIC:
            chance = 1.0 / (1.0 + np.exp(np.float32(-raw[row, 0])))
            gradient, hessian = chance - y[row], chance * (1.0 - chance)
        elif loss == POISSON:
            hessian = np.exp(raw[row, 0])
            gradient = hessian - y[row]
        else:
            total, mean, square = 0.0, 0.0, 0.0
            for label in range(raw.shape[1]):
                total += raw[row, label]
            for label in range(raw.shape[1]):
                chances[row, label] = chance = raw[row, label] / total
                mean += chance * direction[label]
                square += chance * direction[label] ** 2
            gradient, hessian = mean - direction[int(y[row])], square - mean * mean
        gradients[row, 0], gradients[row, 1] = (
            gradient * weights[row],
            (hessian + 1e-6) * weights[row],
        )


@exact_kernel
def _class_steps(
    steps: FloatArray,
    rows: Rows,
    start: int,
    stop: int,
    chances: FloatArray,
    y: FloatArray,
    weights: FloatArray,
    rate: float,
) -> None:
    """A leaf's Newton step for each class, as a factor of its odds."""
    steps[:] = 0
    for at in range(start, stop):
        row = rows[at]
        steps[0, int(y[row])] += weights[row]
        for label in range(chances.shape[1]):
            steps[0, label] -= weights[row] * chances[row, label]
            steps[1, label] += weights[row] * chances[row, label] * (1 - chances[row, label])
    for label in range(chances.shape[1]):
        step = steps[0, label] / (steps[1, label] + PENALTY)
        steps[0, label] = np.exp(rate * min(max(step, -_LONGEST_STEP), _LONGEST_STEP))


@exact_kernel
def boost(
    bins: Bins,
    kinds: IntArray,
    n_train: int,
    y: FloatArray,
    weights: FloatArray,
    loss: int,
    raw: FloatArray,
    plans: Rows,
    directions: FloatArray,
    leaves: int,
    rate: float,
    least_rows: int,
    gains: FloatArray,
) -> None:
    """Adds one tree for each row of `plans`, which lists the columns that it may use.

    The first `n_train` rows are fitted. `raw` holds every row's scores, or for several classes
    their odds, and is updated. `gains` gets three figures for each column: the gain of its splits,
    how far the best of them was beyond luck, and the sum of that over every node, split or not.
    """
    n_rows, width = len(y), kinds[:, BINS].max()
    gradients, chances = np.empty((n_rows, 2)), np.empty((n_rows * (loss == SOFTMAX), raw.shape[1]))
    histograms = np.empty((leaves, plans.shape[1], width, 2))
    rows, spare = np.empty(n_rows, np.uint32), np.empty(n_rows + 1, np.uint32)
    order, keys = np.empty(width, np.uint32), np.empty(width)
    # For each leaf: its training and other rows; its sums; its best split.
    spans, sums = np.empty((leaves, 4), np.int64), np.empty((leaves, 2))
    splits, split_columns = np.empty((leaves, 4)), np.empty(leaves, np.int64)
    goes_left, steps = np.empty((leaves, width), np.bool_), np.empty((2, raw.shape[1]))
    for tree in range(len(plans)):
        columns = plans[tree]
        _differentiate(
            loss,
            raw,
            y[: n_rows if loss == SOFTMAX else n_train],
            weights,
            directions[tree],
            gradients,
            chances,
        )
        sums[0], squares = 0, 0.0
        for row in range(n_rows):
            rows[row] = row
            if row < n_train:
                sums[0, 0] += gradients[row, 0]
                sums[0, 1] += gradients[row, 1]
                squares += gradients[row, 0] ** 2
        spans[0, 0], spans[0, 1], spans[0, 2], spans[0, 3] = 0, n_train, n_train, n_rows
        fill_histogram(histograms[0], bins, rows, 0, n_train, columns, gradients)
        count, changed, noise = 1, (0, 0), squares / sums[0, 1] + 1e-30
        while count < leaves:
            for leaf in range(changed[0], changed[1] + 1, max(1, changed[1] - changed[0])):
                size = spans[leaf, 1] - spans[leaf, 0]
                splits[leaf, 0] = 0
                if size >= 2 * least_rows:
                    per_row = sums[leaf, 1] / size
                    node = sums[leaf, 0], sums[leaf, 1], per_row, noise
                    (
                        splits[leaf, 0],
                        split_columns[leaf],
                        splits[leaf, 1],
                        splits[leaf, 2],
                        splits[leaf, 3],
                    ) = best_split(
                        histograms[leaf],
                        columns,
                        kinds,
                        node,
                        least_rows * per_row,
                        order,
                        keys,
                        goes_left[leaf],
                        gains[SURPLUS],
                    )
            old, new = 0, count
            for leaf in range(count):
                old = leaf if splits[leaf, 0] > splits[old, 0] else old
            if splits[old, 0] <= 0:
                break
            column = split_columns[old]
            for side in (0, 2):
                start, stop = spans[old, side], spans[old, side + 1]
                middle = partition(rows, spare, start, stop, bins, column, goes_left[old])
                spans[old, side + 1], spans[new, side], spans[new, side + 1] = middle, middle, stop
            for at in range(2):
                sums[old, at], sums[new, at] = (
                    splits[old, 1 + at],
                    sums[old, at] - splits[old, 1 + at],
                )
            small = new if spans[new, 1] - spans[new, 0] <= spans[old, 1] - spans[old, 0] else old
            gains[GAIN, column] += splits[old, 0]
            gains[EVIDENCE, column] = max(
                gains[EVIDENCE, column], splits[old, 0] / noise - splits[old, 3]
            )
            count, changed = count + 1, (old, new)
            if count < leaves:  # the smaller side is counted, and the larger is what is left
                fill_histogram(
                    histograms[new],
                    bins,
                    rows,
                    spans[small, 0],
                    spans[small, 1],
                    columns,
                    gradients,
                )
                whole, part = histograms[old].ravel(), histograms[new].ravel()
                for at in range(len(whole)):
                    rest = whole[at] - part[at]
                    whole[at], part[at] = (rest, part[at]) if small == new else (part[at], rest)
        for leaf in range(count):
            step = -sums[leaf, 0] / (sums[leaf, 1] + PENALTY)
            step = rate * (
                step if loss == SQUARED else min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
            )
            if loss == SOFTMAX:
                _class_steps(steps, rows, spans[leaf, 0], spans[leaf, 1], chances, y, weights, rate)
            for side in (0, 2):
                for at in range(spans[leaf, side], spans[leaf, side + 1]):
                    if loss == SOFTMAX:
                        for label in range(raw.shape[1]):
                            raw[rows[at], label] = chances[rows[at], label] * steps[0, label]
                    else:
                        raw[rows[at], 0] += step
