"""One schema for the YAML file, the flags and the flow's parameters."""

import re
from itertools import chain
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    field_validator,
    model_validator,
)

from wrapsel.settings.secrets import secrets_of, with_references

Task = Literal["classification", "regression"]
Kind = Literal["numeric", "categorical", "date"]
Method = Literal[
    "auto",
    "rfe",
    "rfecv",
    "forward",
    "backward",
    "floating-forward",
    "floating-backward",
    "genetic",
    "exhaustive",
    "stepwise",
]
FilterName = Literal[
    "variance",
    "anova",
    "chi2",
    "mutual-info",
    "fisher",
    "pearson",
    "spearman",
    "redundancy",
    "mrmr",
    "l1",
    "trees",
    "pairwise",
]
DEFAULT_STORE = "./wrapsel-store"


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _named(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


def _label(value: Any) -> Any:
    return str(value) if isinstance(value, bool) else value


# The input types let Prefect's server, which checks a deployment's parameters, pass short forms.
Names = Annotated[
    tuple[str, ...], BeforeValidator(_listed, json_schema_input_type=str | int | list[str | int])
]
Methods = Annotated[
    tuple[Method, ...], BeforeValidator(_listed, json_schema_input_type=Method | list[Method])
]
Filters = Annotated[
    tuple[FilterName, ...],
    BeforeValidator(_listed, json_schema_input_type=FilterName | list[FilterName]),
]
Positive = Annotated[
    str | None, BeforeValidator(_label, json_schema_input_type=str | bool | float | None)
]
Share = Annotated[float, Field(gt=0, le=1)]


class _Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True
    )


class ModelChoice(_Frozen):
    """A model family or an import path, with the estimator's parameters."""

    name: str
    params: dict[str, Any] = {}


NamedModel = Annotated[
    ModelChoice, BeforeValidator(_named, json_schema_input_type=str | ModelChoice)
]


class GateSettings(_Frozen):
    """What a new version must show to go live."""

    margin: float | None = Field(
        default=None,
        ge=0,
        description="a loss that is let pass however sure it is, in metric units",
    )
    min_rows: PositiveInt = Field(
        default=20, description="fewest new rows on which a stored model is scored"
    )
    min_score: float | None = Field(default=None, description="floor on the holdout score")
    max_features: PositiveInt | None = Field(default=None, description="cap on the column count")


class SearchSettings(_Frozen):
    """How columns are chosen from training rows."""

    seed: int = Field(default=0, ge=0, description="seed of the folds, searches and models")
    budget: float | None = Field(
        default=None, gt=0, description="wall-clock cap on the search, in seconds"
    )
    task: Task | None = Field(default=None, description="overrules the task read from the target")
    metric: str | None = Field(default=None, description="a scikit-learn scorer name")
    positive: Positive = Field(
        default=None, description="the positive class (default: the rarer one)"
    )
    exclude: Names = Field(default=(), description="a column that is never a feature")
    include: Names = Field(default=(), description="a column that is always kept")
    allow: Names = Field(default=(), description="a column for which the guards are overruled")
    method: Methods = Field(
        default=("auto",), min_length=1, description="the search; several run side by side"
    )
    filters: Filters | None = Field(
        default=None, description="the filters that pre-screen the columns"
    )
    screen: PositiveInt | None = Field(default=None, description="columns that pass the filters")
    estimator: NamedModel | None = Field(
        default=None, description="the model that the search scores subsets with"
    )
    model: NamedModel | None = Field(default=None, description="the model that is published")
    grid: dict[str, list[Any]] = Field(
        default={}, description="the model's parameter values to try"
    )
    n_features: (
        PositiveInt | Share | tuple[PositiveInt, PositiveInt] | Literal["best", "one-se"] | None
    ) = Field(
        default=None, description="columns to keep: a count, a fraction, a range, best or one-se"
    )
    tolerance: float | None = Field(
        default=None, ge=0, description="score to give up for fewer columns"
    )
    share: Share | None = Field(
        default=None, description="keep the fewest columns that reach this share"
    )
    criterion: Literal["p-value", "aic", "bic"] = Field(
        default="bic", description="for method stepwise"
    )
    max_subsets: PositiveInt = Field(default=100_000, description="limit of method exhaustive")
    racing: bool = Field(default=False, description="race the candidates of a sequential search")
    column_groups: dict[str, Names] = Field(
        default={}, description="columns that stay or go together"
    )
    costs: dict[str, Annotated[float, Field(ge=0)]] = Field(
        default={}, description="cost of each column"
    )
    max_cost: float | None = Field(default=None, ge=0, description="total cost to stay under")
    gap: float | str | None = Field(
        default=None, description="time left out before test rows, such as 7D"
    )
    outer_folds: int | None = Field(default=None, ge=2, description="folds of the nested score")
    inner_folds: int | None = Field(default=None, ge=2, description="folds inside each search")

    @property
    def has_size_rule(self) -> bool:
        """Whether the user said how to trade score for size."""
        return isinstance(self.n_features, str) or {self.tolerance, self.share} != {None}

    @property
    def secrets(self) -> dict[str, str]:
        """The environment variables that the models' parameters refer to."""
        return secrets_of((self.estimator, self.model, self.grid))

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if both := sorted(set(self.include) & set(self.exclude)):
            raise ValueError(f"{both[0]!r} is both included and excluded; keep one of the two")
        if sum(rule is not None for rule in (self.n_features, self.tolerance, self.share)) > 1:
            raise ValueError("n_features, tolerance and share each set the size; give one of them")
        if isinstance(self.n_features, tuple) and self.n_features[0] > self.n_features[1]:
            raise ValueError("a range of n_features is [smallest, largest]")
        if "auto" in self.method and len(self.method) > 1:
            raise ValueError("method auto plans its own searches; list the others without it")
        if self.grid and not (self.model or self.estimator):
            raise ValueError("grid holds one model's parameters; name that model too")
        if self.max_cost is not None and not self.costs:
            raise ValueError("max_cost needs costs, a cost for each column")
        return self


