"""Awkward tables, from the file to a prediction."""

import io

import numpy as np
import pandas as pd
import pytest

import wrapsel
from tests.tables import customers, saved, selected
from wrapsel.cli.main import main
from wrapsel.release.sequence import Retraining

FRAME = customers(240)
YES = FRAME["churn"] == "yes"
AMOUNT = (50 + 9 * FRAME["income"] + 3 * FRAME["visits"] ** 2 + FRAME["noise_3"] ** 3).round(2)
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(240) // 4, "D")
CASES = {
    "boolean labels": (FRAME.assign(churn=YES), {}),
    "signed labels": (FRAME.assign(churn=np.where(YES, -1, 1)), {"metric": "f1", "positive": "-1"}),
    "padded labels": (
        FRAME.assign(churn=np.where(YES, "01", "02")),
        {"metric": "balanced_accuracy"},
    ),
    "one column": (FRAME[["income", "churn"]], {}),
    "one category": (FRAME[["plan", "churn"]], {"model": "forest"}),
    "forty rows": (FRAME[:40], {"model": None}),
    "any names": (FRAME.rename(columns={"income": "a__b/<i>", "age": "0", "plan": "=é {x}"}), {}),
    "gaps": (
        FRAME.replace("NA", "free").mask((np.arange(240)[:, None] + np.arange(9)) % 7 == 0),
        {"model": "svm"},
    ),
    "large offset": (FRAME.assign(income=FRAME["income"] + 1e7), {"method": "backward"}),
    "amounts": (FRAME.assign(churn=AMOUNT), {"model": None, "metric": "neg_mean_absolute_error"}),
    "weighted amounts": (
        FRAME.assign(churn=AMOUNT, w=np.arange(240) % 3),
        {"weight": "w", "model": "svm"},
    ),
    "weighted classes": (FRAME.assign(w=np.arange(240) % 3), {"weight": "w", "model": "svm"}),
    "group and time": (
        FRAME.assign(day=DAYS, shop=np.arange(240) // 6),
        {"time": "day", "group": "shop", "gap": "1D", "method": "rfecv"},
    ),
    "a class that comes late": (
        FRAME.assign(day=DAYS, churn=FRAME["churn"].mask((FRAME.index > 200) & YES, "new")),
        {"time": "day"},
    ),
    "a model without probabilities": (FRAME, {"model": "sklearn.svm.LinearSVC", "method": "rfe"}),
}


@pytest.mark.parametrize("case", CASES)
def test_an_awkward_table_gives_a_model_that_predicts_its_own_labels(tmp_path, capsys, case):
    frame, settings = CASES[case]
    training, selection = selected(frame, tmp_path, **settings)
    manifest = Retraining(training.settings).release(training, selection).manifest
    assert manifest.nested.low <= manifest.nested.score <= manifest.nested.high

    store, data = str(tmp_path / "store"), saved(frame, tmp_path)
    assert (
        main(["predict", data, "--name", "model", "--store", store, "--version", manifest.version])
        == 0
    )
    answers = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype=str, keep_default_na=False)[
        "prediction"
    ]
    plain = wrapsel.load("model", store, manifest.version).predict(pd.read_csv(data))
    if training.table.schema.classes:
        assert answers.tolist() == [str(label) for label in plain]
        assert (answers == frame["churn"].astype(str)).mean() > 0.55
    else:
        np.testing.assert_allclose(answers.astype(float), plain)
        assert np.corrcoef(plain, frame["churn"])[0, 1] > 0.8
