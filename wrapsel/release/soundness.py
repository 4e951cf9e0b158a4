"""Is the data sound? Tells a damaged target from a world that has changed.

A harder task leaves the live model some skill, and a new season leaves rows that can be learnt.
"""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from wrapsel.data.checks.drift import OVERRULE
from wrapsel.data.checks.quick_model import (
    SAMPLE_ROWS,
    QuickModel,
    outcome_columns,
    telling_columns,
)
from wrapsel.data.checks.rare_classes import BULK
from wrapsel.data.checks.sampling import some_rows
from wrapsel.data.wild import Ranges, clipped
from wrapsel.features.pipeline import pipeline_input
from wrapsel.records.checks import Finding
from wrapsel.records.details import Details
from wrapsel.records.manifest import CLEAR
from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.release.known_rows import targets_for
from wrapsel.release.rival import Rival
from wrapsel.run.labels import target_numbers
from wrapsel.scoring.metric import Metric
from wrapsel.scoring.uncertainty import jackknife_blocks, jackknife_error

# Fewer rows than this are corrections or wild cells, never damage.
_FEWEST_ROWS = 10
# Seasons move amounts by a factor of two or three. Units move them by ten or more.
_NEW_SCALE = 5
# A rank correlation, for classes 2 AUC - 1.
_FAR_BELOW_CHANCE = -0.2


def find_damage(live: Rival, features: Sequence[str], wild: Ranges) -> list[Finding]:
    """The first sign that today's target does not mean what the live version's did."""
    if not live.has_same_task or live.seen is None or live.details is None:
        return []
    rows = np.sort(live.division.rows)
    before = live.seen.targets[rows]
    known = ~np.isnan(before)
    evidence = (
        _lost_classes(live, live.details)
        or _changed_targets(live, rows[known], before[known])
        or _new_rows(live, live.details, rows[~known], features, wild)
    )
    if not evidence:
        return []
    target, message = live.table.schema.target, f"{evidence} {OVERRULE}"
    return [Finding(rule="damaged target", columns=(target,), message=message)]


def _lost_classes(live: Rival, details: Details) -> str | None:
    today = live.table.schema.classes
    lost = {str(label) for label in live.manifest.table_schema.classes if label not in today}
    classes = details.classification.classes if details.classification else ()
    gone = {one.label: one.rows for one in classes if one.label in lost}
    if not gone or (share := sum(gone.values()) / sum(one.rows for one in classes)) <= BULK:
        return None
    largest = max(gone, key=gone.__getitem__)
    return (
        f"The target {live.table.schema.target!r} lacks the class {largest!r}. "
        f"The classes that are gone made up {share:.0%} of the live version's holdout."
    )


def _changed_targets(live: Rival, rows: IntArray, before: FloatArray) -> str | None:
    """The change is measured against what shuffling would do, so a rare class weighs its part."""
    now, schema = targets_for(live.manifest, live.table)[rows], live.manifest.table_schema
    changed = np.flatnonzero(now != before)
    if len(changed) < _FEWEST_ROWS:
        return None
    ordered = np.sort(before)
    old, new = (
        np.searchsorted(ordered, y) + np.searchsorted(ordered, y, "right") for y in (before, now)
    )
    shuffled = np.random.default_rng(0).permutation(len(rows))
    if schema.classes:
        moved, by_chance = np.mean(before != now), np.mean(before[shuffled] != now)
    else:
        moved, by_chance = np.abs(old - new).mean(), np.abs(old[shuffled] - new).mean()
    if moved <= BULK * by_chance:
        return None
    at = changed[0]
    was = schema.classes[int(before[at])] if schema.classes else before[at].item()
    (value,) = live.table.target.iloc[rows[[at]]].tolist()
    return (
        f"Known rows have changed their target: {len(changed):,} of the {len(rows):,} rows that "
        f"the live version trained on have another {schema.target!r} and otherwise the same "
        f"values. The first was {was!r} and is now {value!r}."
    )


