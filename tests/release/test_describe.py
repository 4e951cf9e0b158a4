from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from tests.report.runs import described
from tests.tables import customers
from wrapsel.release.describing.details import describe
from wrapsel.release.describing.holdout import classification, regression
from wrapsel.scoring.metric import Predictions
from wrapsel.settings.catalogue import METHODS

TABLE = customers(500)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return described(TABLE, tmp_path_factory.mktemp("run"), nested=True, exclude="colour")


def again(run, holdout=None):
    final = run.final
    return describe(run.training, run.selection, final.pipeline, holdout or final.holdout, {})


def test_every_column_has_one_fate_and_the_kept_ones_rank_first(run):
    fates, kept = run.details.fates, run.selection.ranking
    assert sorted(fate.name for fate in fates) == sorted(TABLE.columns.drop("churn"))
    assert [fate.name for fate in fates if fate.outcome == "kept"] == kept
    assert [fate.rank for fate in fates] == [*range(1, 8), None]
    assert (fates[-1].outcome, fates[-1].reason) == ("left out", "excluded in the settings")


def test_frequency_counts_the_outer_folds_own_choices(run):
    names = run.selection.study.names_of
    chosen = [names(choice.point.subset) for choice in run.selection.fold_choices]
    for fate in run.details.fates[:-1]:
        assert fate.frequency == np.mean([fate.name in subset for subset in chosen])
    scores = [pick.score for pick in run.details.folds]
    assert np.mean(scores) == pytest.approx(run.selection.nested.score)


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_following_the_steps_gives_the_chosen_columns(tmp_path, method):
    run = described(TABLE.drop(columns=["noise_2", "noise_3"]), tmp_path, method=method)
    taken = [step for step in run.details.steps if step.taken]
    lasting = {name for name, fate in run.fates.items() if fate.outcome in ("kept", "dropped")}
    columns = lasting if taken[0].before is None else set()
    for step in taken:
        columns = (columns | set(step.added)) - set(step.dropped)
        assert len(columns) == step.size
    assert columns == set(run.selection.features)
    for fate in run.details.fates:
        assert fate.step is None or fate.name in taken[fate.step - 1].dropped
    assert [trace.route for trace in run.details.traces if trace.won] == [
        run.selection.choice.route
    ]


@pytest.mark.parametrize("method", ["backward", "rfecv", "forward"])
def test_columns_beyond_the_screen_are_cut_by_a_filter(tmp_path, method):
    run = described(TABLE, tmp_path, method=method, screen=5)
    beyond = run.selection.study.names_of(run.selection.screen.order[5:])
    assert {run.fates[name].outcome for name in beyond} == {"cut"}


def test_a_search_of_one_size_does_not_blame_the_filters(tmp_path):
    run = described(TABLE, tmp_path, method="rfe", n_features=2)
    assert "cut" not in {fate.outcome for fate in run.details.fates}


def test_grouped_forced_and_costly_columns_have_their_fates(tmp_path):
    run = described(
        TABLE,
        tmp_path,
        include="noise_1",
        column_groups={"pair": ["income", "visits"]},
        costs={"age": 5},
        max_cost=1,
    )
    assert run.fates["noise_1"].reason == "included in the settings"
    assert run.fates["income"].outcome == run.fates["visits"].outcome == "kept"
    assert run.fates["age"].reason == "over the cost limit"
    assert abs(run.fates["noise_1"].importance) < 0.03 < run.fates["income"].importance


def test_keeping_the_live_columns_is_explained(tmp_path):
    live = ["income", "age", "plan"]
    run = described(TABLE, tmp_path, n_features=[4, 5])
    study, selection = run.selection.study, run.selection
    subset = tuple(study.columns.index(name) for name in live)
    point = selection.choice.point.model_copy(update={"subset": subset, "size": 3})
    steady = {"route": "live subset", "point": point, "note": "No change gave a real gain."}
    choice = selection.choice.model_copy(update=steady)
    selection = replace(selection, choice=choice, cut_short=True)
    pipeline = run.training.fit(selection.features, selection.model, run.training.division.train)
    holdout = run.training.test(pipeline, run.training.division.holdout)
    details = describe(run.training, selection, pipeline, holdout, {})
    assert [fate.outcome for fate in details.fates[:4]] == ["kept"] * 3 + ["passed over"]
    assert details.notes[0] == choice.note
    assert "budget" in details.notes[1]


def test_importance_is_close_to_the_mean_over_many_shuffles(run):
    training, random = run.training, np.random.default_rng(1)
    rows = TABLE[run.selection.features].iloc[training.division.holdout]
    truth = TABLE["churn"].iloc[training.division.holdout] == "yes"

    def score(frame):
        return metrics.roc_auc_score(truth, run.final.pipeline.predict_proba(frame)[:, 1])

    for name in rows:
        shuffled = [rows.assign(**{name: random.permutation(rows[name])}) for _ in range(20)]
        expected = score(rows) - np.mean([score(frame) for frame in shuffled])
        assert run.fates[name].importance == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("copies", "note"), [(2, "the 2 best-ranked"), (0, "not measured")])
def test_importance_keeps_to_its_bound_and_says_so(run, monkeypatch, copies, note):
    cells = len(run.final.holdout.y) * len(run.selection.features)
    monkeypatch.setattr("wrapsel.release.describing.importance._BATCH_CELLS", copies * cells)
    details = again(run)
    assert sum(fate.importance is not None for fate in details.fates) == copies
    assert note in details.importance_note


def test_a_holdout_of_one_class_has_no_curve_and_no_importance(run):
    holdout = run.final.holdout
    details = again(run, holdout=replace(holdout, y=np.zeros_like(holdout.y)))
    assert "undefined" in details.importance_note
    assert [one.roc for one in details.classification.classes] == [(), ()]
    assert details.classification.classes[1].recall is None


@pytest.mark.parametrize("count", [2, 26, 45])
def test_class_figures_equal_scikit_learns(run, count):
    random = np.random.default_rng(count)
    y, weights = random.integers(count, size=3000), random.uniform(size=3000)
    proba = random.dirichlet(np.ones(count), 3000) * (1 + 3 * np.eye(count)[y])
    point = proba.argmax(axis=1)
    holdout = replace(run.final.holdout, y=y, predicted=Predictions(point, proba), weights=weights)
    found = classification(holdout, range(count))
    rates = metrics.precision_recall_fscore_support(y, point, sample_weight=weights)
    for place, one in enumerate(found.classes[:30]):
        at = int(one.label)
        assert [one.precision, one.recall, one.f1] == pytest.approx([r[at] for r in rates[:3]])
        area = metrics.roc_auc_score(y == at, proba[:, at], sample_weight=weights)
        assert one.auc == pytest.approx(area)
        assert metrics.auc(*np.transpose(one.roc)) == pytest.approx(area, abs=0.005)
        assert len(one.roc) <= 150
        assert found.confusion[place][place] == np.sum((y == at) & (point == at))
    assert np.shape(found.confusion) == (min(count, 31),) * 2
    assert np.sum(found.confusion) == 3000


def test_residuals_of_many_rows_are_summarised(run):
    y, predicted = np.random.default_rng(0).normal(size=(2, 50_000))
    found = regression(replace(run.final.holdout, y=y, predicted=Predictions(predicted)))
    assert (len(found.sample), sum(found.counts)) == (600, 50_000)
    assert found.mean_absolute_error == pytest.approx(metrics.mean_absolute_error(y, predicted))
