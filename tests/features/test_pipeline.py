import io
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from wrapsel.data.reading.reader import read_table
from wrapsel.features.encoding import encode, level_matrix, outcome_matrix
from wrapsel.features.pipeline import fit_pipeline
from wrapsel.models.intake import Intake
from wrapsel.registry.trust import dump_skops, load_skops
from wrapsel.release.prediction import predictions
from wrapsel.settings import Settings

ENCODINGS = pytest.mark.parametrize("form", ["dummies", "ordered"])


def fitted(tmp_path, form, **cells):
    """A model of a target that differs for every spelling in `cells`, and the file's text."""
    random = np.random.default_rng(0)
    picks = {name: random.integers(len(texts), size=400) for name, texts in cells.items()}
    raw = pd.DataFrame({name: np.array(cells[name])[at] for name, at in picks.items()})
    raw["y"] = sum(picks.values()) + random.normal(0, 0.01, 400)
    raw.to_csv(path := tmp_path / "table.csv", index=False)
    table = read_table(Settings(data=str(path), target="y"))
    tree = DecisionTreeRegressor(min_samples_leaf=5, random_state=0)
    model, y = Ridge(1e-6) if form == "dummies" else tree, table.target.to_numpy()
    pipeline = fit_pipeline(
        table.frame, y, False, lambda X, _: model.fit(X, y), Intake(form), table.schema.columns
    )
    return load_skops(dump_skops(pipeline), ()), table, path.read_text()


@pytest.mark.parametrize("form", ["dummies", "ordered", "codes"])
@pytest.mark.parametrize("backend", [{}, {"dtype_backend": "numpy_nullable"}])
def test_a_frame_from_plain_pandas_predicts_the_same(tmp_path, form, backend):
    pipeline, table, text = fitted(
        tmp_path,
        form,
        garage=["NA", "attached", " detached "],
        code=["020", "030", "120", ""],
        flag=["true", "false"],
        amount=["1.5", "2.25", "?", " ", "7"],
    )
    expected = predictions(pipeline, table.frame)["prediction"]
    plain = pd.read_csv(io.StringIO(text), **backend)
    np.testing.assert_allclose(pipeline.predict(plain[plain.columns[::-1]]), expected)
    header, *lines = text.splitlines()
    for at, line in enumerate(lines[:12]):
        row = pd.read_csv(io.StringIO(f"{header}\n{line}\n"))
        assert pipeline.predict(row)[0] == pytest.approx(expected[at])


@pytest.mark.parametrize("form", ["dummies", "ordered", "codes"])
@pytest.mark.parametrize("texts", [["NA", "None", "EU"], ["01", "1", "002"]])
def test_levels_that_pandas_confuses_are_learnt_apart_and_never_guessed(tmp_path, form, texts):
    pipeline, table, text = fitted(tmp_path, form, region=texts)
    assert np.abs(predictions(pipeline, table.frame)["prediction"] - table.target).max() < 0.1
    with pytest.raises(ValueError, match=r"region \(a value could be either"):
        pipeline.predict(pd.read_csv(io.StringIO(text)))


@ENCODINGS
def test_unseen_levels_and_new_gaps_give_a_middling_answer(tmp_path, form):
    pipeline, _, _ = fitted(tmp_path, form, kind=list("abcde"), size=["1.5", "1.6"])
    answers = pipeline.predict(pd.DataFrame({"kind": ["z", None], "size": [np.nan, 1.5]}))
    assert ((answers > 0.9) & (answers < 4.1)).all()


def test_the_pipeline_has_the_three_steps_and_needs_only_its_columns(tmp_path):
    pipeline, _, _ = fitted(tmp_path, "dummies", kind=list("ab"), size=["1.5", "1.6"])
    assert list(pipeline.named_steps) == ["scaler", "selector", "model"]
    assert pipeline.feature_names_in_.tolist() == ["kind", "size"]
    assert len(pipeline[:-1].get_feature_names_out()) == 3


@pytest.mark.parametrize(
    ("form", "behind"), [("dummies", [0, 0, 0, 1, 1]), ("ordered", [0, 1, 1]), ("codes", [0, 1])]
)
def test_the_search_encodes_as_the_published_pipeline_does(tmp_path, form, behind):
    pipeline, table, _ = fitted(tmp_path, form, kind=["a", "b", "NA"], size=["1.5", "", "4"])
    outcome = outcome_matrix(table.target.to_numpy(), False)
    matrix, owners = encode(*level_matrix(table.frame), ["kind", "size"], outcome, Intake(form))
    np.testing.assert_allclose(matrix, pipeline[:-1].transform(table.frame), atol=1e-12)
    assert owners.tolist() == behind


@pytest.mark.parametrize("texts", [["a", "b"], ["NA", "None", "EU"]])
def test_the_stored_pipeline_loads_without_wrapsel(tmp_path, texts):
    pipeline, table, _ = fitted(tmp_path, "dummies", kind=texts, size=["1.5", "?", "4"])
    joblib.dump((pipeline, table.frame[:5].astype({"kind": object})), tmp_path / "model.joblib")
    script = (
        "import sys, joblib; sys.modules['wrapsel'] = None\n"
        "model, rows = joblib.load('model.joblib'); print(*model.predict(rows))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split()
    assert list(map(float, printed)) == pytest.approx(pipeline.predict(table.frame[:5]))


def test_many_levels_do_not_widen_the_model_without_bound(tmp_path):
    pipeline, table, _ = fitted(tmp_path, "dummies", town=[f"t{at}" for at in range(120)])
    assert pipeline[:-1].transform(table.frame).shape[1] == 50
