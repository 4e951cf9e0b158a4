"""Searches over scripted scores."""

from types import SimpleNamespace

import numpy as np
import pytest

from wrapsel.records.objective import Fold
from wrapsel.search.elimination import schedule
from wrapsel.search.exhaustive import count_subsets, exhaustive_search
from wrapsel.search.genetic import Breeding, genetic_search
from wrapsel.search.method import Search
from wrapsel.search.recursive import rfe_search
from wrapsel.search.sequential import planned_evaluations, sequential_search
from wrapsel.search.space import Space
from wrapsel.search.tracker import Tracker


class Scripted:
    """Each feature adds its worth. `bonus` is earned by a set of features together."""

    n_folds, name, remembers_fits = 5, "refit", False
    problem = SimpleNamespace(estimator=None, folds=[Fold(np.arange(1600), None)])

    def __init__(self, worth, together=(), bonus=0.0):
        self.worth, self.together, self.bonus = np.asarray(worth), set(together), bonus
        self.asked, self.fits = [], 0

    def score(self, batch, folds=None, row_share=1.0):
        width = self.n_folds if folds is None else len(folds)
        self.asked += batch
        self.fits += width * len(batch)
        values = [self.worth[list(s)].sum() + self.bonus * (self.together <= set(s)) for s in batch]
        return np.tile(np.array(values)[:, None], width)

    def importance(self, subset, fold):
        return self.worth[list(subset)]


def search_of(objective, space, seed=0):
    return Search(objective, Tracker(objective), space, seed)


def race(objective, size, forward=True):
    search = search_of(objective, Space(len(objective.worth), size, size))
    return sequential_search(search, forward, racing=True).by_size[size].subset


@pytest.mark.parametrize("forward", [True, False])
def test_a_sequential_search_scores_what_it_planned(forward):
    search = search_of(Scripted(np.arange(9)), Space(9, 4, 4, required=(0,)))
    assert sequential_search(search, forward).by_size[4].subset == (0, 6, 7, 8)
    assert search.tracker.n_evaluations == planned_evaluations(search.space, forward)


@pytest.mark.parametrize("seed", range(3))
def test_racing_finds_the_best_six_of_fifty_with_a_tenth_of_the_fits(seed):
    objective = Scripted(np.random.default_rng(seed).random(50))
    assert set(race(objective, 6)) == set(np.argsort(objective.worth)[-6:])
    assert objective.fits < 5 * planned_evaluations(Space(50, 6, 6), True) / 10
    assert set(race(objective, 6, forward=False)) == set(np.argsort(objective.worth)[-6:])


def test_the_second_pass_recovers_a_feature_that_is_useless_alone():
    worth = np.r_[1, np.full(38, -0.001), -0.002]
    assert race(Scripted(worth, together=(0, 39), bonus=1), 2) == (0, 39)


@pytest.mark.parametrize("seed", range(5))
def test_genetic_and_exhaustive_search_score_only_allowed_subsets_and_each_once(seed):
    random = np.random.default_rng(seed)
    space = Space(10, 1, 5, required=(3,), costs=random.random(10), max_cost=2.0)
    worth = random.normal(size=10)
    bred, listed = Scripted(worth), Scripted(worth)
    archives = (
        genetic_search(search_of(bred, space, seed), Breeding(20, 30)),
        exhaustive_search(search_of(listed, space), max_subsets=1000),
    )
    assert len(set(bred.asked)) == len(bred.asked)
    assert set(bred.asked) <= set(listed.asked)
    assert len(set(listed.asked)) == len(listed.asked) <= count_subsets(space)
    assert all(3 in s and len(s) <= 5 and space.cost(s) <= 2 for s in listed.asked)
    ours, optimum = (max(found.mean for found in each.by_size.values()) for each in archives)
    assert ours == optimum


def test_a_size_penalty_prunes_features_that_earn_less():
    objective = Scripted(np.r_[np.ones(3), np.full(17, 0.01)])
    settings = Breeding(20, 99, 0.9, 1.5, 3, size_penalty=0.1, patience=8)
    archive = genetic_search(search_of(objective, Space(20, 1, 20)), settings)
    assert archive.steps[-1].subset == (0, 1, 2)
    assert len(archive.steps) < 99


def test_elimination_follows_any_schedule_and_spares_required_features():
    search = search_of(Scripted([0, 5, 1, 4, 2, 3]), Space(6, 2, 2, required=(0,)))
    subsets = [step.subset for step in rfe_search(search, [6, 3, 2]).steps]
    assert subsets == [(0, 1, 2, 3, 4, 5), (0, 1, 3), (0, 1)]


@pytest.mark.parametrize(("n", "smallest"), [(1, 1), (2, 1), (100, 1), (100, 30), (20_000, 5)])
def test_automatic_steps_shrink_to_one(n, smallest):
    sizes = schedule(n, smallest, "auto")
    steps = -np.diff(sizes)
    assert (sizes[0], sizes[-1]) == (n, smallest)
    assert (steps >= 1).all()
    assert (steps[-3:] == 1).all()


def test_automatic_steps_save_nine_tenths_of_a_forests_work():
    # Six paths against five, at a cost for each tree plus one for each column tried at a split.
    automatic, single = (2 + np.sqrt(schedule(100, 1, step)) for step in ("auto", 1))
    assert 6 * automatic.sum() < 5 * single.sum() / 10
