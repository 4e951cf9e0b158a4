"""Whole searches choose what their peers choose, and the fast scorers hold on a real table."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import scale, speed
from tests.scoring.fast.oracle import assert_agrees, logistic, make_problem, smooth_metric
from wrapsel.records.objective import Moves


def test_the_speed_benchmark_finds_the_same_subsets_as_the_peers(capsys):
    rows = ["forward-ols", "backward-ridge", "floating-ridge", "rfecv-logistic", "forward-knn"]
    speed.main(["--quick", "--only", *rows])
    assert capsys.readouterr().out.count("same subset") == len(rows)


def test_the_scale_benchmark_prints_a_row_for_each_shape(capsys):
    scale.main(["--quick", "--only", "ridge"])
    assert capsys.readouterr().out.count("ridge") == len(scale.QUICK_SHAPES)


@pytest.mark.parametrize(
    "model", [LinearRegression(), Ridge(), logistic(), KNeighborsRegressor(weights="distance")]
)
def test_ames_with_gaps_rare_levels_and_exact_sums_needs_no_refit(real_tables, model):
    table = pd.read_csv(real_tables / "AmesHousing.tsv", sep="\t")
    areas = ["1st Flr SF", "2nd Flr SF", "Low Qual Fin SF", "Gr Liv Area", "Lot Frontage"]
    parts = [table[[name]] for name in areas]
    parts += [pd.get_dummies(table[name]) for name in ("Neighborhood", "Roof Matl")]
    ends = np.cumsum([part.shape[1] for part in parts])
    blocks = np.split(np.arange(ends[-1]), ends[:-1])
    metric, y = smooth_metric(model), np.log(table["SalePrice"].to_numpy())
    y = y if metric == "r2" else (y > np.median(y)).astype(int)
    estimator = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), model)
    problem = make_problem(
        estimator, np.hstack(parts).astype(float), y, None, blocks, scoring=metric
    )
    steps = [Moves((), [2, 4, 5], True), Moves((0, 1, 2, 5), [3, 4, 6], True)]
    assert_agrees(problem, [*steps, Moves(tuple(range(7)), [0, 6], False)])
