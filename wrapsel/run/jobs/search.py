"""The jobs that call a search, and give its scores against size."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from wrapsel.errors import DataError, SettingsError, WrapselError
from wrapsel.models.families import family_of
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import FloatArray, Fold
from wrapsel.records.selection import Curve, Point
from wrapsel.run import plan
from wrapsel.run.cross_validator import CrossValidator, EncodedFold
from wrapsel.run.jobs.base import Job
from wrapsel.run.significance import margin_for
from wrapsel.run.study import FEW_FOLDS, Study, is_late
from wrapsel.search.archive import Archive, Scored
from wrapsel.search.elimination import schedule
from wrapsel.search.method import Search
from wrapsel.search.recursive import rfecv_search
from wrapsel.search.space import Space
from wrapsel.search.tracker import Tracker

Order = tuple[int, ...]
# A search by neighbours costs the square of its rows, so within a fold it takes a sample.
_BACKWARD_ROWS = 2_000


@dataclass(frozen=True)
class _CurveJob(Job[Curve]):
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
    """Ascending. A search goes from the first to the last."""

    @property
    def label(self) -> str:
        return f"{self.method}-{self.model.name}"

    def effort(self, study: Study) -> float:
        return family_of(self.model).cost(study.shape(study.rows(self.part))) * len(self.orders[-1])

    def _search(self, study: Study, scorer: CrossValidator, sizes: Sequence[int]) -> Search:
        count, seconds = scorer.n_features, self.deadline and max(self.deadline - time.time(), 1e-9)
        smallest, largest = min(sizes[0], count), min(sizes[-1], count)
        space = Space(count, smallest, largest, tuple(range(len(study.forced))))
        return Search(scorer, Tracker(scorer, seconds), space, study.seed(self.method, self.part))

    def _called(self, study: Study, search: Search) -> Archive:
        method = plan.method_named(self.method)
        return method.search(search, **study.settings.model_dump(include=set(method.settings)))

    def _curve(self, search: Search, points: Sequence[Point], **more: object) -> Curve:
        error = search.scorer.first_error
        return Curve.model_validate(
            {
                "route": self.method,
                "model": self.model,
                "points": sorted(points, key=lambda point: point.size),
                "pool": len(self.orders[-1]),
                "error": f"{type(error).__name__}: {error}" if error else "",
                "cut_short": bool(search.tracker.stopped_by),
            }
            | more
        )


@dataclass(frozen=True)
class RaceJob(_CurveJob):
    """A family's first showing: each of the sizes, in the filters' order."""

    stage = "race"
    needed: bool = False
    """Score the first size even when the time is up."""

    @property
    def label(self) -> str:
        return self.model.name

    def run(self, study: Study) -> Curve:
        if is_late(self.deadline) and not self.needed:
            return Curve(route=self.method, model=self.model, cut_short=True)
        folds, seed = study.inner_folds(self.part), study.seed(self.model.name, self.part)
        scorer = CrossValidator(study, folds, self.orders, self.model, seed)
        search = self._search(study, scorer, self.sizes)
        archive = _prefixes(search, self.sizes)
        return self._curve(search, _points(archive, scorer, in_folds=True), pool=0)


@dataclass(frozen=True)
class NestedSearchJob(_CurveJob):
    """Each inner fold searches without its test rows, so a small subset's score is as honest as
    that of all columns, and the two can be compared.
    """

    def run(self, study: Study) -> Curve:
        if is_late(self.deadline):
            return Curve(route=self.method, model=self.model, cut_short=True)
        folds, seed = study.inner_folds(self.part), study.seed(self.model.name, self.part)
        orders, sizes = self.orders, schedule(self.sizes[-1], self.sizes[0], "auto")
        descend: Callable[..., Archive] = partial(rfecv_search, step="auto")
        if self.method != "rfecv":  # which ranks within each fold by itself
            rows = [*(fold.train for fold in folds), study.rows(self.part)]
            orders = tuple(map(partial(self._reordered, study), rows, orders))
            descend = partial(_prefixes, sizes=sizes)
        heads = [order[: sizes[0]] for order in orders]
        scorer = CrossValidator(study, folds, heads, self.model, seed, self.estimator)
        search = self._search(study, scorer, self.sizes)
        # Where the user asks for a size, a poor score is no reason to stop short of it.
        free = not study.settings.has_size_rule and plan.size_limits(study)[1] >= sizes[0]
        is_hopeless = margin_for(study, self.part).is_hopeless if free else None
        try:
            archive = descend(search, is_hopeless=is_hopeless)
        except WrapselError:  # the curve names the cause, and the race's scores still serve
            archive = Archive()
        return self._curve(search, _points(archive, scorer, in_folds=True))

    def _reordered(self, study: Study, rows: np.ndarray, order: Order) -> Order:
        """The features in the order in which the method's subsets take them in."""
        if is_late(self.deadline):
            return order
        seed, head, size = study.seed(self.model.name, self.part), order, self.sizes[-1]
        if plan.method_named(self.method).shrinks:
            head, size = order[: len(study.forced) + plan.DEPTH], max(1, len(study.forced))
            per_class = _BACKWARD_ROWS // 2 // max(2, study.metric.n_classes)
            rows = rows[study.rule.take(rows).sample(_BACKWARD_ROWS, seed, per_class)]
        try:
            folds = study.folds_within(rows, FEW_FOLDS, seed)
            scorer = CrossValidator(study, folds, [head], self.estimator, seed)
            archive = self._called(study, self._search(study, scorer, [size]))
        except WrapselError:  # too few rows: the filters' order still serves
            return order
        return tuple(dict.fromkeys([*scorer.features_of(_best_first(archive)), *order]))


