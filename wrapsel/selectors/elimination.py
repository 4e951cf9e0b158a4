"""Recursive feature elimination, to a fixed size or to a cross-validated one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from wrapsel.errors import SettingsError
from wrapsel.records.objective import IntArray, Subset
from wrapsel.search.archive import Archive
from wrapsel.search.elimination import NoRankingError, Path, schedule
from wrapsel.selectors.arguments import (
    COUNT,
    FOLDS,
    NAME_OR_FUNCTION,
    SHARE,
    argument,
    one_of,
)
from wrapsel.selectors.base import Run
from wrapsel.selectors.descent import descend_folds, importances_on_all_rows, new_path
from wrapsel.selectors.predictor import PredictingWrapper
from wrapsel.selectors.validated import ValidatedWrapper

_MOST_BARS = 40


@dataclass(eq=False, repr=False, kw_only=True)
class _Eliminator(PredictingWrapper):
    step: float | str = argument(1, COUNT, SHARE, one_of("auto"))
    importance_getter: str | Callable[..., Any] = argument("auto", NAME_OR_FUNCTION)

    def _sizes(self, run: Run) -> list[int]:
        return schedule(run.space.n_features, run.space.smallest, self.step)

    def _planned_evaluations(self, run: Run) -> int:
        return len(self._sizes(run))

    def _search(self, run: Run) -> tuple[Archive, Subset]:
        try:
            archive, chosen = self._eliminate(run)
        except NoRankingError:
            run.fail()
        subsets = [step.subset for step in archive.steps]
        self.ranking_ = self._rankings(subsets[: subsets.index(chosen) + 1], only_last=True)[0]
        self.n_features_ = int((self.ranking_ == 1).sum())
        return archive, chosen

    def _eliminate(self, run: Run) -> tuple[Archive, Subset]:
        raise NotImplementedError

    def _rankings(self, subsets: Sequence[Subset], only_last: bool = False) -> IntArray:
        """Each column's rank after each step: 1 if it is kept, and higher the sooner it went."""
        present = np.fromiter(chain.from_iterable(subsets), dtype=np.intp)
        # The spare last place gives banned columns a life of no steps.
        lives = np.bincount(present, minlength=len(self._features) + 1)[self._features.owners]
        steps = np.arange(len(subsets) - 1 if only_last else 0, len(subsets))
        return np.maximum(1, steps[:, None] + 2 - lives)


