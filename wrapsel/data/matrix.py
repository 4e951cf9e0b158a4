"""A table's typed columns as one matrix of floats."""

import numpy as np
import pandas as pd

from wrapsel.records.objective import FloatArray


def as_numbers(frame: pd.DataFrame) -> FloatArray:
    """Numbers as they are, levels as their codes, dates as instants; NaN where missing."""
    plain = np.array([dtype.kind == "f" for dtype in frame.dtypes], dtype=bool)
    values = np.empty(frame.shape, order="F")
    values[:, plain] = frame.loc[:, plain].to_numpy()
    for at in np.flatnonzero(~plain):
        column = frame.iloc[:, at]
        codes = column.astype("int64") if column.dtype.kind == "M" else column.cat.codes
        values[:, at] = np.where(column.isna(), np.nan, codes)
    return values


def is_categorical(frame: pd.DataFrame) -> np.ndarray:
    return np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes], dtype=bool)
