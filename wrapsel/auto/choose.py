"""Names a part's winner from its inner scores."""

from collections.abc import Sequence

import numpy as np

from wrapsel.auto.plan import size_limits
from wrapsel.errors import SettingsError
from wrapsel.records.selection import Choice, Curve
from wrapsel.search.sizing import choose_size
from wrapsel.stages.noise import paired_error
from wrapsel.stages.study import Study

# The score that may be given up for a smaller subset, in metric units: one paired standard
# error, but no more than the cap, so that a noisy table does not give score away.
_TOLERANCE_FLOOR = 0.002
_TOLERANCE_CAP = 0.005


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


def winner(study: Study, curves: Sequence[Curve], null_score: float) -> Choice:
    """By the user's size rule, or else the smallest subset that is as good as the best."""
    choices = _allowed(study, curves)
    if study.settings.has_size_rule:
        return _by_rule(study, choices, null_score)
    best = best_of(choices)
    unit = study.metric.unit(best.point.mean, null_score)

    def as_good(choice: Choice) -> bool:
        noise = paired_error(best.point.scores, choice.point.scores)
        tolerance = np.clip(noise, _TOLERANCE_FLOOR * unit, _TOLERANCE_CAP * unit)
        return bool(best.point.mean - choice.point.mean <= tolerance)

    return _best_at(choices, min(choice.point.size for choice in choices if as_good(choice)))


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


def _by_rule(study: Study, choices: Sequence[Choice], null_score: float) -> Choice:
    settings, sizes = study.settings, sorted({choice.point.size for choice in choices})
    size = choose_size(
        sizes,
        [_best_at(choices, size).point.scores for size in sizes],
        "one-se" if settings.n_features == "one-se" else "best",
        tolerance=settings.tolerance,
        share=settings.share,
        baseline=null_score,
    )
    return _best_at(choices, size)


def _best_at(choices: Sequence[Choice], size: int) -> Choice:
    return best_of([choice for choice in choices if choice.point.size == size])