@dataclass(eq=False, repr=False, kw_only=True)
class RFE(_Eliminator):
    """Drops the features that the estimator relies on least, refitting as it goes.

    It takes the arguments of `Wrapper`, and these.

    Parameters
    ----------
    n_features_to_select : a count or a fraction; by default half.
    step : features dropped at a time: a count, a fraction, or "auto" for steps that shrink to 1.
    importance_getter : an attribute path or a function of the fitted estimator. "auto" takes
        `coef_` or `feature_importances_`, also from a pipeline's last step, and otherwise
        held-out permutation importance.

    Attributes
    ----------
    ranking_, n_features_, estimator_ : as in scikit-learn.
    """

    n_features_to_select: float | None = None

    def _bounds(self, n_features: int) -> tuple[int, int]:
        if self.n_features_to_select is None:
            return self._fixed_bounds(n_features // 2)
        if isinstance(self.n_features_to_select, str | tuple | list):
            raise SettingsError(
                f"RFE has no scores to choose a size by, so n_features_to_select cannot be "
                f"{self.n_features_to_select!r}. Give a count or a fraction, or use RFECV."
            )
        return self._stated_bounds(self.n_features_to_select, n_features)

    def _eliminate(self, run: Run) -> tuple[Archive, Subset]:
        path, tracker = new_path(run), run.tracker
        sizes = iter(self._sizes(run)[1:])
        while not run.space.is_small_enough(path.subsets[-1]):
            importances = None
            if tracker.grant(1):
                importances = importances_on_all_rows(run, path)
                tracker.spend(1, int(np.isnan(importances).all()))
            path.shrink(next(sizes, len(path.subsets[-1]) - 1), importances)
        archive = Archive()
        archive.extend(path.subsets, [np.empty(0)] * len(path.subsets))
        return archive, path.subsets[-1]

    def _draw(self, ax: Any) -> None:
        shown = np.argsort(self.ranking_, kind="stable")[:_MOST_BARS][::-1]
        places = range(len(shown))
        ax.barh(places, self.ranking_[shown], color=np.where(self.support_[shown], "C0", "0.7"))
        ax.set_yticks(places, self._column_names()[shown], parse_math=False)
        ax.set_xlabel("rank (1: chosen)")


@dataclass(eq=False, repr=False, kw_only=True)
class RFECV(_Eliminator, ValidatedWrapper):
    """Eliminates within each fold to score every size, then on all rows to the chosen size.

    It takes `step` and `importance_getter` as `RFE` does, the arguments of `ValidatedWrapper`
    and `Wrapper`, and this.

    Parameters
    ----------
    min_features_to_select : the smallest size to try.

    Attributes
    ----------
    cv_results_, ranking_, n_features_, estimator_ : as in scikit-learn.
    """

    min_features_to_select: int = argument(1, COUNT)
    cv: Any = argument(None, FOLDS)

    def _bounds(self, n_features: int) -> tuple[int, int]:
        smallest, largest = super()._bounds(n_features)
        least = self._stated_bounds(self.min_features_to_select, n_features)[0]
        if least > largest:
            raise SettingsError(
                f"min_features_to_select is {least}, but n_features_to_select allows at most "
                f"{largest}. Change one of the two."
            )
        return max(smallest, least), largest

    def _eliminate(self, run: Run) -> tuple[Archive, Subset]:
        if run.tracker.max_time:  # leave time for one more path, on all rows
            run.tracker.max_time *= run.scorer.n_folds / (run.scorer.n_folds + 1)
        sizes = self._sizes(run)
        paths = descend_folds(run, sizes)
        scores = np.array([path.scores for path in paths]).T
        if np.isnan(scores).any(axis=1).all():
            run.fail()
        self.cv_results_ = self._cv_results(paths, sizes[: len(scores)], scores)
        curve = {
            size: row
            for size, row in zip(sizes, scores, strict=False)
            if size <= run.space.largest and not np.isnan(row).any()
        }
        last_fitted = sizes[len(scores) - 1]
        if curve and run.refits and self.step != "auto" and self.max_cost is None:
            last_fitted = self._choose_size(run, curve)  # smaller sizes are not worth dear fits
        subsets = _nested_subsets(run, sizes, last_fitted)
        archive = Archive()
        archive.extend(
            subsets, [*scores, *np.full((len(subsets) - len(scores), len(paths)), np.nan)]
        )
        allowed = {len(subset): subset for subset in subsets if run.space.is_small_enough(subset)}
        curve = {size: row for size, row in curve.items() if size in allowed}
        return archive, allowed[self._choose_size(run, curve) if curve else max(allowed)]

    def _cv_results(self, paths: list[Path], sizes: list[int], scores: Any) -> dict[str, Any]:
        rising = scores[::-1]
        rankings = [self._rankings(path.subsets[: len(sizes)])[::-1] for path in paths]
        return {
            "mean_test_score": rising.mean(axis=1),
            "std_test_score": rising.std(axis=1),
            **{f"split{fold}_test_score": each for fold, each in enumerate(rising.T)},
            **{f"split{fold}_ranking": each for fold, each in enumerate(rankings)},
            **{f"split{fold}_support": each == 1 for fold, each in enumerate(rankings)},
            "n_features": np.array(sizes[::-1]),
        }


def _nested_subsets(run: Run, sizes: list[int], last_fitted: int) -> list[Subset]:
    """The path on all rows. Below `last_fitted` features, it follows that fit's importances."""
    path, below = new_path(run), iter(sizes[1:])
    while (size := len(path.subsets[-1])) > sizes[-1] or not run.space.affords(path.subsets[-1]):
        fresh = importances_on_all_rows(run, path) if size >= last_fitted else None
        path.shrink(next(below, size - 1), fresh)
    return path.subsets
