"""Budgets, checkpoints and progress."""

import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

from tests.selectors.helpers import WRAPPERS, Watched, each, kept, linear_table
from wrapsel import RFE, RFECV, SequentialFeatureSelector
from wrapsel.errors import SettingsError
from wrapsel.selectors.base import BudgetWarning

X, y = linear_table([0, 3, 0, 2, 0, 1], noise=1)


def fits_of(selector, X=X, y=y, **params):
    Watched.reset()
    selector.fit(X, y, **params)
    return len(Watched.tables)


@each(WRAPPERS, "stepwise")
def test_an_interrupted_search_resumes_and_ends_as_an_unbroken_one(make, tmp_path):
    settings = {"n_features_to_select": 2} | ({} if make is RFE else {"cv": 2})
    unbroken = make(Watched(), **settings)
    all_fits = fits_of(unbroken)
    resumed = make(Watched(), checkpoint=tmp_path / "run.jsonl", **settings)
    Watched.reset(interrupt_at=all_fits - 2)
    with pytest.raises(KeyboardInterrupt):
        resumed.fit(X, y)
    assert fits_of(resumed) < all_fits
    pd.testing.assert_frame_equal(resumed.history_, unbroken.history_)


@pytest.mark.parametrize(
    ("settings", "data"),
    [
        ({}, {"y": -y}),
        ({}, {"X": X.assign(a=y)}),
        ({}, {"sample_weight": X.a.abs()}),
        ({"cv": 3}, {}),
        ({"estimator__fit_intercept": False}, {}),
        ({"scoring": lambda model, X, y: -model.score(X, y)}, {}),
    ],
)
def test_a_checkpoint_of_other_data_or_settings_is_not_used(settings, data, tmp_path):
    selector = SequentialFeatureSelector(
        Watched(),
        n_features_to_select=1,
        cv=2,
        scoring=lambda model, X, y, sample_weight=None: model.score(X, y),
        checkpoint=tmp_path / "run.jsonl",
    )
    assert (fits_of(selector), fits_of(selector, X.copy())) == (12, 0)
    assert fits_of(selector.set_params(**settings), **data) == 6 * selector.cv


def test_a_torn_checkpoint_and_an_unseeded_shuffle_still_resume(tmp_path):
    file = tmp_path / "run.jsonl"
    selector = SequentialFeatureSelector(Watched(), cv=KFold(2, shuffle=True), checkpoint=file)
    all_fits = fits_of(selector)
    file.write_bytes(file.read_bytes()[:-9])
    assert 0 < fits_of(selector) < all_fits
    assert fits_of(selector) == 0


def test_another_kind_of_file_is_left_alone(tmp_path):
    file = tmp_path / "data.csv"
    file.write_text("a,b\n")
    with pytest.raises(SettingsError, match="not a checkpoint"):
        RFE(Ridge(), checkpoint=file).fit(X, y)
    assert file.read_text() == "a,b\n"


@each(WRAPPERS)
@pytest.mark.parametrize("budget", [{"max_evaluations": 3}, {"max_time": 1e-9}], ids=str)
def test_a_budget_returns_the_best_so_far_and_says_so(make, budget):
    with pytest.warns(BudgetWarning):
        selector = make(Ridge(), n_features_to_select=2, **budget).fit(X, y)
    assert [selector.stopped_by_] == list(budget)
    assert selector.n_evaluations_ <= 3
    assert selector.support_.any()


@each(WRAPPERS)
def test_a_budget_that_suffices_changes_nothing(make):
    free = make(Ridge(), n_features_to_select=2).fit(X, y)
    bound = make(Ridge(), n_features_to_select=2, max_evaluations=free.n_evaluations_, max_time=1e3)
    assert (kept(bound.fit(X, y)), bound.stopped_by_) == (kept(free), None)


@each(WRAPPERS)
def test_progress_goes_to_stderr_with_the_time_left(make, capsys):
    make(Ridge(), n_features_to_select=2, verbose=1).fit(X, y)
    out, err = capsys.readouterr()
    assert not out
    assert "100%" in err
    assert "<00:00" in err


@pytest.mark.parametrize("verbose", [0, 1])
def test_rfecv_gives_the_same_results_on_workers(verbose):
    alone = RFECV(Ridge(), engine="refit").fit(X, y)
    shared = RFECV(Ridge(), engine="refit", n_jobs=2, verbose=verbose).fit(X, y)
    pd.testing.assert_frame_equal(shared.history_, alone.history_)
    with pytest.raises(ValueError, match="alpha"):
        shared.set_params(estimator__alpha=-1).fit(X, y)
