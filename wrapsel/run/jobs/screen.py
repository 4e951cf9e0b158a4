"""Ranks the features with one filter, and merges the filters' rankings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrapsel.errors import DataError
from wrapsel.filters.catalogue import run_filter
from wrapsel.filters.columns import Columns
from wrapsel.filters.merge import merge_rankings
from wrapsel.filters.ranking import Ranking
from wrapsel.records.schema import Record
from wrapsel.records.selection import Screen
from wrapsel.run.jobs.base import Job
from wrapsel.run.study import Study, is_late


class Screening(Record):
    """One filter's ranking on each inner fold's training rows, if asked for, then on all rows."""

    rankings: tuple[Ranking, ...] = ()


@dataclass(frozen=True)
class ScreenJob(Job[Screening]):
    stage = "screen"
    result_type = Screening

    filter: str
    in_folds: bool
    """Rank inside each inner fold too, so that inner scores do not flatter the filter's picks."""

    @property
    def label(self) -> str:
        return self.filter

    def effort(self, study: Study) -> float:
        is_slow = self.filter in ("trees", "pairwise", "mrmr")
        return len(study.rows(self.part)) * (5 if is_slow else 1)

    def time_limit(self, study: Study) -> None:
        """A filter fits none of the user's models, so it ends."""

    def run(self, study: Study) -> Screening:
        folds = study.inner_folds(self.part) if self.in_folds else []
        rankings, seed = [], study.seed(self.filter, self.part)
        for rows in [*(fold.train for fold in folds), study.rows(self.part)]:
            if is_late(self.deadline) and not self.needed:
                return Screening()
            values, y, weights = study.values[rows], study.y[rows], study.weights_of(rows)
            columns = Columns(values, study.n_levels > 0, y, study.task, weights, seed)
            rankings.append(run_filter(self.filter, columns))
        return Screening(rankings=tuple(rankings))


def merge(study: Study, screenings: Sequence[Screening]) -> Screen:
    """A feature of several columns stands where its best column does."""
    owner = study.features.owners
    finished = [screening for screening in screenings if screening.rankings]
    by_split = list(zip(*(screening.rankings for screening in finished), strict=True))
    orders = tuple(study.affordable(owner[merge_rankings(split)].tolist()) for split in by_split)
    if not all(orders):
        raise DataError(
            "No column is left after the filters and the cost limit. "
            "Relax the `filters` or `max_cost` setting, or add columns that vary."
        )
    significant = np.any([ranking.significant for ranking in by_split[-1]], axis=0)
    vetoed = {
        study.columns[column]: reason
        for ranking in by_split[-1]
        for column, reason in ranking.vetoed.items()
    }
    return Screen(orders=orders, significant=len(np.unique(owner[significant])), vetoed=vetoed)
