"""The filters as a scikit-learn transformer."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from wrapsel.data.matrix import as_numbers, is_categorical
from wrapsel.data.reading.frames import table_from_frame
from wrapsel.errors import DataError, SettingsError
from wrapsel.filters.catalogue import run_filter
from wrapsel.filters.columns import Columns
from wrapsel.filters.merge import merge_rankings
from wrapsel.search.sizing import size_bounds
from wrapsel.selectors.inputs import RawTableSelector, read_weights
from wrapsel.settings import Task


@dataclass(eq=False, repr=False)
class FilterSelector(RawTableSelector, BaseEstimator):
    """Keeps the columns that one or more filters rank highest.

    Parameters
    ----------
    filters : a filter's name, or several, whose rankings are merged.
    n_features_to_select : a count, a fraction, "significant", or None for all but the vetoed.
    min_share : `variance` vetoes a column unless more than this share of its rows vary.
    max_correlation : `redundancy` vetoes the weaker of two columns that are this alike.
    task : "classification" or "regression"; by default it is read from `y`.
    random_state : the seed of the filters that sample.

    Attributes
    ----------
    support_ : the mask of chosen columns.
    ranking_ : each column's place in the merged order, from 1. Vetoed columns share the last.
    scores_ : each filter's scores; NaN where it does not apply.
    notes_ : what each filter says of where it did not apply.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> list(FilterSelector("anova", n_features_to_select=2).fit(X, y).get_feature_names_out())
    ['petal length (cm)', 'petal width (cm)']
    """

    filters: Any = ("anova", "mutual-info")
    _: KW_ONLY
    n_features_to_select: Any = 0.5
    min_share: float = 0.0
    max_correlation: float = 0.95
    task: Task | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        X = self._read_table(X)
        table = table_from_frame(X, y, self.task)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        weights = read_weights(X, sample_weight)
        frame, task = table.frame, table.schema.task
        target = table.target if task == "regression" else table.target.cat.codes.astype(np.intp)
        columns = Columns(
            as_numbers(frame), is_categorical(frame), target.to_numpy(), task, weights, seed
        )
        options = {
            "variance": {"min_share": self.min_share},
            "redundancy": {"max_correlation": self.max_correlation},
        }
        names = [self.filters] if isinstance(self.filters, str) else list(self.filters)
        if not names:
            raise SettingsError("filters is empty. Name at least one, such as 'anova'.")
        rankings = {name: run_filter(name, columns, **options.get(name, {})) for name in names}
        self.scores_ = {name: ranking.scores for name, ranking in rankings.items()}
        self.notes_ = {name: ranking.note for name, ranking in rankings.items() if ranking.note}
        order = merge_rankings(list(rankings.values()))
        self.ranking_ = np.full(columns.count, len(order) + 1)
        self.ranking_[order] = np.arange(1, len(order) + 1)
        if self.n_features_to_select == "significant":
            count = int(np.any([one.significant[order] for one in rankings.values()], axis=0).sum())
        else:
            count = self._count(columns.count, len(order))
        self.support_ = self.ranking_ <= min(count, len(order))
        return self

    def _count(self, columns: int, unvetoed: int) -> int:
        if isinstance(self.n_features_to_select, str):
            raise SettingsError(
                "n_features_to_select is a count, a fraction, 'significant' or None."
            )
        count = size_bounds(self.n_features_to_select, columns)[1]
        if count < unvetoed and self.notes_ and np.isnan(list(self.scores_.values())).all():
            reasons = " ".join(f"{name}: {note}" for name, note in self.notes_.items())
            raise DataError(f"No filter ranked any column ({reasons}) Add one that applies.")
        # Filters that only veto give no order to cut by.
        return unvetoed if np.isnan(list(self.scores_.values())).all() else count
