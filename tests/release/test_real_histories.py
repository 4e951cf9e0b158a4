"""The gate on public tables. These run when WRAPSEL_TABLES names their folder."""

import numpy as np
import pandas as pd
import pytest

import wrapsel
from tests.tables import night
from wrapsel.errors import RefusedError

HOTEL = {"target": "avg_price_per_room", "time": "arrival_date"}


def test_a_model_that_flags_no_bad_loan_stays_out(real_tables, tmp_path):
    loans = pd.read_parquet(real_tables / "lending_club.parquet")
    result = night(loans, tmp_path, target="Class", metric="f1")
    assert (result.status, "constant" in result.reason) == ("rejected", True)


@pytest.mark.parametrize("first", [None, 3])
def test_monthly_snapshots_of_hotel_rates_need_no_person(real_tables, tmp_path, first):
    """The whole history so far, or its last three months."""
    rates = pd.read_parquet(real_tables / "hotel_rates.parquet")
    month = pd.factorize(pd.to_datetime(rates["arrival_date"]).dt.to_period("M"), sort=True)[0]
    results = [
        night(
            rates[(month <= last) & (month > last - (first or 99))],
            tmp_path,
            metric="neg_mean_absolute_error",
            **HOTEL,
        )
        for last in range(5, month.max() + 1)
    ]
    for result in results:
        assert result.status == "promoted" or "worse than" in result.reason
    assert np.mean([result.status == "promoted" for result in results]) > 0.6


def test_the_newest_hotel_rates_are_learnt(real_tables, tmp_path):
    rates = pd.read_parquet(real_tables / "hotel_rates.parquet")
    august = pd.to_datetime(rates["arrival_date"]) >= "2017-08-01"
    errors = {}
    for refit in ("all", "train"):
        (folder := tmp_path / refit).mkdir()
        version = night(rates[~august], folder, refit=refit, **HOTEL).manifest.version
        predicted = wrapsel.load("model", folder / "store", version).predict(rates[august])
        errors[refit] = np.abs(predicted - rates[HOTEL["target"]][august]).mean()
    assert errors["all"] < errors["train"]


def test_only_unseen_customers_judge_after_prices_are_revised(real_tables, tmp_path):
    telco = pd.read_csv(real_tables / "Telco-Customer-Churn.csv")
    night(telco[:5000], tmp_path, target="Churn")
    revised = telco.assign(MonthlyCharges=telco["MonthlyCharges"] * 1.3)
    result = night(revised, tmp_path, target="Churn")
    assert result.status == "promoted"
    assert result.manifest.verdict.contests[0].rows == pytest.approx(2043 / 5, rel=0.15)
    with pytest.raises(RefusedError, match="Known rows"):
        night(revised.assign(Churn=np.roll(telco["Churn"], 1)), tmp_path, target="Churn")


def test_doctor_visits_are_amounts(real_tables, tmp_path):
    visits = pd.read_parquet(real_tables / "doctor_visits.parquet")
    for frame in (visits, pd.concat([visits, visits[:1].assign(visits=10)])):
        result = night(frame, tmp_path, target="visits")
        assert (result.status, result.manifest.table_schema.task) == ("promoted", "regression")
