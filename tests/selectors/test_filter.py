import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.tables import customers
from wrapsel import FilterSelector
from wrapsel.errors import DataError

FRAME = customers().assign(flat=1.0)
X, Y = FRAME.drop(columns="churn"), FRAME["churn"]


@parametrize_with_checks([FilterSelector()])
def test_it_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)


@pytest.mark.parametrize("size", [3, 0.34, "significant"])
def test_it_keeps_the_best_columns_of_a_mixed_frame(size):
    assert list(FilterSelector(n_features_to_select=size).fit_transform(X, Y)) == [
        "income",
        "age",
        "plan",
    ]


def test_filters_that_only_veto_keep_the_rest():
    assert list(FilterSelector("variance").fit_transform(X, Y)) == list(X.columns.drop("flat"))


def test_a_filter_that_applies_to_no_column_is_refused():
    with pytest.raises(DataError, match="numeric target"):
        FilterSelector("chi2").fit(X, X["noise_1"] + X["age"])
