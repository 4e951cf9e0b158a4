"""The default run's column selection, as a scikit-learn transformer."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, make_dataclass, replace
from itertools import chain
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.utils import estimator_html_repr, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from wrapsel.data.checks.validation import infinite_counts
from wrapsel.data.reading.frames import table_from_frame
from wrapsel.data.split_units import Roles
from wrapsel.data.table import Table
from wrapsel.errors import DataError, RefusedError, SettingsError, suggest
from wrapsel.features.pipeline import pipeline_input
from wrapsel.models.families import build
from wrapsel.records.objective import IntArray
from wrapsel.run.division import in_content_order, weighted_rows
from wrapsel.run.final_fit import FinalFit
from wrapsel.run.guarding import guard
from wrapsel.run.jobs.base import Job
from wrapsel.run.prepare import build_study, rule_for
from wrapsel.run.schedule import Schedule
from wrapsel.run.selection import Selection
from wrapsel.run.significance import chance_of_no_skill
from wrapsel.run.study import FINAL
from wrapsel.run.workers import run_here
from wrapsel.selectors.frames import as_pandas
from wrapsel.selectors.inputs import RawTableSelector, read_groups, read_weights
from wrapsel.selectors.plots import axes, draw_curve, mark_choice
from wrapsel.settings import SearchSettings
from wrapsel.settings.loading import validated

_SearchArguments: Any = make_dataclass(
    "_SearchArguments",
    [(name, Any, None) for name in SearchSettings.model_fields if name != "seed"],
    eq=False,
    repr=False,
    kw_only=True,
)


@dataclass(eq=False, repr=False, kw_only=True)
class AutoSelector(_SearchArguments, RawTableSelector, BaseEstimator):
    """Keeps the fewest columns that score as well as the best, as `wrapsel run` does.

    Parameters
    ----------
    method, model, metric, n_features, ... : every search setting of a run, by its name.
    group, time : columns of X that every split respects. They are never features.
    nested : also repeat the search in outer folds, which gives `nested_score_`.
    random_state : the seed.
    n_jobs : joblib workers.

    Attributes
    ----------
    support_ : the mask of chosen columns.
    features_ : the chosen columns, best first.
    excluded_ : the columns that a guard left out, each with its reason.
    pipeline_ : what the flow would publish, fitted on all rows. It serves `predict`.
    estimator_ : the unfitted model that did best on the chosen columns, once encoded and scaled.
    metric_, nested_score_, nested_interval_ : what to expect of the whole procedure on new rows.
    p_value_ : the chance of such out-of-fold predictions if no column mattered.
    front_ : the best subset of each size, with its inner score. `subset(k)` gives any size.
    history_ : the inner score of every route and size. It guides the choice; it is no estimate.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> len(AutoSelector(model="linear").fit(X, y).features_) < X.shape[1]
    True
    """

    group: str | None = None
    time: str | None = None
    nested: bool = True
    random_state: int = 0
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Search. `groups` stay whole in every split; weights reach filters, fits and scores."""
        settings, X = self._settings(), self._read_table(X)
        table = table_from_frame(X, y, self.task)
        _check_values(table, settings)
        self._names = names = list(table.frame.columns)
        self._check_names(settings, names)
        table, roles = self._with_roles(
            table, read_groups(X, groups), read_weights(X, sample_weight)
        )
        rows = in_content_order(table, weighted_rows(table, roles), names, roles)
        excluded, problems = guard(table, rows, roles, settings)
        if problems:
            raise RefusedError([problem.message for problem in problems])
        study = build_study(table, rows, excluded, roles, settings)

        def run_jobs(jobs: Sequence[Job[Any]]) -> list[Any]:
            return list(Parallel(self.n_jobs)(delayed(run_here)(study, job) for job in jobs))

        self._keep(selection := Schedule(study, run_jobs).run(self.nested))
        self.pipeline_ = self._fit_pipeline(table, roles, rows, selection)
        self.excluded_ = {name: excluded[name] for name in names if name in excluded}
        self.support_ = np.isin(names, self.features_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return np.asarray(self.pipeline_.predict(rows))

    @available_if(
        lambda self: (
            self.task != "regression"
            and hasattr(getattr(self, "pipeline_", DummyClassifier), "predict_proba")
        )
    )
    def predict_proba(self, X: Any) -> np.ndarray:
        """One column for each of `classes_`."""
        rows = self._rows(X)
        return np.asarray(self.pipeline_.predict_proba(rows))

    @property
    def classes_(self) -> np.ndarray:
        return np.asarray(self.pipeline_.classes_)

    def subset(self, k: int) -> list[str]:
        """The best `k` features that the search found, best first. A group counts as one."""
        check_is_fitted(self, "support_")
        front = self._front
        if not isinstance(k, Integral) or not front.smallest <= k <= front.largest:
            raise SettingsError(
                f"k cannot be {k!r}. Give a count from {front.smallest} to {front.largest}."
            )
        return [name for feature in front.at(k).subset for name in self._members[feature]]

    def plot(self, ax: Any = None) -> Any:
        """Draw each search's inner score against the number of features. Returns the axes."""
        check_is_fitted(self, "support_")
        ax = axes(ax)
        for curve in self._curves:
            scores = {point.size: point.scores for point in curve.points}
            draw_curve(ax, scores, f"{curve.route}, {curve.model.name}")
        mark_choice(ax, self._size, self.metric_)
        return ax

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self, "pipeline_"):  # scorers ask, and only y tells
            tags.estimator_type = get_tags(self.pipeline_).estimator_type
        return tags

    def _rows(self, X: Any) -> pd.DataFrame:
        """A frame needs only the chosen columns. An array has all, in their places."""
        check_is_fitted(self, "support_")
        if not isinstance(X := as_pandas(X), pd.DataFrame):
            X = validate_data(self, X, reset=False, dtype=None, ensure_all_finite=False)
            X = pd.DataFrame(X, columns=self._names)
        elif not hasattr(self, "feature_names_in_"):
            X = X.set_axis(self._names, axis=1) if self._labels is None else X.rename(columns=str)
        if absent := [name for name in self.features_ if name not in X]:
            raise DataError(f"X has no column {absent[0]!r}, which the model needs.")
        return pipeline_input(X[self.features_])

    def _fit_pipeline(
        self, table: Table, roles: Roles, rows: IntArray, selection: Selection
    ) -> Any:
        study = selection.study
        final = FinalFit(
            table,
            study,
            roles,
            rule_for(table, np.arange(len(table.frame)), study.columns, roles, study.settings),
        )
        with warnings.catch_warnings(action="ignore"):
            final.check(selection.choice)()
            return final.job(
                selection.features, selection.model, rows, True, effective_n_jobs(self.n_jobs)
            )()

    def _settings(self) -> SearchSettings:
        values = self.get_params(deep=False)
        known = values.keys() & SearchSettings.model_fields
        given = {key: values[key] for key in known if values[key] is not None}
        return validated(SearchSettings, given | {"seed": self.random_state or 0})

    def _check_names(self, settings: SearchSettings, names: list[str]) -> None:
        for name in filter(None, chain(*settings.named_columns.values(), [self.group, self.time])):
            if name not in names:
                raise SettingsError(f"X has no column {name!r}.{suggest(name, names)}")

    def _with_roles(self, table: Table, groups: Any, weights: Any) -> tuple[Table, Roles]:
        """Arrays that came beside X become columns, under names that X does not use."""
        spare = "_" * (1 + max(map(len, table.frame.columns)))
        frame, roles = table.frame, Roles(self.group, self.time)
        if self.time is not None and frame[self.time].dtype.kind not in "fM":
            raise DataError(f"The time column {self.time!r} must hold dates or numbers.")
        if groups is not None:
            roles = replace(roles, group=f"{spare}group")
            frame = frame.assign(**{f"{spare}group": pd.Categorical(pd.Series(groups).astype(str))})
        if weights is not None:
            roles = replace(roles, weight=f"{spare}weight")
            frame = frame.assign(**{f"{spare}weight": weights})
        if gaps := [name for name in roles.named if frame[name].isna().any()]:
            raise DataError(f"Column {gaps[0]!r} has empty cells. Fill them, or drop those rows.")
        return replace(table, frame=frame), roles

    def _keep(self, selection: Selection) -> None:
        study, nested = selection.study, selection.nested
        self.features_ = selection.ranking
        self._curves = [curve for curve in selection.drawn if len(curve.points) > 1]
        self._front = front = selection.front
        self._members = [study.names_of([feature]) for feature in range(len(study.features))]
        self.front_ = pd.DataFrame(
            {"n_features": size, "score": row.score, "features": study.names_of(row.subset)}
            for size, row in ((size, front.at(size)) for size in front.sizes())
        )
        self._size = selection.choice.point.size
        self.metric_ = str(study.metric.name)
        self.estimator_ = build(
            selection.model,
            study.shape(study.rows(FINAL), study.seed("model"), len(self.features_)),
            objects=study.settings.objects,
        )
        self.nested_score_ = nested.score if nested else None
        self.nested_interval_ = (nested.low, nested.high) if nested else None
        self.p_value_ = chance_of_no_skill(selection.tested) if selection.tested else None
        self.history_ = pd.DataFrame(
            {
                "route": curve.route,
                "model": curve.model.name,
                "n_features": point.size,
                "score": point.mean,
                "features": tuple(study.names_of(point.subset)),
            }
            for curve in selection.drawn
            for point in curve.points
        )

    def _repr_html_(self) -> str:
        """For notebooks: once fitted, the summary stands before scikit-learn's diagram."""
        if not hasattr(self, "support_"):
            return str(estimator_html_repr(self))
        from wrapsel.report.notebook import summary_html

        summary = summary_html(
            features=self.features_,
            n_columns=self.n_features_in_,
            excluded=self.excluded_,
            metric=self.metric_,
            model=type(self.estimator_).__name__,
            nested_score=self.nested_score_,
            nested_interval=self.nested_interval_,
        )
        return summary + str(estimator_html_repr(self))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_()} if get_config()["display"] == "diagram" else {}
        return {"text/plain": repr(self), **html}


def _check_values(table: Table, settings: SearchSettings) -> None:
    if table.target.nunique() < 2:
        raise DataError("y has one class or one value, so there is nothing to learn.")
    infinite = infinite_counts(table, settings.exclude)
    if names := [name for name, count in infinite.items() if count]:
        raise DataError(f"Column {names[0]!r} holds infinity. Correct or empty those cells.")
