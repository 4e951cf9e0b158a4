"""The built-in checks and the user's suite.

Each check measures its subjects, and Great Expectations judges the measures. So 20,000 columns
cost one expectation, not 20,000.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wrapsel.data.fingerprints import row_fingerprints
from wrapsel.data.table import Table
from wrapsel.records.checks import Finding, Validation
from wrapsel.records.schema import Label
from wrapsel.settings import Settings

# A holdout, outer folds and inner folds all need some.
_FEWEST_GROUPS = 5
_FEWEST_TIMES = 5
_MOST_NAMED = 20


@dataclass(frozen=True)
class _Check:
    rule: str
    measures: Mapping[str, float]
    """By subject: a column, or a class of `column`."""
    bounds: tuple[float | None, float | None]
    message: str
    """With `{subject}` and `{value}`."""
    column: str | None = None


def validate(table: Table, settings: Settings, rare: Collection[Label] = ()) -> Validation:
    """`rare` names the classes that the run leaves out, which need no rows."""
    from wrapsel.data.checks.expectations import check_suite, out_of_bounds

    checks = [*_table_checks(table, settings, rare), *_role_checks(table, settings)]
    profile = pd.DataFrame(
        {check.rule: pd.Series(list(check.measures.values()), dtype=float) for check in checks}
    )
    failed = out_of_bounds(profile, {check.rule: check.bounds for check in checks})
    problems = [finding for check in checks for finding in _findings(check, failed[check.rule])]
    own = Validation()
    if settings.suite:
        whole = pd.concat([table.frame, table.target.rename(table.schema.target)], axis=1)
        own = check_suite(whole[list(table.schema.columns)], settings.suite)
    return Validation(
        checks=len(checks) + own.checks, problems=(*problems, *own.problems), warnings=own.warnings
    )


def infinite_counts(table: Table, exclude: Collection[str]) -> dict[str, int]:
    """For the target and each numeric column that is not excluded."""
    numeric = table.frame.drop(columns=list(exclude), errors="ignore").select_dtypes("float")
    counts = dict(zip(numeric.columns, np.isinf(numeric).sum().tolist(), strict=True))
    amounts = table.schema.task == "regression"
    return counts | {table.schema.target: int(np.isinf(table.target).sum()) if amounts else 0}


def _table_checks(table: Table, settings: Settings, rare: Collection[Label]) -> Iterator[_Check]:
    name, target = table.schema.target, table.target
    yield _Check(
        "enough rows",
        {name: len(target)},
        (settings.min_rows, None),
        f"Only {{value}} rows have a value in {{subject}}, and {settings.min_rows} are needed. "
        "Add rows, or lower the setting min_rows.",
    )
    yield _Check(
        "usable target",
        {name: target.nunique()},
        (2, None),
        "The target {subject} has one value, so there is nothing to learn. Check --target.",
    )
    if table.schema.task == "classification":
        counts = target.value_counts(sort=False).items()
        yield _Check(
            "enough of each class",
            {str(label): count for label, count in counts if label not in rare},
            (settings.min_class_rows, None),
            f"The class {{subject}} has {{value}} rows, and {settings.min_class_rows} are needed. "
            "Merge or drop rare classes, or pass --task regression for amounts.",
            column=name,
        )
    yield _Check(
        "no infinities",
        infinite_counts(table, settings.exclude),
        (None, 0),
        "Column {subject} is infinite in {value} rows. Correct or empty them, or --exclude it.",
    )


def _role_checks(table: Table, settings: Settings) -> Iterator[_Check]:
    frame = table.frame
    if settings.roles:
        yield _Check(
            "complete roles",
            {name: frame[name].isna().sum() for name in settings.roles.values()},
            (None, 0),
            "Column {subject} is empty in {value} rows, but a group, time, weight or key is "
            "needed for every row. Fill or drop them.",
        )
    for role, fewest in (("group", _FEWEST_GROUPS), ("time", _FEWEST_TIMES)):
        if name := settings.roles.get(role):
            message = (
                f"Column {{subject}} has {{value}} values, and a split by {role} needs {fewest}."
            )
            measure = {name: frame[name].nunique()}
            yield _Check(f"enough {role}s", measure, (fewest, None), f"{message} Check --{role}.")
    if name := settings.weight:
        message = "The weight {subject} is negative in {value} rows. Correct them."
        yield _Check("no negative weights", {name: (frame[name] < 0).sum()}, (None, 0), message)
        message = "The weight {subject} is above zero in only {value} rows. Check --weight."
        measure = {name: (frame[name] > 0).sum()}
        yield _Check("enough weight", measure, (min(settings.min_rows, len(frame)), None), message)
    if name := settings.key:
        shared = frame[frame[name].duplicated(keep=False) & frame[name].notna()]
        clashes = len(np.unique(row_fingerprints(shared, list(frame)))) - shared[name].nunique()
        message = (
            "The key {subject} repeats in {value} rows that differ. A key names one row; "
            "for an entity with many rows, use --group."
        )
        yield _Check("unique key", {name: clashes}, (None, 0), message)


def _findings(check: _Check, rows: list[int]) -> Iterator[Finding]:
    measures = list(check.measures.items())
    for subject, value in (measures[row] for row in rows[:_MOST_NAMED]):
        named = repr(subject) if check.column is None else f"{subject!r} of {check.column!r}"
        text = check.message.format(subject=named, value=f"{value:,}")
        columns = (check.column or subject,)
        yield Finding(rule=check.rule, columns=columns, message=f"{text} (Rule: {check.rule}.)")
    if len(rows) > _MOST_NAMED:
        yield Finding(rule=check.rule, message=f"More break the rule: {check.rule}.")
