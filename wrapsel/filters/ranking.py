"""What a filter answers."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from wrapsel.records.schema import Record


def _array(dtype: type) -> PlainValidator:
    return PlainValidator(lambda values: np.asarray(values, dtype=dtype))


def _listed(values: np.ndarray) -> list[Any]:
    return np.where(np.isnan(values), np.array(None), values).tolist()


class Ranking(Record):
    """One filter's view of every column. In JSON, NaN is `null`."""

    scores: Annotated[np.ndarray, _array(float), PlainSerializer(_listed)]
    """Greater is better; NaN where the filter does not apply."""
    significant: Annotated[np.ndarray, _array(bool), PlainSerializer(np.ndarray.tolist)]
    """Clearly above chance, after allowing for the number of tests."""
    vetoed: dict[int, str] = {}
    note: str = ""

    @classmethod
    def untested(cls, scores: np.ndarray, **more: Any) -> Self:
        """From a filter that has no test of significance."""
        return cls(scores=scores, significant=np.zeros(len(scores), dtype=bool), **more)

    @classmethod
    def unranked(cls, count: int, **more: Any) -> Self:
        """From a filter that only vetoes, or that does not apply."""
        return cls.untested(np.full(count, np.nan), **more)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ranking) and self.model_dump() == other.model_dump()
