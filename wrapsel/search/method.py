"""What a search method is given, and the record that lets a run call it by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from wrapsel.errors import DataError, SettingsError
from wrapsel.scoring.problem import Scorer
from wrapsel.search.archive import Archive
from wrapsel.search.space import Space
from wrapsel.search.tracker import Tracker

WIDE = 100
"""How many features a method that scales can take one at a time."""


@dataclass(frozen=True)
class Search:
    """Score subsets of the `space` through the `tracker`, which keeps the budget."""

    scorer: Scorer
    tracker: Tracker
    space: Space
    seed: int = 0
    is_screened: bool = False
    """The features are numbered in the filters' order."""
    may_stand_in: bool = True
    """Whether a quicker model may guide a race in the estimator's place."""

    @property
    def refits(self) -> bool:
        return self.scorer.name == "refit"

    def fail(self) -> NoReturn:
        """Say why there is nothing to return."""
        if self.tracker.stopped_by and not self.tracker.n_failures:
            raise SettingsError(
                f"{self.tracker.stopped_by} ran out before any allowed subset was scored. Raise it."
            )
        cause = self.scorer.first_error
        reason = f"{type(cause).__name__}: {cause}" if cause else "the metric was not a number"
        raise DataError(f"Every subset failed. The first cause: {reason}") from cause


@dataclass(frozen=True)
class Method:
    search: Callable[..., Archive]
    """Takes a `Search`, and each of the run's `settings` by name."""
    settings: tuple[str, ...] = ()
    grows: bool = False
    """It adds one feature a step, so a run limits its depth."""
    shrinks: bool = False
    """It starts from all features."""
    scales: bool = False
    """It can afford `WIDE` features."""
    judges_all: bool = False
    """It decides on every feature by itself, so no filter or live version has a say."""
    model: str = "linear"
    """The family to use when the user names none."""
