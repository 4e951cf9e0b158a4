import io
import json
import os
import subprocess
import sys
import time
from collections import Counter

import boto3
import pandas as pd
import pytest
from prefect import get_client

import wrapsel
from tests.tables import customers, saved
from wrapsel.flows import retrain
from wrapsel.settings import Settings

pytestmark = pytest.mark.xdist_group("flows")
QUICK = {"target": "churn", "model": "linear", "workers": 1, "outer_folds": 2}
WITHOUT_WRAPSEL = """
import sys
sys.modules["wrapsel"] = None
import joblib, pandas
pipeline = joblib.load(sys.argv[1])
rows = pandas.read_csv(sys.argv[2])[list(pipeline.feature_names_in_)[::-1]]
print(pipeline.predict_proba(rows)[:, 1].tolist())
"""


def test_a_run_from_s3_to_s3_serves_without_wrapsel(prefect_server, s3_bucket, tmp_path, cli):
    data, s3 = saved(customers(), tmp_path), boto3.client("s3")
    s3.upload_file(data, s3_bucket, "in/customers.csv")
    store = f"s3://{s3_bucket}/models"
    result = retrain(Settings(data=f"s3://{s3_bucket}/in/customers.csv", store=store, **QUICK))
    assert (result["status"], result["features"]) == ("promoted", ["income", "age", "plan"])

    key = f"models/customers-churn/versions/{result['version']}/model.joblib"
    s3.download_file(s3_bucket, key, model := str(tmp_path / "model.joblib"))
    served = subprocess.check_output([sys.executable, "-c", WITHOUT_WRAPSEL, model, data])
    _, out, _ = cli("predict", data, "--name", "customers-churn", "--store", store)
    assert json.loads(served) == pytest.approx(pd.read_csv(io.StringIO(out))["proba_yes"].tolist())


def test_filters_and_wrappers_are_mapped_over_the_folds(prefect_server, tmp_path):
    settings = Settings(
        data=saved(customers(), tmp_path),
        store=str(tmp_path / "store"),
        method=["rfecv", "forward"],
        filters=["anova", "mutual-info"],
        **QUICK,
    )
    state = retrain(settings, return_state=True)
    with get_client(sync_client=True) as client:
        for _ in range(100):
            runs = [
                run
                for run in client.read_task_runs(sort="EXPECTED_START_TIME_DESC")
                if run.flow_run_id == state.state_details.flow_run_id
            ]
            if any(run.name.startswith("publish") for run in runs):
                break
            time.sleep(0.2)
    stages = Counter(run.name.split("-")[0] for run in runs)
    assert (stages["screen"], stages["select"], stages["assess"]) == (6, 6, 3)


def test_the_same_run_again_is_unchanged_without_a_search(prefect_server, tmp_path, monkeypatch):
    settings = Settings(data=saved(customers(), tmp_path), store=str(tmp_path / "store"), **QUICK)
    first = retrain(settings)
    monkeypatch.delattr("wrapsel.run.schedule.Schedule.run")
    again = retrain(settings, data=saved(customers(), tmp_path, "copy.csv"), name=first["name"])
    assert (again["status"], again["version"]) == ("unchanged", first["version"])


def test_worker_processes_give_the_result_of_one(prefect_server, tmp_path):
    data = saved(customers(), tmp_path)
    results = [
        retrain(
            Settings(data=data, store=str(tmp_path), dry_run=True, **QUICK | {"workers": count})
        )
        for count in (1, 2)
    ]
    assert results[0] == results[1]
    assert [path.name for path in tmp_path.iterdir()] == ["customers.csv"]


def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(prefect_server, tmp_path):
    command = [sys.executable, "-m", "wrapsel", "run", saved(customers(), tmp_path), "--json"]
    command += [
        "--target",
        "churn",
        "--model",
        "tree",
        "--workers",
        "1",
        "--store",
        str(tmp_path / "store"),
    ]
    options = {"env": os.environ | {"PREFECT_API_URL": prefect_server}, "text": True}
    with subprocess.Popen(command, stderr=subprocess.PIPE, **options) as doomed:
        assert any("Searching subsets" in line for line in doomed.stderr)
        doomed.kill()
    resumed = subprocess.run(command, capture_output=True, check=True, **options)
    assert "12 jobs, 12 of them resumed" in resumed.stderr
    assert not list((tmp_path / "store").glob("*/checkpoints/*/*"))

    settings = Settings(
        data=command[4], target="churn", model="tree", workers=1, store=str(tmp_path / "other")
    )
    unbroken, result = retrain(settings), json.loads(resumed.stdout)
    for key in ("features", "holdout_score", "nested_score"):
        assert result[key] == unbroken[key]


@pytest.mark.parametrize("model", ["boosting", "svm", "knn", "forest", "lightgbm.LGBMClassifier"])
def test_load_predicts_new_levels_and_new_gaps(prefect_server, tmp_path, model):
    params = {"verbose": -1, "n_estimators": 40} if "." in model else {}
    choice = {"estimator": "linear", "model": {"name": model, "params": params}, "method": "rfe"}
    store = str(tmp_path / "store")
    retrain(
        Settings(data=saved(customers(), tmp_path), store=store, n_features=3, **QUICK | choice)
    )
    rows = pd.DataFrame({"plan": ["gold", None], "age": [None, 3.0], "income": [3.0, None]})
    assert wrapsel.load("customers-churn", store=store).predict(rows).tolist() == ["yes", "no"]
