"""The public tables that the benchmarks and tests use, from the folder WRAPSEL_TABLES names."""

import os
from pathlib import Path

from wrapsel.settings import Settings

_OTHER_OUTCOMES = [
    *("FIBR_PREDS", "PREDS_TAH", "JELUD_TAH", "FIBR_JELUD", "A_V_BLOK", "OTEK_LANC"),
    *("RAZRIV", "DRESSLER", "ZSN", "REC_IM", "P_IM_STEN"),
]

# name: file, the metric that it is judged on, and what a user who knows the table would set
TABLES = {
    "madelon": ("madelon.parquet", "accuracy", {"target": "target"}),
    "gametes": ("gametes_2way.csv", "accuracy", {"target": "class"}),
    "telco": ("Telco-Customer-Churn.csv", "roc_auc", {"target": "Churn"}),
    "bank": ("bank-additional.csv", "roc_auc", {"target": "y", "exclude": ["duration"]}),
    "ames": ("AmesHousing.tsv", "r2", {"target": "SalePrice"}),
    "california": ("california_housing.parquet", "r2", {"target": "MedHouseVal"}),
    "arcene": ("arcene.parquet", "roc_auc", {"target": "target"}),
    "isolet": ("isolet.parquet", "accuracy", {"target": "target"}),
    "colon": ("colon.parquet", "roc_auc", {"target": "target"}),
    "bike": (
        "bike_hour.csv",
        "r2",
        {"target": "cnt", "time": "dteday", "exclude": ["casual", "registered"]},
    ),
    "parkinsons": (
        "parkinsons_updrs.csv",
        "r2",
        {"target": "total_UPDRS", "group": "subject#", "exclude": ["motor_UPDRS"]},
    ),
    "infarction": (
        "mi_complications.csv",
        "accuracy",
        {"target": "LET_IS", "exclude": _OTHER_OUTCOMES},
    ),
}

# Parquet files of these names, which the checks are run on.
MORE_TABLES = {
    "attrition": {"target": "Attrition"},
    "concrete": {"target": "compressive_strength"},
    "stackoverflow": {"target": "Remote"},
    "lending_club": {"target": "Class"},
    "hotel_rates": {"target": "avg_price_per_room", "time": "arrival_date"},
    "doctor_visits": {"target": "visits"},
    "hepatic_injury": {"target": "class"},
    "process_yield": {"target": "yield"},
    "electricity": {"target": "Demand", "time": "time"},
    "flights": {"target": "air_time", "time": "time_hour"},
    "polish_bankruptcy": {"target": "class"},
    "musk": {"target": "target", "group": "molecule_name"},
    "diabetes130": {"target": "readmitted", "group": "patient_nbr"},
    "blog_feedback": {"target": "comments_24h", "exclude": ["test_day"]},
}


def folder() -> Path:
    if "WRAPSEL_TABLES" not in os.environ:
        raise SystemExit(
            "Set WRAPSEL_TABLES to the folder of tables; docs/benchmarks.md lists them."
        )
    return Path(os.environ["WRAPSEL_TABLES"])


def settings_for(name: str, **more: object) -> Settings:
    file, _, stated = TABLES.get(name) or (f"{name}.parquet", "", MORE_TABLES[name])
    return Settings.model_validate({"data": str(folder() / file), **stated, **more})