class Settings(SearchSettings):
    """Everything about one run."""

    data: str = Field(min_length=1, description="a file, folder, glob or s3:// URI")
    target: str = Field(min_length=1, description="the column to predict")
    name: str | None = Field(
        default=None, description="the model's name (default: data and target)"
    )
    store: str = Field(default=DEFAULT_STORE, description="a folder or s3:// URI to publish to")
    group: str | None = Field(
        default=None, description="rows that share this column stay on one side"
    )
    time: str | None = Field(
        default=None, description="train on the past of this column, test later"
    )
    weight: str | None = Field(default=None, description="the column of row weights")
    key: str | None = Field(
        default=None, description="the column that identifies a row across runs"
    )

    types: dict[str, Kind] = Field(default={}, description="column types, stated outright")
    date_formats: dict[str, str] = Field(default={}, description="strptime formats of date columns")
    decimal: Literal[".", ","] | None = Field(default=None, description="the decimal mark")
    separator: str | None = Field(default=None, description="the field separator of a text file")
    encoding: str | None = Field(default=None, description="the encoding of a text file")
    sheet: str | None = Field(default=None, description="the sheet of a workbook")

    suite: str | None = Field(
        default=None, description="a Great Expectations suite, as a JSON file"
    )
    min_rows: PositiveInt = Field(default=30, description="fewest rows to train on")
    min_class_rows: int = Field(
        default=5, ge=3, description="fewest rows of a class that is learnt"
    )

    holdout: float = Field(default=0.2, ge=0.05, le=0.5, description="share of rows held out")
    refit: Literal["train", "all"] = Field(
        default="all", description="rows the published model learns (default: all)"
    )
    gate: GateSettings = GateSettings()
    force: bool = Field(
        default=False, description="go on although the data disagrees with the live version's"
    )
    dry_run: bool = Field(
        default=False, description="do everything, but write nothing to the store"
    )
    trusted_types: Names = Field(default=(), description="more types that a stored model may hold")

    workers: PositiveInt | None = Field(
        default=None, description="local processes (default: all cores)"
    )
    dask: str | None = Field(
        default=None, description="address of a Dask scheduler to run the jobs on"
    )

    @field_validator("estimator", "model", "grid")
    @classmethod
    def _hold_no_secret(cls, value: Any) -> Any:
        if isinstance(value, ModelChoice):
            return ModelChoice(name=value.name, params=with_references(value.params))
        return with_references(value)

    @model_validator(mode="after")
    def _roles_agree(self) -> Self:
        if self.gap is not None and self.time is None:
            raise ValueError("gap needs time, the column that it is measured on")
        for role, column in self.roles.items():
            if column == self.target:
                raise ValueError(f"{column!r} is the target, so it cannot be the {role} column")
            if column in self.include:
                raise ValueError(f"{column!r} is the {role} column, which is never a feature")
        if self.target in self.include:
            raise ValueError(f"{self.target!r} is the target, so it cannot be included")
        return self

    @property
    def roles(self) -> dict[str, str]:
        """The group, time, weight and key columns that are set."""
        named = {"group": self.group, "time": self.time, "weight": self.weight, "key": self.key}
        return {role: column for role, column in named.items() if column is not None}

    @property
    def named_columns(self) -> dict[str, list[str]]:
        """The column names that each setting holds."""
        named = {role: [name] for role, name in self.roles.items()}
        for key in ("exclude", "include", "allow", "types", "date_formats", "costs"):
            named[key] = list(getattr(self, key))
        return named | {"column_groups": list(chain(*self.column_groups.values()))}

    @property
    def model_name(self) -> str:
        """The stated name, or one made from the data's name and the target."""
        if self.name is not None:
            return self.name
        parts = [part for part in PurePosixPath(self.data).parts if not re.search(r"[*?\[]", part)]
        stem = parts[-1].split(".")[0] if parts else ""
        words = re.findall(r"[^\W_]+", f"{stem} {self.target}".lower())
        return "-".join(words)[:60].rstrip("-") or "model"
