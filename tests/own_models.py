"""Estimators as a user might write them, with their faults."""

import ctypes
import os
import time
from pathlib import Path

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression


class Own(ClassifierMixin, BaseEstimator):
    """Logistic regression, which meets its `fault` in a fit on `rows` rows or more."""

    def __init__(self, api_token=None, options=None, fault=None, rows=0, marker=None):
        self.api_token = api_token
        self.options = options
        self.fault = fault
        self.rows = rows
        self.marker = marker

    def fit(self, X, y):
        if self.api_token is not None and not self.api_token.endswith("-valid"):
            raise PermissionError("the token was refused")
        if self.fault and len(y) >= self.rows:
            self._fail()
        self.header_ = f"Bearer {self.api_token}"
        self.model_ = LogisticRegression().fit(X, y)
        self.classes_, self.coef_ = self.model_.classes_, self.model_.coef_
        return self

    def predict(self, X):
        return self.model_.predict(X)

    def predict_proba(self, X):
        return self.model_.predict_proba(X)

    def _fail(self):
        if self.marker:
            Path(self.marker).touch()
        if self.fault == "hang":
            time.sleep(600)
        while self.fault == "hang in C":  # with the interpreter's lock held
            ctypes.PyDLL(None).sleep(600)
        if self.fault == "crash":
            os._exit(1)
        raise {"memory": MemoryError}.get(self.fault, RuntimeError)(f"no GPU for {self.api_token}")


def own(**params):
    """The settings that name this model."""
    model = {"name": "tests.own_models.Own", "params": params}
    return {"model": model, "trusted_types": [model["name"]]}
