"""Names a part's winner from its inner scores."""

from collections.abc import Collection, Sequence

import numpy as np

from wrapsel.errors import SettingsError
from wrapsel.records.selection import Choice, Curve, Point
from wrapsel.run.plan import size_limits
from wrapsel.run.significance import paired_error
from wrapsel.run.study import Study
from wrapsel.search.sizing import choose_size

# The score that may be given up for a smaller subset, in metric units: one paired standard
# error, but within these bounds, so that a noisy table does not give score away.
_TOLERANCE = (0.005, 0.008)
_MOST_LUCK = 0.003
# This close to a score of 1, tolerances shrink with the error left, or they would multiply it.
_NEARLY_PERFECT = 0.03
_LEAST_UNIT = 0.1
# A subset that every fold chose, and that holds every significant feature, is probably the whole
# truth. Adding to it must gain two standard errors, within these bounds.
_SETTLED_TOLERANCE = (0.01, 0.015)
# Standard errors by which a subset must lead all columns, less a part that is let pass.
_DOUBT = 2
_HARMLESS_DOUBT = 0.02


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


def winner(
    study: Study, curves: Sequence[Curve], null_score: float, significant: Collection[int]
) -> Choice:
    """By the user's size rule, or else the smallest subset that is as good as the best."""
    choices = _allowed(study, curves)
    if study.settings.has_size_rule:
        return _by_rule(study, choices, null_score)
    unit = study.metric.unit(best_of(choices).point.mean, null_score)
    if study.is_small and choices[0].point.fold_subsets:
        choices = _credible(choices, unit, study.inner_repeats)
    best = best_of(choices)
    if best.point.mean > 1 - _NEARLY_PERFECT and unit == 1:
        unit = max(_LEAST_UNIT, (1 - best.point.mean) / _NEARLY_PERFECT)
    bar = best.point.mean - min(_luck(best, choices), _MOST_LUCK * unit)
    # The cap protects a gain over no features. Without a clear one, there is nothing to protect.
    has_skill = best.point.mean - null_score > paired_error(best.point.scores, 0)

    def as_good(point: Point) -> bool:
        noise = paired_error(best.point.scores, point.scores) / unit
        if not has_skill:
            return bool(point.mean >= bar - max(noise, _TOLERANCE[0]) * unit)
        chosen = {frozenset(subset) for subset in (*point.fold_subsets, point.subset)}
        if point.fold_subsets and len(chosen) == 1 and set(significant) <= set(point.subset):
            return bool(point.mean >= bar - np.clip(2 * noise, *_SETTLED_TOLERANCE) * unit)
        return bool(point.mean >= bar - np.clip(noise, *_TOLERANCE) * unit)

    return _best_at(choices, min(choice.point.size for choice in choices if as_good(choice.point)))


def _credible(choices: Sequence[Choice], unit: float, repeats: int) -> list[Choice]:
    """Without the choices that may owe their score to chance.

    On few rows, one of many subsets and models always looks good. So where the comparison is
    noisy, a choice must lead the simplest one, the first model on all columns, by that noise.
    """

    def leading(rivals: Sequence[Choice], reference: Point) -> list[Choice]:
        # Repeated folds score the same rows again, so they add no evidence.
        errors = (paired_error(rival.point.scores, reference.scores) for rival in rivals)
        doubts = (_DOUBT * error * np.sqrt(repeats) - _HARMLESS_DOUBT * unit for error in errors)
        return [
            rival
            for rival, doubt in zip(rivals, doubts, strict=True)
            if doubt <= 0 or rival.point.mean - reference.mean >= doubt
        ]

    size = max(choice.point.size for choice in choices)
    widest = [choice for choice in choices if choice.point.size == size]
    return leading(choices, best_of(leading(widest, widest[0].point)).point)


def _luck(best: Choice, choices: Sequence[Choice]) -> float:
    """The best of many noisy scores is too high: how far it tops the next size on its curve."""
    larger = [
        choice.point
        for choice in choices
        if (choice.route, choice.model) == (best.route, best.model)
        and choice.point.size > best.point.size
    ]
    return best.point.mean - min(larger, key=lambda point: point.size).mean if larger else 0.0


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
