"""The one home of Great Expectations."""

import json
import logging
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from wrapsel.errors import SettingsError
from wrapsel.records.checks import Finding, Validation

os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")

import great_expectations as gx
from great_expectations.data_context.types.base import ProgressBarsConfig

Bounds = tuple[float | None, float | None]
_COLUMN_ARGUMENTS = ("column", "column_A", "column_B")
_UNREMARKABLE = {*_COLUMN_ARGUMENTS, "column_list", "batch_id", "result_format"}


def out_of_bounds(profile: pd.DataFrame, bounds: Mapping[str, Bounds]) -> dict[str, list[int]]:
    """For each measure, the rows of the profile that lie outside its bounds."""
    with _quiet():
        expectations = [
            gx.expectations.ExpectColumnValuesToBeBetween(
                column=name, min_value=low, max_value=high
            )
            for name, (low, high) in bounds.items()
        ]
        results = _validate(profile, gx.ExpectationSuite("built-in", expectations), "COMPLETE")
    return {
        result.expectation_config.kwargs["column"]: result.result["unexpected_index_list"]
        for result in results
    }


def check_suite(frame: pd.DataFrame, path: str) -> Validation:
    """Run the user's suite. Only a failure of critical severity is a problem."""
    with _quiet():
        suite = _load(path)
        named = {name for one in suite.expectations for name in _columns(one.configuration.kwargs)}
        plain = {name: _as_pandas_reads(frame[name]) for name in named if name in frame}
        results = _validate(frame.assign(**plain), suite, "BASIC")
    failed = [(result.expectation_config, result) for result in results if not result.success]
    found = [
        (config.severity == "critical", _finding(config, result, frame))
        for config, result in failed
    ]
    return Validation(
        checks=len(results),
        problems=tuple(finding for stops, finding in found if stops),
        warnings=tuple(finding for stops, finding in found if not stops),
    )


def _validate(frame: pd.DataFrame, suite: Any, detail: Literal["BASIC", "COMPLETE"]) -> list[Any]:
    # A context for each call: a shared one gives wrong verdicts under threads.
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("table").add_dataframe_asset("table")
    batch = asset.add_batch_definition_whole_dataframe("whole").get_batch({"dataframe": frame})
    return list(batch.validate(suite, result_format=detail).results)


def _load(path: str) -> Any:
    remedy = "Save one with json.dumps(suite.to_json_dict())."
    try:
        stated = json.loads(Path(path).read_bytes())["expectations"]
        suite = gx.ExpectationSuite("user", [one | {"id": None} for one in stated])
    except Exception as error:  # Great Expectations raises many kinds for a malformed suite
        raise SettingsError(f"The suite {path} cannot be read ({error!r}). {remedy}") from None
    if not stated:
        raise SettingsError(f"The suite {path} holds no expectations, so it would pass anything.")
    # Great Expectations only logs what it cannot load.
    if len(suite.expectations) < len(stated):
        loaded = {one.expectation_type for one in suite.expectations}
        unknown = sorted({str(one.get("type")) for one in stated} - loaded)
        raise SettingsError(
            f"The suite {path} holds expectations that cannot be loaded: "
            f"{', '.join(unknown) or 'check their arguments'}. {remedy}"
        )
    return suite


def _columns(arguments: Mapping[str, Any]) -> list[str]:
    single = [arguments[key] for key in _COLUMN_ARGUMENTS if key in arguments]
    return [*single, *arguments.get("column_list", ())]


def _as_pandas_reads(column: pd.Series) -> pd.Series:
    """Suites are written against plain frames: objects, booleans and integers."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if set(column.cat.categories) <= {"True", "False"}:
            column = column.cat.rename_categories(lambda level: level == "True")
        column = column.astype(object)
        return column if pd.api.types.infer_dtype(column) == "string" else column.infer_objects()
    whole = column.dtype.kind == "f" and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    return column.astype("int64") if whole else column


def _finding(config: Any, result: Any, frame: pd.DataFrame) -> Finding:
    """Counts only: results also hold cell values, which must not reach a manifest."""
    columns = _columns(config.kwargs)
    if absent := [name for name in columns if name not in frame]:
        cause = f"there is no column {absent[0]!r}"
    elif "unexpected_count" in result.result:
        cause = f"{result.result['unexpected_count']:,} of {len(frame):,} rows break it"
    else:
        cause = "it does not hold" if result.result else "it cannot be applied to these values"
    subject = f"Column {', '.join(map(repr, columns))}" if columns else "The table"
    terms = {key: value for key, value in config.kwargs.items() if key not in _UNREMARKABLE}
    stated = f" {json.dumps(terms, default=str)[:200]}" if terms else ""
    message = f"{subject} fails {config.type}{stated}: {cause}. Mend the data or the suite."
    return Finding(rule=config.type, columns=tuple(columns), message=message)


@contextmanager
def _quiet() -> Iterator[None]:
    logger = logging.getLogger("great_expectations")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.setLevel(level)
