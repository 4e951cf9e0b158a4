"""Tells an earlier row's target, which is a fair column, from a copy of the row's own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from wrapsel.records.objective import FloatArray, IntArray

_MOSTLY = 0.7


@dataclass(frozen=True)
class Past:
    """What came before each row."""

    previous: FloatArray
    """The target of the row before, in its group: by time, or else in the file."""
    timed: bool
    targets: FloatArray
    """Every row's target."""

    @classmethod
    def of(cls, frame: pd.DataFrame, y: np.ndarray, group: str | None, time: str | None) -> Self:
        """The frame's index holds the rows' places in the file."""
        targets = pd.Series(y, frame.index, dtype=float).sort_index()
        if time:
            targets = targets[frame[time].sort_index().sort_values(kind="stable").index]
        previous = (targets.groupby(frame[group]) if group else targets).shift().fillna(targets)
        return cls(previous[frame.index].to_numpy(), time is not None, np.unique(y))

    def take(self, rows: IntArray) -> "Past":
        return Past(self.previous[rows], self.timed, self.targets)

    def explains(self, told: FloatArray, y: np.ndarray, labelled: bool) -> bool:
        """Whether a column that nearly gives `y`, as `told`, knows no more than the past does."""
        differs = ~np.isnan(told) & (told != y)
        if not differs.any():
            return False
        if (told == self.previous)[differs].mean() > (1 + _MOSTLY) / 2:
            return True
        # Any lag holds other rows' targets. The same errors with the other sign show chance.
        mirrored = np.isin((2 * y - told)[differs].round(9), self.targets.round(9)).mean()
        borrowed = np.isin(told[differs], self.targets).mean()
        if not labelled and borrowed > _MOSTLY and mirrored < borrowed / 2 and differs.mean() > 0.5:
            return True
        errors = [np.abs(y - guess)[~np.isnan(told)] for guess in (self.previous, told)]
        naive, own = (np.mean(error > 0 if labelled else error) for error in errors)
        return bool(self.timed and naive <= 2 * own)
