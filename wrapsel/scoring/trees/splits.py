"""Histograms of gradients, and the best split that they show."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.jit import exact_kernel

Bins = NDArray[np.uint8]
"""Rows x columns."""
Rows = NDArray[np.uint32]
Mask = NDArray[np.bool_]

MISSING_BIN = 0
BINS, CATEGORICAL, SIGN, MAY_SPLIT = range(4)
"""What `kinds` holds for each column. The sign is that of a monotone constraint."""
PENALTY = 1.0
# As in LightGBM, a level's mean gradient is shrunk as by this many rows before levels are sorted.
_LEVEL_PRIOR = 10
_LUCK_OF_A_LEVEL = 2 / np.pi


@exact_kernel
def fill_histogram(
    histogram: FloatArray,
    bins: Bins,
    rows: Rows,
    start: int,
    stop: int,
    columns: Rows,
    gradients: FloatArray,
) -> None:
    """Columns x bins x (gradient, hessian), over `rows[start:stop]`."""
    histogram[:] = 0
    # As complex numbers, a row's two figures are added in one instruction.
    cells, pairs = histogram.ravel().view(np.complex128), gradients.ravel().view(np.complex128)
    flat, stride, width = bins.ravel(), np.uint64(bins.shape[1]), np.uint64(histogram.shape[1])
    takes_all = len(columns) == bins.shape[1]
    for at in range(np.uint64(start), np.uint64(stop)):
        row = np.uint64(rows[at])
        pair, first = pairs[row], row * stride
        if takes_all:
            for place in range(stride):
                cells[place * width + flat[first + place]] += pair
        else:
            for place in range(np.uint64(len(columns))):
                cells[place * width + flat[first + columns[place]]] += pair


@exact_kernel
def best_split(
    histogram: FloatArray,
    columns: Rows,
    kinds: IntArray,
    sums: tuple[float, float, float, float],
    least: float,
    order: Rows,
    keys: FloatArray,
    goes_left: Mask,
    surplus: FloatArray,
) -> tuple[float, int, float, float, float]:
    """The gain, the column, the left side's sums, and the luck in that gain. `goes_left` is set.

    `sums` are the node's gradient, its hessian, the hessian of a row, and the gain to expect of a
    split at random. `surplus` adds up each column's own best gain beyond luck, in units of that.
    """
    total, mass, per_row, noise = sums
    parent = total * total / (mass + PENALTY)
    best, best_column, best_gradient, best_hessian = 0.0, -1, 0.0, 0.0
    best_luck = 0.0
    for place in range(len(columns)):
        column, cells = columns[place], histogram[place]
        count, is_categorical, sign = (
            kinds[column, BINS],
            kinds[column, CATEGORICAL],
            kinds[column, SIGN],
        )
        used = 0
        for cell in range(1 - is_categorical, count):
            if cells[cell, 1] > 1e-9 * mass:
                at = used
                if is_categorical:
                    key = (cells[cell, 0] - total * cells[cell, 1] / mass) / (
                        cells[cell, 1] + _LEVEL_PRIOR * per_row
                    )
                    while at and keys[at - 1] > key:
                        keys[at], order[at] = keys[at - 1], order[at - 1]
                        at -= 1
                    keys[at] = key
                order[at] = cell
                used += 1
        has_missing = not is_categorical and cells[MISSING_BIN, 1] > 1e-9 * mass
        top, top_cut, top_side, top_gradient, top_hessian = parent, -1, 0, 0.0, 0.0
        for side in range(1 + has_missing):  # missing values go right, and then left
            gradient, hessian = side * cells[MISSING_BIN, 0], side * cells[MISSING_BIN, 1]
            for cut in range(used):
                gradient += cells[order[cut], 0]
                hessian += cells[order[cut], 1]
                if mass - hessian < least:
                    break
                left, right, rest = hessian + PENALTY, mass - hessian + PENALTY, total - gradient
                scaled = gradient * gradient * right + rest * rest * left
                if (
                    scaled > top * left * right
                    and hessian >= least
                    and sign * (gradient * right - rest * left) >= 0
                ):
                    top, top_cut, top_side = scaled / (left * right), cut, side
                    top_gradient, top_hessian = gradient, hessian
        if top_cut < 0:
            continue
        # The best of many cuts gains something by luck alone, and sorted levels far more.
        cuts = max(1, used - 1 + has_missing)
        luck = fair = np.log(cuts)
        if is_categorical:
            fair = max(luck, _LUCK_OF_A_LEVEL * (cuts - 1))
            luck = fair + 2 * np.sqrt(cuts - 1)
        handicap = fair - np.log(cuts)  # a category competes as a number of as many values would
        gain = top - parent - noise * handicap
        surplus[column] += (top - parent) / noise - 1 - luck
        if gain > best and kinds[column, MAY_SPLIT]:
            best, best_column, best_luck = gain, column, luck - handicap
            best_gradient, best_hessian = top_gradient, top_hessian
            goes_left[:] = False
            if is_categorical:
                for cut in range(top_cut + 1):
                    goes_left[order[cut]] = True
            else:
                for cell in range(order[top_cut] + 1):
                    goes_left[cell] = True
                goes_left[MISSING_BIN] = top_side if has_missing else 2 * top_hessian > mass
    return best, best_column, best_gradient, best_hessian, best_luck


@exact_kernel
def partition(
    rows: Rows, spare: Rows, start: int, stop: int, bins: Bins, column: int, goes_left: Mask
) -> Any:
    """Keeps the rows' order on each side, and gives the place where the right side starts."""
    left, right, one = np.uint64(start), np.uint64(0), np.uint64(1)
    flat, stride, first = bins.ravel(), np.uint64(bins.shape[1]), np.uint64(column)
    for at in range(np.uint64(start), np.uint64(stop)):
        row = rows[at]
        is_left = np.uint64(goes_left[flat[row * stride + first]])
        rows[left], spare[right] = row, row
        left += is_left
        right += one - is_left
    for at in range(right):
        rows[left + at] = spare[at]
    return np.int64(left)
