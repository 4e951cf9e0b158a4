import numpy as np
import pandas as pd
import pytest

from wrapsel.data.fingerprints import row_fingerprints
from wrapsel.data.split_units import Roles, identify, identity_of, split_rule
from wrapsel.errors import DataError, SettingsError


def table(rows, seed=0, positive_share=0.3):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    frame["shop"] = pd.Categorical(random.integers(0, 40, rows).astype(str))
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 100, rows), "D")
    frame["id"] = np.arange(rows, dtype=float)
    return frame, pd.Series(pd.Categorical(random.random(rows) < positive_share))


def rule_for(frame, target, gap=None, content=("a", "b", "c"), **roles):
    roles = Roles(**roles)
    prints = identify(frame, target, identity_of(frame, content, roles))
    return split_rule(frame, target, content, prints, roles, gap)


def every_split(rule):
    """The holdout, the outer folds and their inner folds, in the table's row numbers."""
    holdout = rule.holdout(0.2)
    yield holdout
    for outer in rule.take(holdout.train).folds(3, seed=1):
        rows = holdout.train[outer.train]
        yield rows, holdout.train[outer.test]
        for train, test in rule.take(rows).folds(3, seed=2):
            yield rows[train], rows[test]


def held_ids(frame, target, **roles):
    return set(frame["id"].iloc[rule_for(frame, target, **roles).holdout(0.2).test])


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_class_is_on_both_sides_of_every_split(seed):
    frame, target = table(200, seed)
    target[:] = np.arange(200) < 7
    for sides in every_split(rule_for(frame, target)):
        assert all(target.iloc[rows].nunique() == 2 for rows in sides)


@pytest.mark.parametrize("roles", [{}, {"key": "id"}])
def test_rows_keep_their_side_as_the_table_grows_and_is_reordered(roles):
    frame, target = table(6000)
    before = held_ids(frame[:3000], target[:3000], **roles)
    order = np.random.default_rng(1).permutation(6000)
    after = held_ids(frame.iloc[order], target.iloc[order], **roles)
    assert before == {row for row in after if row < 3000}
    assert 0.18 < len(after) / 6000 < 0.22


def test_groups_stay_whole_in_every_split():
    frame, target = table(800)
    for train, test in every_split(rule_for(frame, target, group="shop")):
        assert not set(frame["shop"].iloc[train]) & set(frame["shop"].iloc[test])


@pytest.mark.parametrize(("gap", "days"), [(None, 0), ("3D", 3), (2.0, 2), ("2", 2)])
def test_the_past_trains_and_the_future_tests(gap, days):
    frame, target = table(1500)
    for train, test in every_split(rule_for(frame, target, gap, time="day")):
        assert (frame["day"].iloc[test].min() - frame["day"].iloc[train].max()).days > days


def test_a_group_and_a_time_column_both_hold():
    frame, target = table(4000)
    for train, test in every_split(rule_for(frame, target, group="shop", time="day")):
        assert frame["day"].iloc[train].max() < frame["day"].iloc[test].min()
        assert not set(frame["shop"].iloc[train]) & set(frame["shop"].iloc[test])


@pytest.mark.parametrize("roles", [{}, {"key": "id"}])
def test_repeated_records_never_straddle_a_split(roles):
    frame, target = table(150)
    frame, target = (pd.concat([part] * 4, ignore_index=True) for part in (frame, target))
    frame["id"] = np.arange(600.0)
    for train, test in every_split(rule_for(frame, target, **roles)):
        assert not set(frame["a"].iloc[train]) & set(frame["a"].iloc[test])


def test_groups_that_share_a_record_stay_together():
    frame, target = table(800)
    frame.loc[:9, list("abc")] = frame.loc[10:19, list("abc")].to_numpy()
    for train, test in every_split(rule_for(frame, target, group="shop")):
        assert not set(frame["a"].iloc[train]) & set(frame["a"].iloc[test])


def test_natural_repeats_are_on_both_sides():
    frame, target = table(3000)
    frame[list("abc")] = (frame[list("abc")] * 1.5).round().clip(-2, 2)
    train, test = rule_for(frame, target).holdout(0.2)
    cells = [set(frame[list("abc")].iloc[rows].itertuples(index=False)) for rows in (train, test)]
    assert len(cells[1] - cells[0]) <= 2


def test_a_class_held_by_one_group_is_refused_with_the_remedy():
    frame, target = table(400)
    target[:] = frame["shop"] == "3"
    with pytest.raises(DataError, match="group column"):
        rule_for(frame, target, group="shop").holdout(0.2)


@pytest.mark.parametrize("gap", ["soon", -1.0])
def test_a_senseless_gap_is_refused(gap):
    with pytest.raises(SettingsError, match="7D"):
        rule_for(*table(100), gap, time="day")


def test_fingerprints_ignore_column_order_retyping_and_the_last_bit():
    frame = pd.DataFrame({"x": [0.1, 2.5, np.nan], "code": [20.0, 30.0, np.nan]})
    saved_again = pd.DataFrame(
        {"code": pd.Categorical(["20", "30", None]), "x": np.nextafter(frame["x"], 9)}
    )
    prints = row_fingerprints(frame, ["x", "code"])
    assert prints.tolist() == row_fingerprints(saved_again, ["code", "x"]).tolist()
    assert len(set(prints)) == 3
