"""One schema for the YAML file, the flags and the flow's parameters."""

import re
from itertools import chain
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    WrapValidator,
    field_validator,
    model_validator,
)

from wrapsel.settings.catalogue import FAMILIES, FILTERS, METHODS
from wrapsel.settings.objects import Given, as_model, name_or_object
from wrapsel.settings.secrets import secrets_of, with_references
from wrapsel.settings.traits import Trait, setting

Task = Literal["classification", "regression"]
Kind = Literal["numeric", "categorical", "date"]
if TYPE_CHECKING:
    MethodName = str
    FilterName = str
else:
    MethodName, FilterName = Literal["auto", *METHODS], Literal[*FILTERS]
DEFAULT_STORE = "./wrapsel-store"
_MODELS = f"{', '.join(FAMILIES)} or an import path"
DIALECT, READING, COLUMNS, TEXT, INCIDENTAL, ONE_RUN, MEASURE, TRADE = Trait


def _column(default: Any, text: str, *traits: Trait) -> Any:
    return setting(default, text, READING, COLUMNS, *traits, flag="COL")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _label(value: Any) -> Any:
    return str(value) if isinstance(value, bool) else value


# The input types let Prefect's server, which checks a deployment's parameters, pass short forms.
Names = Annotated[
    tuple[str, ...], BeforeValidator(_listed, json_schema_input_type=str | int | list[str | int])
]
Methods = Annotated[
    tuple[MethodName, ...],
    BeforeValidator(_listed, json_schema_input_type=MethodName | list[MethodName]),
]
Filters = Annotated[
    tuple[FilterName, ...],
    BeforeValidator(_listed, json_schema_input_type=FilterName | list[FilterName]),
]
Positive = Annotated[
    str | None, BeforeValidator(_label, json_schema_input_type=str | bool | float | None)
]
NameOrObject = Annotated[str, WrapValidator(name_or_object)]
Sign = Annotated[int, Field(ge=-1, le=1)]
Share = Annotated[float, Field(gt=0, le=1)]


class _Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True
    )


class ModelChoice(_Frozen):
    """A model family or an import path, with the estimator's parameters."""

    name: NameOrObject
    params: dict[str, Any] = {}


NamedModel = Annotated[
    ModelChoice, BeforeValidator(as_model, json_schema_input_type=str | ModelChoice)
]


class GateSettings(_Frozen):
    """What a new version must show to go live."""

    margin: float | None = setting(
        None, "a loss that is let pass however sure it is, in metric units", ge=0
    )
    min_rows: PositiveInt = setting(20, "fewest new rows on which a stored model is scored")
    min_score: float | None = setting(None, "floor on the holdout score")
    max_features: PositiveInt | None = setting(None, "cap on the column count")


