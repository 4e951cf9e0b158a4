"""Fits many logistic regressions that lie near one known fit, the anchor.

Each starts at the minimum of the anchor's quadratic model, and goes on by L-BFGS with that model's
Hessian as the preconditioner. So a fit takes a few gradient passes, and no logarithm.
"""

from typing import NamedTuple

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.cholesky import factor, solve
from wrapsel.scoring.fast.jit import kernel, part_of_kernel
from wrapsel.scoring.fast.logistic_loss import Task, add_hessian_rows, gradient, linearise, predict

_TOLERANCE = 2e-6
"""On the last step, in logits. That step is still taken, so the error is far smaller."""
_LONGEST_STEP = 4.0
_STEPS_PER_HESSIAN = 14
_MOST_HESSIANS = 4
_LEAST_PIVOT = 1e-9
"""Curvature below this share of a column's scatter means collinear or separable."""


class Anchor(NamedTuple):
    """A quadratic model of the loss. It only sets how soon a fit converges, never where."""

    chances: FloatArray
    response: FloatArray
    slots: IntArray
    """For each column of the table, its place in `hessian` and `pull`, or -1."""
    hessian: FloatArray
    """Symmetric. The model's minimum on any columns solves hessian @ beta = pull on them."""
    pull: FloatArray


@kernel
def _dot(left: FloatArray, right: FloatArray) -> float:
    total = 0.0
    for at in range(len(left)):
        total += left[at] * right[at]
    return total


@kernel
def _add_scaled(target: FloatArray, scale: float, source: FloatArray) -> None:
    for at in range(len(target)):
        target[at] += scale * source[at]


@kernel
def quadratic_model(
    task: Task, anchor: Anchor, names: IntArray, columns: IntArray
) -> tuple[FloatArray, FloatArray]:
    """The Hessian's lower triangle and the pull. Leading columns come from the anchor's store."""
    outputs, known = len(task.penalty), 0
    size = len(columns) * outputs
    hessian, pull, sources = np.zeros((size, size)), np.empty(size), np.empty(size, np.uintp)
    while known < len(names) and anchor.slots[names[known]] >= 0:
        for output in range(outputs):
            sources[known * outputs + output] = anchor.slots[names[known]] * outputs + output
        known += 1
    stored = anchor.hessian
    for row in range(known * outputs):
        pull[row] = anchor.pull[sources[row]]
        for column in range(np.uintp(row + 1)):
            hessian[row, column] = stored[sources[row], sources[column]]
    for row in range(known * outputs, size):
        pull[row] = _dot(task.values[columns[row // outputs]], anchor.response[row % outputs])
    add_hessian_rows(task, anchor.chances, columns, known, hessian)
    return hessian, pull


@part_of_kernel
def _direction(
    lower: FloatArray, slope: FloatArray, moves: FloatArray, changes: FloatArray, out: FloatArray
) -> None:
    """L-BFGS's two loops, over the moves so far and the changes of gradient that they made."""
    shares = np.empty(len(moves))
    for at in range(len(out)):
        out[at] = -slope[at]
    for past in range(len(moves) - 1, -1, -1):
        shares[past] = _dot(moves[past], out) / _dot(moves[past], changes[past])
        _add_scaled(out, -shares[past], changes[past])
    solve(lower, len(out), out)
    for past in range(len(moves)):
        share = _dot(changes[past], out) / _dot(moves[past], changes[past])
        _add_scaled(out, shares[past] - share, moves[past])


@part_of_kernel
def _descend(
    task: Task, columns: IntArray, lower: FloatArray, squares: FloatArray, beta: FloatArray
) -> int:
    """Move `beta` towards the minimum. The number of passes, negated if they did not suffice."""
    size = len(beta)
    moves, changes = np.zeros((_STEPS_PER_HESSIAN, size)), np.zeros((_STEPS_PER_HESSIAN, size))
    slope, step, passes = np.empty(size), np.empty(size), 1
    gradient(task, columns, beta, slope)
    for done in range(_STEPS_PER_HESSIAN):
        _direction(lower, slope, moves[:done], changes[:done], step)
        length = 0.0
        for at in range(size):
            length += step[at] ** 2 * squares[at]
        if length < _TOLERANCE**2:
            _add_scaled(beta, 1.0, step)
            return passes
        _add_scaled(changes[done], -1.0, slope)
        before, after = _dot(slope, step), 0.0
        taken, share = 0.0, min(1.0, _LONGEST_STEP / np.sqrt(length))
        for _ in range(8):  # the loss is convex, so its slope alone shows an overshoot
            _add_scaled(beta, share - taken, step)
            gradient(task, columns, beta, slope)
            taken, after, passes = share, _dot(slope, step), passes + 1
            if after <= -0.5 * before:
                break
            share *= max(0.1, before / (before - after))
        if not after > before:
            break
        _add_scaled(moves[done], taken, step)
        _add_scaled(changes[done], 1.0, slope)
    return -passes


@part_of_kernel
def _fit(task: Task, anchor: Anchor, names: IntArray, columns: IntArray, beta: FloatArray) -> int:
    """The passes that it took to write the fit into `beta`, or 0 if there is no clear minimum."""
    size, passes = len(beta), 0
    squares, floors = np.empty(size), np.empty(size)
    lower, pull = quadratic_model(task, anchor, names, columns)
    for at in range(size):
        squares[at] = task.squares[columns[at // len(task.penalty)]]
        floors[at] = _LEAST_PIVOT * task.total_weight * squares[at]
        beta[at] = pull[at]
    for attempt in range(_MOST_HESSIANS):
        if attempt:
            lower = np.zeros((size, size))
            add_hessian_rows(task, linearise(task, columns, beta)[0], columns, np.intp(0), lower)
        if not factor(lower, size, floors):
            break
        if not attempt:
            solve(lower, size, beta)
        outcome = _descend(task, columns, lower, squares, beta)
        passes += abs(outcome)
        if outcome > 0:
            return passes
    return 0


@kernel
def fit_subsets(
    task: Task,
    anchor: Anchor,
    where: IntArray,
    listed: IntArray,
    starts: IntArray,
    n_intercepts: int,
    test: FloatArray,
) -> tuple[FloatArray, IntArray, FloatArray]:
    """Each subset's test logits and passes (0 for a failure), and the last one's coefficients."""
    count, outputs = len(starts) - 1, len(task.penalty)
    logits, passes = np.empty((count, outputs, test.shape[1])), np.empty(count, np.intp)
    beta = np.empty(0)
    for subset in range(count):
        width = n_intercepts + starts[subset + 1] - starts[subset]
        names, columns = np.empty(width, np.intp), np.empty(width, np.intp)
        for at in range(width):
            is_intercept = at < n_intercepts
            names[at] = (
                len(where) - 1 if is_intercept else listed[starts[subset] + at - n_intercepts]
            )
            columns[at] = where[names[at]]
        beta = np.empty(width * outputs)
        passes[subset] = _fit(task, anchor, names, columns, beta)
        predict(test, columns, beta, logits[subset])
    return logits, passes, beta
