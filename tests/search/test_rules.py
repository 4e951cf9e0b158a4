"""The size rules, the tie rule and the stability index."""

import numpy as np
import pytest

from wrapsel.errors import DataError
from wrapsel.search.margin import standard_error
from wrapsel.search.sizing import choose_size, size_bounds
from wrapsel.search.stability import stability_index
from wrapsel.search.ties import beats, best, best_first, weakest_first


@pytest.mark.parametrize(
    ("wanted", "bounds"),
    [
        (3, (3, 3)),
        (0.01, (1, 1)),
        (1.0, (8, 8)),
        ((2, 0.5), (2, 4)),
        ([2, 99], (2, 99)),
        ("best", (1, 8)),
    ],
)
def test_size_bounds(wanted, bounds):
    assert size_bounds(wanted, 8) == bounds


def test_one_standard_error_divides_by_the_root_of_the_fold_count():
    top = np.array([0.8, 0.8, 1.0, 1.0])
    error = standard_error(top)
    assert error == pytest.approx(np.std(top, ddof=1) / 2)
    assert choose_size([3, 2, 1], [top, top - 0.99 * error, top - 1.01 * error], "one-se") == 2


def test_a_share_of_a_loss_is_a_share_of_the_gain_over_no_features():
    assert choose_size([1, 2, 3], [[-6], [-3], [-2]], share=0.85, baseline=-10) == 2


def test_a_size_that_failed_on_a_fold_is_never_chosen():
    assert choose_size([1, 2], [[np.nan, 1], [0.1, 0.1]], tolerance=5) == 2
    with pytest.raises(DataError):
        choose_size([1], [[np.nan, 1]])


@pytest.mark.parametrize("unit", [1e-14, 1, -1e9])
def test_rounding_ties_and_real_differences_do_not_in_any_unit(unit):
    scores = unit + abs(unit) * np.array([np.nan, -1e-6, 0, 1e-13])
    assert best(scores) == 2
    assert best_first(scores).tolist() == [2, 3, 1, 0]
    assert (beats(scores[3], scores[2]), beats(scores[2], scores[1])) == (False, True)


def test_importances_of_very_different_scales_keep_their_order():
    assert weakest_first(np.array([1 + 1e-13, 1, 2e-18, 1e-18])).tolist() == [3, 2, 0, 1]


def test_stability_of_a_worked_matrix():
    # Sample variances 0, 1/3, 1/3 and 0, against 1/4 by chance.
    assert stability_index([[1, 1, 0, 0], [1, 0, 1, 0], [1, 1, 0, 0]]).value == pytest.approx(1 / 3)


def test_the_stability_interval_covers_the_true_index_about_as_often_as_stated():
    random = np.random.default_rng(0)
    chances = random.beta(0.4, 0.8, 40)
    truth = 1 - (chances * (1 - chances)).mean() / (chances.mean() * (1 - chances.mean()))
    found = [stability_index(random.random((100, 40)) < chances, 0.9) for _ in range(400)]
    assert np.mean([each.low <= truth <= each.high for each in found]) == pytest.approx(
        0.9, abs=0.05
    )
