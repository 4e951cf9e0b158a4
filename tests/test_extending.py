"""A new search method, or a new model family, is one file and one line."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wrapsel
from tests.tables import customers, saved

METHOD = '''
from wrapsel.search.archive import Archive
from wrapsel.search.method import Method, Search
from wrapsel.search.ties import best_first


def best_singles(search: Search) -> Archive:
    """Add the features in the order of their scores alone."""
    space, tracker = search.space, search.tracker
    order = best_first(tracker.score([(at,) for at in space.everything]).mean(axis=1)).tolist()
    subsets = [tuple(sorted(order[:size])) for size in range(space.smallest, space.largest + 1)]
    return Archive.of(subsets, tracker.score(subsets))


SINGLES = Method(best_singles, grows=True)
'''
FAMILY = """
from sklearn.linear_model import BayesianRidge
from sklearn.naive_bayes import GaussianNB

from wrapsel.models.family import Family

BAYES = Family(GaussianNB, BayesianRidge)
"""
IN_PYTHON = """
import pandas as pd, wrapsel
rows = pd.read_csv("customers.csv", keep_default_na=False)
selector = wrapsel.AutoSelector(method="singles", model="bayes", nested=False)
selector.fit(rows.drop(columns="churn"), rows["churn"])
print(type(selector.estimator_).__name__, *set(selector.history_["route"]), *selector.features_)
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """A folder that holds a table, and a copy of the package with both additions."""
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(Path(wrapsel.__file__).parent, folder / "wrapsel")
    (package / "search/singles.py").write_text(METHOD)
    (package / "models/bayes.py").write_text(FAMILY)
    catalogue = package / "settings/catalogue.py"
    catalogue.write_text(
        catalogue.read_text()
        .replace("METHODS = {", 'METHODS = {\n"singles": "wrapsel.search.singles:SINGLES",')
        .replace("FAMILIES = {", 'FAMILIES = {\n"bayes": "wrapsel.models.bayes:BAYES",')
    )
    saved(customers(), folder)
    return folder


def test_they_work_from_python(extended):
    printed = subprocess.check_output([sys.executable, "-c", IN_PYTHON], cwd=extended, text=True)
    model, method, *features = printed.split()
    assert (model, method, set(features)) == ("GaussianNB", "singles", {"income", "age", "plan"})


def test_they_work_in_the_flow(extended, prefect_server):
    command = "run customers.csv --target churn --method singles --model bayes --workers 1 --json"
    printed = subprocess.check_output(
        [sys.executable, "-m", "wrapsel", *command.split()],
        cwd=extended,
        env=os.environ | {"PREFECT_API_URL": prefect_server},
    )
    result = json.loads(printed)
    assert (result["status"], result["method"], result["model"]) == ("promoted", "singles", "bayes")
    assert set(result["features"]) == {"income", "age", "plan"}
