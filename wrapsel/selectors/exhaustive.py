"""Best-subset selection."""

from dataclasses import dataclass

from wrapsel.records.objective import Subset
from wrapsel.search.archive import Archive
from wrapsel.search.exhaustive import count_subsets, exhaustive_search, refuse_if_too_many
from wrapsel.search.space import Space
from wrapsel.selectors.arguments import (
    COUNT,
    argument,
)
from wrapsel.selectors.base import Run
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

    def _space(self) -> Space:
        space = super()._space()
        if self.max_time is None and self.max_evaluations is None:
            refuse_if_too_many(space, self.max_subsets)
        return space

    def _planned_evaluations(self, run: Run) -> int:
        return count_subsets(run.space)

    def _search(self, run: Run) -> tuple[Archive, Subset]:
        archive = exhaustive_search(run.tracker, run.space)
        return archive, self._choose(run, archive)
