from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wrapsel
from benchmarks.histories import HISTORIES, make
from tests.tables import customers, live_score, night, published, selected
from wrapsel.errors import StoreError
from wrapsel.registry.registry import Registry
from wrapsel.release.gate.candidate import Candidate
from wrapsel.release.gate.skill import within_chance
from wrapsel.release.publishing import fit_final
from wrapsel.storage.local import LocalStorage

TABLE = customers(4000)


def live(folder):
    return Registry(folder / "store", "model").live()


def contests(publication):
    return [(contest.basis, contest.rows) for contest in publication.manifest.verdict.contests]


def judged_rows(publication):
    basis, rows = contests(publication)[0]
    assert basis == "new rows"
    return rows


def timed(*parts):
    return pd.concat(parts, ignore_index=True).rename_axis("t").reset_index()


def test_a_grown_table_goes_live_and_keeps_its_columns(tmp_path):
    first = published(TABLE[:1500], tmp_path, refit="train")
    second = published(TABLE[:2500].sample(frac=1, random_state=0), tmp_path, refit="train")
    assert (first.status, second.status) == ("promoted", "promoted")
    assert judged_rows(second) == second.manifest.split.holdout_rows
    assert (second.manifest.verdict.added, second.manifest.verdict.dropped) == ((), ())


def test_a_worse_model_is_stored_but_not_live(tmp_path):
    first = published(TABLE[:1500], tmp_path)
    second = published(TABLE[:1500], tmp_path, n_features=1)
    assert second.status == "rejected"
    assert "worse than the live" in second.reason
    assert live(tmp_path).version == first.manifest.version
    assert len(Registry(tmp_path / "store", "model").versions()) == 2


def test_a_model_of_noise_is_rejected(tmp_path):
    noise = TABLE[:800].assign(churn=TABLE["churn"][800:1600].to_numpy())
    result = published(noise, tmp_path)
    assert (result.status, live(tmp_path)) == ("rejected", None)
    assert "base rate" in result.reason


def test_small_losses_do_not_add_up(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(4000, 12)).round(4)).add_prefix("c")
    frame["y"] = frame.sum(axis=1) + random.normal(size=4000)
    results = [
        published(frame, tmp_path, target="y", method="rfe", n_features=size, gate={"margin": 0.42})
        for size in range(12, 4, -1)
    ]
    assert [result.status for result in results[:5]] == ["promoted"] * 5
    assert results[-1].status == "rejected"
    assert f"earlier version {results[0].manifest.version}" in results[-1].reason


def test_rows_that_the_live_model_trained_on_never_judge(tmp_path):
    first = published(TABLE[:1500], tmp_path, holdout=0.1, refit="train")
    second = published(TABLE[:1500], tmp_path, holdout=0.4)
    assert judged_rows(second) == first.manifest.split.holdout_rows


def test_after_a_refit_on_all_rows_only_new_rows_judge(tmp_path):
    published(TABLE[:2000], tmp_path, refit="all")
    window = published(TABLE[1000:3000], tmp_path, refit="all")
    assert window.status == "promoted"
    assert judged_rows(window) == pytest.approx(200, abs=40)


def test_five_new_rows_are_enough_to_decide(tmp_path):
    published(TABLE[:1000], tmp_path)
    worse = published(TABLE[:1005], tmp_path, n_features=1)
    assert contests(worse) == [("refitted", worse.manifest.split.holdout_rows)]
    assert (worse.status, published(TABLE[:1005], tmp_path).status) == ("rejected", "promoted")


def test_a_new_column_moves_no_row_out_of_the_holdout(tmp_path):
    first = published(TABLE[:1500], tmp_path, refit="train")
    second = published(TABLE[:1500].assign(extra=TABLE["visits"][1500:3000].to_numpy()), tmp_path)
    assert judged_rows(second) == first.manifest.split.holdout_rows


@pytest.mark.parametrize("revised", [["noise_1"], ["income"], ["income", "age", "noise_2"]])
def test_trained_rows_are_known_again_after_columns_are_revised(tmp_path, revised):
    published(TABLE[:1500], tmp_path, model="extra-trees", method="rfe", n_features=4)
    frame = TABLE[:2000].assign(**{name: TABLE[name] * 1.01 for name in revised})
    second = published(frame, tmp_path, model="extra-trees", method="rfe", n_features=4)
    assert (second.status, judged_rows(second)) == ("promoted", pytest.approx(100, abs=30))


