"""Finds a forgotten group or time column: one whose split makes the score collapse."""

import shlex
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from wrapsel.data.checks.names import is_named_as_date, is_named_as_entity
from wrapsel.data.checks.quick_model import (
    SAMPLE_ROWS,
    QuickModel,
    outcome_columns,
    telling_columns,
)
from wrapsel.data.checks.sampling import (
    centred,
    distinct_counts,
    explained_share,
    some_rows,
)
from wrapsel.data.fingerprints import repeats_are_natural, row_fingerprints, scramble
from wrapsel.data.matrix import as_numbers, is_categorical
from wrapsel.records.checks import Finding
from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.settings import Task

_FEWEST_ROWS = 60
_MOST_SCANNED = 200
_MOST_TESTED = 3
_FEWEST_ENTITIES = 15
_FEWEST_NAMED_ENTITIES = 5
_LARGEST_ENTITY = 1 / 3
# On few rows, two splits differ by chance too: by up to this over the root of the row count.
_CHANCE = 3
_LATEST = 0.3
# A collapse loses at least this much of the explained variance, and more than half of it.
_COLLAPSE = 0.2
# On new entities, a smaller loss counts too if it multiplies the error by this much.
_ERROR_RATIO = 4


def find_forgotten_structure(
    frame: pd.DataFrame,
    features: Sequence[str],
    y: np.ndarray,
    task: Task,
    group: str | None = None,
    time: str | None = None,
    allow: Collection[str] = (),
) -> list[Finding]:
    """Any column of `frame` may be the culprit: excluding a key does not stop its leak.

    With a time column, later rows of known entities are what the user means to predict.
    """
    if time is not None or len(y) < _FEWEST_ROWS:
        return []
    outcome = outcome_columns(y, task)
    spread = telling_columns(frame, features, outcome)
    for name in [] if group else _entity_candidates(frame, outcome):
        if finding := _entity_collapse(frame, spread, outcome, name):
            # A lesser candidate would only be a stand-in for the one that is allowed.
            if name not in allow:
                return [finding]
            break
    dates = [name for name, dtype in frame.dtypes.items() if _is_date(name, dtype)]
    for name in [name for name in dates if name not in allow][:_MOST_TESTED]:
        if finding := _time_collapse(frame, spread, outcome, name, group):
            return [finding]
    return []


def _is_date(name: str, dtype: np.dtype) -> bool:
    return dtype.kind == "M" or (dtype.kind == "f" and is_named_as_date(name))


def _entity_candidates(frame: pd.DataFrame, outcome: FloatArray) -> list[str]:
    """Repeated labels that account for much of the target: those named as keys first."""
    drawn = some_rows(len(frame), SAMPLE_ROWS)
    values = np.nan_to_num(as_numbers(frame.iloc[drawn]))
    whole = (values == np.floor(values)).all(axis=0) & [dtype.kind != "M" for dtype in frame.dtypes]
    distinct, categorical = distinct_counts(values), is_categorical(frame)
    plausible = np.flatnonzero(whole & (distinct >= _FEWEST_NAMED_ENTITIES))
    named = [at for at in plausible if is_named_as_entity(frame.columns[at])]
    # Entities are numbered without many gaps, which tells them from most measurements.
    serial = np.ptp(values, axis=0) < 2 * distinct
    many = whole & (distinct >= _FEWEST_ENTITIES)
    unnamed = [*np.flatnonzero(many & categorical), *np.flatnonzero(many & serial)]
    shares = {}
    for at in list(dict.fromkeys([*named, *unnamed]))[:_MOST_SCANNED]:
        rows = _whole_entities(frame.iloc[:, at]) if at in named or categorical[at] else drawn
        levels = frame.iloc[rows, at]
        sizes = levels.value_counts(dropna=False)
        if (sizes > 0).sum() <= 0.7 * len(rows) and sizes.max() <= _LARGEST_ENTITY * len(rows):
            shares[at] = explained_share(levels.to_numpy(), centred(outcome[rows]))
    likely = [at for at in shares if shares[at] >= _COLLAPSE]
    likely.sort(key=lambda at: (at not in named, -shares[at]))
    return list(frame.columns[likely[:_MOST_TESTED]])


