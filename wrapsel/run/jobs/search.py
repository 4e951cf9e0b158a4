"""The jobs that call a search, and give its scores against size."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from wrapsel.errors import ColumnError, DataError, SettingsError, WrapselError
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import FloatArray, Subset
from wrapsel.records.selection import Curve, Front, Point
from wrapsel.run import plan
from wrapsel.run.cross_validator import CrossValidator
from wrapsel.run.fronts import score_fronts
from wrapsel.run.jobs.base import Job
from wrapsel.run.significance import margin_for
from wrapsel.run.study import FEW_FOLDS, Study, is_late
from wrapsel.search.archive import Archive, Scored
from wrapsel.search.elimination import schedule
from wrapsel.search.method import Search
from wrapsel.search.recursive import rfecv_search
from wrapsel.search.space import Space
from wrapsel.search.tracker import Tracker
from wrapsel.settings.catalogue import METHODS

Order = tuple[int, ...]
# A search by neighbours costs the square of its rows, so within a fold it takes a sample.
# The classes share the second figure, so that a rare one keeps its rows.
_BACKWARD_ROWS, _CLASS_ROWS = 2_000, 1_000
# Halving a smaller set skips good sizes, and so keeps more columns.
_HALVE_ABOVE = 400


@dataclass(frozen=True)
class CurveJob(Job[Curve]):
    stage = "select"
    result_type = Curve

    method: str
    estimator: ModelSummary
    """Guides the search."""
    model: ModelSummary
    """Scores the subsets."""
    orders: tuple[Order, ...]
    """The screened features, best first: each inner fold's own, if it has them, then all rows'."""
    sizes: tuple[int, ...]
    """The smallest and the largest; for the race, each one to score."""

    @property
    def label(self) -> str:
        return f"{self.method}-{self.model.name}"

    def effort(self, study: Study) -> float:
        return study.family(self.model).cost(study.shape(study.rows(self.part))) * len(
            self.orders[-1]
        )

    def _search(self, study: Study, scorer: CrossValidator, low: int, high: int) -> Search:
        count, seconds = scorer.n_features, self.deadline and max(self.deadline - time.time(), 1e-9)
        space = Space(count, min(low, count), min(high, count), tuple(range(len(study.forced))))
        return Search(
            scorer,
            Tracker(scorer, seconds),
            space,
            study.seed(self.method, self.part),
            is_screened=True,
        )

    def _called(self, study: Study, search: Search) -> Archive:
        method = plan.method_named(self.method)
        return method.search(search, **study.settings.model_dump(include=set(method.settings)))

    def _curve(self, search: Search, points: Sequence[Point], scorer: str = "") -> Curve:
        error = search.scorer.first_error
        return Curve(
            route=self.method,
            model=self.model,
            points=tuple(points),
            pool=len(self.orders[-1]) if self.method in METHODS else 0,
            scorer=scorer,
            error=f"{type(error).__name__}: {error}" if error else "",
            cut_short=bool(search.tracker.stopped_by),
        )


@dataclass(frozen=True)
class NestedSearchJob(CurveJob):
    """Each inner fold searches without its test rows, so a small subset's score is as honest as
    that of all columns, and the two can be compared.
    """

    def run(self, study: Study) -> Curve:
        if is_late(self.deadline) and not self.needed:
            return Curve(route=self.method, model=self.model, cut_short=True)
        folds, seed = study.inner_folds(self.part), study.seed(self.model.name, self.part)
        rows = [*(fold.train for fold in folds), study.rows(self.part)]
        orders = [self._ordered(study, *each) for each in zip(rows, self.orders, strict=True)]
        heads = [order[: max(self.sizes)] for order in orders]
        scorer = CrossValidator(study, folds, heads, self.model, seed, self.estimator)
        search = self._search(study, scorer, min(self.sizes), max(self.sizes))
        try:
            archive = self._scored(study, search)
        except WrapselError as error:  # the curve names the cause, and the other curves still serve
            _raise_if_own(study, error)
            archive = Archive()
        curve = self._curve(search, _points(archive, scorer, _best_first(archive)))
        paths = [*archive.fold_paths, [step.subset for step in archive.steps]]
        fronts = [Front(order=order) for order in orders]
        for at, path in enumerate(paths if archive.fold_paths else ()):
            fronts[at] = Front.of([scorer.features_of(it, at) for it in path[::-1]], orders[at])
        return curve.model_copy(update={"fronts": tuple(fronts)})

    def _scored(self, study: Study, search: Search) -> Archive:
        space = search.space
        sizes = schedule(space.largest, space.smallest, "auto", _HALVE_ABOVE)
        if self.method == "rfecv":
            return rfecv_search(search, sizes)
        is_hopeless = margin_for(study, self.part).is_hopeless
        return _score_each(search, [space.everything[:size] for size in sizes], is_hopeless)

    def _ordered(self, study: Study, rows: np.ndarray, order: Order) -> Order:
        """The features in the order in which the method's subsets of these rows take them in."""
        # The race keeps the filters' order, and elimination ranks within each fold by itself.
        if self.method in ("filters", "rfecv") or is_late(self.deadline):
            return order
        seed, head, size = study.seed(self.model.name, self.part), order, max(self.sizes)
        if plan.method_named(self.method).shrinks:
            head, size = order[: len(study.forced) + plan.DEPTH], max(1, len(study.forced))
            per_class = _CLASS_ROWS // max(1, study.metric.n_classes)
            rows = rows[study.rule.take(rows).sample(_BACKWARD_ROWS, seed, per_class)]
        try:
            folds = study.folds_within(rows, FEW_FOLDS, seed)
            scorer = CrossValidator(study, folds, [head], self.estimator, seed)
            archive = self._called(study, self._search(study, scorer, size, size))
        except WrapselError as error:  # too few rows: the filters' order still serves
            _raise_if_own(study, error)
            return order
        return tuple(dict.fromkeys([*scorer.features_of(_best_first(archive)), *order]))


