"""The tables that the speed and scale benchmarks search."""

import numpy as np
import pandas as pd
from sklearn.preprocessing import scale

from benchmarks import public_tables


def made_table(n_rows, n_columns, n_classes=0, seed=0):
    """Mildly correlated columns, a dozen of which matter, each less than the one before."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((n_rows, n_columns))
    X += 0.4 * random.standard_normal((n_rows, 1))
    n_useful = min(12, n_columns // 2)
    useful = X[:, random.choice(n_columns, n_useful, replace=False)]
    effects = random.choice([-1, 1], (n_useful, max(1, n_classes)))
    if n_classes == 2:
        effects[:, 0] = 0
    signal = useful @ (effects * 0.85 ** np.arange(n_useful)[:, None])
    if not n_classes:
        return X, signal[:, 0] + random.standard_normal(n_rows)
    return X, (signal + random.gumbel(size=signal.shape)).argmax(axis=1)


def real_table(n_rows, n_columns, n_classes=0, seed=0):
    """At most this much of Ames, Madelon or five letters of Isolet, shuffled and standardised."""
    folder = public_tables.folder()
    if not n_classes:
        X = pd.read_csv(folder / "AmesHousing.tsv", sep="\t").select_dtypes("number")
        X = X.drop(columns=["Order", "PID"]).fillna(X.median())
        y = np.log(X.pop("SalePrice"))
    else:
        X = pd.read_parquet(folder / ("madelon.parquet" if n_classes == 2 else "isolet.parquet"))
        X = X[X["target"].isin(np.unique(X["target"])[:n_classes])]
        y = X.pop("target")
    rows = np.random.default_rng(seed).permutation(len(X))[:n_rows]
    values = scale(X.to_numpy(dtype=float)[rows, :n_columns])
    return np.ascontiguousarray(values), y.to_numpy()[rows]
