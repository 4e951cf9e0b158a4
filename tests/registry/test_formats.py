"""Stores in each released format. Every later release must open them, whole."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import wrapsel
from tests.tables import customers, published, saved
from wrapsel.errors import RefusedError
from wrapsel.records.details import Details
from wrapsel.registry.registry import Registry

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIXTURE = FIXTURES / "store-format-1"
EXPECTED = pd.read_csv(FIXTURE / "expected.csv")
EVERY_FORMAT = pytest.mark.parametrize(
    "fixture", sorted(FIXTURES.iterdir()), ids=lambda it: it.name
)


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(FIXTURE / "store", tmp_path / "store")


@EVERY_FORMAT
def test_the_versions_are_listed_and_can_be_rolled_back(fixture, tmp_path):
    registry = Registry(shutil.copytree(fixture / "store", tmp_path / "store"), "model")
    versions = pd.read_csv(fixture / "expected.csv").columns
    assert [(info.version, info.status, info.live) for info in registry.versions()] == list(
        zip(versions, ["promoted", "rejected", "promoted"], [False, False, True], strict=True)
    )
    assert registry.rollback().version == versions[0]


@EVERY_FORMAT
def test_each_version_predicts_as_it_did(fixture, tmp_path):
    store = shutil.copytree(fixture / "store", tmp_path / "store")
    rows = pd.read_csv(fixture / "customers.csv", dtype={"code": str})
    for version, expected in pd.read_csv(fixture / "expected.csv").items():
        chances = wrapsel.load("model", store, version).predict_proba(rows[: len(expected)])[:, 1]
        assert chances.tolist() == pytest.approx(expected.tolist())
        details = Registry(store, "model").read_file(version, "details.json")
        assert Details.model_validate_json(details).fates


def test_format_2_still_knows_its_rows_and_their_targets(tmp_path):
    fixture = FIXTURES / "store-format-2"
    shutil.copytree(fixture / "store", tmp_path / "store")
    rows = pd.read_csv(fixture / "customers.csv", dtype=str, keep_default_na=False)
    with pytest.raises(RefusedError, match="Known rows have changed"):
        published(rows.assign(churn=rows["churn"].map({"yes": "no", "no": "yes"})), tmp_path)


OLD = pd.read_csv(FIXTURE / "customers.csv", dtype=str, keep_default_na=False)


def test_format_1s_fingerprints_still_know_the_rows_that_it_trained_on(store):
    (contest,) = published(OLD, store.parent, seed=1, dry_run=True).manifest.verdict.contests[:1]
    assert contest.basis == "refitted"

    new = customers(300, seed=12).assign(signup=OLD["signup"], shop=OLD["shop"])[OLD.columns]
    grown = published(pd.concat([OLD, new]), store.parent, group="shop", gate={"margin": 1})
    assert grown.manifest.verdict.contests[0].rows == grown.manifest.split.holdout_rows // 2


def test_format_1_is_contested_fairly_and_can_be_rolled_back_to(store):
    worse = published(OLD, store.parent, group="shop", include="colour", n_features=2)
    assert "worse than the live" in worse.reason
    assert published(OLD, store.parent, group="shop").status == "promoted"
    assert Registry(store, "model").rollback().version == EXPECTED.columns[-1]


def test_format_1_tells_that_known_rows_have_changed_their_target(store):
    swapped = OLD.assign(churn=OLD["churn"].map({"yes": "no", "no": "yes"}))
    with pytest.raises(RefusedError, match="Known rows have changed"):
        published(swapped, store.parent, group="shop")


def test_a_number_too_large_for_format_1s_trees_is_named(store, tmp_path, cli):
    data = saved(OLD.assign(income=OLD["income"].mask(OLD.index == 3, "1e300")), tmp_path)
    code, _, error = cli("predict", data, "--name", "model", "--store", store)
    assert (code, "'income' holds a number of size 1e+300" in error) == (3, True)
