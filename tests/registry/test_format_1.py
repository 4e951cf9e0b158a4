"""A store written by the first release. Every later one must open it, whole."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import wrapsel
from tests.tables import customers, published
from wrapsel.records.details import Details
from wrapsel.registry.registry import Registry

FIXTURE = Path(__file__).parents[1] / "fixtures" / "store-format-1"
EXPECTED = pd.read_csv(FIXTURE / "expected.csv")


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(FIXTURE / "store", tmp_path / "store")


def test_its_versions_are_listed_and_can_be_rolled_back(store):
    registry = Registry(store, "model")
    assert [(info.version, info.status, info.live) for info in registry.versions()] == list(
        zip(EXPECTED, ["promoted", "rejected", "promoted"], [False, False, True], strict=True)
    )
    assert registry.rollback().version == EXPECTED.columns[0]


@pytest.mark.parametrize("version", EXPECTED)
def test_each_version_predicts_as_it_did(store, version):
    rows = pd.read_csv(FIXTURE / "customers.csv")[: len(EXPECTED)]
    chances = wrapsel.load("model", store, version).predict_proba(rows)[:, 1]
    assert chances.tolist() == pytest.approx(EXPECTED[version].tolist())
    assert Details.model_validate_json(
        Registry(store, "model").read_file(version, "details.json")
    ).fates


def test_its_fingerprints_still_know_the_rows_that_it_trained_on(store):
    old = pd.read_csv(FIXTURE / "customers.csv", dtype=str, keep_default_na=False)
    assert "only 0 rows are new" in published(old, store.parent, seed=1).reason

    new = customers(300, seed=12).assign(signup=old["signup"], shop=old["shop"])[old.columns]
    grown = published(pd.concat([old, new]), store.parent, group="shop", gate={"margin": 1})
    assert grown.manifest.verdict.contests[0].rows == grown.manifest.split.holdout_rows // 2
