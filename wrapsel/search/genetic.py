"""A genetic search in which parents and children compete, and no subset is scored twice."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wrapsel.records.objective import FloatArray, Subset
from wrapsel.search.archive import Archive, Scored
from wrapsel.search.method import WIDE, Method, Search
from wrapsel.search.space import Space
from wrapsel.search.table import ProblemTable, is_readable
from wrapsel.search.ties import best_first

Masks = NDArray[np.bool_]
_BREEDING_ROUNDS = 12
_SPARSE = 4


@dataclass(frozen=True)
class Breeding:
    population_size: int = 50
    generations: int = 40
    crossover_probability: float = 0.9
    mutations: float = 1.5
    tournament_size: int = 3
    size_penalty: float = 0.0
    patience: int | None = None


def genetic_search(search: Search, breeding: Breeding) -> Archive:
    """Evolve subsets. The archive's steps are the fittest subset after each generation."""
    tracker, space, random = search.tracker, search.space, np.random.default_rng(search.seed)
    archive, breeder = Archive(), _Breeder(space, breeding, random, _odds(search))
    population = np.empty((0, space.n_features), dtype=bool)
    scores = np.empty((0, tracker.n_folds))
    unchanged = 0
    for _ in range(breeding.generations + 1):
        children = breeder.new_children(population)
        if not len(children):
            break
        subsets = _subsets(children)
        earned = tracker.score(subsets)
        _offer_all(archive, subsets, earned)
        population, scores = np.vstack([population, children]), np.vstack([scores, earned])
        fittest = _fittest(population, scores, breeding.size_penalty)[: breeding.population_size]
        population, scores = population[fittest], scores[fittest]
        unchanged = unchanged + 1 if archive.steps and fittest[0] == 0 else 0
        archive.steps.append(Scored.of(_subsets(population[:1])[0], scores[0]))
        if tracker.stopped_by or unchanged == breeding.patience:
            break
    return archive


GENETIC = Method(lambda search: genetic_search(search, Breeding()))


def _odds(search: Search) -> FloatArray:
    """How likely each feature is to be drawn, with a mean of 1.

    Drawn evenly, small subsets of a wide table would hardly ever meet the features that matter.
    """
    space, odds = search.space, np.ones(search.space.n_features)
    if space.n_features > max(WIDE, _SPARSE * space.largest) and is_readable(search.scorer.problem):
        order = (
            space.everything
            if search.is_screened
            else ProblemTable(search.scorer.problem, search.seed).order()
        )
        odds[list(order)] = (space.largest + np.arange(space.n_features)) ** -2.0
    return odds / odds.mean()


def _fittest(population: Masks, scores: FloatArray, penalty: float) -> NDArray[np.intp]:
    sizes = population.sum(axis=1)
    by_size = np.argsort(sizes, kind="stable")
    return by_size[best_first((scores.mean(axis=1) - penalty * sizes)[by_size])]


def _subsets(masks: Masks) -> list[Subset]:
    features = np.nonzero(masks)[1].tolist()
    ends = [0, *masks.sum(axis=1).cumsum().tolist()]
    return [tuple(features[start:end]) for start, end in pairwise(ends)]


def _offer_all(archive: Archive, subsets: list[Subset], scores: FloatArray) -> None:
    for subset, fold_scores, mean in zip(
        subsets, scores, scores.mean(axis=1).tolist(), strict=True
    ):
        if not math.isnan(mean):
            archive.offer(Scored(subset, fold_scores, mean))


class _Breeder:
    def __init__(
        self, space: Space, breeding: Breeding, random: np.random.Generator, odds: FloatArray
    ) -> None:
        self._odds = odds
        self._space = space
        self._breeding = breeding
        self._random = random
        self._seen: set[bytes] = set()

    def new_children(self, population: Masks) -> Masks:
        """A generation of subsets never seen before; fewer when the space is nearly used up."""
        wanted = self._breeding.population_size
        children: list[Masks] = []
        for attempt in range(_BREEDING_ROUNDS):
            # Strangers come in once breeding yields nothing but known subsets.
            breeds = len(population) and attempt < _BREEDING_ROUNDS // 2
            brood = self._repaired(self._bred(population) if breeds else self._strangers())
            for child, packed in zip(brood, np.packbits(brood, axis=1), strict=True):
                if len(children) < wanted and (key := packed.tobytes()) not in self._seen:
                    self._seen.add(key)
                    children.append(child)
            if len(children) == wanted:
                break
        return np.array(children, dtype=bool).reshape(-1, self._space.n_features)

    def _noise(self) -> FloatArray:
        return self._random.random((2 * self._breeding.population_size, self._space.n_features))

    def _strangers(self) -> Masks:
        noise = self._noise()
        sizes = self._random.integers(
            self._space.smallest, self._space.largest + 1, (len(noise), 1)
        )
        return noise < self._odds * sizes / self._space.n_features

    def _bred(self, population: Masks) -> Masks:
        noise, breeding, random = self._noise(), self._breeding, self._random
        # The population is sorted, so a tournament's winner is its lowest position.
        entrants = random.integers(len(population), size=(2, len(noise), breeding.tournament_size))
        mothers, fathers = population[entrants.min(axis=2)]
        crossed = random.random((len(noise), 1)) < breeding.crossover_probability
        children = np.where(crossed & (noise < 0.5), fathers, mothers)
        # As many drops as additions are expected, or small subsets of wide tables would only grow.
        sizes = children.sum(axis=1, keepdims=True)
        peers = np.where(children, sizes, (self._space.n_features - sizes) / self._odds)
        return children ^ (self._noise() * peers < breeding.mutations / 2)

    def _repaired(self, masks: Masks) -> Masks:
        """Features are dropped or added at random until each subset is allowed."""
        space = self._space
        masks[:, list(space.required)] = True
        sizes = masks.sum(axis=1, keepdims=True)
        allowed = sizes.clip(space.smallest, space.largest)
        if space.max_cost is None and (allowed == sizes).all():
            return masks
        priority = self._noise() ** (1 / np.where(masks, 1, self._odds)) + masks
        priority[:, list(space.required)] = 2
        order = np.argsort(-priority, axis=1)
        kept = np.arange(space.n_features) < allowed
        if space.costs is not None:
            kept &= space.costs[order].cumsum(axis=1) <= space.allowance
        np.put_along_axis(masks, order, kept, axis=1)
        return masks
