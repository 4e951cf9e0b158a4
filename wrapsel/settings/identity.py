"""A digest of data and settings that is the same in every process, to key checkpoints on."""

from collections.abc import Mapping
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import joblib
import numpy as np
import pandas as pd
import sklearn
from scipy import sparse

_DEEPEST = 30


def identify(*parts: Any) -> str:
    return str(joblib.hash(repr(_described([sklearn.__version__, *parts], 0)), hash_name="sha1"))


def _described(value: Any, depth: int) -> Any:
    """Plain values only. Pickles would not do: they differ between equal frames, refuse lambdas,
    and know a function by its name alone."""
    if value is None or isinstance(value, str | bytes | int | float | np.generic | type):
        return value
    if isinstance(value, np.ndarray):
        return joblib.hash(
            repr(value.tolist()) if value.dtype == object else np.asarray(value, order="C")
        )
    parts = _parts(value) if depth < _DEEPEST else []  # a closure may hold itself
    return [type(value).__qualname__, *(_described(part, depth + 1) for part in parts)]


def _parts(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: repr(item[0]))
    if isinstance(value, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(value)
        rows = pd.util.hash_pandas_object(frame, index=False).to_numpy()
        return [rows, list(frame.columns), [str(dtype) for dtype in frame.dtypes]]
    if sparse.issparse(value):
        compressed = value.tocsr()
        return [compressed.shape, compressed.data, compressed.indices, compressed.indptr]
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__qualname__, value.__code__, value.__defaults__, cells]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if hasattr(value, "get_params"):
        return [type(value), value.get_params(deep=False)]
    return [vars(value) if getattr(value, "__dict__", None) else joblib.hash(value)]
