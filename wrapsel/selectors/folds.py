"""Makes a search's folds, once, and checks that the metric can be computed on them."""

import warnings
from collections.abc import Sequence
from copy import copy
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from wrapsel.errors import DataError, SettingsError
from wrapsel.records.objective import Fold, IntArray
from wrapsel.scoring.fitting import Fitter
from wrapsel.scoring.problem import Problem

_DEFAULT_FOLDS = 5
_MULTICLASS_FORMS = {
    "roc_auc": "roc_auc_ovr",
    **{name: f"{name}_macro" for name in ("f1", "precision", "recall", "jaccard")},
}


def make_folds(cv: Any, problem: Problem, repeatable: bool = False) -> list[Fold]:
    """A count gives folds that are made usable. The user's own are refused if they are not.

    `repeatable` seeds a splitter that has no seed, so that a checkpoint meets its folds again.
    """
    inspector = _Inspector(problem)
    inspector.check_metric()
    if cv is None or isinstance(cv, Integral):
        return _own_folds(_DEFAULT_FOLDS if cv is None else int(cv), problem, inspector)
    if repeatable and getattr(cv, "random_state", 0) is None:
        cv = copy(cv)
        cv.random_state = 0
    pairs = cv.split(problem.X, problem.y, problem.groups) if hasattr(cv, "split") else cv
    rows = np.arange(problem.X.shape[0])
    try:
        folds = [Fold(*(rows[part] if len(part) else rows[:0] for part in pair)) for pair in pairs]
    except IndexError as error:
        raise SettingsError(f"cv must hold row numbers of X: {error}.") from None
    if not folds:
        raise SettingsError("cv gave no folds. A generator is spent after one use: pass a list.")
    if flaw := inspector.first_flaw(folds):
        raise DataError(f"{flaw} Pass other folds, or a number as cv to have them made.")
    return folds


def _own_folds(wanted: int, problem: Problem, inspector: "_Inspector") -> list[Fold]:
    """scikit-learn's folds over the rows that have weight; fewer, if that makes them usable."""
    rows = np.flatnonzero(inspector.counts)
    classes, groups = inspector.classes, inspector.groups
    labels = None if classes is None else classes[rows]
    units = None if groups is None else groups[rows]
    most = len(rows) if units is None else len(np.unique(units))
    if labels is not None:
        most = min(most, int(np.bincount(labels).max()))
    plain, grouped = (
        (KFold, GroupKFold) if labels is None else (StratifiedKFold, StratifiedGroupKFold)
    )
    flaw: str | None = f"There are too few rows or groups to split (n_samples={len(rows)})."
    for count in range(min(wanted, most), 1, -1):
        with warnings.catch_warnings(action="ignore"):  # about rare classes, judged below
            splits = (plain if units is None else grouped)(count).split(rows, labels, units)
            folds = [Fold(rows[train], rows[test]) for train, test in splits]
        if not (flaw := inspector.first_flaw(folds)):
            return folds
    raise DataError(f"No usable folds can be made. {flaw} Add rows, or choose another metric.")


class _Inspector:
    """Tries the metric on a model with no features, wherever the labels give cause for doubt."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._scoring = problem, problem.scoring
        self._y = None if problem.y is None else np.asarray(problem.y)
        self._is_classifier = is_classifier(problem.estimator)
        n_rows = problem.X.shape[0]
        self.counts = np.ones(n_rows, bool) if problem.weights is None else problem.weights > 0
        self.groups = None
        if problem.groups is not None:
            self.groups = np.unique(problem.groups, return_inverse=True)[1]
        self.classes: IntArray | None = None
        self._labels = np.empty(0)
        if self._is_classifier and self._y is not None and self._y.ndim == 1:
            self.classes, self._labels = pd.factorize(self._y)
        self._verdicts: dict[bytes, str | None] = {}

    def check_metric(self) -> None:
        scoring, labels = self._scoring, self._labels
        if scoring is None or len(labels) < 2 or set(labels) == {0, 1}:
            return
        if complaint := self._complaint(np.tile(labels, 2), np.tile(labels, 2)):
            remedy = "Use 'roc_auc', or make_scorer(..., pos_label=...)"
            if len(labels) > 2:
                remedy = f"Use {_MULTICLASS_FORMS.get(str(scoring), 'neg_log_loss')!r}"
            raise SettingsError(
                f"The metric {scoring!r} cannot score these {len(labels)} classes. "
                f"{remedy}. ({complaint})"
            )

    def first_flaw(self, folds: Sequence[Fold]) -> str | None:
        for number, (train, test) in enumerate(folds):
            if flaw := self._flaw(train[self.counts[train]], test[self.counts[test]]):
                return f"Fold {number} (counting from 0) {flaw}."
        return None

    def _flaw(self, train: IntArray, test: IntArray) -> str | None:
        if not len(train) or not len(test):
            return f"has no {'test' if len(train) else 'training'} rows with any weight"
        if self.groups is not None and np.isin(self.groups[test], self.groups[train]).any():
            return "has rows of one group on both sides"
        if self.classes is not None:
            is_alone = np.ptp(self.classes[train]) == 0 < np.ptp(self.classes[self.counts])
            if is_alone and not self._fits(train):
                return "has only one class in its training rows"
            return self._class_flaw(self.classes[train], self.classes[test])
        is_regression = self._y is not None and not self._is_classifier
        if len(test) == 1 and is_regression and self._complaint(np.arange(1.0, 3), np.ones(1)):
            return "has a single test row, on which the metric is undefined"
        return None

    def _fits(self, rows: IntArray) -> bool:
        fitter, everything = Fitter(self._problem), tuple(range(len(self._problem.blocks)))
        try:
            fitter.fit(everything, fitter.table(everything), rows)
        except Exception:  # each library refuses in its own way
            return False
        return True

    def _class_flaw(self, train: IntArray, test: IntArray) -> str | None:
        labels = self._labels
        trained, tested = (np.bincount(part, minlength=len(labels)) > 0 for part in (train, test))
        if self._scoring is None or (trained.all() and tested.all()):
            return None
        key = trained.tobytes() + tested.tobytes()
        if key not in self._verdicts:
            self._verdicts[key] = self._complaint(labels[trained], np.tile(labels[tested], 2))
        if self._verdicts[key] is None:
            return None
        side, present = ("training", trained) if tested.all() else ("test", tested)
        absent = labels[~present].tolist()[0]
        return f"has no {side} row of class {absent!r}, which {self._scoring!r} needs"

    def _complaint(self, trained: Any, tested: Any) -> str | None:
        if callable(self._scoring) and not hasattr(self._scoring, "get_metadata_routing"):
            return None  # a plain function may need the real model
        dummy = DummyClassifier() if self._is_classifier else DummyRegressor()
        try:
            with warnings.catch_warnings(action="ignore"):
                dummy.fit(np.zeros((len(trained), 1)), trained)
                scorer = check_scoring(dummy, self._scoring)
                score = scorer(dummy, np.zeros((len(tested), 1)), tested)
        except ValueError as error:
            return str(error)
        except AttributeError:  # the metric needs a method that only the real model has
            return None
        return "Its value is undefined." if np.isnan(score) else None
