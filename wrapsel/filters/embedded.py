"""Rankings read from a fitted model."""

import warnings

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path

from wrapsel.filters.columns import Columns
from wrapsel.filters.design import column_terms, target_terms
from wrapsel.filters.ranking import Ranking
from wrapsel.models.extra_trees import quickened

TREES = 100
TREE_ROWS = 4_000
LASSO_ROWS = 20_000
LASSO_TARGET_TERMS = 8


def trees(columns: Columns) -> Ranking:
    """Extra-trees importance, on ranks. Random cuts give many-valued columns no more tries."""
    columns = columns.sample(TREE_ROWS)
    values = np.nan_to_num(columns.ranks.quantiles, nan=-0.25)
    classify = columns.task == "classification"
    forest = (ExtraTreesClassifier if classify else ExtraTreesRegressor)(
        n_estimators=TREES,
        max_features=min(columns.count, max(8, int(np.sqrt(columns.count)))),
        # Small nodes split on noise, and only columns with many values are still there to use.
        min_samples_split=max(4, len(values) // 50),
        random_state=columns.seed % 2**32,
    )
    target = columns.outcome if classify else target_terms(columns, 1)[0]
    forest = quickened(forest, len(values), classify * (target.max() + 1))
    forest.fit(values, target, sample_weight=columns.mass)
    return Ranking.untested(
        np.where(columns.ranks.dominant < 1 - 1e-9, forest.feature_importances_, np.nan)
    )


def l1(columns: Columns) -> Ranking:
    """The mean size of a column's coefficients along the lasso path; classes are indicators."""
    columns = columns.sample(LASSO_ROWS)
    groups, targets = column_terms(columns), target_terms(columns, LASSO_TARGET_TERMS)
    if not groups or not targets.any():
        return Ranking.unranked(columns.count, note="It needs a column and a target that vary.")
    owner = np.concatenate([np.repeat(group.positions, group.values.shape[1]) for group in groups])
    widths = np.bincount(owner, minlength=columns.count)
    # A column of many terms has many chances to enter, so each of them pays a higher penalty.
    handicap = np.sqrt(np.log(2 * columns.count) / np.log(2 * columns.count * widths[owner]))
    root = np.sqrt(columns.mass)
    design = np.vstack([group.lines for group in groups]) * root * handicap[:, None]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        path = lasso_path(design.T, np.squeeze(targets * root).T, eps=0.03, alphas=20, tol=1e-3)[1]
    squares = np.square(path).reshape(-1, *path.shape[-2:]).sum(axis=0)
    sizes = np.sqrt([np.bincount(owner, step, columns.count) for step in squares.T])
    return Ranking.untested(np.where(widths > 0, sizes.mean(axis=0), np.nan))
