"""Types a table that is already in memory."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from wrapsel.data.reading.assembly import Plan, assemble
from wrapsel.data.reading.cells import Chunk, Request
from wrapsel.data.reading.header import column_names
from wrapsel.data.table import Table
from wrapsel.errors import DataError
from wrapsel.settings import Task

_PLAIN = {np.dtype(name) for name in ("float64", "float32", "int64", "int32", "int8", "uint8")}


def table_from_frame(X: Any, y: Any, task: Task | None = None) -> Table:
    """A frame or an array, typed as a Parquet file of it would be. Rows pair up by position."""
    if hasattr(X, "toarray"):
        raise DataError("X is sparse, and a table must be dense. Pass X.toarray().")
    if not isinstance(X, pd.DataFrame):
        if np.ndim(X) != 2:
            raise DataError("X must be a DataFrame or a two-dimensional array of rows x columns.")
        X = pd.DataFrame(X).add_prefix("x")
    if y is None:
        raise DataError("This estimator requires y to be passed, but the target y is None.")
    y = y if isinstance(y, pd.Series | pd.DataFrame) else np.asarray(y)
    if np.ndim(y) == 0 or np.shape(y) not in ((len(X),), (len(X), 1)):
        raise DataError(f"y must hold one value for each of the {len(X)} rows of X.")
    y = pd.DataFrame(y).iloc[:, 0]
    names = [str(name) for name in X.columns]
    column_names(names, Request(()), "X")
    target = y.name if isinstance(y.name, str) else "target"
    while target in names:
        target += "_"
    cells = pa.record_batch([*_arrow_columns(X), _arrow(y)], [*names, target])
    chunk = Chunk(cells, np.arange(len(X)), "the frame", types=cells.schema)
    table = assemble(lambda: [chunk], lambda _: Plan(target, task))
    if table.dropped_rows:
        raise DataError(f"y is NaN or empty in {table.dropped_rows} rows. Drop those rows first.")
    return table


def _arrow_columns(X: pd.DataFrame) -> list[pa.Array]:
    """Plain numbers go as one block, since a Series for each of 10,000 columns is slow to make."""
    plain = np.array([dtype in _PLAIN for dtype in X.dtypes], dtype=bool)
    block = np.ascontiguousarray(X.iloc[:, plain].to_numpy(dtype=float).T)
    lines = (pa.array(line) for line in block)
    return [next(lines) if plain[at] else _arrow(X.iloc[:, at]) for at in range(len(plain))]


def _arrow(column: pd.Series) -> pa.Array:
    try:
        cells = pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # mixed types, such as numbers and "?"
        cells = pa.array(column.astype("str"), from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
