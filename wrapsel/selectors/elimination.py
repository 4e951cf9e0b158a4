"""Recursive feature elimination, to a fixed size or to a cross-validated one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from wrapsel.errors import SettingsError
from wrapsel.records.objective import IntArray, Subset
from wrapsel.search.archive import Archive
from wrapsel.search.elimination import schedule
from wrapsel.search.method import Search
from wrapsel.search.recursive import rfe_search, rfecv_search
from wrapsel.selectors.arguments import COUNT, FOLDS, NAME_OR_FUNCTION, SHARE, argument, one_of
from wrapsel.selectors.predictor import PredictingWrapper
from wrapsel.selectors.validated import ValidatedWrapper

_MOST_BARS = 40


@dataclass(eq=False, repr=False, kw_only=True)
class _Eliminator(PredictingWrapper):
    step: float | str = argument(1, COUNT, SHARE, one_of("auto"))
    importance_getter: str | Callable[..., Any] = argument("auto", NAME_OR_FUNCTION)

    def _sizes(self, search: Search) -> list[int]:
        return schedule(search.space.n_features, search.space.smallest, self.step)

    def _planned_evaluations(self, search: Search) -> int:
        return len(self._sizes(search))

    def _report(self, search: Search) -> None:
        subsets = [step.subset for step in self._archive.steps]
        self.ranking_ = self._rankings(subsets[: subsets.index(self._chosen) + 1], True)[0]
        self.n_features_ = int((self.ranking_ == 1).sum())
        super()._report(search)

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

    def _search(self, search: Search) -> tuple[Archive, Subset]:
        archive = rfe_search(search, self._sizes(search))
        return archive, archive.steps[-1].subset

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
        least = self._stated_bounds(
            self.min_features_to_select, n_features, "min_features_to_select"
        )[0]
        if least > largest:
            raise SettingsError(
                f"min_features_to_select is {least}, but n_features_to_select allows at most "
                f"{largest}. Change one of the two."
            )
        return max(smallest, least), largest

    def _search(self, search: Search) -> tuple[Archive, Subset]:
        # Sizes under the chosen one are not worth dear fits.
        spares = search.refits and self.step != "auto" and self.max_cost is None
        choose = partial(self._choose_size, search)
        archive = rfecv_search(search, self._sizes(search), choose_size=choose if spares else None)
        self.cv_results_ = self._cv_results(archive)
        allowed = {
            len(it.subset): it for it in archive.steps if search.space.is_small_enough(it.subset)
        }
        curve = {size: it.fold_scores for size, it in allowed.items() if not np.isnan(it.mean)}
        return archive, allowed[choose(curve) if curve else max(allowed)].subset

    def _cv_results(self, archive: Archive) -> dict[str, Any]:
        steps = archive.steps[: len(archive.fold_paths[0])][::-1]
        rising = np.array([step.fold_scores for step in steps])
        rankings = [self._rankings(path)[::-1] for path in archive.fold_paths]
        return {
            "mean_test_score": rising.mean(axis=1),
            "std_test_score": rising.std(axis=1),
            **{f"split{fold}_test_score": each for fold, each in enumerate(rising.T)},
            **{f"split{fold}_ranking": each for fold, each in enumerate(rankings)},
            **{f"split{fold}_support": each == 1 for fold, each in enumerate(rankings)},
            "n_features": np.array([len(step.subset) for step in steps]),
        }