class SearchSettings(_Frozen):
    """How columns are chosen from training rows."""

    seed: int = setting(0, "seed of the folds, searches and models", ONE_RUN, flag="N", ge=0)
    budget: float | None = setting(
        None, "wall-clock cap on the search, in seconds", ONE_RUN, flag="SECONDS", gt=0
    )
    task: Task | None = setting(
        None, "overrules the task read from the target", READING, flag="{classification,regression}"
    )
    metric: NameOrObject | None = setting(
        None, "a scikit-learn scorer's name, or an import path", TRADE, flag="NAME"
    )
    positive: Positive = setting(
        None, "the positive class (default: the rarer one)", TEXT, MEASURE, flag="LABEL"
    )
    exclude: Names = _column((), "a column that is never a feature")
    include: Names = _column((), "a column that is always kept")
    allow: Names = _column((), "a column for which the guards are overruled")
    method: Methods = setting(
        ("auto",),
        f"the search; several run side by side: auto, {', '.join(METHODS)}",
        flag="NAME",
        min_length=1,
    )
    filters: Filters | None = setting(None, "the filters that pre-screen the columns")
    screen: PositiveInt | None = setting(None, "columns that pass the filters")
    estimator: NamedModel | None = setting(
        None, f"the model that the search scores subsets with: {_MODELS}", flag="NAME"
    )
    model: NamedModel | None = setting(None, f"the model that is published: {_MODELS}", flag="NAME")
    grid: dict[str, list[Any]] = setting({}, "the model's parameter values to try")
    monotone: dict[str, Sign] = setting(
        {}, "columns with which predictions only rise (1) or fall (-1)", COLUMNS, MEASURE
    )
    n_features: (
        PositiveInt | Share | tuple[PositiveInt, PositiveInt] | Literal["best", "one-se"] | None
    ) = setting(
        None, "columns to keep: a count, a fraction, a range, best or one-se", TRADE, flag="K"
    )
    tolerance: float | None = setting(None, "score to give up for fewer columns", TRADE, ge=0)
    share: Share | None = setting(None, "keep the fewest columns that reach this share", TRADE)
    criterion: Literal["p-value", "aic", "bic"] = setting("bic", "for method stepwise")
    max_subsets: PositiveInt = setting(100_000, "limit of method exhaustive")
    false_finds: float = setting(
        0.05, "for method all-relevant: the chance of keeping any noise", ge=0.001, le=0.5
    )
    racing: bool = setting(False, "race the candidates of a sequential search")
    column_groups: dict[str, Names] = setting({}, "columns that stay or go together", COLUMNS)
    costs: dict[str, Annotated[float, Field(ge=0)]] = setting({}, "cost of each column", COLUMNS)
    max_cost: float | None = setting(None, "total cost to stay under", ge=0)
    gap: float | str | None = setting(
        None, "time left out before test rows, such as 7D", READING, MEASURE, flag="LENGTH"
    )
    outer_folds: int | None = setting(None, "folds of the nested score", ge=2)
    inner_folds: int | None = setting(None, "folds inside each search", ge=2)

    @classmethod
    def having(cls, *traits: Trait) -> list[str]:
        """The names of the settings that have any of these traits."""
        fields = cls.model_fields.items()
        return [name for name, field in fields if any(one in field.metadata for one in traits)]

    @property
    def named_columns(self) -> dict[str, list[str]]:
        """The column names that each setting holds."""
        named = {key: list(_listed(getattr(self, key) or ())) for key in self.having(COLUMNS)}
        return named | {"column_groups": list(chain(*self.column_groups.values()))}

    @property
    def is_auto(self) -> bool:
        return self.method == ("auto",)

    @property
    def has_size_rule(self) -> bool:
        """Whether the user said how to trade score for size."""
        return isinstance(self.n_features, str) or {self.tolerance, self.share} != {None}

    @property
    def objects(self) -> dict[str, Any]:
        """The estimators that were given as objects, by the names that stand for them."""
        names = [model.name for model in (self.estimator, self.model) if model]
        return {name: name.value for name in names if isinstance(name, Given)}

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

    data: str = setting(..., "a file, folder, glob or s3:// URI", INCIDENTAL, min_length=1)
    target: str = setting(..., "the column to predict", READING, TEXT, flag="COL", min_length=1)
    name: str | None = setting(
        None, "the model's name (default: data and target)", TEXT, INCIDENTAL, flag="NAME"
    )
    store: str = setting(
        DEFAULT_STORE, "a folder or s3:// URI to publish to", INCIDENTAL, flag="DIR|s3://..."
    )
    group: str | None = _column(None, "rows that share this column stay on one side", MEASURE)
    time: str | None = _column(None, "train on the past of this column, test later", MEASURE)
    weight: str | None = _column(None, "the column of row weights", MEASURE)
    key: str | None = _column(None, "the column that identifies a row across runs")

    types: dict[str, Kind] = setting({}, "column types, stated outright", COLUMNS)
    date_formats: dict[str, str] = setting({}, "strptime formats of date columns", COLUMNS)
    decimal: Literal[".", ","] | None = setting(None, "the decimal mark", DIALECT, flag="MARK")
    separator: str | None = setting(
        None, "the field separator of a text file", DIALECT, flag="CHAR"
    )
    encoding: str | None = setting(None, "the encoding of a text file", DIALECT, flag="NAME")
    sheet: str | None = setting(None, "the sheet of a workbook", DIALECT, TEXT, flag="NAME")

    suite: str | None = setting(
        None, "a Great Expectations suite, as a JSON file", READING, INCIDENTAL, flag="FILE"
    )
    min_rows: PositiveInt = setting(30, "fewest rows to train on")
    min_class_rows: int = setting(5, "fewest rows of a class that is learnt", ge=3)

    holdout: float = setting(0.2, "share of rows held out", ge=0.05, le=0.5)
    refit: Literal["train", "all"] = setting(
        "all", "rows the published model learns (default: all)", ONE_RUN, flag="{train,all}"
    )
    gate: GateSettings = setting(GateSettings(), "what a version must show", ONE_RUN)
    force: bool = setting(
        False, "go on although the data disagrees with the live version's", ONE_RUN, flag=""
    )
    dry_run: bool = setting(
        False, "do everything, but write nothing to the store", INCIDENTAL, flag=""
    )
    trusted_types: Names = setting((), "more types that a stored model may hold", INCIDENTAL)

    workers: PositiveInt | None = setting(
        None, "local processes (default: all cores)", INCIDENTAL, flag="N"
    )
    dask: str | None = setting(
        None, "address of a Dask scheduler to run the jobs on", INCIDENTAL, flag="ADDRESS"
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
    def model_name(self) -> str:
        """The stated name, or one made from the data's name and the target."""
        if self.name is not None:
            return self.name
        parts = [part for part in PurePosixPath(self.data).parts if not re.search(r"[*?\[]", part)]
        stem = parts[-1].split(".")[0] if parts else ""
        words = re.findall(r"[^\W_]+", f"{stem} {self.target}".lower())
        return "-".join(words)[:60].rstrip("-") or "model"
