"""The fast scorer for KNeighborsClassifier and KNeighborsRegressor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.impute import SimpleImputer
from sklearn.neighbors import BallTree, KDTree, NearestNeighbors

from wrapsel.models.references import take_columns
from wrapsel.records.objective import Batch, FloatArray, IntArray, Moves
from wrapsel.scoring.fast import neighbour_search as search
from wrapsel.scoring.fast.base import FastScorer
from wrapsel.scoring.fast.designs import Design, Designs
from wrapsel.scoring.fast.layout import Ragged
from wrapsel.scoring.fast.metrics import class_metric, regression_metric, score_values
from wrapsel.scoring.fast.neighbour_votes import Rounding, Votes, decode, has_fragile_weights, vote
from wrapsel.scoring.fast.prefix import fit_step
from wrapsel.scoring.fast.support import require, require_parameters
from wrapsel.scoring.problem import Problem

_MOST_NEIGHBOURS = 100
_MOST_TREE_COLUMNS = 15
"""Beyond this, scikit-learn's `algorithm="auto"` measures all distances by matrix products."""


class NeighboursScorer(FastScorer):
    """Finds neighbours in compiled kernels. scikit-learn's own search settles any tie."""

    name = "neighbours"

    def __init__(self, problem: Problem, steps: Sequence[Any], model: Any) -> None:
        super().__init__(problem, model)
        _require_euclidean(model)
        self._model, self._k = model, int(model.n_neighbors)
        self._by_distance = model.weights == "distance"
        if len(self.classes):
            self._class_metric = class_metric(problem.scoring, self.classes)
        else:
            self._value_metric = regression_metric(problem.scoring)
        self._load(steps, drop_weightless=True)
        self._designs = Designs(self.table, centred=False)

    def _can_train(self, fold: int | None) -> bool:
        return len(self.table.folds[fold].train) > self._k and super()._can_train(fold)

    def _score(self, batch: Batch, folds: tuple[int, ...]) -> FloatArray:
        cells = max(self._k + 1, len(self.classes))
        return self._designs.score_folds(self._score_fold, batch, folds, cells, self.workers)

    def _score_fold(self, batch: Batch, fold: int) -> FloatArray:
        subsets = self.table.layout.subsets(batch)
        train, test = self.table.folds[fold]
        y = self.y[train].astype(float)
        if _kernels_are_quicker(batch, subsets, len(train), len(test)):
            rows, distances, in_doubt = self._search(batch, subsets, fold, y)
        else:
            shape = len(batch), len(test), self._k
            rows, distances = np.empty(shape, np.intp), np.empty(shape)
            in_doubt = np.ones(shape[:2], dtype=bool)
        for at in np.flatnonzero(in_doubt.any(axis=1)):
            columns = np.sort(subsets.at(at))
            # Votes by distance must all round alike, and so must matrix products.
            asked = in_doubt[at] | (self._by_distance or self._is_brute(len(columns), len(train)))
            distances[at, asked], rows[at, asked] = self._ask_scikit_learn(columns, fold, asked)
        votes = vote(rows, distances, y, len(self.classes), self._by_distance)
        if len(self.classes):
            return self._class_metric(Votes(votes), self.truths[fold])
        return score_values(self._value_metric, votes[:, 0], self.truths[fold])

    def _search(
        self, batch: Batch, subsets: Ragged, fold: int, y: FloatArray
    ) -> tuple[IntArray, FloatArray, Any]:
        """Neighbours, their distances if they vote by distance, and the test rows in doubt."""
        parent = self.table.layout.columns(batch.parent if isinstance(batch, Moves) else ())
        design = self._designs.get(fold, np.append(parent, subsets.columns))
        placed = Ragged(design.where[subsets.columns], subsets.starts)
        mask = (1 << len(y).bit_length()) - 1
        rounding = self._rounding(subsets.widths.max(), len(y), mask)
        norms = _norms(design, placed)
        keys = np.full((design.test.shape[1], self._k + 1, len(batch)), search.FAR)
        if isinstance(batch, Moves) and batch.parent:
            self._step(design, batch, sum(rounding), norms.max(axis=0), mask, keys)
        elif placed.widths.max() == 1:
            for at, column in enumerate(placed.columns):
                values, queries = design.train[column], design.test[column]
                search.along_line(
                    values, values.argsort(), queries, queries.argsort(), at, mask, keys
                )
        else:
            search.scan(design.train, design.test, *placed, mask, keys)
        rows, squares, in_doubt = decode(keys, mask, norms, rounding)
        if not self._by_distance:
            return rows, squares, in_doubt
        labels = y if len(self.classes) else np.zeros_like(y)
        for at in range(len(batch)):
            in_doubt[at] |= has_fragile_weights(rows[at], squares[at], labels, norms[at], rounding)
        return rows, np.sqrt(squares), in_doubt

    def _step(
        self,
        design: Design,
        moves: Moves,
        slack: float,
        floors: FloatArray,
        mask: int,
        keys: FloatArray,
    ) -> None:
        layout, sides = self.table.layout, (design.train, design.test)
        parent = design.where[layout.columns(moves.parent)]
        listed, starts = layout.each(moves.features)
        moved = design.where[listed]
        if moves.adding:
            added = (np.ascontiguousarray(side[moved].T) for side in sides)
            search.extend(*sides, parent, *added, starts, 2 * slack, floors, mask, keys)
        else:
            search.scan_without(*sides, np.setdiff1d(parent, moved), moved, starts, mask, keys)

    def _is_brute(self, n_columns: int, n_rows: int) -> bool:
        if self._model.algorithm == "auto":
            return n_columns > _MOST_TREE_COLUMNS or self._k >= n_rows // 2
        return bool(self._model.algorithm == "brute")

    def _rounding(self, n_columns: int, n_rows: int, mask: int) -> Rounding:
        rescales = 0.0
        if self.table.steps:
            rescales = 1e-6 if self.table.X.dtype == np.float32 else 1e-12
        products = 1e-13 if self._is_brute(n_columns, n_rows) else 0.0
        return Rounding(mask * 1e-15 + 1e-13 + rescales, rescales, products)

    def _ask_scikit_learn(
        self, columns: IntArray, fold: int, asked: Any
    ) -> tuple[FloatArray, IntArray]:
        """Which of two tied rows is a neighbour depends on every bit that the real steps give."""
        table, model = self.table, self._model
        rows, values = table.folds[fold], take_columns(table.X, columns)
        train, test = values[rows.train], values[rows.test[asked]]
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for step in table.steps:
                if type(step) is not SimpleImputer or table.gaps[columns].any():
                    fitted = fit_step(step, train, table.step_weights(rows.train))
                    train, test = fitted.transform(train), fitted.transform(test)
            if self._is_brute(len(columns), len(train)):
                finder = NearestNeighbors(n_neighbors=self._k, algorithm="brute")
                return finder.fit(train).kneighbors(test)
            # The tree that the estimator would build, without the checks that cost as much.
            tree = (BallTree if model.algorithm == "ball_tree" else KDTree)(train, model.leaf_size)
            distinct, repeats = _distinct_rows(test)
            distances, neighbours = tree.query(distinct, self._k)
        return distances[repeats], neighbours[repeats]


