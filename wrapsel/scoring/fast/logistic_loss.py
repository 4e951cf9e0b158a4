"""Passes over the rows for logistic regression, in chunks that stay in the first-level cache.

Class 0 has logit 0, so K classes have K - 1 logits, and two classes are no special case.
Coefficient j * (K - 1) + m belongs to column j and class m + 1. Row offsets are unsigned,
since a test for negative indices would keep the loops from being vectorised.
"""

from math import factorial
from typing import NamedTuple

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.jit import exact_kernel, finite_kernel, kernel

CHUNK = 512
_TAYLOR = tuple(1 / factorial(power) for power in range(10, -1, -1))


class Task(NamedTuple):
    """One fold's training problem."""

    values: FloatArray
    """Columns x rows; the last column is the intercept's."""
    squares: FloatArray
    labels: FloatArray
    weights: FloatArray
    total_weight: float
    penalty: FloatArray
    """The penalty is b @ penalty @ b / 2 for the coefficients b of each real column."""


@finite_kernel
def _exp(x: float) -> float:
    """Good to 12 digits for |x| <= 700. Unlike libm's, it vectorises."""
    x = min(max(x, -700.0), 700.0)
    power = np.floor(x * 1.4426950408889634 + 0.5)
    rest, series = x - power * 0.6931471805599453, 0.0
    for term in _TAYLOR:
        series = series * rest + term
    bits = np.float64(power + (2.0**52 + 1023)).view(np.int64) << 52
    return series * np.int64(bits).view(np.float64)


@exact_kernel
def predict(values: FloatArray, columns: IntArray, beta: FloatArray, logits: FloatArray) -> None:
    for output in range(len(logits)):
        for row in range(np.uintp(values.shape[1])):
            logits[output, row] = 0.0
        for at in range(len(columns)):
            column, coefficient = columns[at], beta[at * len(logits) + output]
            for row in range(np.uintp(values.shape[1])):
                logits[output, row] += coefficient * values[column, row]


@kernel
def _logits(
    values: FloatArray, columns: IntArray, beta: FloatArray, start: int, count: int, out: FloatArray
) -> None:
    """Four columns at a time, so that each sum is loaded and stored a quarter as often."""
    outputs, last, first = len(out), len(columns) - 1, np.uintp(start)
    for output in range(outputs):
        for row in range(np.uintp(count)):
            out[output, row] = 0.0
    for at in range(0, last + 1, 4):
        c0, c1 = columns[at], columns[min(at + 1, last)]
        c2, c3 = columns[min(at + 2, last)], columns[min(at + 3, last)]
        for output in range(outputs):
            b0 = beta[at * outputs + output]
            b1 = beta[(at + 1) * outputs + output] if at + 1 <= last else 0.0
            b2 = beta[(at + 2) * outputs + output] if at + 2 <= last else 0.0
            b3 = beta[(at + 3) * outputs + output] if at + 3 <= last else 0.0
            for row in range(np.uintp(count)):
                i = first + np.uintp(row)
                pair = b0 * values[c0, i] + b1 * values[c1, i]
                out[output, row] += pair + b2 * values[c2, i] + b3 * values[c3, i]


@kernel
def _add_dots(
    values: FloatArray, columns: IntArray, start: int, count: int, by: FloatArray, out: FloatArray
) -> None:
    """Add the product of each column with each row of `by`."""
    outputs, last, first = len(by), len(columns) - 1, np.uintp(start)
    for at in range(0, last + 1, 4):
        c0, c1 = columns[at], columns[min(at + 1, last)]
        c2, c3 = columns[min(at + 2, last)], columns[min(at + 3, last)]
        for output in range(outputs):
            s0 = s1 = s2 = s3 = 0.0
            for row in range(np.uintp(count)):
                i, factor = first + np.uintp(row), by[output, row]
                s0 += factor * values[c0, i]
                s1 += factor * values[c1, i]
                s2 += factor * values[c2, i]
                s3 += factor * values[c3, i]
            sums = (s0, s1, s2, s3)
            for offset in range(min(4, last + 1 - at)):
                out[(at + offset) * outputs + output] += sums[offset]


