"""Small tables and estimators for the selectors' tests."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from wrapsel import (
    RFE,
    RFECV,
    ExhaustiveSelector,
    GeneticSelector,
    SequentialFeatureSelector,
    StepwiseSelector,
)

VALIDATED = {
    "rfecv": RFECV,
    "forward": SequentialFeatureSelector,
    "backward": partial(SequentialFeatureSelector, direction="backward"),
    "floating-forward": partial(SequentialFeatureSelector, floating=True),
    "floating-backward": partial(SequentialFeatureSelector, floating=True, direction="backward"),
    "racing": partial(SequentialFeatureSelector, racing=True, engine="refit"),
    "genetic": partial(GeneticSelector, population_size=8, generations=4),
    "exhaustive": ExhaustiveSelector,
    "stepwise": StepwiseSelector,
}
WRAPPERS = {"rfe": RFE, **VALIDATED}


def each(methods, *without):
    kept = {name: make for name, make in methods.items() if name not in without}
    return pytest.mark.parametrize("make", kept.values(), ids=kept)


def linear_table(coefficients, rows=80, noise=0.1, seed=0):
    """A frame with columns a, b, c, ... and a target that is linear in them."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, len(coefficients)))
    X = pd.DataFrame(values, columns=list("abcdefghijklmnopqrstuvwxyz"[: len(coefficients)]))
    return X, values @ coefficients + noise * random.normal(size=rows)


def kept(selector):
    return "".join(selector.get_feature_names_out())


class Watched(LinearRegression):
    """Logs each fit's table, and can be interrupted. Being a subclass, it is always refitted."""

    tables = []
    interrupt_at = None

    @classmethod
    def reset(cls, interrupt_at=None):
        cls.tables, cls.interrupt_at = [], interrupt_at

    def fit(self, X, y, sample_weight=None):
        if len(Watched.tables) == Watched.interrupt_at:
            raise KeyboardInterrupt
        Watched.tables.append(X)
        return super().fit(np.asarray(X), y, sample_weight)

    def predict(self, X):
        return super().predict(np.asarray(X))
