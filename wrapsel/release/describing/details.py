"""Gathers what a run knows into the details that its report shows."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from sklearn.pipeline import Pipeline

from wrapsel.records.details import Details, Mark, Pick, Size, Trace
from wrapsel.records.manifest import Estimate
from wrapsel.records.selection import Choice, Curve, Point
from wrapsel.release.describing.holdout import classification, regression
from wrapsel.release.describing.importance import shuffle_importance
from wrapsel.release.describing.route import Route, fates, winning_route
from wrapsel.release.training import Training
from wrapsel.run.choice import scored
from wrapsel.run.selection import Selection
from wrapsel.run.significance import Tested
from wrapsel.search.margin import standard_error
from wrapsel.search.stability import stability_index


def describe(
    training: Training,
    selection: Selection,
    pipeline: Pipeline,
    holdout: Tested,
    seconds: Mapping[str, float],
) -> Details:
    """`holdout` holds the predictions of `pipeline`."""
    curves = selection.drawn
    route, chosen = winning_route(selection, curves), _chosen_by_folds(selection)
    importance, importance_note = shuffle_importance(training, selection, pipeline, holdout)
    metric = selection.study.metric
    return Details(
        traces=tuple(_trace(curve, curve is route.curve) for curve in curves),
        chosen=_mark(selection.choice.point),
        steps=route.steps,
        fates=fates(selection, route, training.inspection.excluded, importance, chosen),
        routes=_route_picks(selection, curves),
        folds=tuple(
            _pick(selection, choice, tested.score(metric))
            for choice, tested in zip(selection.fold_choices, selection.tested, strict=True)
        ),
        stability=_stability(chosen),
        classification=classification(holdout, training.labels) if metric.n_classes else None,
        regression=None if metric.n_classes else regression(holdout),
        seconds=dict(seconds),
        front=tuple(_front(selection)),
        notes=tuple(dict.fromkeys(_notes(training, selection, route))),
        importance_note=importance_note,
    )


def _front(selection: Selection) -> Iterator[Size]:
    before: dict[str, None] = {}
    for size in selection.front.sizes():
        subset, score, is_measured = selection.front.at(size)
        now = dict.fromkeys(selection.study.names_of(subset))
        added, dropped = (
            tuple(it for it in one if it not in other)
            for one, other in ((now, before), (before, now))
        )
        yield Size(
            n_features=size, score=score, is_measured=is_measured, added=added, dropped=dropped
        )
        before = now


def _mark(point: Point) -> Mark:
    return Mark(size=point.size, score=point.mean, error=standard_error(point.scores))


def _trace(curve: Curve, won: bool) -> Trace:
    marks = tuple(map(_mark, curve.points))
    return Trace(route=curve.route, model=curve.model.name, marks=marks, won=won)


def _chosen_by_folds(selection: Selection) -> np.ndarray:
    """A mask of outer folds x features."""
    chosen = np.zeros((len(selection.fold_choices), len(selection.study.features)), dtype=bool)
    for row, choice in zip(chosen, selection.fold_choices, strict=True):
        row[list(choice.point.subset)] = True
    return chosen


def _stability(chosen: np.ndarray) -> Estimate | None:
    if len(chosen) < 2:
        return None
    value, low, high = stability_index(chosen)
    return Estimate(score=value, low=low, high=high)


def _route_picks(selection: Selection, curves: Sequence[Curve]) -> tuple[Pick, ...]:
    """Each route's subset nearest to the chosen size, since overlap means little across sizes."""

    def distance(choice: Choice) -> tuple[float, float]:
        return abs(np.log(choice.point.size / selection.choice.point.size)), -choice.point.mean

    offers: dict[tuple[str, str], list[Choice]] = {}
    for curve in curves:
        # The filters' order is the same whichever model scores it.
        key = (curve.route, "" if curve.route == "filters" else curve.model.name)
        offers.setdefault(key, []).extend(scored([curve]))
    nearest = [min(choices, key=distance) for choices in offers.values()]
    # A subset that holds everything agrees with any choice, which says nothing.
    narrowed = [choice for choice in nearest if choice.point.size < len(selection.screen.order)]
    return tuple(_pick(selection, choice, choice.point.mean) for choice in narrowed)


def _pick(selection: Selection, choice: Choice, score: float) -> Pick:
    names = set(selection.study.names_of(choice.point.subset))
    return Pick(
        route=choice.route,
        model=choice.model.name,
        size=len(names),
        shared=len(names.intersection(selection.ranking)),
        score=score,
    )


def _notes(training: Training, selection: Selection, route: Route) -> Iterator[str]:
    study = selection.study
    if selection.choice.note:
        yield selection.choice.note
    if selection.cut_short:
        yield "The budget cut the search short, so another run may choose other columns."
    if len(study.y) < study.total_rows:
        yield (
            f"The search ran on a sample of {len(study.y):,} of the {study.total_rows:,} "
            "training rows. The model was fitted on all of them."
        )
    if len(study.features) < len(study.columns):
        yield "A group of columns stays or goes whole, and counts as one feature in the curves."
    if training.settings.refit == "all":
        yield "After scoring, the published model was fitted again with the holdout rows too."
    for curve in selection.curves:
        if curve.estimates and curve.points:
            sizes = ", ".join(f"{point.size:,}" for point in curve.points)
            yield (
                f"On the {curve.route} route, {curve.model.name} itself scored these sizes: "
                f"{sizes}. The rest of that curve is estimated by small trees."
            )
        if curve.scorer:
            yield f"Scorer of the {curve.route} search: {curve.scorer.rstrip('.')}."
        if curve.error:
            yield f"The model {curve.model.name} failed on some subsets: {curve.error.rstrip('.')}."
    if route.curve.points[0].fold_subsets:
        yield (
            "Each inner fold ranked the columns on its own rows, so a step's score is that of its "
            "size. Its names are from the ranking on all the searched rows."
        )