@dataclass(frozen=True)
class SearchJob(_CurveJob):
    """A method that the user named, on the inner folds, as its selector would run it."""

    @property
    def label(self) -> str:
        return self.method

    def run(self, study: Study) -> Curve:
        folds, seed = study.inner_folds(self.part), study.seed(self.method, self.part)
        scorer = CrossValidator(study, folds, self.orders, self.estimator, seed)
        search, archive = self._search(study, scorer, self.sizes), Archive()
        space, points = search.space, []
        try:
            archive = self._called(study, search)
            if archive.answer and not study.settings.has_size_rule:
                archive.by_size = {len(archive.answer): archive.by_size[len(archive.answer)]}
            found = _points(archive, scorer)
            points = [point for point in found if space.smallest <= point.size <= space.largest]
            if not points:
                search.fail()
        except (DataError, SettingsError) as error:
            if not search.tracker.stopped_by:
                cause = f"The {self.method} search with {self.estimator.name!r} failed. {error}"
                raise SettingsError(cause) from error
            reached = len(archive.steps[-1].subset) if archive.steps else space.largest
            size = int(np.clip(reached, space.smallest, space.largest))
            order = dict.fromkeys([*_best_first(archive), *space.everything])
            points = [Point(size=size, scores=(), subset=scorer.features_of([*order][:size]))]
        if self.estimator != self.model or not points[0].scores:
            points = self._scored_by_model(study, folds, points, seed)
        return self._curve(search, points, scorer=f"{scorer.name}: {scorer.reason}")

    def _scored_by_model(
        self, study: Study, folds: list[Fold], points: list[Point], seed: int
    ) -> list[Point]:
        """As many of the points as an elimination would visit, the largest first."""
        encoded = [EncodedFold(study, fold, self.orders[-1], seed) for fold in folds]
        scored = []
        for point in (points[place - 1] for place in schedule(len(points), 1, "auto")):
            scores = tuple(fold.score(self.model, point.subset) for fold in encoded)
            scored.append(point.model_copy(update={"scores": scores}))
            if is_late(self.deadline):
                break
        if not any(np.isfinite(point.mean) for point in scored):
            cause = next(iter(encoded[0].scorers.values())).first_error
            raise SettingsError(
                f"The model {self.model.name!r} failed on every subset ({cause!r}). "
                "Check its parameters."
            )
        return scored


def _prefixes(
    search: Search,
    sizes: Sequence[int],
    is_hopeless: Callable[[list[FloatArray]], bool] | None = None,
) -> Archive:
    """Score the first features of the order, at each size in turn."""
    archive = Archive()
    for subset in dict.fromkeys(search.space.everything[:size] for size in sizes):
        archive.step(Scored.of(subset, search.tracker.score([subset])[0]))
        if is_hopeless and is_hopeless([step.fold_scores for step in archive.steps]):
            break
    return archive


def _best_first(archive: Archive) -> list[int]:
    """The features of the smallest subsets first."""
    return list(
        dict.fromkeys(chain(*(archive.by_size[at].subset for at in sorted(archive.by_size))))
    )


def _points(archive: Archive, scorer: CrossValidator, in_folds: bool = False) -> list[Point]:
    """The best subset of each size, smallest first, but for those whose scores failed."""
    place = {feature: at for at, feature in enumerate(_best_first(archive))}
    paths = [{len(subset): subset for subset in path} for path in archive.fold_paths]
    points = []
    for size, (subset, scores, _) in sorted(archive.by_size.items()):
        if size and not np.isnan(scores).any():
            own = [path[size] for path in paths] or [subset] * scorer.n_folds * in_folds
            points.append(
                Point(
                    size=size,
                    scores=tuple(scores),
                    subset=scorer.features_of(sorted(subset, key=place.__getitem__)),
                    fold_subsets=tuple(map(scorer.features_of, own, range(len(own)))),
                )
            )
    return points
