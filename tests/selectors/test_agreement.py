"""Consensus and stability."""

import numpy as np
import pytest
from sklearn import feature_selection as sklearn
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import ExtraTreeRegressor

from tests.selectors.helpers import Watched, kept, linear_table
from wrapsel import RFE, RFECV, ConsensusSelector, selection_stability
from wrapsel.errors import SettingsError

X, y = linear_table([1, 4, 0, 2])


@pytest.mark.parametrize(
    ("min_votes", "expected"), [("all", "b"), ("majority", "bd"), (1, "abd"), (0.6, "bd")]
)
def test_votes(min_votes, expected):
    members = [
        ("one", sklearn.SelectKBest(sklearn.f_regression, k=1)),
        make_pipeline(StandardScaler(), RFE(Ridge(), n_features_to_select=2)),
        RFE(Ridge(), n_features_to_select=3),
    ]
    consensus = ConsensusSelector(members, min_votes=min_votes).fit(X, y)
    assert (kept(consensus), consensus.votes_.tolist()) == (expected, [1, 3, 0, 2])


def test_a_member_that_would_ignore_weights_or_move_columns_is_refused():
    with pytest.raises(SettingsError, match="sample_weight"):
        ConsensusSelector([sklearn.VarianceThreshold()]).fit(X, y, sample_weight=np.ones(80))
    with pytest.raises(SettingsError, match="cannot be traced"):
        ConsensusSelector([make_pipeline(PolynomialFeatures(), RFE(Ridge()))]).fit(X, y)


def test_a_clear_signal_is_stable_across_folds_and_groups_stay_whole():
    groups = np.arange(80) % 8
    Watched.reset()
    selector = RFECV(Watched(), n_features_to_select=2, cv=2)
    stability = selection_stability(selector, X, y, cv=4, groups=groups)
    assert stability.frequency.to_dict() == {"a": 0, "b": 1, "c": 0, "d": 1}
    assert (stability.index, len(stability.choices)) == (1, 4)
    assert {rows for seen in Watched.tables for rows in np.bincount(groups[seen.index])} == {0, 10}


def test_noise_is_unstable_across_seeds():
    stability = selection_stability(RFE(ExtraTreeRegressor()), *linear_table([0] * 10), seeds=8)
    assert stability.interval[0] < stability.index < stability.interval[1] < 0.7
