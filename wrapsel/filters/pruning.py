"""Filters that veto columns and rank none."""

import numpy as np
import pandas as pd

from wrapsel.filters.columns import Columns
from wrapsel.filters.design import rank_terms
from wrapsel.filters.moments import anova
from wrapsel.filters.ranking import Ranking

MAX_CORRELATION = 0.95
_BLOCK = 512


def variance(columns: Columns, min_share: float = 0.0) -> Ranking:
    """Vetoes a column when at most `min_share` of its rows differ from its most common value.

    A threshold on the variance itself would depend on the column's unit. The default vetoes
    only constants, since a rare flag may be what marks a rare class.
    """
    varying = 1 - columns.ranks.dominant
    vetoed = {
        int(position): "almost constant" if varying[position] > 1e-9 else "constant"
        for position in np.flatnonzero(varying <= min_share + 1e-9)
    }
    return Ranking.unranked(columns.count, vetoed=vetoed)


def redundancy(columns: Columns, max_correlation: float = MAX_CORRELATION) -> Ranking:
    """Of columns that repeat each other, vetoes all but the one that ANOVA ranks highest."""
    order = np.argsort(-anova(columns).scores.round(6), kind="stable")
    numeric = ~columns.categorical[order]
    vetoed = _recodings(columns, order[~numeric])
    vetoed |= _correlated(columns, order[numeric], max_correlation)
    note = "" if numeric.all() else "Categorical columns are pruned only as exact recodings."
    return Ranking.unranked(columns.count, vetoed=dict(sorted(vetoed.items())), note=note)


def _recodings(columns: Columns, order: np.ndarray) -> dict[int, str]:
    first: dict[bytes, int] = {}
    vetoed = {}
    for position in order.tolist():
        pattern = pd.factorize(columns.values[:, position], use_na_sentinel=False)[0].tobytes()
        if first.setdefault(pattern, position) != position:
            vetoed[position] = "a recoding of a column that is kept"
    return vetoed


def _correlated(columns: Columns, order: np.ndarray, limit: float) -> dict[int, str]:
    root = np.sqrt(columns.mass / columns.mass.sum()).astype(np.float32)
    lines = rank_terms(columns, order) * root
    kept = np.zeros(len(order), dtype=bool)
    vetoed = {}
    for start in range(0, len(order), _BLOCK):
        correlations = np.abs(lines[start : start + _BLOCK] @ lines[: start + _BLOCK].T)
        for place, line in enumerate(correlations, start):
            closest = line.max(where=kept[: len(line)], initial=0)
            kept[place] = closest < limit - 1e-5
            if not kept[place]:
                vetoed[int(order[place])] = f"rank correlation {closest:.2f} with a kept column"
    return vetoed
