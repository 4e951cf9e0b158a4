import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.feature_selection import f_classif

from wrapsel.filters.catalogue import FILTERS, run_filter
from wrapsel.filters.columns import Columns
from wrapsel.filters.merge import merge_rankings
from wrapsel.filters.ranking import Ranking

RANKERS = sorted(set(FILTERS) - {"variance", "redundancy", "pairwise"})
FOR_LEVELS = sorted(set(RANKERS) - {"fisher", "pearson", "spearman"})


def columns(values, y, categorical=(), weights=None):
    task = "regression" if y.dtype.kind == "f" else "classification"
    mask = np.isin(np.arange(values.shape[1]), categorical)
    return Columns(values.astype(float), mask, y if task == "regression" else y * 1, task, weights)


def top(name, data, count=1):
    return set(merge_rankings([run_filter(name, data)])[:count].tolist())


def noise(rows=600, count=12, seed=0):
    random = np.random.default_rng(seed)
    return random, random.normal(size=(rows, count))


@pytest.mark.parametrize("name", RANKERS)
@pytest.mark.parametrize("seed", range(3))
def test_the_real_column_comes_first_whatever_its_scale_and_gaps(name, seed):
    random, X = noise(seed=seed)
    y = X[:, 7] + random.normal(size=600) > 0
    X[:, 7] = X[:, 7] * 1e-4 + 50
    X[:, 2] *= 1e6
    X[random.random(X.shape) < 0.1] = np.nan
    assert top(name, columns(X, y)) == {7}


@pytest.mark.parametrize("name", RANKERS)
def test_weights_decide_which_rows_count(name):
    _, X = noise()
    weights = (np.arange(600) < 150) * 1.0
    assert top(name, columns(X, np.where(weights > 0, X[:, 3], X[:, 1]) > 0, weights=weights)) == {
        3
    }


@pytest.mark.parametrize("name", FOR_LEVELS)
def test_a_real_category_beats_a_noisy_one_with_many_levels(name):
    random, X = noise()
    X[:, 0], X[:, 5] = random.integers(0, 100, 600), random.integers(0, 3, 600)
    y = (X[:, 5] == 1) * 1.5 + random.normal(size=600) > 0.5
    assert top(name, columns(X, y, categorical=[0, 5])) == {5}


@pytest.mark.parametrize("name", ["anova", "chi2", "mutual-info", "trees", "l1"])
def test_being_missing_is_information(name):
    random, X = noise()
    y = random.random(600) < 0.5
    X[y & (random.random(600) < 0.6), 4] = np.nan
    assert top(name, columns(X, y)) == {4}


def test_scores_agree_with_scikit_learn_and_scipy():
    X, y = make_classification(200, 10, random_state=0)
    data, f = columns(X, y), f_classif(X, y)[0]
    assert np.argsort(run_filter("anova", data).scores).tolist() == np.argsort(f).tolist()
    np.testing.assert_allclose(run_filter("fisher", data).scores, f / 198)
    for name, oracle in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
        expected = [abs(oracle(column, X[:, 0] ** 3)[0]) for column in X.T]
        np.testing.assert_allclose(
            run_filter(name, columns(X, X[:, 0] ** 3)).scores, expected, atol=1e-5
        )


def test_a_filter_says_where_it_does_not_apply():
    random, X = noise()
    ranking = run_filter("pearson", columns(X.round(), random.normal(size=600), categorical=[1]))
    assert np.isnan(ranking.scores).tolist() == [at == 1 for at in range(12)]
    assert "categorical" in ranking.note
    assert "numeric target" in run_filter("chi2", columns(X, X[:, 0])).note
    assert Ranking.model_validate_json(ranking.model_dump_json()) == ranking


def test_constants_and_repeats_are_vetoed_and_mrmr_passes_over_a_twin():
    random, X = noise(count=6)
    X[:, 1], X[:, 5] = np.exp(X[:, 0] + random.normal(0, 0.05, 600)), 3
    data = columns(X, 1.3 * X[:, 0] + X[:, 2] > 0)
    assert list(run_filter("variance", data).vetoed) == [5]
    assert len(run_filter("redundancy", data).vetoed.keys() & {0, 1}) == 1
    assert 2 in top("mrmr", data, 2)


@pytest.mark.parametrize("kind", ["signs", "bits", "levels", "product"])
def test_the_pairwise_screen_finds_a_pair_among_a_thousand_columns(kind):
    random, X = noise(1000, 1000)
    categorical = range(200) if kind == "levels" else ()
    if kind in ("bits", "levels"):
        X[:, :200] = random.integers(0, 2 if kind == "bits" else 4, (1000, 200))
    a, b = X[:, 31], X[:, 140]
    y = a * b + random.normal(size=1000) if kind == "product" else (a > 0) ^ (b > 0)
    if kind == "levels":
        y = a % 2 == b % 2
    if kind != "product":
        y ^= random.random(1000) < 0.1
    ranking = run_filter("pairwise", columns(X, y, categorical))
    assert np.flatnonzero(ranking.significant).tolist() == [31, 140]


@pytest.mark.parametrize("name", ["anova", "mutual-info", "chi2", "pairwise"])
def test_noise_is_not_significant(name):
    random, X = noise(200, 500)
    X[:, :100] = X[:, :100] > 1.8
    assert not run_filter(name, columns(np.exp(2 * X), random.random(200) < 0.2)).significant.any()


def test_the_merged_top_is_the_union_of_the_filters_tops():
    first, second = (
        Ranking.untested(np.array(scores)) for scores in ([9.0, 8, 0, 1], [0.0, 1, 2, 9])
    )
    assert merge_rankings([first, second]).tolist() == [3, 0, 1, 2]
    assert merge_rankings([first, Ranking.unranked(4, vetoed={0: "constant"})]).tolist() == [
        1,
        3,
        2,
    ]


def test_the_pairwise_screen_finds_the_gametes_pair(real_tables):
    frame = pd.read_csv(real_tables / "gametes_2way.csv")
    data = columns(frame.drop(columns="class").to_numpy(), frame["class"].to_numpy())
    assert set(frame.columns[list(top("pairwise", data, 2))]) == {"P1", "P2"}
