import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from benchmarks.public_tables import TABLES, settings_for
from tests.tables import customers
from wrapsel.data.checks.leaks import COPY
from wrapsel.data.reading.frames import table_from_frame
from wrapsel.data.reading.reader import read_table
from wrapsel.data.split_units import Roles
from wrapsel.release.inspection import inspect
from wrapsel.run.guarding import guard
from wrapsel.settings import SearchSettings

RANDOM = np.random.default_rng(0)
ROWS = 600
FRAME = customers(ROWS)
X, CHURN = FRAME.drop(columns="churn"), FRAME["churn"]
AMOUNT = (100 + 20 * X["income"] + RANDOM.normal(0, 10, ROWS)).round(2)


def guarded(frame, y, group=None, time=None, **settings):
    table = table_from_frame(frame, y)
    return guard(table, np.arange(len(y)), Roles(group, time), SearchSettings(**settings))


def culprits(*arguments, **options):
    return [
        (problem.rule.replace(COPY, "leak"), *problem.columns)
        for problem in guarded(*arguments, **options)[1]
    ]


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (RANDOM.permutation(ROWS), "row number"),
        ([None, *range(1, ROWS)], "row number"),
        (RANDOM.choice(3 * ROWS, ROWS, replace=False) + 1000, "row number"),
        (RANDOM.integers(10**9, 10**10, ROWS), "an ID"),
        ([f"u-{at:x}" for at in range(ROWS)], "an ID"),
        ([f"called about bill number {at // 2}" for at in range(ROWS)], "free text"),
        (7.0, "constant"),
        ("same", "constant"),
        ([1.0, 2.0] + [None] * (ROWS - 2), "almost empty"),
        (pd.date_range("2020", periods=ROWS), "raw date"),
    ],
)
def test_unusable_columns_are_left_out_with_their_reason(cells, reason):
    excluded, problems = guarded(X.assign(odd=cells), CHURN)
    assert (list(excluded), problems) == (["odd"], [])
    assert reason in excluded["odd"]


def test_ids_are_known_among_repeated_records_and_allow_overrules():
    frame = pd.concat([FRAME.assign(row=range(ROWS), code=[f"c{at}" for at in range(ROWS)])] * 2)
    assert list(guarded(frame.drop(columns="churn"), frame["churn"])[0]) == ["row", "code"]
    assert list(guarded(frame.drop(columns="churn"), frame["churn"], allow="row")[0]) == ["code"]


def test_honest_columns_are_kept():
    frame = X.assign(
        salary=RANDOM.lognormal(13, 0.7, ROWS).round(),
        town=RANDOM.integers(0, 150, ROWS).astype(str).astype(object) + "x",
        flagged=np.where(RANDOM.random(ROWS) < 0.3, 1.0, np.nan),
    )
    assert guarded(frame, CHURN) == ({}, [])
    wide = pd.DataFrame(RANDOM.integers(0, 1000, (40, 3000))).add_prefix("gene")
    assert guarded(wide, pd.Series(["a", "b"] * 20)) == ({}, [])


@pytest.mark.parametrize(
    ("y", "cells"),
    [
        (CHURN, CHURN.map({"yes": "left", "no": "here"})),
        (CHURN, np.where(CHURN == "yes", RANDOM.choice([1, 4], ROWS), RANDOM.choice([2, 5], ROWS))),
        (CHURN, (CHURN == "yes") + RANDOM.normal(0, 0.05, ROWS)),
        (CHURN, X["visits"].where(CHURN == "yes")),
        (CHURN, CHURN + RANDOM.integers(0, 25, ROWS).astype(str)),
        (AMOUNT, np.log(AMOUNT)),
        (AMOUNT, (AMOUNT * -0.19).round(2).mask(X["age"] > 1)),
    ],
)
def test_a_column_that_gives_the_target_away_is_named(y, cells):
    assert culprits(X.assign(late=cells), y) == [("leak", "late")]
    assert culprits(X.assign(late=cells), y, allow="late") == []


def test_an_exact_combination_is_named_even_in_a_wide_table():
    frame = pd.DataFrame(RANDOM.normal(size=(ROWS, 1000))).add_prefix("c")
    frame["cost"] = RANDOM.normal(1000, 60, ROWS).round(2)
    frame["revenue"] = frame["cost"] + AMOUNT
    frame.loc[:20, "cost"] = np.nan
    assert culprits(frame, AMOUNT) == [("leak", "cost", "revenue")]


def test_strong_columns_are_no_leak():
    assert culprits(X, (X["income"] > 0) & (X["age"] < 0.5)) == []
    assert culprits(X, 3 * X["income"] + RANDOM.normal(0, 0.1, ROWS)) == []
    for name in ("iris", "wine", "breast_cancer", "diabetes", "digits"):
        assert guarded(*getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True))[1] == []


@pytest.mark.parametrize("name", ["patient_id", "ward"])
def test_a_forgotten_group_is_named_with_its_flag(name):
    who = RANDOM.integers(0, 40, ROWS)
    traits = RANDOM.normal(size=(40, 4))[who] + RANDOM.normal(0, 0.05, (ROWS, 4))
    frame = pd.DataFrame(traits[:, :3], columns=list("abc")).assign(
        **{name: [f"p{at}" for at in who]}
    )
    y = pd.Series(traits[:, 3])
    assert f"--group {name}" in guarded(frame, y)[1][0].message
    assert culprits(frame, y, exclude=name) == [("forgotten group", name)]
    assert culprits(frame, y, group=name) == culprits(frame, y, allow=name) == []


def test_an_ordinary_category_with_a_large_effect_is_no_group():
    town = RANDOM.integers(0, 30, ROWS)
    assert (
        culprits(X.assign(town=[f"t{at}" for at in town]), AMOUNT + RANDOM.normal(0, 60, 30)[town])
        == []
    )


@pytest.mark.parametrize("seed", range(4))
def test_sparse_counts_in_a_small_wide_table_are_no_group(seed):
    random = np.random.default_rng(seed)
    kind = random.integers(0, 2, 120)
    present = random.random((120, 400)) < np.where(kind, 0.75, 0.25)[:, None]
    frame = pd.DataFrame(random.poisson(12, (120, 400)) * present).add_prefix("peak")
    assert culprits(frame, pd.Series(kind ^ (random.random(120) < 0.15))) == []


def test_a_forgotten_time_is_named_but_a_harmless_date_is_not():
    walks = RANDOM.normal(size=(ROWS, 5)).cumsum(axis=0)
    frame = pd.DataFrame(walks[:, :4], columns=list("abcd")).assign(
        day=pd.date_range("2020", periods=ROWS)
    )
    assert culprits(frame, pd.Series(walks[:, 4])) == [("forgotten time", "day")]
    assert culprits(frame, pd.Series(walks[:, 4]), time="day") == []
    assert culprits(X.assign(day=frame["day"]), AMOUNT) == []


@pytest.mark.parametrize("name", TABLES)
def test_real_tables_pass_untouched_or_stop_for_their_real_leak(real_tables, name):
    stops = {"bike": [("casual", "registered")], "parkinsons": [("subject#",)]}
    for settings, expected in (
        (settings_for(name, exclude=(), group=None, time=None), stops.get(name, [])),
        *([(settings_for(name), [])] if name in stops else []),
    ):
        problems = inspect(read_table(settings), settings).validation.problems
        assert [problem.columns for problem in problems] == expected
