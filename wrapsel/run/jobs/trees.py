"""The default run's search for trees, inside each inner fold and on all of a part's rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wrapsel.errors import DataError
from wrapsel.models.monotone import constraints_of, holders
from wrapsel.records.objective import FloatArray, Fold, IntArray
from wrapsel.records.selection import Curve, Front, Point
from wrapsel.run import plan
from wrapsel.run.fronts import score_fronts
from wrapsel.run.jobs.search import CurveJob, Order
from wrapsel.run.setup import set_up
from wrapsel.run.significance import margin_for
from wrapsel.run.study import FEW_FOLDS, FINAL, Study, is_late
from wrapsel.search.elimination import schedule
from wrapsel.search.method import WIDE
from wrapsel.search.space import Space

if TYPE_CHECKING:
    from wrapsel.scoring.trees.bins import Binned

_FAILED = -1e100


@dataclass(frozen=True)
class TreeSearchJob(CurveJob):
    """Small trees estimate every size. The model itself scores the few that may be chosen."""

    bar: tuple[float, ...] = ()
    """The model's best scores in the race. Without them, the widest size sets the bar."""

    def run(self, study: Study) -> Curve:
        if is_late(self.deadline) and not self.needed:
            return Curve(route=self.method, model=self.model, cut_short=True)
        folds = study.inner_folds(self.part)
        table, blocks = self._binned(study)
        rows = [*(fold.train for fold in folds), study.rows(self.part)]
        fronts = [
            self._front(study, table, blocks, *it) for it in zip(rows, self.orders, strict=True)
        ]
        count = len(fronts[-1].order)
        widest = min(max(self.sizes), count)
        sizes = schedule(widest, min(widest, min(self.sizes)), "auto", WIDE)[::-1]
        beyond = [
            size for size in schedule(min(count, plan.DEPTH), 1, "auto")[::-1] if size > widest
        ]
        estimates = {
            size: self._estimate(study, table, blocks, list(zip(folds, fronts, strict=False)), size)
            for size in sizes + beyond * (self.part == FINAL)
        }
        points = self._anchors(study, fronts, {size: estimates[size] for size in sizes})
        return Curve(
            route=self.method,
            model=self.model,
            points=tuple(points),
            fronts=tuple(fronts),
            estimates={size: float(scores.mean()) for size, scores in estimates.items()},
            pool=len(self.orders[-1]),
            cut_short=is_late(self.deadline),
        )

    def _binned(self, study: Study) -> tuple["Binned", dict[int, IntArray]]:
        """The columns that any fold may search, and each feature's places among them."""
        from wrapsel.scoring.trees.bins import Binned  # loads Numba
        from wrapsel.search.boosted import WIDEST

        features = sorted(
            {one for order in self.orders for one in order[: WIDEST + len(study.forced)]}
        )
        columns = study.columns_of(features)
        ends = np.cumsum([len(study.blocks[one]) for one in features])
        blocks = dict(zip(features, np.split(np.arange(len(columns)), ends[:-1]), strict=True))
        estimator = set_up(study, self.estimator, study.shape(study.rows(self.part))).estimator
        signs = constraints_of(estimator, study.origin) if holders(estimator) == [estimator] else {}
        by_name = {study.origin.names[at]: sign for at, sign in signs.items()}
        values = ((study.values[:, at], bool(study.n_levels[at])) for at in columns)
        signs = {place: by_name.get(study.columns[at], 0) for place, at in enumerate(columns)}
        return Binned.of(
            values, study.y, study.metric.n_classes, study.weights, study.rule, signs
        ), blocks

    def _front(
        self,
        study: Study,
        table: "Binned",
        blocks: dict[int, IntArray],
        rows: IntArray,
        order: Order,
    ) -> Front:
        from wrapsel.scoring.trees.trials import Trials
        from wrapsel.search.boosted import BoostedSearch

        seed = study.seed(self.method, self.part)
        try:
            folds = study.folds_within(rows, FEW_FOLDS, seed)
        except DataError:  # too few rows: the filters' order still serves
            return Front(order=order)
        trials = Trials(table, blocks, folds, seed, study.shape(rows).positive)
        space = Space(len(study.features), 1, len(study.features), study.forced)
        return BoostedSearch(trials, space, lambda: not is_late(self.deadline)).front(order)

    def _estimate(
        self,
        study: Study,
        table: "Binned",
        blocks: dict[int, IntArray],
        tested: list[tuple[Fold, Front]],
        size: int,
    ) -> FloatArray:
        """Each fold's score by small trees, on the subset that it chose without its test rows."""
        from wrapsel.scoring.trees.boosting import Boosted, columns_of
        from wrapsel.scoring.trees.trials import ESTIMATE

        scores, counts = [], study.shape(study.rows(self.part)).positive
        for fold, front in tested:
            model, known = (
                Boosted(table, fold, counts=counts),
                [it for it in front.subset(size) if it in blocks],
            )
            model.fit(columns_of(blocks, known)[0], ESTIMATE, raw := model.start())
            weights = study.weights_of(fold.test)
            scores.append(study.metric.score(study.y[fold.test], model.predictions(raw), weights))
        return np.array(scores)

    def _anchors(
        self, study: Study, fronts: list[Front], estimates: dict[int, FloatArray]
    ) -> list[Point]:
        """From the smallest size that is estimated to do well, to the smallest that does."""
        sizes, margin = list(estimates), margin_for(study, self.part)
        points: dict[int, Point] = {}

        def scores(at: int) -> FloatArray:
            if at not in points:
                points[at] = score_fronts(study, self.part, self.model, fronts, sizes[at])
            return np.nan_to_num(points[at].scores, nan=_FAILED)

        def does_well(at: int) -> bool:
            return margin.choose(np.array([scores(at), self.bar or scores(len(sizes) - 1)])) == 0

        scores(at := margin.choose(np.nan_to_num(list(estimates.values()), nan=_FAILED)))
        shrinks = not is_late(self.deadline) and does_well(at)
        for other in range(at - 1, -1, -1) if shrinks else range(at + 1, len(sizes)):
            if is_late(self.deadline) or does_well(other) != shrinks:
                break
        by_size = {point.size: point for point in points.values() if np.isfinite(point.mean)}
        return [by_size[size] for size in sorted(by_size)]
