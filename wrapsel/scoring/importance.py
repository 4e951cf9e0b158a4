"""How much a fitted model relies on each feature."""

from operator import attrgetter
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.dummy import DummyClassifier, DummyRegressor

from wrapsel.errors import SettingsError
from wrapsel.models.boosters import booster_of
from wrapsel.models.parts import final_step
from wrapsel.records.objective import FloatArray, Fold, IntArray, Subset
from wrapsel.scoring.fitting import Fitter
from wrapsel.scoring.learner import take_rows
from wrapsel.scoring.lineage import NO_SOURCE, splice, trace

_PARTS = 4


def stated_importance(fitter: Fitter, model: Any, subset: Subset, table: Any) -> FloatArray | None:
    """The model's own figures, squared, for each feature. None if it has none that map back."""
    getter, (columns, owners) = fitter.problem.importance_getter, fitter.layout(subset)
    last, automatic = final_step(model), getter == "auto"
    if isinstance(model, DummyClassifier | DummyRegressor):
        return np.zeros(len(subset))
    booster = booster_of(last) if fitter.problem.by_gain else None
    additive = automatic and (booster is not None or not hasattr(last, "coef_"))
    raw: Any
    if booster:
        raw = booster.gains(last)
    elif automatic:
        raw = getattr(last, "feature_importances_" if additive else "coef_", None)
        if raw is None:
            return None
    else:
        raw = (getter if callable(getter) else attrgetter(getter))(model)
    values = np.atleast_2d(raw.toarray() if sparse.issparse(raw) else np.asarray(raw, dtype=float))
    values = (values if additive else values**2).sum(axis=0)
    if automatic and not additive and last is model and fitter.problem.variances is not None:
        values = values * fitter.problem.variances[columns]
    sources = trace(model, table, owners, fitter.problem.hand_over)
    if sources is None or len(sources) != len(values):
        if automatic or (sources is None and len(values) != len(owners)):
            return None
        if len(values) != len(owners):
            raise SettingsError(
                f"importance_getter gave {len(values)} values for {len(owners)} columns. "
                "Return one value for each column."
            )
        sources = owners
    known = sources != NO_SOURCE
    totals = np.bincount(sources[known], values[known], minlength=owners.max() + 1)
    return np.asarray(totals**2 if additive else totals, dtype=float)


def permutation_importance(fitter: Fitter, subset: Subset, rows: IntArray) -> FloatArray:
    """The score lost by shuffling each feature, on a part of `rows` that the fit did not see."""
    train, test = _inner_fold(fitter, rows)
    table, owners = fitter.table(subset), fitter.layout(subset)[1]
    model = fitter.fit(subset, table, train)
    held_out = take_rows(table, test)
    random = np.random.default_rng(0)
    repeats = int(np.clip(600 // len(test), 1, 5))
    donors = [take_rows(held_out, random.permutation(len(test))) for _ in range(repeats)]
    score, losses = fitter.score(model, held_out, test), np.zeros(len(subset))
    for at, feature in enumerate(subset):
        if feature not in fitter.problem.required:
            shuffled = (splice(held_out, donor, owners == at) for donor in donors)
            losses[at] = score - np.mean([fitter.score(model, one, test) for one in shuffled])
    return losses


def _inner_fold(fitter: Fitter, rows: IntArray) -> Fold:
    """Split training rows as the problem's folds would, so groups and time order hold."""
    problem = fitter.problem
    for fold in reversed(problem.folds):
        inner = Fold(np.intersect1d(rows, fold.train), np.intersect1d(rows, fold.test))
        if len(inner.test) >= 0.09 * len(rows) and len(inner.train) >= 0.45 * len(rows):
            return inner
    train, test = fitter.rule.take(rows).folds(_PARTS, seed=0)[-1]
    return Fold(rows[train], rows[test])
