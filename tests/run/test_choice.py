"""The rule of choice, on scripted scores."""

import numpy as np
import pytest

from tests.run.scripted import curve, study_of
from wrapsel.errors import SettingsError
from wrapsel.run.choice import winner
from wrapsel.search.margin import Margin


def chosen(*curves, null=0.5, **study):
    choice = winner(study_of(**study), curves, Margin(null, 0 if "metric" in study else 1))
    return choice.point.size, choice.model.name


def test_the_fewest_columns_within_the_margin_win():
    assert chosen(curve({2: 0.80, 4: 0.848, 8: 0.85, 16: 0.85})) == (4, "linear")


def test_a_real_gain_is_worth_more_columns():
    assert chosen(curve({4: 0.83, 8: 0.85})) == (8, "linear")


def test_a_noisy_comparison_gives_no_large_loss_away():
    assert chosen(curve({2: [0.70, 0.90, 0.80], 8: [0.90, 0.72, 0.87]})) == (8, "linear")


def test_at_the_chosen_size_the_best_model_wins_and_a_tie_goes_to_the_first():
    linear, trees = curve({4: 0.848, 8: 0.85}), curve({4: 0.849, 8: 0.85}, "boosting")
    assert chosen(linear, trees) == (4, "boosting")
    assert chosen(linear, curve({4: 0.848}, "svm")) == (4, "linear")


def test_the_margin_shrinks_near_a_perfect_score():
    assert chosen(curve({1: 0.9960, 2: 0.9995}), null=0, classes=0)[0] == 2


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_loss_is_judged_alike_in_any_unit(unit):
    scores = {2: -4.5 * unit, 4: -4.01 * unit, 8: -4.0 * unit}
    loss = {"metric": "neg_mean_absolute_error", "classes": 0, "null": -10 * unit}
    assert chosen(curve(scores), **loss)[0] == 4


@pytest.mark.parametrize(
    ("rule", "size"),
    [
        ({"n_features": "best"}, 8),
        ({"tolerance": 0.06}, 2),
        ({"n_features": 2}, 2),
        ({"n_features": [8, 16]}, 8),
    ],
)
def test_the_users_size_rule_comes_first(rule, size):
    assert chosen(curve({2: 0.80, 4: 0.848, 8: 0.85, 16: 0.85}), **rule)[0] == size


def test_a_subset_that_failed_on_a_fold_never_wins():
    assert chosen(curve({2: [0.99, np.nan, 0.99], 4: 0.6}))[0] == 4
    with pytest.raises(SettingsError, match="No subset could be scored"):
        chosen(curve({2: np.nan}))


def test_on_few_rows_a_lead_within_the_noise_does_not_beat_all_columns():
    lucky = curve({3: [0.99, 0.70, 0.92], 20: [0.80, 0.90, 0.85]})
    assert chosen(lucky, rows=60)[0] == 20
