"""Names a winner among the points of several curves, by their inner scores."""

from collections.abc import Sequence

import numpy as np

from wrapsel.errors import SettingsError
from wrapsel.records.selection import Choice, Curve
from wrapsel.run.plan import size_limits
from wrapsel.run.study import Study
from wrapsel.search.margin import Margin
from wrapsel.search.sizing import choose_size


def scored(curves: Sequence[Curve]) -> list[Choice]:
    """Every point that has a score on all folds."""
    return [
        Choice(route=curve.route, model=curve.model, point=point)
        for curve in curves
        for point in curve.points
        if np.isfinite(point.mean)
    ]


def best_of(choices: Sequence[Choice]) -> Choice:
    """Equal scores go to the smaller subset, then to the earlier job."""
    return max(choices, key=lambda choice: (round(choice.point.mean, 10), -choice.point.size))


def best_at(choices: Sequence[Choice], size: int) -> Choice:
    return best_of([choice for choice in choices if choice.point.size == size])


def winner(study: Study, curves: Sequence[Curve], margin: Margin) -> Choice:
    """By the user's size rule, or else the smallest subset that is as good as the best."""
    settings, choices = study.settings, _allowed(study, curves)
    sizes = sorted({choice.point.size for choice in choices})
    size = choose_size(
        sizes,
        [best_at(choices, size).point.scores for size in sizes],
        settings.n_features if isinstance(settings.n_features, str) else margin,
        tolerance=settings.tolerance,
        share=settings.share,
        baseline=margin.baseline,
    )
    return best_at(choices, size)


def _allowed(study: Study, curves: Sequence[Curve]) -> list[Choice]:
    choices = scored(curves)
    if not choices:
        cause = next((curve.error for curve in curves if curve.error), "the score is undefined")
        raise SettingsError(
            f"No subset could be scored ({cause}). Check the model's parameters and the metric."
        )
    low, high = size_limits(study)
    # A cost limit or a filter's veto can leave fewer features than were asked for.
    low = min(low, max(choice.point.size for choice in choices))
    high = max(high, min(choice.point.size for choice in choices))
    return [choice for choice in choices if low <= choice.point.size <= high]
