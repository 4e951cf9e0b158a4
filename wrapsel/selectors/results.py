"""What a fitted wrapper shows of its search. Tables are built when asked for, not while fitting."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from wrapsel.records.objective import Subset
from wrapsel.search.archive import Archive
from wrapsel.search.features import Features
from wrapsel.search.margin import standard_error
from wrapsel.selectors.plots import axes, draw_curve, mark_choice


class SearchResults:
    """`subsets_`, `history_` and `plot`."""

    _archive: Archive
    _features: Features
    _chosen: Subset

    @property
    def subsets_(self) -> dict[int, dict[str, Any]]:
        """The best subset of each size: `feature_idx` (column positions), `feature_names`,
        `cv_scores` (one for each fold) and `avg_score`. A group counts as one feature."""
        names = self._column_names()
        return {
            size: {
                "feature_idx": tuple(np.flatnonzero(self._features.mask(found.subset)).tolist()),
                "feature_names": tuple(names[self._features.mask(found.subset)]),
                "cv_scores": found.fold_scores,
                "avg_score": found.mean,
            }
            for size, found in sorted(self._archive.by_size.items())
        }

    @property
    def history_(self) -> pd.DataFrame:
        """One row for each step of the search, in order."""
        names, costs = self._column_names(), self._features.costs
        rows, before = [], self._features.mask(())
        for subset, fold_scores, mean in self._archive.steps:
            now = self._features.mask(subset)
            rows.append(
                {
                    "n_features": len(subset),
                    "added": tuple(names[now & ~before]),
                    "removed": tuple(names[before & ~now]),
                    "score": mean,
                    "std_error": standard_error(fold_scores) if len(fold_scores) else np.nan,
                    "features": tuple(names[now]),
                }
                | ({} if costs is None else {"cost": costs[list(subset)].sum()})
            )
            before = now
        return pd.DataFrame(rows).assign(**self._archive.statistics).rename_axis("step")

    def plot(self, ax: Any = None) -> Any:
        """Draw the score at each size (for RFE, each column's rank). Returns the axes."""
        check_is_fitted(self, "support_")
        self._draw(ax := axes(ax))
        return ax

    def _draw(self, ax: Any) -> None:
        scores = {size: found.fold_scores for size, found in self._archive.by_size.items()}
        scoring = getattr(self, "scoring", None)
        draw_curve(ax, scores, "mean of the folds")
        mark_choice(ax, len(self._chosen), scoring if isinstance(scoring, str) else "score")

    def _column_names(self) -> Any:
        check_is_fitted(self, "support_")
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_
        return np.array([f"x{at}" for at in range(len(self._features.owners))], dtype=object)
