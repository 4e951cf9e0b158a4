"""Tells a failure that follows a column from one that belongs to a subset."""

from collections.abc import Callable, Iterator

import numpy as np

from wrapsel.errors import ColumnError
from wrapsel.records.objective import Subset

Attempt = Callable[[Subset], BaseException | None]
_WITNESSES = 4


class Failures:
    """The outcomes on one fold. Ranking such a failure last would drop the column, or keep it,
    whatever it is worth.
    """

    def __init__(self, n_features: int) -> None:
        self._with = np.zeros((2, n_features), dtype=np.intp)
        self._counts = [0, 0]
        self._working: list[Subset] = []
        self._tried: dict[Subset, BaseException | None] = {}

    def note(self, subset: Subset, failed: bool) -> None:
        if subset:
            self._with[int(failed), list(subset)] += 1
            self._counts[failed] += 1
            if not failed and len(self._working) < _WITNESSES:
                self._working.append(subset)

    def check(self, attempt: Attempt, name: Callable[[int], str]) -> None:
        """Raise if every subset with some feature fails, or every one without it."""
        if not all(self._counts):
            return
        for holds in (True, False):
            for feature in np.flatnonzero(self._suspects(holds)).tolist():
                if self._suspects(holds)[feature] and (
                    cause := self._fails(feature, holds, attempt)
                ):
                    raise _error(name(feature), holds, cause) from cause

    def _suspects(self, holds: bool) -> np.ndarray:
        worked, failed = self._with if holds else np.array(self._counts)[:, None] - self._with
        return np.asarray((worked == 0) & (failed > 0))

    def _fails(self, feature: int, holds: bool, attempt: Attempt) -> BaseException | None:
        cause = None
        for subset in self._probes(feature, holds):
            if subset not in self._tried:
                self._tried[subset] = attempt(subset)
                self.note(subset, self._tried[subset] is not None)
            if (cause := self._tried[subset]) is None:
                return None
        return cause

    def _probes(self, feature: int, holds: bool) -> Iterator[Subset]:
        """The widest such subset, and the neighbours of some that work, to rule out their size."""
        everything = set(range(self._with.shape[1]))
        probes = [everything]
        for working in map(set, self._working):
            other = {max(working)} if holds else set(sorted(everything - working)[:1])
            probes += [working ^ other, working]
        changed = (probe | {feature} if holds else probe - {feature} for probe in probes)
        return (tuple(sorted(probe)) for probe in changed if probe)


def _error(column: str, holds: bool, cause: BaseException) -> ColumnError:
    said = f"{type(cause).__name__}: {str(cause).strip().rstrip('.')}"
    if holds:
        return ColumnError(
            f"The model fails whenever it is given column {column} ({said}). "
            "Make it able to take that column, or exclude the column."
        )
    return ColumnError(
        f"The model fails whenever it lacks column {column} ({said}). "
        "Include that column, or name it only in a ColumnTransformer's lists."
    )
