"""Forward and backward selection."""

from dataclasses import dataclass
from typing import Any, Literal

from wrapsel.errors import SettingsError
from wrapsel.records.objective import Subset
from wrapsel.search.archive import Archive
from wrapsel.search.method import Search
from wrapsel.search.racing import planned_racing_evaluations
from wrapsel.search.sequential import planned_evaluations, sequential_search
from wrapsel.selectors.arguments import NUMBER, SWITCH, argument, one_of
from wrapsel.selectors.validated import SIZES, ValidatedWrapper


@dataclass(eq=False, repr=False, kw_only=True)
class SequentialFeatureSelector(ValidatedWrapper):
    """Adds, or removes, the feature that gives the best cross-validated score, step by step.

    It takes the arguments of `ValidatedWrapper` and `Wrapper`, and these.

    Parameters
    ----------
    n_features_to_select : also "auto": half of the features, or as many as `tol` allows.
    tol : with "auto", stop when a step gains less than this.
    direction : "forward" or "backward".
    floating : after each step, undo earlier ones while that improves the score.
    racing : score only promising candidates in full. It has no effect on a fast scorer.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> selector = SequentialFeatureSelector(Ridge(), n_features_to_select=3).fit(X, y)
    >>> list(selector.get_feature_names_out())
    ['bmi', 'bp', 's5']
    """

    n_features_to_select: Any = argument("auto", *SIZES, one_of("auto"))
    tol: float | None = argument(None, NUMBER)
    direction: Literal["forward", "backward"] = argument("forward", one_of("forward", "backward"))
    floating: bool = argument(False, SWITCH)
    racing: bool = argument(False, SWITCH)

    @property
    def _forward(self) -> bool:
        return self.direction == "forward"

    def _bounds(self, n_features: int) -> tuple[int, int]:
        if self.tol is not None and self.tol < 0 and self._forward:
            raise SettingsError("tol must be strictly positive when doing forward selection.")
        if (
            self.n_features_to_select != "auto"
            or self.tol is not None
            or self._trades_score_for_size
        ):
            return super()._bounds(n_features)
        half = n_features // 2
        return self._fixed_bounds(half if self._forward else n_features - half)

    def _planned_evaluations(self, search: Search) -> int:
        space = search.space
        if not (self.racing and search.refits):
            return planned_evaluations(space, self._forward)
        n_steps = space.largest if self._forward else space.n_features - space.smallest
        return planned_racing_evaluations(space.n_features, n_steps, search.tracker.n_folds)

    def _search(self, search: Search) -> tuple[Archive, Subset]:
        tol = self.tol if self.n_features_to_select == "auto" else None
        archive = sequential_search(search, self._forward, self.floating, self.racing, tol)
        chosen = self._choose(search, archive)
        if tol is None or search.tracker.stopped_by or self._trades_score_for_size:
            return archive, chosen
        last = archive.by_size[len(archive.steps[-1].subset)]
        return archive, last.subset if search.space.affords(last.subset) else chosen
