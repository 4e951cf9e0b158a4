"""What the jobs of a search return. These are checkpointed as JSON."""

import math

from wrapsel.records.manifest import ModelSummary
from wrapsel.records.schema import Record


class Point(Record):
    """One way to keep `size` features, scored on the inner folds."""

    size: int
    scores: tuple[float, ...]
    subset: tuple[int, ...]
    """The features chosen on all of the job's rows, best first where the route ranks them."""
    fold_subsets: tuple[tuple[int, ...], ...] = ()
    """What each inner fold chose without its test rows. Empty when all scored `subset`."""

    @property
    def mean(self) -> float:
        """The mean score; a point that failed on any fold ranks last."""
        mean = sum(self.scores) / len(self.scores)
        return mean if math.isfinite(mean) else -math.inf


class Curve(Record):
    """Scores against the number of features, for one route and one model."""

    route: str
    model: ModelSummary
    points: tuple[Point, ...] = ()
    """Smallest first."""
    pool: int = 0
    """How many of the screened features the search chose among."""
    scorer: str = ""
    """Which scorer the search ran on, and why."""
    error: str = ""
    """Why some points have no score."""
    cut_short: bool = False
    """The budget ended this job early."""


class Choice(Record):
    """A point, with the route that found it and the model that scored it."""

    route: str
    model: ModelSummary
    point: Point
    note: str = ""


class Assessment(Record):
    """A part's winner after tuning and, for an outer fold, its predictions of the test rows."""

    choice: Choice
    point: tuple[float, ...] = ()
    proba: tuple[tuple[float, ...], ...] = ()
