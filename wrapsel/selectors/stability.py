"""How much a selection changes with the rows or the seed."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils import indexable
from sklearn.utils.parallel import Parallel, delayed

from wrapsel.errors import SettingsError
from wrapsel.models.parts import final_step
from wrapsel.scoring.learner import take_rows
from wrapsel.scoring.problem import Problem
from wrapsel.search.stability import stability_index
from wrapsel.selectors.folds import make_folds
from wrapsel.selectors.frames import as_pandas
from wrapsel.selectors.inputs import read_groups, read_weights
from wrapsel.selectors.members import fit_member, support_of


@dataclass(frozen=True)
class Stability:
    choices: pd.DataFrame
    """Runs x columns: whether the run kept the column."""
    frequency: pd.Series
    """The share of runs that kept each column."""
    index: float
    """Nogueira's index: 1 for the same choice every time, about 0 for random choices."""
    interval: tuple[float, float]


def selection_stability(
    selector: Any,
    X: Any,
    y: Any = None,
    *,
    cv: Any = None,
    seeds: int | Iterable[int] | None = None,
    groups: Any = None,
    sample_weight: Any = None,
    confidence: float = 0.95,
    n_jobs: int | None = None,
) -> Stability:
    """Repeat a selection on each fold's training rows (5 folds by default), or with each seed.

    A seed is given to every `random_state` in the selector, its estimator and its splitter.
    With both `cv` and `seeds`, every seed runs on every fold.
    """
    X, y = indexable(as_pandas(X) if hasattr(X, "shape") else np.asarray(X), y)
    groups, weights = read_groups(X, groups), read_weights(X, sample_weight)
    parts = [np.arange(X.shape[0])]
    if cv is not None or seeds is None:
        problem = Problem(_task_of(selector, y), X, y, [], [], weights=weights, groups=groups)
        parts = [fold.train for fold in make_folds(cv, problem)]
    variants = [selector]
    if seeds is not None:
        listed = seeds if isinstance(seeds, Iterable) else range(seeds)
        variants = [_seeded(selector, seed) for seed in listed]
    fitted = Parallel(n_jobs=n_jobs)(
        delayed(fit_member)(variant, *(take_rows(each, rows) for each in (X, y, groups, weights)))
        for variant in variants
        for rows in parts
    )
    choices = pd.DataFrame(map(support_of, fitted), columns=getattr(X, "columns", None))
    index = stability_index(choices, confidence)
    return Stability(choices, choices.mean(), index.value, (index.low, index.high))


def _task_of(selector: Any, y: Any) -> Any:
    """An estimator that tells whether folds should be stratified."""
    if (estimator := getattr(final_step(selector), "estimator", None)) is not None:
        return estimator
    has_classes = y is not None and np.asarray(y).dtype.kind != "f"
    return DummyClassifier() if has_classes else DummyRegressor()


def _seeded(selector: Any, seed: int) -> Any:
    changes: dict[str, Any] = {}
    for name, value in selector.get_params().items():
        if name.rpartition("__")[2] == "random_state":
            changes[name] = seed
        elif name.rpartition("__")[2] == "cv" and hasattr(value, "random_state"):
            changes[name] = copy(value)
            changes[name].random_state = seed
    if not changes:
        raise SettingsError("Nothing in this selector takes a seed. Pass cv in place of seeds.")
    return clone(selector).set_params(**changes)
