"""Selection by a genetic algorithm."""

from dataclasses import dataclass, fields, replace
from typing import Any

from sklearn.utils import check_random_state

from wrapsel.errors import SettingsError
from wrapsel.records.objective import Subset
from wrapsel.search.archive import Archive
from wrapsel.search.genetic import Breeding, genetic_search
from wrapsel.search.method import Search
from wrapsel.search.sizing import size_bounds
from wrapsel.selectors.arguments import AMOUNT, COUNT, SHARE, argument, between
from wrapsel.selectors.validated import ValidatedWrapper


@dataclass(eq=False, repr=False, kw_only=True)
class GeneticSelector(ValidatedWrapper):
    """Evolves a population of subsets. No subset is scored twice.

    It takes the arguments of `ValidatedWrapper` and `Wrapper`, and these.

    Parameters
    ----------
    max_features : a cap on the size, as a count or a fraction.
    size_penalty : the score that each feature must earn.
    population_size, generations : at most `population_size * (generations + 1)` subsets are scored.
    crossover_probability : the share of children that have two parents.
    mutations : how many features a child gains or loses by chance, on average.
    tournament_size : each parent is the best of this many; more means greedier.
    patience : stop after this many generations without a new leader.
    random_state : the seed.
    """

    max_features: float | None = argument(None, COUNT, SHARE)
    size_penalty: float = argument(0.0, AMOUNT)
    population_size: int = argument(Breeding.population_size, COUNT)
    generations: int = argument(Breeding.generations, COUNT)
    crossover_probability: float = argument(
        Breeding.crossover_probability, between(0, 1, "a probability")
    )
    mutations: float = argument(Breeding.mutations, AMOUNT)
    tournament_size: int = argument(Breeding.tournament_size, COUNT)
    patience: int | None = argument(None, COUNT)
    random_state: Any = 0

    def _bounds(self, n_features: int) -> tuple[int, int]:
        smallest, largest = super()._bounds(n_features)
        cap = size_bounds(self.max_features, n_features)[1]
        if cap < smallest:
            raise SettingsError(
                f"max_features allows {cap} features, but n_features_to_select asks for "
                f"{smallest}. Change one of the two."
            )
        return smallest, min(largest, cap)

    def _planned_evaluations(self, search: Search) -> int:
        return self.population_size * (self.generations + 1)

    def _search(self, search: Search) -> tuple[Archive, Subset]:
        breeding = Breeding(**{field.name: getattr(self, field.name) for field in fields(Breeding)})
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        archive = genetic_search(replace(search, seed=seed), breeding)
        return archive, self._choose(search, archive, self.size_penalty)
