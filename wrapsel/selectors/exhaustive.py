"""Best-subset selection."""

from dataclasses import dataclass

from wrapsel.records.objective import Subset
from wrapsel.search.archive import Archive
from wrapsel.search.exhaustive import count_subsets, exhaustive_search
from wrapsel.search.method import Search
from wrapsel.selectors.arguments import COUNT, argument
from wrapsel.selectors.validated import ValidatedWrapper


@dataclass(eq=False, repr=False, kw_only=True)
class ExhaustiveSelector(ValidatedWrapper):
    """Scores every subset in a range of sizes.

    It takes the arguments of `ValidatedWrapper` and `Wrapper`, and this.

    Parameters
    ----------
    max_subsets : a larger search is refused before any fit, unless a budget bounds it.
    """

    max_subsets: int = argument(100_000, COUNT)

    def _planned_evaluations(self, search: Search) -> int:
        return count_subsets(search.space)

    def _search(self, search: Search) -> tuple[Archive, Subset]:
        archive = exhaustive_search(search, self.max_subsets)
        return archive, self._choose(search, archive)
