"""Kernels that find each test row's nearest training rows, for many subsets.

A neighbour is one float, its key: the squared distance, with the training row's number in the
lowest bits. Keys sort as distances do, so keeping the best few takes only `min` and `max`.
Each kernel fills `keys`: test rows x (k + 1) x subsets, nearest first. The extra neighbour shows
whether the k-th is tied; it is exact whenever it lies within `slack` of the k-th.
"""

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.jit import finite_kernel

FAR = 1e300
_NOTHING = 1e-300
"""Above the key of any row at distance zero."""
_BUCKETS = 512
_ROWS_PER_ROUND = 12
_BLOCK = 32


@finite_kernel
def _key(distance: float, row: int, mask: int) -> float:
    return np.int64(np.float64(distance).view(np.int64) & ~mask | row).view(np.float64)


@finite_kernel
def _insert(best: FloatArray, subset: int, key: float) -> None:
    for rank in range(len(best)):
        held = best[rank, subset]
        best[rank, subset], key = min(held, key), max(held, key)


@finite_kernel
def _reach(best: FloatArray, subset: int, slack: float, floor: float) -> float:
    """The distance from which further rows can neither be neighbours nor reveal a tie."""
    kth = best[len(best) - 2, subset]
    return min(best[len(best) - 1, subset], kth + slack * (kth + floor))


@finite_kernel
def _add_squares(
    train: FloatArray, test: FloatArray, columns: IntArray, query: int, out: FloatArray
) -> None:
    for column in columns:
        values, centre = train[column], test[column, query]
        for row in range(len(out)):
            out[row] += (values[row] - centre) ** 2


@finite_kernel
def _zero(values: FloatArray) -> None:
    for at in range(len(values)):
        values[at] = 0.0


@finite_kernel
def _offer_all(distances: FloatArray, best: FloatArray, subset: int, mask: int) -> None:
    for start in range(0, len(distances), _BLOCK):
        block, worst, closer = distances[start : start + _BLOCK], best[len(best) - 1, subset], 0
        for at in range(len(block)):  # a count vectorises, where an early exit would not
            closer += block[at] < worst
        for at in range(len(block) if closer else 0):
            if block[at] < worst:
                _insert(best, subset, _key(block[at], start + at, mask))
                worst = best[len(best) - 1, subset]


@finite_kernel
def scan(
    train: FloatArray,
    test: FloatArray,
    columns: IntArray,
    starts: IntArray,
    mask: int,
    keys: FloatArray,
) -> None:
    """Unrelated subsets: measure every distance."""
    distances = np.empty(train.shape[1])
    for subset in range(len(starts) - 1):
        for query in range(len(keys)):
            _zero(distances)
            _add_squares(
                train, test, columns[starts[subset] : starts[subset + 1]], query, distances
            )
            _offer_all(distances, keys[query], subset, mask)


@finite_kernel
def scan_without(
    train: FloatArray,
    test: FloatArray,
    kept: IntArray,
    columns: IntArray,
    starts: IntArray,
    mask: int,
    keys: FloatArray,
) -> None:
    """All columns but one list: the sum before it plus the sum after it, so nothing cancels."""
    count, n_rows = len(starts) - 1, train.shape[1]
    after, before = np.zeros((count, n_rows)), np.empty(n_rows)
    for query in range(len(keys)):
        _zero(after[count - 1])
        for subset in range(count - 1, 0, -1):
            source, target = after[subset], after[subset - 1]
            for row in range(n_rows):
                target[row] = source[row]
            _add_squares(train, test, columns[starts[subset] : starts[subset + 1]], query, target)
        _zero(before)
        _add_squares(train, test, kept, query, before)
        for subset in range(count):
            distances = after[subset]
            for row in range(n_rows):
                distances[row] += before[row]
            _offer_all(distances, keys[query], subset, mask)
            _add_squares(train, test, columns[starts[subset] : starts[subset + 1]], query, before)


@finite_kernel
def along_line(
    values: FloatArray,
    order: IntArray,
    queries: FloatArray,
    query_order: IntArray,
    subset: int,
    mask: int,
    keys: FloatArray,
) -> None:
    """One column: walk outwards from the test row's place among the sorted training values."""
    place, last = 0, len(order) - 1
    for query in query_order:
        centre = queries[query]
        while place <= last and values[order[place]] < centre:
            place += 1
        left, right = place - 1, place
        for rank in range(keys.shape[1]):
            below, above = order[max(left, 0)], order[min(right, last)]
            down = _key((values[below] - centre) ** 2, below, mask) if left >= 0 else FAR
            up = _key((values[above] - centre) ** 2, above, mask) if right <= last else FAR
            keys[query, rank, subset] = min(down, up)
            left, right = left - (down < up), right + (down >= up)