def _whole_entities(column: pd.Series) -> IntArray:
    """A sample in which rows still have their entity's other rows beside them."""
    units = scramble(row_fingerprints(column.to_frame("entity"), ["entity"]))
    order = np.argsort(units, kind="stable")
    earlier = pd.Series(units[order]).groupby(units[order]).cumcount().to_numpy()
    most = max(20, SAMPLE_ROWS // len(np.unique(units)))
    return np.sort(order[earlier < most][:SAMPLE_ROWS])


def _entity_collapse(
    frame: pd.DataFrame, features: list[str], outcome: FloatArray, name: str
) -> Finding | None:
    # Any category is lost on levels that were never seen, so an ordinary one is tested without
    # itself: it is an entity only if other columns let a model recognise it.
    columns = [other for other in features if other != name or is_named_as_entity(name)]
    if not columns:
        return None
    rows = _whole_entities(frame[name])
    sample = frame.iloc[rows]
    trial = QuickModel.on(sample[columns], outcome[rows])
    shuffled = trial.skill(trial.crossed(_records(sample[columns])))
    if shuffled < _COLLAPSE:
        return None
    respected = trial.skill(trial.crossed(row_fingerprints(sample, [name])))
    cause = "looks like an entity with many rows", "on entities that it has not seen"
    return _finding(name, "group", cause, shuffled, respected, len(rows))


def _time_collapse(
    frame: pd.DataFrame, features: list[str], outcome: FloatArray, name: str, group: str | None
) -> Finding | None:
    dated = np.flatnonzero(frame[name].notna())
    rows = dated[some_rows(len(dated), SAMPLE_ROWS)]
    sample = frame.iloc[rows]
    latest = (sample[name] > sample[name].quantile(1 - _LATEST)).to_numpy()
    if len(rows) < _FEWEST_ROWS or latest.sum() < _FEWEST_ROWS * _LATEST / 2:
        return None
    trial = QuickModel.on(sample[features], outcome[rows])
    units = row_fingerprints(sample, [group]) if group else _records(sample[features])
    crossed = trial.crossed(units)
    shuffled = trial.skill(crossed[latest], latest)
    if min(shuffled, trial.skill(crossed)) < _COLLAPSE:
        return None
    # Trees cannot follow a trend, so a linear model may speak for the future too.
    respected = max(
        trial.skill(trial.predicted(latest, linear), latest) for linear in (False, True)
    )
    return _finding(
        name,
        "time",
        ("is a date", "on the latest rows, trained on earlier ones"),
        shuffled,
        respected,
        len(rows),
    )


def _records(frame: pd.DataFrame) -> np.ndarray:
    """Units as the run's own split makes them: repeats stay together, unless they are natural."""
    prints = row_fingerprints(frame, list(frame))
    natural = repeats_are_natural(frame, list(frame), prints)
    return np.arange(len(frame), dtype=np.uint64) if natural else prints


def _finding(
    name: str, flag: str, cause: tuple[str, str], shuffled: float, respected: float, rows: int
) -> Finding | None:
    lost = shuffled - respected
    multiplied = flag == "group" and lost > max(_COLLAPSE / 3, (_ERROR_RATIO - 1) * (1 - shuffled))
    if lost < max(_COLLAPSE, shuffled / 2, _CHANCE / np.sqrt(rows)) and not multiplied:
        return None
    quoted = shlex.quote(name)
    message = (
        f"Column {name!r} {cause[0]}, and a random split would flatter the model: a quick one "
        f"explains {shuffled:.0%} of the target under such a split, but {max(0, respected):.0%} "
        f"{cause[1]}. Pass --{flag} {quoted}, or --allow {quoted} if a random split is right."
    )
    return Finding(rule=f"forgotten {flag}", columns=(name,), message=message)