def _new_rows(
    live: Rival, details: Details, rows: IntArray, features: Sequence[str], wild: Ranges
) -> str | None:
    """Asks the live model about the rows whose target it has not seen with these values."""
    table, rows = live.table, rows[some_rows(len(rows), SAMPLE_ROWS)]
    if len(rows) < _FEWEST_ROWS:
        return None
    labels = list(table.schema.classes)
    y, frame = target_numbers(table, rows, labels), clipped(table.frame.iloc[rows], wild)
    predicted = None
    if live.pipeline is not None:
        inputs = pipeline_input(frame[list(live.manifest.features)])
        answers = Metric("", len(labels)).predict(live.pipeline, inputs, labels)
        predicted = answers.point[:, None] if answers.proba is None else answers.proba
    if details.regression:
        earlier = np.array(details.regression.sample)[:, 1]
        if factor := _new_scale(y, earlier, None if predicted is None else predicted[:, 0]):
            return (
                f"The target {table.schema.target!r} is on a new scale: in {len(rows):,} new or "
                f"changed rows it is typically {factor:.3g} times what it was for the live version."
            )
    if predicted is None:
        return None
    rule = live.division.rule.take(rows)
    blocks = jackknife_blocks(rule.units, rule.time)
    truth = y[:, None] == np.arange(len(labels)) if labels else y[:, None]
    judged = np.flatnonzero((truth != 0).sum(axis=0) >= _FEWEST_ROWS)
    for at in judged:
        skill, error = _skill(predicted[:, [at]], truth[:, [at]], blocks)
        if skill + CLEAR * error < _FAR_BELOW_CHANCE:
            figure = f"AUC {(1 + skill) / 2:.2f}" if labels else f"rank correlation {skill:.2f}"
            return (
                f"The live model is far below chance on {len(rows):,} new or changed rows "
                f"({figure}), as if {table.schema.target!r} were swapped or reversed."
            )
    skill, error = _skill(predicted, truth, blocks)
    if (
        not len(judged)
        or skill > CLEAR * error
        or skill + CLEAR * error > _usual_skill(details) / 2
    ):
        return None
    outcome = outcome_columns(y, table.schema.task)
    quick = QuickModel.on(frame[telling_columns(frame, features, outcome)], outcome)
    learnt = sum(quick.crossed(rule.units, linear) for linear in (False, True))
    skill, error = _skill(np.asarray(learnt), outcome, blocks)
    if skill > CLEAR * error:
        return None
    return (
        f"Nothing predicts {table.schema.target!r} in {len(rows):,} new or changed rows: neither "
        "the live model nor one fitted on them beats chance, as if the target were out of step "
        "with its rows."
    )


def _new_scale(y: FloatArray, earlier: FloatArray, predicted: FloatArray | None) -> float | None:
    """The factor by which amounts have moved, unless the rows' own columns foretold it."""

    def sizes(amounts: FloatArray) -> FloatArray:
        return np.log(np.abs(amounts[amounts != 0]))

    now, before = sizes(y), sizes(earlier)
    if min(len(now), len(before)) < _FEWEST_ROWS:
        return None
    shift = np.median(now) - np.median(before)
    error = np.sqrt(np.pi / 2 * before.var() * (1 / len(now) + 1 / len(before)))
    expected = sizes(predicted) if predicted is not None and predicted.any() else before
    surprise = np.median(now) - np.median(expected)
    is_new = min(abs(shift) - CLEAR * error, abs(surprise)) > np.log(_NEW_SCALE)
    return float(np.exp(shift)) if is_new else None


def _skill(predicted: FloatArray, truth: np.ndarray, blocks: IntArray) -> tuple[float, float]:
    """How well the predictions rank the truth, from -1 to 1, and the standard error of that."""
    ours, theirs = (stats.rankdata(side, axis=0) for side in (predicted, truth))

    def slope(rows: IntArray) -> float:
        centred = theirs[rows] - theirs[rows].mean(axis=0)
        return float((ours[rows] * centred).sum() / max((centred**2).sum(), 1))

    return slope(np.arange(len(truth))), jackknife_error(slope, blocks)


def _usual_skill(details: Details) -> float:
    """`_skill` on the live version's own holdout."""
    if details.regression:
        predicted, truth = np.array(details.regression.sample).T[:, :, None]
        return _skill(predicted, truth, np.arange(len(truth)) % 2)[0]
    classes = details.classification.classes if details.classification else ()
    scored = np.array([(one.auc, one.rows) for one in classes if one.auc is not None])
    return float(2 * np.average(scored[:, 0], weights=scored[:, 1]) - 1) if len(scored) else 0.0
