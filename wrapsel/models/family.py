"""The one record that describes a model family."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from wrapsel.settings import Task

Params = dict[str, Any]

NARROW = 40
"""Every family and every search method can afford this many features."""
SMALL_TABLE = 400
"""On fewer rows, three folds leave too much to chance, and boosting seldom beats a forest."""


@dataclass(frozen=True)
class Shape:
    """What a model is about to be fitted on."""

    task: Task
    rows: int
    seed: int = 0
    smallest_class: int = 3
    features: int = 1
    classes: int = 0
    weighted: bool = False
    positive: bool = False
    """The metric takes only predictions above zero."""
    threads: int | None = 1
    """None leaves it to the library."""
    fixed: frozenset[str] = frozenset()
    """The parameters that the user set."""

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1


@dataclass(frozen=True)
class Family:
    """A classifier and a regressor of one kind. A new family needs only those two."""

    classifier: Callable[..., Any]
    regressor: Callable[..., Any]
    arguments: Callable[[Params, Shape], Params] = lambda params, shape: params
    """The estimator's arguments, from the parameters that were given."""
    grid: Callable[[Shape], list[Params]] = lambda shape: [{}]
    """The settings to try inside the folds. The first one races."""
    strengthened: Callable[[Params, Collection[str]], Params] = lambda params, fixed: params
    """The parameters to publish with, but for those that the user fixed."""
    cost: Callable[[Shape], float] = lambda shape: shape.rows / 1e6
    """The seconds that one fit takes for each feature, roughly."""
    suits: Callable[[Shape], bool] = lambda shape: True
    """Whether the default run races it on such a table."""
    searches: Callable[[Shape], Sequence[tuple[str, str | None]]] = lambda shape: [("rfecv", None)]
    """The default run's methods for it, each with the family that guides it (None: itself)."""
    one_hot: bool = True
    """Otherwise a categorical column is one ordered code, which suits trees."""
    predicts_likeliest: bool = False
    """Its labels follow from its probabilities, so one pass gives both."""

    def widest(self, shape: Shape) -> int:
        """The most features on which a fit takes about a second."""
        return max(NARROW, int(1 / self.cost(shape)))
