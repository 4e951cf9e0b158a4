"""A store written by the first release. Every later one must open it, whole."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import wrapsel
from tests.tables import customers, published, saved
from wrapsel.errors import RefusedError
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


OLD = pd.read_csv(FIXTURE / "customers.csv", dtype=str, keep_default_na=False)


def test_its_fingerprints_still_know_the_rows_that_it_trained_on(store):
    (contest,) = published(OLD, store.parent, seed=1, dry_run=True).manifest.verdict.contests[:1]
    assert contest.basis == "refitted"

    new = customers(300, seed=12).assign(signup=OLD["signup"], shop=OLD["shop"])[OLD.columns]
    grown = published(pd.concat([OLD, new]), store.parent, group="shop", gate={"margin": 1})
    assert grown.manifest.verdict.contests[0].rows == grown.manifest.split.holdout_rows // 2


def test_it_is_contested_fairly_and_can_be_rolled_back_to(store):
    worse = published(OLD, store.parent, group="shop", include="colour", n_features=2)
    assert "worse than the live" in worse.reason
    assert published(OLD, store.parent, group="shop").status == "promoted"
    assert Registry(store, "model").rollback().version == EXPECTED.columns[-1]


def test_it_tells_that_known_rows_have_changed_their_target(store):
    swapped = OLD.assign(churn=OLD["churn"].map({"yes": "no", "no": "yes"}))
    with pytest.raises(RefusedError, match="Known rows have changed"):
        published(swapped, store.parent, group="shop")


def test_a_number_too_large_for_its_trees_is_named(store, tmp_path, cli):
    data = saved(OLD.assign(income=OLD["income"].mask(OLD.index == 3, "1e300")), tmp_path)
    code, _, error = cli("predict", data, "--name", "model", "--store", store)
    assert (code, "'income' holds a number of size 1e+300" in error) == (3, True)
