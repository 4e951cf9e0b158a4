"""One rule for the holdout, the outer folds and the inner folds."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wrapsel.data.fingerprints import Fingerprints, scramble
from wrapsel.errors import DataError
from wrapsel.records.objective import FloatArray, Fold, IntArray

# How far a class's share of the holdout may stray before rows are moved to mend it.
_SLACK = 0.2
# With both a group and a time column: the share of long-lived groups that are tested.
_TESTED_GROUPS = 0.3


@dataclass(frozen=True)
class SplitRule:
    """What each split of some rows must respect."""

    units: Fingerprints
    """Rows with one unit stay on one side."""
    classes: IntArray | None = None
    time: FloatArray | None = None
    gap: float = 0.0

    def take(self, rows: IntArray) -> Self:
        """The same rule for some of the rows."""
        return replace(
            self,
            units=self.units[rows],
            classes=None if self.classes is None else self.classes[rows],
            time=None if self.time is None else self.time[rows],
        )

    @property
    def binds(self) -> bool:
        """Whether a split at random would break it."""
        return self.time is not None or len(np.unique(self.units)) < len(self.units)

    def holdout(self, share: float) -> Fold:
        """A unit's own fingerprint decides its side, so it stays there as the table grows."""
        fold = self._by_fingerprint(share) if self.time is None else self._period(1 - share, 1.0)
        if not self._usable(fold):
            raise self._refusal("a holdout")
        return fold

    def folds(self, count: int, seed: int) -> list[Fold]:
        """Up to `count` folds; fewer where more could not all be scored."""
        if self.time is not None:
            # The first fold trains on twice the rows that it tests.
            edges = np.linspace(2 / (count + 2), 1, count + 1)
            periods = (self._period(start, stop) for start, stop in pairwise(edges))
            folds = [fold for fold in periods if self._usable(fold)]
        else:
            folds = self._dealt(count, seed)
        if not folds:
            raise self._refusal("cross-validation folds")
        return folds

    def sample(self, size: int, seed: int, per_class: int = 30) -> IntArray:
        """About `size` rows, with at least a few of each class."""
        order = np.random.default_rng(seed).permutation(len(self.units))
        drawn = [order[:size]]
        if self.classes is not None:
            shuffled = self.classes[order]
            drawn += [order[shuffled == label][:per_class] for label in np.unique(shuffled)]
        return np.unique(np.concatenate(drawn))

    def _strata(self) -> tuple[Fingerprints, IntArray, IntArray]:
        """The distinct units, each row's unit, and each unit's rarest class."""
        units, unit_of_row = np.unique(self.units, return_inverse=True)
        strata = np.zeros(len(units), dtype=np.intp)
        if self.classes is not None:
            commonest_first = np.argsort(np.argsort(-np.bincount(self.classes), kind="stable"))
            np.maximum.at(strata, unit_of_row, commonest_first[self.classes])
        return units, unit_of_row, strata

    def _by_fingerprint(self, share: float) -> Fold:
        units, unit_of_row, strata = self._strata()
        draw = scramble(units) / 2.0**64
        held = np.zeros(len(units), dtype=bool)
        for stratum in np.unique(strata):
            members = np.flatnonzero(strata == stratum)
            wanted = share * len(members)
            fewest, most = max(1, round(wanted * (1 - _SLACK))), round(wanted * (1 + _SLACK))
            count = max(fewest, min(int((draw[members] < share).sum()), most))
            held[members[np.argsort(draw[members])[: min(count, len(members) - 1)]]] = True
        return _fold(held[unit_of_row])

    def _dealt(self, count: int, seed: int) -> list[Fold]:
        units, unit_of_row, strata = self._strata()
        position = np.argsort(np.lexsort((scramble(units, seed + 1), strata)))[unit_of_row]
        for hands in range(min(count, len(units)), 1, -1):
            folds = [_fold(position % hands == hand) for hand in range(hands)]
            if all(self._usable(fold) for fold in folds):
                return folds
        return []

    def _period(self, start: float, stop: float) -> Fold:
        """Test on the rows between two quantiles of time, and train on those before."""
        assert self.time is not None
        stamps, counts = np.unique(self.time, return_counts=True)
        before = (np.cumsum(counts) - counts) / len(self.time)
        first = stamps[max(int(np.abs(before - start).argmin()), min(1, len(stamps) - 1))]
        end = np.inf if stop >= 1 else stamps[np.abs(before - stop).argmin()]
        past, future = self.time < first - self.gap, (self.time >= first) & (self.time < end)
        both = np.intersect1d(self.units[past], self.units[future])
        ranked = both[np.argsort(scramble(both))]
        tested, trained = np.split(ranked, [int(np.ceil(_TESTED_GROUPS * len(both)))])
        return Fold(
            np.flatnonzero(past & ~np.isin(self.units, tested)),
            np.flatnonzero(future & ~np.isin(self.units, trained)),
        )

    def _usable(self, fold: Fold) -> bool:
        if self.classes is None:
            return all(len(rows) > 1 for rows in fold)
        return all(len(rows) > 1 and np.ptp(self.classes[rows]) > 0 for rows in fold)

    def _refusal(self, what: str) -> DataError:
        need = "two rows" if self.classes is None else "two classes"
        remedy = (
            "Add rows, or check that the group column is not tied to the target."
            if self.time is None
            else "Add rows from more times, shorten the gap, or check the time column."
        )
        return DataError(
            f"{len(self.units)} rows in {len(np.unique(self.units))} independent units are too "
            f"few to make {what} with at least {need} on each side. {remedy}"
        )


def _fold(tested: NDArray[np.bool_]) -> Fold:
    return Fold(np.flatnonzero(~tested), np.flatnonzero(tested))
