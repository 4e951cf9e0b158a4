"""scikit-learn's own installed tests of RFE and sequential selection, with our classes put in."""

import os
import re
import subprocess
import sys
from pathlib import Path

PLUGIN = """
import wrapsel
from sklearn import feature_selection
from sklearn.feature_selection import _rfe, _sequential

for module in (feature_selection, _rfe, _sequential):
    for name in ("RFE", "RFECV", "SequentialFeatureSelector"):
        if hasattr(module, name):
            setattr(module, name, getattr(wrapsel, name))
"""
# Each test that fails, with the row of the manual's table of differences that says why.
DIFFERENCES = {
    "test_rfecv_verbose_output": "`verbose`",
    "test_rfe_importance_getter_validation": "No `coef_` or `feature_importances_`",
    "test_bad_n_features_to_select": "Sequential search for all the columns, or more",
    "test_n_features_to_select_auto": "`tol`",
    "test_fit_rejects_params_with_no_routing_enabled": "`sample_weight`, and other fit arguments",
}


def test_only_the_documented_differences_fail(tmp_path):
    (tmp_path / "put_in.py").write_text(PLUGIN)
    modules = [f"sklearn.feature_selection.tests.test_{name}" for name in ("rfe", "sequential")]
    printed = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-p",
            "put_in",
            "-q",
            "-rfE",
            "--tb=line",
            "--pyargs",
            *modules,
        ],
        cwd=tmp_path,
        env={key: value for key, value in os.environ.items() if not key.startswith("PYTEST")},
        capture_output=True,
        text=True,
    ).stdout
    assert int(re.search(r"(\d+) passed", printed)[1]) > 120, printed
    assert set(re.findall(r"^(?:FAILED|ERROR) \S*::(\w+)", printed, re.M)) == set(DIFFERENCES), (
        printed
    )
    manual = (Path(__file__).parents[2] / "docs/methods.md").read_text()
    assert [row for row in DIFFERENCES.values() if f"| {row} |" not in manual] == []