@finite_kernel
def _roughly_sort(distances: FloatArray, order: IntArray, bounds: FloatArray) -> None:
    """A counting sort on the floats' leading bits. No row from i on is nearer than bounds[i]."""
    bits, ends, top = distances.view(np.int64), np.zeros(_BUCKETS + 1, np.intp), 0
    for row in range(len(bits)):
        top = max(top, bits[row])
    lowest = (top >> 49) - (_BUCKETS - 1)  # eight buckets for each doubling
    for row in range(len(bits)):
        ends[np.uintp(max((bits[row] >> 49) - lowest, 0) + 1)] += 1
    for bucket in range(_BUCKETS):
        ends[bucket + 1] += ends[bucket]
    edges = bounds.view(np.int64)
    for row in range(len(bits)):
        leading = bits[row] >> 49
        own = np.uintp(max(leading - lowest, 0))
        slot = np.uintp(ends[own])
        order[slot], edges[slot] = row, leading << 49 if own else 0
        ends[own] += 1


@finite_kernel
def _offer_to_all(
    values: FloatArray,
    centres: FloatArray,
    starts: IntArray,
    base: float,
    row: int,
    mask: int,
    offered: FloatArray,
    best: FloatArray,
) -> None:
    """Offer one training row to every subset, without a branch."""
    if len(values) == len(offered):
        for subset in range(len(offered)):
            offered[subset] = _key(base + (values[subset] - centres[subset]) ** 2, row, mask)
    else:
        for subset in range(len(offered)):
            distance = base
            for column in range(starts[subset], starts[subset + 1]):
                distance += (values[column] - centres[column]) ** 2
            offered[subset] = _key(distance, row, mask)
    for rank in range(len(best)):
        for subset in range(len(offered)):
            held, key = best[rank, subset], offered[subset]
            # Keys are positive. abs keeps LLVM from a masked store, which is slow on AMD.
            best[rank, subset], offered[subset] = abs(min(held, key)), max(held, key)


@finite_kernel
def extend(
    train: FloatArray,
    test: FloatArray,
    parent: IntArray,
    added_train: FloatArray,
    added_test: FloatArray,
    starts: IntArray,
    slack: float,
    floors: FloatArray,
    mask: int,
    keys: FloatArray,
) -> None:
    """The parent plus each list of added columns, which come as rows x columns.

    Adding columns brings no row nearer. So rows are visited in the parent's order, until the
    parent's distance alone rules them out: by all subsets in step while many go on, then singly.
    """
    count, n_rows = len(starts) - 1, train.shape[1]
    base, bounds, order = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows, np.intp)
    offered = np.empty(count)
    for query in range(len(keys)):
        best, centres, floor = keys[query], added_test[query], floors[query]
        _zero(base)
        _add_squares(train, test, parent, query, base)
        _roughly_sort(base, order, bounds)
        visited, going_on = 0, count
        while visited < n_rows and 4 * going_on >= count:
            for row in order[visited : visited + _ROWS_PER_ROUND]:
                _offer_to_all(
                    added_train[row], centres, starts, base[row], row, mask, offered, best
                )
            visited, going_on = visited + _ROWS_PER_ROUND, 0
            bound = max(bounds[min(visited, n_rows - 1)], _NOTHING)
            for subset in range(count):
                going_on += bound < _reach(best, subset, slack, floor)
        for subset in range(count):
            reach, first, stop = (
                _reach(best, subset, slack, floor),
                starts[subset],
                starts[subset + 1],
            )
            for place in range(np.uintp(visited), np.uintp(n_rows)):
                if bounds[place] >= reach or reach < _NOTHING:
                    break
                at = np.uintp(order[place])
                distance = base[at] + (added_train[at, first] - centres[first]) ** 2
                for column in range(first + 1, stop):
                    distance += (added_train[at, column] - centres[column]) ** 2
                if distance < reach:
                    _insert(best, subset, _key(distance, order[place], mask))
                    reach = _reach(best, subset, slack, floor)
