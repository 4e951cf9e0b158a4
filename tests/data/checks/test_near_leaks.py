"""Near leaks are stopped as exact ones are, and fair strong columns pass."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.histories import make
from benchmarks.public_tables import MORE_TABLES, settings_for
from tests.tables import night
from wrapsel import AutoSelector
from wrapsel.data.reading.frames import table_from_frame
from wrapsel.data.reading.reader import read_table
from wrapsel.data.split_units import Roles
from wrapsel.errors import RefusedError
from wrapsel.release.inspection import inspect
from wrapsel.run.division import divide
from wrapsel.run.guarding import guard
from wrapsel.settings import SearchSettings

ROWS = 1000
X, LABEL, AMOUNT = make(ROWS).drop(columns="y"), make(ROWS)["y"], make(ROWS, amounts=True)["y"]
PRICE = (100 + 10 * AMOUNT).round(2)


def problems(frame, y, **roles):
    table, settings = table_from_frame(frame, y), SearchSettings()
    rows = divide(table, Roles(**roles), settings, 0.2, None).train
    return guard(table, rows, Roles(**roles), settings)[1]


def noise(size, seed=1):
    return np.random.default_rng(seed).normal(0, size, ROWS)


def some(share):
    return np.random.default_rng(2).random(ROWS) < share


def three_classes():
    return pd.qcut(AMOUNT, 3, labels=False)


COPIES = {
    "one wrong cell": (AMOUNT, AMOUNT.mask(AMOUNT.index == 5, 3.0)),
    "some wrong cells": (AMOUNT, AMOUNT.mask(some(0.04), noise(2))),
    "2% of the spread": (AMOUNT, AMOUNT + noise(0.02 * AMOUNT.std())),
    "2% of each value": (PRICE, PRICE * (1 + noise(0.02))),
    "other units": (PRICE, 5 - 0.19 * (PRICE + noise(0.02 * PRICE.std()))),
    "2% of each value, scaled": (PRICE, 0.19 * PRICE * (1 + noise(0.02))),
    "a logarithm with a wrong cell": (PRICE, np.log(PRICE).mask(PRICE.index == 5, 4.1)),
    "zero where not copied": (PRICE, PRICE.where(some(0.45), 0)),
    "part of an amount": (AMOUNT, AMOUNT.where(some(0.45))),
    "a tenth of an amount": (PRICE, np.log(PRICE).where(some(0.1))),
    "2% flipped": (LABEL, LABEL ^ some(0.02)),
    "2% flipped, in words": (LABEL, (LABEL ^ some(0.02)).map({False: "open", True: "closed"})),
    "a rare label": (AMOUNT > 3, (AMOUNT > 3) ^ some(0.02)),
    "part of a label": (LABEL, LABEL.where(some(0.45))),
    "three classes": (three_classes(), three_classes().mask(some(0.03), 1)),
    "zero for one class": (LABEL, PRICE * (LABEL ^ some(0.02))),
}


@pytest.mark.parametrize("case", COPIES)
@pytest.mark.parametrize("roles", [{}, {"time": "t"}])
def test_a_near_copy_of_the_target_is_named(case, roles):
    y, cells = COPIES[case]
    (problem,) = problems(X.assign(late=cells, t=np.arange(ROWS)), y, **roles)
    assert (problem.columns, "--exclude" in problem.message) == (("late",), True)


@pytest.mark.parametrize("y", [AMOUNT, LABEL])
def test_a_copy_is_named_in_a_file_that_is_sorted_by_its_target(y):
    y = y.sort_values(ignore_index=True)
    cells = y + noise(0.03) if y.nunique() > 2 else y ^ some(0.02)
    assert [problem.columns for problem in problems(X.assign(late=cells), y)] == [("late",)]


def test_the_selector_refuses_a_near_copy_too():
    with pytest.raises(RefusedError, match="'late'"):
        AutoSelector().fit(X.assign(late=LABEL ^ some(0.02)), LABEL)


@pytest.mark.parametrize("ratio", [False, True])
@pytest.mark.parametrize("fewest", [0, 1])
def test_a_product_or_ratio_is_named_with_both_its_columns(ratio, fewest):
    quantity = np.random.default_rng(0).integers(fewest + ratio, 20, ROWS)
    price = np.exp(2 + noise(0.5)).round(2)
    total = (price * quantity).round(2)
    other, y = ({"total": total}, price) if ratio else ({"price": price}, total)
    y[:3] += 1
    (problem,) = problems(X.assign(**other, quantity=quantity), pd.Series(y))
    assert problem.columns == (*other, "quantity")
    assert "product or ratio" in problem.message


@pytest.mark.parametrize("survivors", [None, "none"])
@pytest.mark.parametrize("share", [0.2, 0.75])
def test_a_cause_of_death_is_a_leak_and_no_entity(survivors, share):
    died = AMOUNT.rank(pct=True, ascending=False) < share
    causes = pd.Series([f"cause {at % 120}" for at in range(ROWS)]).where(died, survivors)
    (problem,) = problems(X.assign(cause=causes), died)
    assert (problem.columns, "--exclude" in problem.message) == (("cause",), True)
    assert "--group" not in problem.message


WALK = pd.Series(500 + noise(1).cumsum() + 0.1 * np.arange(ROWS)).round(2)
SHOPS = pd.Series(np.arange(ROWS) % 10)
SALES = (200 * (SHOPS + 1) + noise(10)).round(2)
SPELLS = pd.Series(some(0.02).cumsum() % 2)
FAIR = {
    "lag": (WALK, WALK.shift(), {"time": "t"}),
    "lag without time": (WALK, WALK.shift(), {}),
    "lag of whole numbers": (WALK.round(), WALK.round().shift(), {}),
    "lag of a week": (WALK, WALK.shift(7), {"time": "t"}),
    "mean of the past": (WALK, WALK.shift().rolling(3).mean(), {"time": "t"}),
    "lag in a panel": (SALES, SALES.groupby(SHOPS).shift(), {"time": "t"}),
    "lag of a label": (SPELLS, SPELLS.shift(), {"time": "t"}),
    "departure delay": (np.exp(AMOUNT / 2) * 20 + noise(10), np.exp(AMOUNT / 2) * 20, {}),
    "a tenth of noise": (X["x0"] + noise(0.1), X["x0"], {}),
    "classes of a row each": (pd.Series(["a"] * 987 + list("bcdefghijjjjj")), noise(1), {}),
    "a strong flag": (LABEL, LABEL ^ some(0.08), {}),
    "an interaction": (X["x0"] * X["x1"] + noise(0.1), noise(1, seed=3), {}),
    "mostly zeros": (PRICE.where(some(0.04), 0), noise(1) * (noise(1, seed=3) > 2), {}),
}


@pytest.mark.parametrize("case", FAIR)
def test_a_fair_strong_column_passes(case):
    y, cells, roles = FAIR[case]
    frame = X.assign(strong=cells, t=np.arange(ROWS))
    assert problems(frame.drop(columns="x0") if cells is X["x0"] else frame, y, **roles) == []


@pytest.mark.parametrize(("amounts", "size"), [(False, 0.001), (True, 0.001), (False, 0.05)])
def test_near_copies_of_rows_stay_on_one_side(tmp_path, amounts, size):
    records = make(200, [0], amounts=amounts).assign(kind=list("ab") * 100)
    frame = records.loc[records.index.repeat(4)]
    frame.iloc[:, :6] += np.random.default_rng(0).normal(0, size, (800, 6))
    table = table_from_frame(frame.drop(columns="y"), frame["y"])
    division = divide(table, Roles(), SearchSettings(), 0.2, None)
    split = set(frame.index[division.train]) & set(frame.index[division.holdout])
    assert len(split) <= 200 * size
    assert night(frame, tmp_path, model="knn", method="rfe").status == "rejected"


@pytest.mark.parametrize("columns", [2, 6])
def test_rows_that_lie_close_by_chance_stay_apart(columns):
    table = table_from_frame(X.iloc[:, :columns], AMOUNT)
    assert len(set(divide(table, Roles(), SearchSettings(), 0.2, None).rule.units)) == ROWS


@pytest.mark.parametrize(
    ("counts", "first", "task"),
    [
        ([4141, 782, 174, 30, 24, 9, 12, 12, 5, 1], 0, "regression"),
        ([4141, 782, 174, 30, 24, 9, 12, 12, 5, 1, 1], 0, "regression"),
        ([301, 361, 217, 87, 26, 6, 2], 0, "regression"),
        ([30, 40, 50, 400, 90, 80, 60, 200, 50], 9, "regression"),
        ([2000, *[1] * 30], 0, "regression"),
        ([50, 50, 50], 0, "classification"),
        ([400, 300, 200, 100], 0, "classification"),
        ([300, 300, 280, 290, 3, 2], 0, "classification"),
        ([1429, 110, 18, 54, 23, 12, 27, 27], 0, "classification"),
        ([*[180] * 10, 1], 0, "classification"),
    ],
)
def test_counts_are_amounts_and_numbered_classes_are_not(counts, first, task):
    y = np.repeat(np.arange(len(counts)) + first, counts)
    assert table_from_frame(np.zeros((len(y), 1)), y).schema.task == task


@pytest.mark.parametrize("name", MORE_TABLES)
def test_more_real_tables_pass(real_tables, name):
    settings = settings_for(name)
    assert inspect(read_table(settings), settings).validation.problems == ()
