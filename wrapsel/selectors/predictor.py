"""Lets a selector predict with its estimator, refitted on the chosen columns."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import pandas as pd
from sklearn.metrics import check_scoring
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from wrapsel.scoring.fitting import Fitter
from wrapsel.scoring.learner import routing_for
from wrapsel.search.method import Search
from wrapsel.selectors.base import Wrapper
from wrapsel.selectors.frames import as_pandas


def _estimator_has(method: str) -> Callable[[Any], bool]:
    return lambda selector: bool(
        getattr(getattr(selector, "estimator_", selector.estimator), method)
    )


class PredictingWrapper(Wrapper):
    """Adds `estimator_` and its methods."""

    def _report(self, search: Search) -> None:
        fitter = Fitter(search.scorer.problem)
        table = fitter.table(self._chosen)
        self.estimator_ = fitter.fit(self._chosen, table)
        self._scoring = fitter.problem.scoring
        self._fitted_on_frame = isinstance(table, pd.DataFrame)
        super()._report(search)

    def _model_input(self, X: Any) -> Any:
        """The chosen columns as `estimator_` saw them, whatever `set_output` says."""
        check_is_fitted(self, "estimator_")
        if isinstance(X := as_pandas(X), pd.DataFrame):
            chosen = self._chosen_frame(X)
        else:
            chosen = as_pandas(self.transform(X))
            if self._fitted_on_frame and self._labels is not None:
                chosen = pd.DataFrame(chosen).set_axis(self._labels[self.support_], axis=1)
        if self._fitted_on_frame:
            return self._presenter.hand_over(self._presenter.table(chosen))
        return chosen.to_numpy() if hasattr(chosen, "columns") else chosen

    def _delegate(self, method: str, X: Any, *args: Any, **params: Any) -> Any:
        chosen = self._model_input(X)
        return getattr(self.estimator_, method)(chosen, *args, **params)

    @property
    def classes_(self) -> Any:
        return self.estimator_.classes_

    @available_if(_estimator_has("predict"))
    def predict(self, X: Any, **params: Any) -> Any:
        return self._delegate("predict", X, **params)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        return self._delegate("predict_proba", X)

    @available_if(_estimator_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> Any:
        return self._delegate("predict_log_proba", X)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Any) -> Any:
        return self._delegate("decision_function", X)

    @available_if(_estimator_has("score"))
    def score(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> float:
        """The selector's metric if it has one, else the estimator's own score."""
        chosen = self._model_input(X)
        scorer = check_scoring(self.estimator_, self._scoring)
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        with routing_for(params):
            return float(scorer(self.estimator_, chosen, y, **weights, **params))

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), deepcopy(get_tags(self.estimator))
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        tags.target_tags.multi_output = inner.target_tags.multi_output
        for kind in filter(None, (tags.classifier_tags, tags.regressor_tags)):
            kind.poor_score = True
        return tags
