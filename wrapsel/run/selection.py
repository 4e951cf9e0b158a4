"""All that a search found."""

from dataclasses import dataclass
from functools import cached_property

from wrapsel.models.tuning import as_published
from wrapsel.records.manifest import Estimate, ModelSummary
from wrapsel.records.selection import Choice, Curve, Screen, Searched
from wrapsel.run.fronts import BestFront
from wrapsel.run.significance import Tested, mean_estimate
from wrapsel.run.study import Study
from wrapsel.search.margin import Margin


@dataclass(frozen=True)
class Selection:
    """The screen, curves and choice are those of the search on all training rows."""

    study: Study
    screen: Screen
    curves: list[Curve]
    fresh: Choice
    """The winner of the search from scratch."""
    choice: Choice
    """That winner, or the live subset where a change would gain nothing."""
    baseline: ModelSummary
    """The model to fit on every column, for comparison."""
    margin: Margin
    fold_choices: list[Choice]
    tested: list[Tested]
    """Each outer fold's test rows, predicted by that fold's own winner."""
    seconds: dict[str, float]
    cut_short: bool
    searched: Searched | None
    """What a run for another size could start from."""

    @property
    def ranking(self) -> list[str]:
        """The chosen columns, best first."""
        return self.study.names_of(self.choice.point.subset)

    @property
    def features(self) -> list[str]:
        """The chosen columns, in the table's order."""
        chosen = sorted(self.study.columns_of(self.choice.point.subset))
        return [self.study.columns[column] for column in chosen]

    @property
    def model(self) -> ModelSummary:
        return as_published(self.choice.model, self.study.settings)

    @cached_property
    def front(self) -> BestFront:
        least = max(1, len(self.study.forced))
        return BestFront(self.curves, self.choice, self.screen.order, self.margin.baseline, least)

    @cached_property
    def drawn(self) -> list[Curve]:
        """The curves that have any score, with their estimated sizes filled in."""
        return [self.front.filled(curve) for curve in self.curves if curve.points]

    @cached_property
    def nested(self) -> Estimate | None:
        return mean_estimate(self.study.metric, self.tested) if self.tested else None