def test_with_a_fixed_set_of_groups_new_rows_judge(tmp_path):
    shops = TABLE.assign(shop=[f"s{at % 30}" for at in range(4000)])
    published(shops[:1500], tmp_path, group="shop", refit="all")
    second = published(shops[:3000], tmp_path, group="shop", refit="all")
    assert second.status == "promoted"
    assert judged_rows(second) == second.manifest.split.holdout_rows // 2


def test_a_live_model_with_a_column_now_excluded_is_disqualified(tmp_path):
    published(TABLE[:1500], tmp_path)
    second = published(TABLE[:1500], tmp_path, exclude="income")
    assert second.status == "promoted"
    assert second.manifest.verdict.dropped == ("income",)


@pytest.mark.parametrize(
    ("gate", "word"), [({"min_score": 0.999}, "floor"), ({"max_features": 2}, "cap")]
)
def test_floors_and_caps(tmp_path, gate, word):
    result = published(TABLE[:800], tmp_path, gate=gate)
    assert result.status == "rejected"
    assert word in result.reason


def test_the_next_run_follows_a_signal_that_moves(tmp_path):
    published(TABLE[:1500], tmp_path)
    moved = published(customers(1500, seed=1, driver="visits"), tmp_path)
    verdict = moved.manifest.verdict
    assert (moved.status, verdict.added, verdict.dropped) == ("promoted", ("visits",), ("income",))


def test_a_twin_of_a_live_column_does_not_replace_it(tmp_path):
    twin = TABLE["income"] + np.random.default_rng(0).normal(0, 0.05, 4000)
    frame = TABLE.assign(twin=twin.round(4))
    published(frame[:1500], tmp_path, exclude="income")
    second = published(frame[:3000], tmp_path, method="forward")
    assert set(second.manifest.features) == {"twin", "age", "plan"}


def test_a_new_size_rule_is_not_overruled_by_the_live_columns(tmp_path):
    published(TABLE[:1500], tmp_path)
    assert len(published(TABLE[:1500], tmp_path, share=0.75).manifest.features) == 1


def test_a_retired_version_never_keeps_a_useless_model_live(tmp_path):
    seasons, scores, statuses = HISTORIES["seasons"], [], []
    for at in range(8):
        result = night(seasons.table(at, seed=0), tmp_path, time="t")
        statuses.append(result.status)
        scores.append(live_score(tmp_path, seasons.fresh(at, seed=0)))
        assert (live(tmp_path).version == result.manifest.version) == (result.status == "promoted")
        if at == 4:
            assert "goes live again" in result.reason
            assert "x0" in result.manifest.features
    assert statuses[4] == "promoted"
    assert min(scores[3:]) > 0.85


def test_an_earlier_version_does_not_return_once_another_model_is_asked_for(tmp_path):
    seasons = HISTORIES["seasons"]
    first = night(seasons.table(0, seed=0), tmp_path, time="t", model="boosting", method="rfe")
    for at in (3, 4):
        night(seasons.table(at, seed=0), tmp_path, time="t")
    assert live(tmp_path).version != first.manifest.version


@pytest.mark.parametrize("seed", range(3))
def test_a_model_that_fails_on_the_newest_rows_is_rejected(tmp_path, seed):
    frame = timed(make(800, [2, 1], seed), make(200, [-2, -1], seed + 9))
    assert (night(frame, tmp_path, time="t").status, live(tmp_path)) == ("rejected", None)


def test_a_model_below_a_constant_replaces_only_a_clearly_worse_one(tmp_path):
    before, after = (HISTORIES["sudden drift, amounts"].table(at, seed=0) for at in (9, 10))
    assert "constant" in night(after, tmp_path, time="t", dry_run=True).reason
    night(before, tmp_path, time="t")
    result = night(after, tmp_path, time="t")
    assert (result.status, result.manifest.verdict.contests[0].won) == ("promoted", True)
    assert "no better than a constant" in result.reason
    assert night(after[1:], tmp_path, time="t").status == "rejected"


