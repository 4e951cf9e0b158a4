"""How many features to keep."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wrapsel.errors import DataError, SettingsError
from wrapsel.records.objective import FloatArray
from wrapsel.search.margin import Margin, standard_error
from wrapsel.search.ties import best, slack


def size_bounds(wanted: Any, n_features: int) -> tuple[int, int]:
    """The smallest and largest size that a count, fraction, range or named rule allows.

    A count may exceed `n_features`: whether that is a fault is for the caller to say.
    """
    if wanted is None or isinstance(wanted, str):
        return 1, n_features
    ends = list(wanted) if isinstance(wanted, tuple | list) else [wanted, wanted]
    if len(ends) == 2:
        smallest, largest = (_count(end, n_features) for end in ends)
        if smallest <= largest:
            return smallest, largest
    raise SettingsError(f"A range of sizes is (smallest, largest), not {wanted!r}.")


def _count(wanted: Any, n_features: int) -> int:
    if isinstance(wanted, Integral):
        if int(wanted) >= 1:
            return int(wanted)
    elif isinstance(wanted, Real) and 0 < float(wanted) <= 1:
        return max(1, int(n_features * float(wanted)))
    raise SettingsError(f"A size is a count from 1 or a fraction up to 1.0, not {wanted!r}.")


def choose_size(
    sizes: Sequence[int],
    fold_scores: ArrayLike,
    rule: str | Margin = "best",
    *,
    tolerance: float | None = None,
    share: float | None = None,
    baseline: float | None = None,
) -> int:
    """The smallest size whose mean score is good enough. `fold_scores` is sizes x folds.

    Good enough is the best score, less one standard error (`rule="one-se"`), less `tolerance`,
    within a `Margin`, or a `share` of it. A share of a loss (no score above zero) is a share of
    the gain over `baseline`, the score of a model with no features.

    >>> choose_size([1, 2, 3], [[0.70, 0.72], [0.88, 0.90], [0.88, 0.92]], "one-se")
    2
    """
    scores = np.asarray(fold_scores, dtype=float).reshape(len(sizes), -1)
    order = np.argsort(sizes)
    means = scores[order].mean(axis=1)
    top = best(means)
    if top is None:
        raise DataError("No size has a score on every fold, so none can be chosen.")
    floor = means[top]
    if share is not None:
        floor = _share_of(floor, share, baseline)
    elif tolerance is not None:
        floor -= tolerance
    elif isinstance(rule, Margin):
        return int(sizes[order[rule.choose(scores[order])]])
    elif rule == "one-se":
        floor -= standard_error(scores[order[top]])
    elif rule != "best":
        raise SettingsError(f"There is no size rule {rule!r}. Use 'best' or 'one-se'.")
    return int(sizes[order[_first_reaching(means, floor)]])


def _share_of(top: float, share: float, baseline: float | None) -> float:
    if top > 0:
        return share * top
    if baseline is None or np.isnan(baseline):
        raise SettingsError(
            "A share of a loss needs the score of a model with no features, and there is none. "
            "Use a tolerance instead."
        )
    return min(top, baseline + share * (top - baseline))


def _first_reaching(means: FloatArray, floor: float) -> int:
    return int((means >= floor - slack(floor, floor)).argmax())