class RaceJob(NestedSearchJob):
    """A family's first showing: each of the sizes in turn, in the filters' order."""

    stage = "race"

    def _scored(self, study: Study, search: Search) -> Archive:
        return _score_each(search, [search.space.everything[:size] for size in self.sizes])


@dataclass(frozen=True)
class SizeJob(Job[Curve]):
    """Gives a finished curve the sizes that the user's settings ask for."""

    stage = "size"
    result_type = Curve

    curve: Curve
    orders: tuple[Order, ...]
    """The whole screen, for a size beyond what the search took in."""
    sizes: tuple[int, ...]

    @property
    def label(self) -> str:
        return f"{self.curve.route}-{self.curve.model.name}"

    def run(self, study: Study) -> Curve:
        curve, is_cut = self.curve, False
        points = {point.size: point for point in curve.points}
        fronts = [
            front.followed_by(order) for front, order in zip(curve.fronts, self.orders, strict=True)
        ]
        for at, size in enumerate(self.sizes):
            if size not in points and not (
                is_cut := is_late(self.deadline) and bool(at or not self.needed)
            ):
                point = score_fronts(study, self.part, curve.model, fronts, size)
                points |= {point.size: point} if np.isfinite(point.mean) else {}
        found = tuple(points[size] for size in sorted(points))
        return curve.model_copy(update={"points": found, "cut_short": curve.cut_short or is_cut})


class SearchJob(CurveJob):
    """A method that the user named, on the inner folds, as its selector would run it."""

    def run(self, study: Study) -> Curve:
        folds, seed = study.inner_folds(self.part), study.seed(self.method, self.part)
        scorer = CrossValidator(study, folds, self.orders, self.estimator, seed)
        search = self._search(study, scorer, *self.sizes)
        archive, sizes = self._found(study, search)
        order, note = _best_first(archive), f"{scorer.name}: {scorer.reason}"
        if self.estimator != self.model or not len(archive.by_size[sizes[0]].fold_scores):
            # The model scores as many of the subsets as an elimination would visit.
            places = schedule(len(sizes), 1, "auto", _HALVE_ABOVE)
            scorer = CrossValidator(study, folds, self.orders, self.model, seed)
            stopped, search = search.tracker.stopped_by, self._search(study, scorer, *self.sizes)
            archive = _score_each(search, [archive.by_size[sizes[at - 1]].subset for at in places])
            search.tracker.stopped_by = search.tracker.stopped_by or stopped
        points = [point for point in _points(archive, scorer, order) if point.size in sizes]
        return self._curve(search, points, note)

    def _found(self, study: Study, search: Search) -> tuple[Archive, list[int]]:
        """With the sizes to choose among. If time runs out before any, one subset is guessed."""
        archive, space = Archive(), search.space
        try:
            archive = self._called(study, search)
            sizes = [size for size in _usable(archive) if space.smallest <= size <= space.largest]
            if archive.answer and len(archive.answer) in sizes and not study.settings.has_size_rule:
                sizes = [len(archive.answer)]
            return archive, sizes or search.fail()
        except (DataError, SettingsError) as error:
            if isinstance(error, ColumnError) or not search.tracker.stopped_by:
                cause = f"The {self.method} search with {self.estimator.name!r} failed. {error}"
                raise SettingsError(cause) from error
        reached = len(archive.steps[-1].subset) if archive.steps else space.largest
        size = int(np.clip(reached, space.smallest, space.largest))
        order = list(dict.fromkeys([*_best_first(archive), *space.everything]))
        return Archive.of([tuple(sorted(order[:size]))], [np.empty(0)]), [size]


def _raise_if_own(study: Study, error: WrapselError) -> None:
    """A family that fails on a column leaves the race, but the user's choice has no stand-in."""
    if isinstance(error, ColumnError) and (study.settings.model or study.settings.estimator):
        raise error


def _score_each(
    search: Search,
    subsets: Sequence[Subset],
    is_hopeless: Callable[[list[FloatArray]], bool] | None = None,
) -> Archive:
    archive = Archive()
    for subset in dict.fromkeys(subsets):
        archive.step(Scored.of(subset, search.tracker.score([subset])[0]))
        if is_hopeless and is_hopeless([step.fold_scores for step in archive.steps]):
            break
    return archive


def _best_first(archive: Archive) -> list[int]:
    """The features of the smallest subsets first."""
    subsets = (archive.by_size[size].subset for size in sorted(archive.by_size))
    return list(dict.fromkeys(chain(*subsets)))


def _usable(archive: Archive) -> list[int]:
    """The sizes whose best subset failed on no fold, ascending."""
    found = sorted(archive.by_size.items())
    return [size for size, best in found if size and not np.isnan(best.fold_scores).any()]


def _points(archive: Archive, scorer: CrossValidator, order: Sequence[int]) -> list[Point]:
    """In the study's feature numbers, with each subset's features as they stand in `order`."""
    paths = [{len(subset): subset for subset in path} for path in archive.fold_paths]
    points = []
    for size in _usable(archive):
        subset, scores, _ = archive.by_size[size]
        own = [path[size] for path in paths] or [subset] * scorer.n_folds * scorer.folds_differ
        ranked = scorer.features_of([*filter(set(subset).__contains__, order)])
        by_fold = tuple(map(scorer.features_of, own, range(len(own))))
        points.append(Point(size=size, scores=tuple(scores), subset=ranked, fold_subsets=by_fold))
    return points
