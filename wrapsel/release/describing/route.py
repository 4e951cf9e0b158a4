"""The winning route's steps, and what became of every column along it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from wrapsel.records.details import Fate, Step
from wrapsel.records.selection import Curve, Point
from wrapsel.run.plan import method_named
from wrapsel.run.selection import Selection
from wrapsel.settings.catalogue import METHODS


@dataclass(frozen=True)
class Route:
    curve: Curve
    steps: tuple[Step, ...]


def winning_route(selection: Selection, curves: Sequence[Curve]) -> Route:
    """The steps up to the winner of the search from scratch, and the one that was not taken."""
    fresh, names = selection.fresh, selection.study.names_of
    # Tuning may have changed the winner's model and scores since its curve was drawn.
    curve = max(
        (
            curve
            for curve in curves
            if curve.route == fresh.route
            and any(point.subset == fresh.point.subset for point in curve.points)
        ),
        key=lambda curve: (curve.model.name == fresh.model.name, len(curve.points)),
    )
    if curve.route in METHODS and method_named(curve.route).shrinks:
        path = list(reversed(curve.points))
        steps = [Step(added=(), dropped=(), size=path[0].size, before=None, after=path[0].mean)]
    else:
        path, steps = (
            [Point(size=0, scores=(selection.margin.baseline,), subset=()), *curve.points],
            [],
        )
    end = [point.subset for point in path].index(fresh.point.subset)
    steps += [
        Step(
            added=tuple(names(_without(after.subset, before.subset))),
            dropped=tuple(names(_without(before.subset, after.subset))),
            size=after.size,
            before=before.mean,
            after=after.mean,
            taken=at < end,
        )
        for at, (before, after) in enumerate(pairwise(path[: end + 2]))
        # Under a cost limit, several sizes can come to the same subset.
        if set(before.subset) != set(after.subset)
    ]
    return Route(curve, tuple(steps))


def fates(
    selection: Selection,
    route: Route,
    excluded: Mapping[str, str],
    importance: Mapping[str, float],
    chosen_by_folds: np.ndarray,
) -> tuple[Fate, ...]:
    """Kept columns first, then the longer that a column lasted the higher its rank."""
    study = selection.study
    shares = chosen_by_folds.mean(axis=0)[study.features.owners] if len(chosen_by_folds) else []
    frequency = dict(zip(study.columns, shares, strict=False))
    ranked = [
        Fate(
            name=name,
            rank=rank,
            importance=importance.get(name),
            frequency=frequency.get(name),
            **end,
        )
        for rank, (name, end) in enumerate(_ends(selection, route).items(), 1)
    ]
    guarded = [Fate(name=name, outcome="left out", reason=why) for name, why in excluded.items()]
    return (*ranked, *guarded)


def _ends(selection: Selection, route: Route) -> dict[str, dict[str, Any]]:
    """Each searchable column's outcome, in the order of rank. The first that applies stands."""
    study, screen = selection.study, selection.screen
    ends: dict[str, dict[str, Any]] = {}

    def settle(names: Sequence[str], **end: Any) -> None:
        for name in names:
            ends.setdefault(name, end)

    settle(selection.ranking, outcome="kept")
    for name in study.names_of(study.forced):
        ends[name] = {"outcome": "kept", "reason": "included in the settings"}
    fresh = study.names_of(selection.fresh.point.subset)
    settle(fresh, outcome="passed over", reason="the live version's columns did as well")
    for number, step in reversed(list(enumerate(route.steps, 1))):
        if step.taken:
            settle(step.dropped, outcome="dropped", step=number)
    settle(study.names_of(screen.order[: route.curve.pool]), outcome="passed over")
    settle(study.names_of(screen.order), outcome="cut")
    for name, reason in screen.vetoed.items():
        settle([name], outcome="cut", reason=reason)
    settle(study.columns, outcome="passed over", reason="over the cost limit")
    return ends


def _without(features: Sequence[int], others: Sequence[int]) -> list[int]:
    known = set(others)
    return [feature for feature in features if feature not in known]