@pytest.mark.parametrize("seed", range(6))
def test_a_model_of_a_skewed_target_goes_live_only_with_real_skill(tmp_path, seed):
    frame = make(400, seed=seed, amounts=True)
    result = night(frame.assign(y=np.exp(frame["y"])), tmp_path)
    real = result.manifest.holdout.score > 0 and {"x0", "x1", "x2"} & set(result.manifest.features)
    assert result.status == "rejected" or real


@pytest.mark.parametrize("seed", range(4))
def test_a_column_of_noise_cannot_borrow_the_outer_folds_skill(tmp_path, seed):
    training, selection = selected(make(400, seed=seed), tmp_path, target="y", method="forward")
    point = selection.choice.point.model_copy(update={"subset": (5,)})
    noise = replace(selection, choice=selection.choice.model_copy(update={"point": point}))
    assert noise.nested.score > 0.75
    assert within_chance(Candidate(training, noise, fit_final(training, noise).holdout))


@pytest.mark.parametrize(
    ("metric", "status"), [("f1", "rejected"), ("accuracy", "rejected"), ("roc_auc", "promoted")]
)
def test_the_score_of_a_constant_never_goes_live(tmp_path, metric, status):
    frame = make(4000)
    frame["y"] &= np.random.default_rng(1).random(4000) < 0.15
    assert night(frame, tmp_path, metric=metric).status == status


def test_a_constant_that_is_perfect_by_the_metric_is_no_bar(tmp_path):
    assert night(make(800), tmp_path, metric="recall", n_features=3).status == "promoted"


@pytest.mark.parametrize("seed", range(4))
def test_a_useful_new_column_goes_live_on_a_trickle_of_rows(tmp_path, seed):
    frame = make(805, seed=seed).rename_axis("id").reset_index()
    night(frame[:800].drop(columns="x1"), tmp_path, key="id")
    result = night(frame, tmp_path, key="id")
    assert (result.status, "x1" in result.manifest.verdict.added) == ("promoted", True)


@pytest.mark.parametrize("metric", ["r2", "neg_mean_absolute_error"])
def test_a_task_that_gets_harder_goes_live(tmp_path, metric):
    for seed, noise in enumerate([1, 2.2, 2.2]):
        frame = make(2000, seed=seed, amounts=True, noise=noise)
        assert night(frame, tmp_path, metric=metric).status == "promoted"


@pytest.mark.parametrize("filename", ["model.skops", "trained.npz"])
def test_a_fault_of_the_store_fails_the_run_and_the_rerun_is_judged(
    tmp_path, monkeypatch, filename
):
    night(make(1000), tmp_path)
    frame, read = pd.concat([make(1000), make(300, seed=1)]), LocalStorage.read

    def unavailable(self, key):
        if key.endswith(filename):
            raise StoreError("503 Service Unavailable")
        return read(self, key)

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="503"):
        patch.setattr(LocalStorage, "read", unavailable)
        night(frame, tmp_path)
    assert len(Registry(tmp_path / "store", "model").versions()) == 1
    assert night(frame, tmp_path).status == "promoted"


@pytest.mark.parametrize("filename", ["model.skops", "trained.npz", "details.json"])
def test_a_live_version_with_a_damaged_file_is_still_contested(tmp_path, filename):
    first = night(make(1000), tmp_path)
    (tmp_path / "store/model/versions" / first.manifest.version / filename).write_bytes(b"?")
    frame = pd.concat([make(1000), make(300, seed=1)])
    assert night(frame, tmp_path, n_features=1).status == "rejected"
    assert night(frame, tmp_path).status == "promoted"


@pytest.mark.parametrize("split", [{}, {"gap": 50}, {"group": "shop"}])
def test_the_published_model_has_learnt_from_every_row(tmp_path, split):
    frame = timed(make(800, amounts=True), make(200, seed=1, amounts=True))
    frame.loc[800:, "y"] += 1
    frame["shop"] = frame["t"] % 40
    means = {}
    for settings in ({}, {"refit": "train"}):
        (folder := tmp_path / str(len(settings))).mkdir()
        result = night(frame, folder, time="t", n_features=3, **settings, **split)
        model = wrapsel.load("model", folder / "store")
        means[len(settings)] = model.predict(frame).mean(), result.manifest.holdout
    assert means[0][0] == pytest.approx(frame["y"].mean())
    assert means[1][0] == pytest.approx(frame["y"].mean() - 0.2, abs=0.08)
    assert means[0][1] == means[1][1]