def _require_euclidean(model: Any) -> None:
    require_parameters(
        model,
        "algorithm leaf_size n_jobs n_neighbors",
        metric=("minkowski", "euclidean"),
        metric_params=(None,),
        p=(2,),
        weights=("uniform", "distance", None),
    )
    few = model.n_neighbors is not None and model.n_neighbors <= _MOST_NEIGHBOURS
    require(few, f"the fast scorer keeps at most {_MOST_NEIGHBOURS} neighbours")


def _norms(design: Design, subsets: Ragged) -> FloatArray:
    """Subsets x test rows: the size of the numbers whose differences make up a distance."""
    used, positions = np.unique(subsets.columns, return_inverse=True)
    members = csr_array((np.ones(len(positions)), positions, subsets.starts))
    return members @ (design.test[used] ** 2 + design.squares[used, None]) + 1e-200


def _distinct_rows(values: FloatArray) -> tuple[FloatArray, IntArray]:
    packed = np.ascontiguousarray(values).view(f"V{values.itemsize * values.shape[1]}")
    _, firsts, repeats = np.unique(packed.ravel(), return_index=True, return_inverse=True)
    return values[firsts], repeats


def _kernels_are_quicker(batch: Batch, subsets: Ragged, n_train: int, n_test: int) -> bool:
    """Compare rough operation counts for one test row. A tree wins on many rows of few columns."""
    width = float(subsets.widths.mean())
    if width == 1:
        return True
    ours = n_train * (0.3 + width / 8)
    if isinstance(batch, Moves) and batch.parent:
        ours = n_train * (3 + width / 8) / len(batch) if batch.adding else n_train
    theirs = n_train * (1.5 + width / 16)
    if width <= _MOST_TREE_COLUMNS:
        theirs = min(1500 * 1.6**width, n_train * (3 + width))
    return ours < theirs + (1e6 + 100 * n_train * width) / n_test
