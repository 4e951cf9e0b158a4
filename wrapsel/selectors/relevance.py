"""All-relevant selection, as a scikit-learn transformer."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils import check_random_state

from wrapsel.data.reading.frames import table_from_frame
from wrapsel.errors import DataError
from wrapsel.scoring.problem import Problem
from wrapsel.search.relevance import FALSE_FINDS, relevance
from wrapsel.search.table import ProblemTable
from wrapsel.selectors.arguments import argument, between, check_arguments, one_of
from wrapsel.selectors.inputs import RawTableSelector, read_groups, read_weights
from wrapsel.settings import Task


@dataclass(eq=False, repr=False, kw_only=True)
class AllRelevantSelector(RawTableSelector, BaseEstimator):
    """Keeps every column that carries signal, redundant ones too. That may be none.

    Parameters
    ----------
    false_finds : the greatest chance that any column of pure noise is kept.
    task : "classification" or "regression"; by default read from y.
    random_state : the seed.

    Attributes
    ----------
    support_ : the mask of relevant columns.
    scores_, threshold_ : each column's score, and the best score of any shuffled shadow.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
    >>> X["copy"] = X["a"] + X["c"] / 100
    >>> list(AllRelevantSelector().fit(X, X["a"] > 0).get_feature_names_out())
    ['a', 'copy']
    """

    false_finds: float = argument(FALSE_FINDS, between(0.001, 0.5, "a chance from 0.001 to 0.5"))
    task: Task | None = argument(None, one_of("classification", "regression"))
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """The rows of one of the `groups` are not taken as independent evidence."""
        check_arguments(self)
        X = self._read_table(X)
        table = table_from_frame(X, y, self.task)
        if table.target.nunique() < 2:
            raise DataError("y has one class or one value, so there is nothing to learn.")
        classifies = table.schema.task == "classification"
        problem = Problem(
            DummyClassifier() if classifies else DummyRegressor(),
            table.frame,
            (table.target.cat.codes if classifies else table.target).to_numpy(),
            folds=[],
            blocks=[],
            weights=read_weights(X, sample_weight),
            groups=read_groups(X, groups),
        )
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        found = relevance(ProblemTable(problem, seed), self.false_finds)
        self.scores_, self.threshold_ = found.scores, found.threshold
        self.support_ = found.scores > found.threshold
        return self
