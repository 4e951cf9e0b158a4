"""Generated tables that change from night to night, and the damage that one night may bring."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

NIGHTS = 24
USUAL = (1.5, 1.0, 0.7)
_SEASONS = ((2.5, 0, 0.5), (0, 2.5, 0.5))


def make(rows, weights=USUAL, seed=0, amounts=False, noise=1.0):
    """Six standard normal columns. `y` is their weighted sum plus noise, or that sum's sign."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 6)).round(5)).add_prefix("x")
    signal = frame.to_numpy()[:, : len(weights)] @ np.array(weights)
    if amounts:
        return frame.assign(y=(signal + noise * random.normal(size=rows)).round(5))
    return frame.assign(y=(signal + noise * random.logistic(size=rows) > 0).astype(int))


@dataclass(frozen=True)
class History:
    """`first` rows, then `nightly` more each night. The table holds the last `window` of them."""

    first: int
    nightly: int
    window: int | None = None
    weights: Callable[[int], tuple] = lambda night: USUAL
    noise: Callable[[int], float] = lambda night: 1.0
    hidden: Callable[[int], list] = lambda night: []
    amounts: bool = False
    settings: dict = field(default_factory=dict)

    def table(self, night, seed):
        parts = (
            self._rows(self.nightly if at else self.first, at, [seed, at])
            for at in range(night + 1)
        )
        frame = pd.concat(parts, ignore_index=True)
        frame = frame.assign(**dict.fromkeys(self.settings.values(), frame.index))
        return frame.tail(self.window or len(frame)).drop(columns=self.hidden(night))

    def fresh(self, night, seed):
        """Rows like the night's newest, which no version has seen."""
        return self._rows(20_000, night, [seed, NIGHTS])

    def _rows(self, count, night, seed):
        return make(count, self.weights(night), seed, self.amounts, self.noise(night))


def _turning(night):
    angle = np.pi / 2 * night / NIGHTS
    return 2 * np.cos(angle), 1.0, 0.0, 2 * np.sin(angle)


_TIMED = {"first": 1200, "nightly": 300, "window": 1200, "settings": {"time": "t"}}
HISTORIES = {
    "growth": History(500, 100),
    "trickle": History(800, 5, hidden=lambda night: ["x1"] * (night < 8), settings={"key": "id"}),
    "sliding window": History(1200, 300, 1200),
    "gradual drift": History(**_TIMED, weights=_turning),
    "sudden drift": History(**_TIMED, weights=lambda night: _SEASONS[night >= 10]),
    "seasons": History(**_TIMED, weights=lambda night: _SEASONS[(night + 3) % 7 >= 4]),
    "harder task": History(
        2000, 2000, 2000, noise=lambda night: 2.2 if night >= 10 else 1.0, amounts=True
    ),
    "200 rows": History(200, 10, 200),
    "sudden drift, amounts": History(
        **_TIMED, weights=lambda night: _SEASONS[night >= 10], amounts=True
    ),
}


def _reversed(frame, random):
    return frame.assign(y=-frame["y"] if frame["y"].nunique() > 2 else 1 - frame["y"])


def _shuffled(frame, random):
    return frame.assign(y=random.permutation(frame["y"]))


def _rescaled(frame, random):
    return frame.assign(y=frame["y"] * 100)


def _near_copy(frame, random):
    y = frame["y"]
    if y.nunique() > 2:
        return frame.assign(late=y + random.normal(0, 0.02 * y.std(), len(y)))
    return frame.assign(late=y ^ (random.random(len(y)) < 0.02))


def _late_column(frame, random):
    """It knows most of the outcome, and is no copy of it."""
    y = frame["y"]
    return frame.assign(late=(y + random.normal(0, 0.2 * y.std(), len(y))).round(5))


DAMAGE = {
    "target reversed": _reversed,
    "target shuffled": _shuffled,
    "target times 100": _rescaled,
    "near copy": _near_copy,
    "late column": _late_column,
}
