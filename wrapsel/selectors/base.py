"""What every wrapper shares: its arguments, and the steps of `fit` around the search."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from pathlib import Path
from time import monotonic
from typing import Any, Literal, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import get_tags

from wrapsel.errors import SettingsError
from wrapsel.models.following import Follower
from wrapsel.models.intake import declared_categories
from wrapsel.models.origin import Origin
from wrapsel.models.references import take_columns
from wrapsel.records.objective import Fold, Subset
from wrapsel.scoring.choose import choose_scorer
from wrapsel.scoring.problem import Problem
from wrapsel.scoring.scorers import scorer_of, stock_names
from wrapsel.search.archive import Archive
from wrapsel.search.features import ColumnFinder, resolve_features
from wrapsel.search.memory import Memory
from wrapsel.search.method import Search
from wrapsel.search.sizing import size_bounds
from wrapsel.search.space import Space
from wrapsel.search.tracker import Tracker
from wrapsel.selectors import inputs
from wrapsel.selectors.arguments import (
    AMOUNT,
    COUNT,
    POSITIVE,
    SWITCH,
    argument,
    check_arguments,
    of_type,
    one_of,
)
from wrapsel.selectors.frames import Presenter, is_polars
from wrapsel.selectors.results import SearchResults
from wrapsel.settings.identity import identify

# These change how far or how fast a search runs, but not its course.
_NOT_IN_CHECKPOINT = {"max_time", "max_evaluations", "checkpoint", "verbose", "n_jobs", "cv"}


class BudgetWarning(UserWarning):
    """A budget ended a search early."""


@dataclass(eq=False, repr=False)
class Wrapper(SearchResults, inputs.TableSelector, MetaEstimatorMixin, BaseEstimator):
    """The base of the wrapper selectors.

    Parameters
    ----------
    estimator : any scikit-learn estimator or pipeline.
    feature_groups : lists of columns that stay or go together, or a mapping of names to such
        lists. A group counts as one feature. Columns are names or positions.
    include, exclude : columns that are always kept, and never kept.
    costs, max_cost : a cost for each column (a mapping may omit free ones), and a total to
        stay within.
    max_time, max_evaluations : seconds, or subsets scored, after which the best so far is taken.
    checkpoint : a file from which an interrupted search resumes.
    verbose : show a progress bar on stderr.
    engine : "auto" uses a fast scorer where one gives the same scores; "refit" never does.
    n_jobs : joblib workers for the fits.

    Attributes
    ----------
    support_ : the mask of chosen columns.
    subsets_, history_ : the best subset of each size, and the steps taken.
    engine_, engine_reason_ : which scorer ran, and why.
    n_evaluations_, n_failures_ : subsets scored, and those on which the estimator failed.
    stopped_by_ : None, "max_time" or "max_evaluations".
    """

    estimator: Any
    _: KW_ONLY
    feature_groups: Any = None
    include: Any = None
    exclude: Any = None
    costs: Any = None
    max_cost: float | None = argument(None, AMOUNT)
    max_time: float | None = argument(None, POSITIVE)
    max_evaluations: int | None = argument(None, COUNT)
    checkpoint: str | os.PathLike[str] | None = argument(None, of_type("a path", str, os.PathLike))
    verbose: int = argument(0, AMOUNT, SWITCH)
    engine: Literal["auto", "refit"] = argument("auto", one_of("auto", "refit"))
    n_jobs: int | None = argument(None, of_type("a whole number", Integral))

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None, **params: Any
    ) -> Self:
        """Search. `groups` stay whole in every split, and weights reach fits and scores.

        Other `params` go to the estimator's `fit`.
        """
        started = monotonic()
        check_arguments(self)
        if not hasattr(self.estimator, "fit"):
            raise SettingsError(f"The estimator {self.estimator!r} has no `fit`. Pass a model.")
        polars_types, X = dict(X.schema) if is_polars(X) else None, self._read_table(X)
        self._presenter = Presenter.of(self.estimator, X, polars_types)
        problem = self._problem(X, y, groups, sample_weight, params)
        space = self._space()
        problem = replace(problem, folds=self._folds(problem))
        scorer = choose_scorer(problem, self.engine)
        tracker = Tracker(scorer, self.max_time, self.max_evaluations, self._memory(problem))
        tracker.started, tracker.workers = started, effective_n_jobs(self.n_jobs)
        search = Search(scorer, tracker, space, may_stand_in=self.engine == "auto")
        with self._progress(search) as tracker.on_progress:
            self._archive, self._chosen = self._search(search)
        self.support_ = self._features.mask(self._chosen)
        self._report(search)
        return self

    def _search(self, search: Search) -> tuple[Archive, Subset]:
        raise NotImplementedError

    def _planned_evaluations(self, search: Search) -> int:
        raise NotImplementedError

    def _bounds(self, n_features: int) -> tuple[int, int]:
        """The smallest and largest size to return."""
        raise NotImplementedError

    def _folds(self, problem: Problem) -> list[Fold]:
        return []

    def _problem(self, X: Any, y: Any, groups: Any, weights: Any, params: Any) -> Problem:
        names = getattr(self, "feature_names_in_", None)
        finder = ColumnFinder(X.shape[1], names, self.feature_groups)
        features = resolve_features(finder, self.include, self.exclude, self.costs, self.max_cost)
        self._features = features
        presenter, origin = self._presenter, Origin.of(X)
        X = whole = presenter.table(X)
        if len(features.columns) < X.shape[1]:
            X = take_columns(X, features.columns)
        inputs.check_values(self.estimator, X)
        origin = replace(origin, table=whole, y=inputs.read_target(self.estimator, X, y))
        params = {
            name: presenter.table(value) if "val" in name else value
            for name, value in params.items()
        }
        estimator, scoring = (
            presenter.told(self.estimator, params, origin),
            getattr(self, "scoring", None),
        )
        Follower(estimator, params, origin).check()
        is_path = isinstance(scoring, str) and scoring not in stock_names()
        return Problem(
            estimator,
            X,
            origin.y,
            folds=[],
            blocks=features.blocks(),
            scoring=scorer_of(scoring) if is_path else scoring,
            weights=inputs.read_weights(X, weights),
            groups=inputs.read_groups(X, groups),
            fit_params=params,
            importance_getter=getattr(self, "importance_getter", "auto"),
            n_jobs=self.n_jobs,
            origin=origin,
            sources=features.columns,
            required=features.required,
            categorical=np.flatnonzero(
                np.isin(features.columns, declared_categories(estimator, origin))
            ).tolist(),
            hand_over=presenter.hand_over,
        )

    def _space(self) -> Space:
        features, n_required = self._features, len(self._features.required)
        smallest, largest = self._bounds(len(features))
        if n_required > largest:
            raise SettingsError(
                f"{n_required} features are included, but at most {largest} may be kept. "
                "Include fewer, or keep more."
            )
        smallest = max(smallest, n_required)
        return Space(
            len(features), smallest, largest, features.required, features.costs, self.max_cost
        )

    def _stated_bounds(
        self, wanted: Any, n_features: int, argument: str = "n_features_to_select"
    ) -> tuple[int, int]:
        if isinstance(wanted, Integral) and int(wanted) > n_features:
            warnings.warn(
                f"Found {argument}={wanted} > n_features={n_features}. All are kept.",
                stacklevel=5,
            )
        smallest, largest = size_bounds(wanted, n_features)
        return min(smallest, n_features), min(largest, n_features)

    def _fixed_bounds(self, size: int) -> tuple[int, int]:
        """A default size, which gives way to the included features."""
        size = max(1, size, len(self._features.required))
        return size, size

    def _memory(self, problem: Problem) -> Memory | None:
        if self.checkpoint is None:
            return None
        settings = self.get_params(deep=False)
        course = {name: settings[name] for name in settings.keys() - _NOT_IN_CHECKPOINT}
        data = (problem.X, problem.y, problem.weights, problem.groups, problem.fit_params)
        return Memory(Path(self.checkpoint), identify(type(self), course, data, problem.folds))

    @contextmanager
    def _progress(self, search: Search) -> Iterator[Callable[[float], None] | None]:
        if not self.verbose:
            yield None
            return
        from tqdm import tqdm

        total = min(self._planned_evaluations(search), self.max_evaluations or 2**62)
        with tqdm(total=total, desc=type(self).__name__, unit=" subsets") as bar:

            def show(done: float) -> None:
                bar.total = max(bar.total, round(done))
                bar.update(round(done) - bar.n)

            yield show
            bar.total = bar.n if search.tracker.stopped_by is None else bar.total

    def _report(self, search: Search) -> None:
        tracker = search.tracker
        self.engine_, self.engine_reason_ = search.scorer.name, search.scorer.reason
        self.n_evaluations_, self.n_failures_ = tracker.n_evaluations, tracker.n_failures
        self.stopped_by_ = tracker.stopped_by
        if self.n_failures_:
            error = search.scorer.first_error
            cause = f" The first cause: {error!r}" if error else ""
            message = f"{self.n_failures_} subsets could not be scored, and rank last.{cause}"
            warnings.warn(message, FitFailedWarning, stacklevel=3)
        if self.stopped_by_:
            message = f"{self.stopped_by_} ended the search early. The result is the best so far."
            warnings.warn(message, BudgetWarning, stacklevel=3)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        may_skip_columns = self.exclude is not None or self.max_cost is not None
        tags.input_tags.allow_nan = may_skip_columns or not inputs.needs_finite_numbers(
            self.estimator
        )
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.target_tags.required = inner.target_tags.required
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
