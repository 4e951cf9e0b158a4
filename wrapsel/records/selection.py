"""What the jobs of a search return. These are checkpointed as JSON."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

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


class Front(Record):
    """A subset of every size: the first features of `order`, unless a swap did better."""

    order: tuple[int, ...]
    swapped: dict[int, tuple[int, ...]] = {}

    @classmethod
    def of(cls, subsets: Sequence[Sequence[int]], others: Iterable[int]) -> "Front":
        """From subsets that grow in size. The `others` follow in their own order."""
        order = tuple(dict.fromkeys(chain(*subsets, others)))
        swapped = {len(it): tuple(it) for it in subsets if set(it) != set(order[: len(it)])}
        return cls(order=order, swapped=swapped)

    def followed_by(self, others: Iterable[int]) -> "Front":
        return Front(order=tuple(dict.fromkeys([*self.order, *others])), swapped=self.swapped)

    def subset(self, size: int) -> tuple[int, ...]:
        return self.swapped.get(size, self.order[:size])


class Curve(Record):
    """Scores against the number of features, for one route and one model."""

    route: str
    model: ModelSummary
    points: tuple[Point, ...] = ()
    """Smallest first."""
    fronts: tuple[Front, ...] = ()
    """Each inner fold's and then all rows', from which any other size can be scored."""
    estimates: dict[int, float] = {}
    """A quicker model's score by size."""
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


class Screen(Record):
    """The merged order of the features, best first: in each inner fold, if asked, then overall."""

    orders: tuple[tuple[int, ...], ...]
    significant: int
    """How many features stand clearly above chance."""
    vetoed: dict[str, str]

    @property
    def order(self) -> tuple[int, ...]:
        return self.orders[-1]


class SearchedPart(Record):
    number: int
    screen: Screen
    curves: tuple[Curve, ...]
    leaders: tuple[Choice, ...]


class Searched(Record):
    """The default run's search, up to where the size that the user asked for first matters."""

    parts: tuple[SearchedPart, ...]