@finite_kernel
def _to_probabilities(chunk: FloatArray, count: int, spare: FloatArray) -> None:
    rows = np.uintp(count)
    if len(chunk) == 1:
        for row in range(rows):
            chunk[0, row] = 1 / (1 + _exp(-chunk[0, row]))
        return
    top, total = spare[0], spare[1]
    for row in range(rows):
        top[row] = 0.0
    for output in range(len(chunk)):
        for row in range(rows):
            top[row] = abs(max(top[row], chunk[output, row]))  # abs avoids a masked store
    for row in range(rows):
        total[row] = _exp(-top[row])
    for output in range(len(chunk)):
        for row in range(rows):
            chunk[output, row] = _exp(chunk[output, row] - top[row])
            total[row] += chunk[output, row]
    for row in range(rows):
        total[row] = 1 / total[row]
    for output in range(len(chunk)):
        for row in range(rows):
            chunk[output, row] *= total[row]


@kernel
def gradient(task: Task, columns: IntArray, beta: FloatArray, out: FloatArray) -> None:
    values, labels, weights, outputs = task.values, task.labels, task.weights, len(task.penalty)
    chunk, spare = np.empty((outputs, CHUNK)), np.empty((2, CHUNK))
    for at in range(len(columns)):
        for output in range(outputs):
            slope = 0.0
            for other in range(outputs if columns[at] < len(values) - 1 else 0):
                slope += task.penalty[output, other] * beta[at * outputs + other]
            out[at * outputs + output] = slope
    for start in range(0, len(labels), CHUNK):
        count = min(CHUNK, len(labels) - start)
        _logits(values, columns, beta, start, count, chunk)
        _to_probabilities(chunk, count, spare)
        for output in range(outputs):
            label = output + 1.0
            for row in range(np.uintp(count)):
                i = np.uintp(start) + np.uintp(row)
                chunk[output, row] = weights[i] * (chunk[output, row] - (labels[i] == label))
        _add_dots(values, columns, start, count, chunk, out)


@kernel
def linearise(task: Task, columns: IntArray, beta: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The probabilities at `beta`, and the weighted working response of a Newton step from it."""
    labels, weights, outputs = task.labels, task.weights, len(task.penalty)
    chances, response = np.empty((outputs, len(labels))), np.empty((outputs, len(labels)))
    chunk, spare = np.empty((outputs, CHUNK)), np.empty((2, CHUNK))
    for start in range(0, len(labels), CHUNK):
        count, first = min(CHUNK, len(labels) - start), np.uintp(start)
        _logits(task.values, columns, beta, start, count, chunk)
        for output in range(outputs):
            for row in range(np.uintp(count)):
                response[output, first + np.uintp(row)] = chunk[output, row]
        _to_probabilities(chunk, count, spare)
        for row in range(count):
            i, expected = start + row, 0.0
            for output in range(outputs):
                expected += chunk[output, row] * response[output, i]
            for output in range(outputs):
                chance = chances[output, i] = chunk[output, row]
                pull = chance * (response[output, i] - expected - 1) + (labels[i] == output + 1)
                response[output, i] = weights[i] * pull
    return chances, response


@kernel
def add_hessian_rows(
    task: Task, chances: FloatArray, columns: IntArray, known: int, hessian: FloatArray
) -> None:
    """Add the lower triangle of the Hessian, for the columns after the first `known`."""
    values, weights, outputs = task.values, task.weights, len(chances)
    scaled, dots = np.empty((1, CHUNK)), np.empty(len(columns))
    for start in range(0, len(weights), CHUNK):
        count = min(CHUNK, len(weights) - start)
        for at in range(known, len(columns)):
            column = columns[at]
            for a in range(outputs):
                for b in range(a + 1):
                    same = 1.0 if a == b else 0.0
                    for row in range(np.uintp(count)):
                        i = np.uintp(start) + np.uintp(row)
                        curvature = weights[i] * chances[a, i] * (same - chances[b, i])
                        scaled[0, row] = curvature * values[column, i]
                    for other in range(at + 1):
                        dots[other] = 0.0
                    if start == 0 and column < len(values) - 1:
                        dots[at] = task.penalty[a, b]
                    _add_dots(values, columns[: at + 1], start, count, scaled, dots)
                    for other in range(at + 1):
                        hessian[at * outputs + a, other * outputs + b] += dots[other]
                        if a != b:
                            hessian[at * outputs + b, other * outputs + a] += dots[other]
