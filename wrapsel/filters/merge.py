"""The one rule that turns several rankings into one."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from wrapsel.filters.ranking import Ranking


def merge_rankings(rankings: Sequence[Ranking]) -> np.ndarray:
    """Column positions, best first, without the vetoed ones.

    Significant columns come first. Then a column's best rank in any filter decides, so that the
    top of the list is the union of the filters' tops; then its mean rank; then its position.
    Equal scores share their average rank, and a column that no filter scored comes last.
    """
    vetoed = [position for ranking in rankings for position in ranking.vetoed]
    kept = np.setdiff1d(np.arange(len(rankings[0].scores)), vetoed)
    scores = np.array([ranking.scores[kept] for ranking in rankings])
    scored = ~np.isnan(scores)
    ranks = rankdata(np.where(scored, -scores, np.inf), axis=1)
    best = np.min(ranks, axis=0, where=scored, initial=np.inf)
    mean = np.sum(ranks, axis=0, where=scored) / np.maximum(scored.sum(axis=0), 1)
    significant = np.any([ranking.significant[kept] for ranking in rankings], axis=0)
    return kept[np.lexsort((kept, mean, best, ~significant))]
