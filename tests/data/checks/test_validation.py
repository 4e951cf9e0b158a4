import json

import numpy as np
import pandas as pd
import pytest

from tests.tables import customers
from wrapsel.data.checks.validation import validate
from wrapsel.data.reading.frames import table_from_frame
from wrapsel.errors import SettingsError
from wrapsel.settings import Settings


def checked(frame, **settings):
    table = table_from_frame(frame.drop(columns="churn"), frame["churn"])
    return validate(table, Settings(data="table", target="churn", **settings))


def with_suite(tmp_path, *expectations):
    (path := tmp_path / "suite.json").write_text(
        json.dumps({"name": "mine", "expectations": expectations})
    )
    return checked(
        customers(100).assign(count=range(100), paid=[True, False] * 50), suite=str(path)
    )


def expect(what, severity="critical", **arguments):
    return {"type": f"expect_{what}", "kwargs": arguments, "severity": severity}


@pytest.mark.parametrize(
    ("changes", "settings", "rule", "column"),
    [
        ({}, {"min_rows": 101}, "enough rows", "churn"),
        ({"churn": "no"}, {}, "usable target", "churn"),
        ({"churn": ["rare"] * 2 + ["a", "b"] * 49}, {}, "enough of each class", "churn"),
        ({"age": [-np.inf] + [1.5] * 99}, {}, "no infinities", "age"),
        ({"shop": [None] + list("abcdefghi") * 11}, {"group": "shop"}, "complete roles", "shop"),
        ({}, {"group": "colour"}, "enough groups", "colour"),
        ({}, {"weight": "age", "min_rows": 10}, "no negative weights", "age"),
        ({"id": [0, *range(99)]}, {"key": "id"}, "unique key", "id"),
    ],
)
def test_each_broken_rule_is_named_with_its_column(changes, settings, rule, column):
    (problem,) = checked(customers(100).assign(**changes), **settings).problems
    assert (problem.rule, problem.columns) == (rule, (column,))
    assert repr(column) in problem.message
    assert rule in problem.message


def test_excluded_infinities_and_exact_repeats_of_a_key_pass():
    frame = customers(100).assign(id=range(100), age=np.inf)
    assert not checked(pd.concat([frame, frame[:5]]), key="id", exclude="age").problems


def test_a_wide_table_names_its_few_bad_columns():
    frame = pd.DataFrame(np.ones((40, 10_000))).add_prefix("c").assign(churn=["a", "b"] * 20)
    frame.loc[3, ["c7", "c9999"]] = np.inf
    assert [problem.columns for problem in checked(frame).problems] == [("c7",), ("c9999",)]


def test_a_suite_sees_plain_types(tmp_path):
    validation = with_suite(
        tmp_path,
        expect("column_values_to_be_in_set", column="plan", value_set=["basic", "plus", "NA"]),
        expect("column_values_to_be_in_set", column="paid", value_set=[True, False]),
        expect("column_values_to_be_of_type", column="count", type_="int64"),
        expect("column_values_to_be_of_type", column="colour", type_="str"),
        expect("column_values_to_not_be_null", column="churn"),
    )
    assert (validation.problems, validation.checks) == ((), 9)


def test_only_critical_failures_of_a_suite_stop_the_run(tmp_path):
    validation = with_suite(
        tmp_path,
        expect("column_values_to_be_between", column="count", max_value=89),
        expect("column_values_to_not_be_null", column="gone"),
        expect("table_row_count_to_be_between", "warning", min_value=1000),
    )
    messages = " ".join(problem.message for problem in validation.problems)
    assert "'count' fails expect_column_values_to_be_between" in messages
    assert "10 of 100 rows" in messages
    assert "there is no column 'gone'" in messages
    assert [warning.rule for warning in validation.warnings] == [
        "expect_table_row_count_to_be_between"
    ]


@pytest.mark.parametrize(
    ("expectations", "message"),
    [
        ((), "no expectations"),
        ((expect("miracles", column="age"),), "expect_miracles"),
        (("x",), "cannot be read"),
    ],
)
def test_a_suite_that_would_check_less_than_it_says_is_refused(tmp_path, expectations, message):
    with pytest.raises(SettingsError, match=message):
        with_suite(tmp_path, *expectations)
