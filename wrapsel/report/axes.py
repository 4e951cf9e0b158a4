"""Where a value lies on a chart. Places are percentages, so charts fit any width."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_MOST_TICKS = 6


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: dict[float, str]
    log: bool = False

    def at(self, value: float) -> float:
        """From the left. A value beyond an end lies at that end."""
        places = (self.low, min(max(value, self.low), self.high), self.high)
        low, place, high = map(math.log, places) if self.log else places
        return round(100 * (place - low) / (high - low), 2)

    def down(self, value: float) -> float:
        """From the top."""
        return round(100 - self.at(value), 2)


def linear_axis(values: Iterable[float], margin: float = 0.05) -> Axis:
    """An axis that holds the finite values, with ticks at round numbers."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    is_flat = math.isclose(low, high, abs_tol=1e-200)
    padding = (abs(high) or 1.0) * 0.05 if is_flat else (high - low) * margin
    low, high = low - padding, high + padding
    power = 10.0 ** math.floor(math.log10((high - low) / _MOST_TICKS))
    step = next(power * n for n in (1, 2, 5, 10, 20) if (high - low) / (power * n) <= _MOST_TICKS)
    ticks = [step * n for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]
    return Axis(low, high, {tick: _label(tick, step) for tick in ticks})


def size_axis(sizes: Iterable[int]) -> Axis:
    """Logarithmic where sizes span a wide range, since the choice is mostly among small ones."""
    low, *_, high = sorted([*sizes] * 2)
    if high < 12 * low:
        axis = linear_axis([low - 0.5, high + 0.5], margin=0)
        whole = {tick: f"{tick:,.0f}" for tick in axis.ticks if round(tick, 6) % 1 == 0}
        return Axis(axis.low, axis.high, whole)
    leads = (1, 2, 5) if high < 100 * low else (1,)
    ticks = [lead * 10**power for power in range(7) for lead in leads]
    labels: dict[float, str] = {tick: f"{tick:,}" for tick in ticks if low <= tick <= high}
    return Axis(low / 1.1, high * 1.1, labels, log=True)


def path(x: Axis, y: Axis, points: Iterable[tuple[float, float]]) -> str:
    """The `points` attribute of a polyline or polygon."""
    return " ".join(f"{x.at(across):g},{y.down(up):g}" for across, up in points)


def _label(tick: float, step: float) -> str:
    if not 1e-5 <= step < 1e12:
        return f"{tick:.6g}"
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if step >= unit / 2 and tick:
            return f"{tick / unit:,.9g}{suffix}"
    return f"{tick:,.{max(0, -math.floor(math.log10(step) + 1e-9))}f}"
