"""The base of the wrappers that cross-validate, and so can choose a size by score."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from wrapsel.errors import SettingsError
from wrapsel.records.objective import FloatArray, Fold, Subset
from wrapsel.scoring.problem import Problem
from wrapsel.search.archive import Archive
from wrapsel.search.method import Search
from wrapsel.search.sizing import choose_size
from wrapsel.selectors.arguments import (
    AMOUNT,
    COUNT,
    FOLDS,
    NAME_OR_FUNCTION,
    SHARE,
    argument,
    of_type,
    one_of,
)
from wrapsel.selectors.base import Wrapper
from wrapsel.selectors.folds import make_folds

SIZES = (COUNT, SHARE, of_type("a range", tuple, list), one_of("best", "one-se"))


@dataclass(eq=False, repr=False, kw_only=True)
class ValidatedWrapper(Wrapper):
    """A `Wrapper` with folds and a metric.

    Parameters
    ----------
    n_features_to_select : a count, a fraction, a range (smallest, largest), "best" or "one-se".
    tolerance : keep the fewest features that score within this of the best.
    share : keep the fewest features that reach this share of the best score.
    scoring : a scikit-learn scorer or its name; by default the estimator's own `score`.
    cv : a number of folds, a splitter, or (train, test) pairs.
    """

    n_features_to_select: Any = argument("best", *SIZES)
    tolerance: float | None = argument(None, AMOUNT)
    share: float | None = argument(None, SHARE)
    scoring: str | Callable[..., float] | None = argument(None, NAME_OR_FUNCTION)
    cv: Any = argument(5, FOLDS)

    @property
    def _trades_score_for_size(self) -> bool:
        return self.tolerance is not None or self.share is not None

    def _bounds(self, n_features: int) -> tuple[int, int]:
        wanted = self.n_features_to_select
        sets_size = wanted == "one-se" or isinstance(wanted, Integral | float)
        if sets_size + (self.tolerance is not None) + (self.share is not None) > 1:
            raise SettingsError(
                "n_features_to_select, tolerance and share each set the size. Give one of them; "
                "only a range goes with a tolerance or a share."
            )
        return self._stated_bounds(wanted, n_features)

    def _folds(self, problem: Problem) -> list[Fold]:
        return make_folds(self.cv, problem, repeatable=self.checkpoint is not None)

    def _choose(self, search: Search, archive: Archive, size_penalty: float = 0.0) -> Subset:
        """Apply the size rule. A search that ended short of the range gives its best so far."""
        space = search.space
        usable = [
            found
            for found in archive.by_size.values()
            if not np.isnan(found.mean) and space.affords(found.subset)
        ]
        in_range = [each for each in usable if space.smallest <= len(each.subset) <= space.largest]
        was_cut_short = search.tracker.stopped_by or space.max_cost is not None
        if not (in_range or (usable and was_cut_short)):
            search.fail()
        curve = {
            len(each.subset): each.fold_scores - size_penalty * len(each.subset)
            for each in in_range or usable
        }
        return archive.by_size[self._choose_size(search, curve)].subset

    def _choose_size(self, search: Search, curve: Mapping[int, FloatArray]) -> int:
        return choose_size(
            list(curve),
            list(curve.values()),
            "one-se" if self.n_features_to_select == "one-se" else "best",
            tolerance=self.tolerance,
            share=self.share,
            baseline=None if self.share is None else float(search.scorer.score([()]).mean()),
        )

    def _report(self, search: Search) -> None:
        self.n_features_to_select_ = len(self._chosen)
        self.cv_score_ = self._archive.by_size[len(self._chosen)].mean
        super()._report(search)
