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


def folder() -> Path:
    if "WRAPSEL_TABLES" not in os.environ:
        raise SystemExit(
            "Set WRAPSEL_TABLES to the folder of tables; docs/benchmarks.md lists them."
        )
    return Path(os.environ["WRAPSEL_TABLES"])


def settings_for(name: str, **more: object) -> Settings:
    file, _, stated = TABLES[name]
    return Settings.model_validate({"data": str(folder() / file), **stated, **more})
