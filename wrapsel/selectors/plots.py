"""Score against size, drawn with matplotlib, which is imported only when it is needed."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wrapsel.errors import SettingsError
from wrapsel.search.margin import standard_error


def axes(ax: Any) -> Any:
    try:
        from matplotlib import pyplot, ticker
    except ImportError:
        raise SettingsError("plot needs matplotlib. Install wrapsel[plot].") from None
    ax = pyplot.subplots(layout="constrained")[1] if ax is None else ax
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    return ax


def draw_curve(ax: Any, fold_scores: Mapping[int, Any], label: str) -> None:
    """The mean at each size, in a band of one standard error."""
    sizes = sorted(fold_scores)
    means = np.array([np.mean(fold_scores[size]) for size in sizes])
    errors = np.array([standard_error(fold_scores[size]) for size in sizes])
    (line,) = ax.plot(sizes, means, marker="o", markersize=3, label=label)
    ax.fill_between(sizes, means - errors, means + errors, alpha=0.2, color=line.get_color())


def mark_choice(ax: Any, size: int, metric: str) -> None:
    ax.axvline(size, color="0.4", linestyle="--", label="chosen")
    ax.set_xlabel("features")
    ax.set_ylabel(metric, parse_math=False)
    ax.legend()
