"""All-relevant selection: the columns that beat every shuffled shadow of the table."""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from wrapsel.filters.catalogue import run_filter
from wrapsel.records.objective import FloatArray
from wrapsel.search.archive import Archive
from wrapsel.search.elimination import schedule
from wrapsel.search.method import Method, Search
from wrapsel.search.table import ProblemTable

FALSE_FINDS = 0.05
_ROUNDS, _TRIAL_COPIES = 4, 3
_MOST_KNOWN, _MOST_PAIRED = 32, 8


class Relevance(NamedTuple):
    scores: FloatArray
    threshold: float
    """The best shadow's score."""


def relevance(source: ProblemTable, false_finds: float) -> Relevance:
    """With n copies of the table, the best of all noise is a real column once in n + 1."""
    from wrapsel.scoring.trees.shadows import against_shadows  # loads Numba

    table, random = source.binned(), np.random.default_rng(source.seed)
    pairs = run_filter("pairwise", source.for_filters())
    paired = np.flatnonzero(pairs.significant)
    known = paired = paired[np.argsort(-pairs.scores[paired], kind="stable")[:_MOST_PAIRED]]
    for _ in range(_ROUNDS):  # what is found lets the trees show more
        scores = against_shadows(table, known, paired, _TRIAL_COPIES, random)
        count = min(_MOST_KNOWN, np.sum(scores[0] > scores[1:].max()))
        if set(found := np.argsort(-scores[0], kind="stable")[:count]) <= set(known):
            break
        known = np.union1d(paired, found)
    copies = math.ceil(round(1 / false_finds, 9)) - 1
    scores = against_shadows(table, known, paired, copies, random)
    return Relevance(scores[0], float(scores[1:].max()))


def relevance_search(search: Search, false_finds: float = FALSE_FINDS) -> Archive:
    """The answer holds every relevant feature that the size limits allow. No subset is scored."""
    problem, space = search.scorer.problem, search.space
    found = relevance(ProblemTable(problem, search.seed), false_finds)
    scores = np.array([found.scores[block].max() for block in problem.blocks])
    scores[list(space.required)] = np.inf
    relevant = scores > found.threshold
    if relevant.sum() > space.largest:  # a score tells signal from noise, not which signal is more
        kept = np.flatnonzero(relevant)
        worth = np.nan_to_num(search.scorer.importance(tuple(kept.tolist()), None))
        scores[kept] = np.where(np.isinf(scores[kept]), np.inf, found.threshold + rankdata(worth))
    order = np.argsort(-scores, kind="stable").tolist()
    size = int(np.clip(relevant.sum(), space.smallest, space.largest))
    sizes = sorted({size, *schedule(space.largest, space.smallest, "auto")})
    subsets = [tuple(sorted(order[:count])) for count in sizes]
    archive = Archive.of(subsets, [np.empty(0)] * len(subsets))
    archive.answer = tuple(sorted(order[:size]))
    return archive


ALL_RELEVANT = Method(relevance_search, ("false_finds",), judges_all=True, model="boosting")
