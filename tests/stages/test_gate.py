import numpy as np
import pandas as pd
import pytest

from tests.tables import customers, published
from wrapsel.errors import RefusedError
from wrapsel.registry.registry import Registry

TABLE = customers(4000)


def live(folder):
    return Registry(folder / "store", "model").live()


def judged_rows(publication):
    return publication.manifest.verdict.contests[0].rows


def test_a_grown_table_goes_live_and_keeps_its_columns(tmp_path):
    first = published(TABLE[:1500], tmp_path)
    second = published(TABLE[:2500].sample(frac=1, random_state=0), tmp_path)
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


@pytest.mark.parametrize("share", [0.25, 0.4])
def test_a_retrain_on_partly_corrupted_labels_is_rejected(tmp_path, share):
    first = published(TABLE[:2000], tmp_path)
    damaged = TABLE[:2400].copy()
    flipped = np.random.default_rng(0).random(2400) < share
    damaged.loc[flipped, "churn"] = damaged["churn"].map({"yes": "no", "no": "yes"})
    assert published(damaged, tmp_path).status == "rejected"
    assert live(tmp_path).version == first.manifest.version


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
    first = published(TABLE[:1500], tmp_path, holdout=0.1)
    second = published(TABLE[:1500], tmp_path, holdout=0.4)
    assert judged_rows(second) == first.manifest.split.holdout_rows


def test_after_a_refit_on_all_rows_only_new_rows_judge(tmp_path):
    published(TABLE[:2000], tmp_path, refit="all")
    window = published(TABLE[1000:3000], tmp_path, refit="all")
    assert window.status == "promoted"
    assert judged_rows(window) == pytest.approx(200, abs=40)


def test_too_few_new_rows_keep_the_live_model_unless_forced(tmp_path):
    published(TABLE[:1000], tmp_path, refit="all")
    kept = published(TABLE[:1020], tmp_path, refit="all")
    assert kept.status == "rejected"
    assert "new to both" in kept.reason
    assert published(TABLE[:1020], tmp_path, refit="all", force=True).status == "promoted"


def test_a_new_column_moves_no_row_out_of_the_holdout(tmp_path):
    first = published(TABLE[:1500], tmp_path)
    second = published(TABLE[:1500].assign(extra=TABLE["visits"][1500:3000].to_numpy()), tmp_path)
    assert judged_rows(second) == first.manifest.split.holdout_rows


def test_trained_rows_are_known_again_after_an_unchosen_column_is_revised(tmp_path):
    published(TABLE[:1500], tmp_path, refit="all")
    revised = published(TABLE[:1500].assign(noise_1=TABLE["noise_1"] + 0.01), tmp_path)
    assert "only 0 rows are new to both" in revised.reason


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


def test_a_lost_column_stops_the_run_unless_forced(tmp_path):
    published(TABLE[:1500], tmp_path)
    with pytest.raises(RefusedError, match="income"):
        published(TABLE[:1500].drop(columns="income"), tmp_path)
    forced = published(TABLE[:1500].drop(columns="income"), tmp_path, force=True)
    assert forced.status == "promoted"
    assert "'income' is gone" in forced.reason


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
