"""When the live columns stay, on scripted scores."""

from types import SimpleNamespace

import pytest

from tests.run.scripted import LINEAR, study_of
from wrapsel.records.selection import Choice, Point
from wrapsel.run.jobs.steady import SteadyJob
from wrapsel.run.study import FINAL
from wrapsel.search.margin import Margin


@pytest.fixture
def kept(monkeypatch):
    def run(live, fresh, worth, **settings):
        """`worth` maps a set of interchangeable columns to what any of them adds to the score."""

        def score(_, subset):
            return 0.5 + sum(gain for columns, gain in worth.items() if set(columns) & set(subset))

        fold = SimpleNamespace(score=score)
        monkeypatch.setattr("wrapsel.run.jobs.steady.EncodedFold", lambda *_: fold)
        point = Point(size=len(fresh), scores=[score(None, fresh)] * 3, subset=fresh)
        choice = Choice(route="filters", model=LINEAR, point=point)
        job = SteadyJob(FINAL, choice, live, Margin(baseline=0.5, perfect=1))
        return set(job(study_of(**settings)).point.subset)

    return run


def test_the_live_columns_stay_when_others_gain_next_to_nothing(kept):
    assert kept((0, 1), (0, 2), {(0,): 0.2, (1, 2): 0.1, (2,): 0.002}) == {0, 1}


def test_a_column_with_a_real_gain_joins_them(kept):
    assert kept((0, 1), (0, 2, 3), {(0,): 0.2, (1, 2): 0.1, (3,): 0.05}) == {0, 1, 3}


def test_a_live_column_that_adds_nothing_goes(kept):
    assert kept((0, 1, 5), (0, 2, 3), {(0,): 0.2, (1, 2): 0.1}) == {0, 1}


def test_a_much_smaller_subset_that_does_as_well_replaces_them(kept):
    assert kept((0, 1, 2, 3), (9,), {(at, 9): 0.08 for at in range(4)}) == {9}


def test_live_columns_that_no_longer_help_give_way(kept):
    assert kept((0, 1), tuple(range(2, 10)), {(at,): 0.04 for at in range(2, 10)}) == {
        *range(2, 10)
    }


def test_they_give_way_to_the_size_settings(kept):
    assert kept((0, 1), (0, 2, 3), {(0,): 0.2, (1, 2): 0.1}, n_features=3) == {0, 2, 3}


def test_a_large_loss_counts_although_only_the_newest_fold_shows_it():
    margin = Margin(baseline=0.5, perfect=1)
    assert margin.is_clearly_worse([0.9, 0.9, 0.55], [0.9, 0.9, 0.7])
    assert not margin.is_clearly_worse([0.9, 0.9, 0.68], [0.9, 0.9, 0.7])
