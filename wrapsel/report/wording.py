"""Numbers, names and steps as the reader sees them."""

import math
from collections.abc import Sequence

from wrapsel.records.details import Fate, Step

_METRICS = {
    "roc_auc": ("AUC", "0.5 is chance and 1 is perfect."),
    "r2": ("R²", "0 is no better than the mean, and 1 is perfect."),
    "f1": ("F1", "1 is perfect."),
}
_OUTCOMES = {
    "kept": "Kept",
    "dropped": "Dropped",
    "passed over": "Not chosen",
    "cut": "Cut by a filter",
    "left out": "Left out by a guard",
}
_NAMED_IN_A_STEP = 4


def metric_name(metric: str) -> str:
    if metric in _METRICS:
        return _METRICS[metric][0]
    return metric.replace("neg_", "negative ").replace("roc_auc", "AUC").replace("_", " ")


def metric_scale(metric: str) -> str:
    perfect = "0 is perfect." if metric.startswith("neg_") else ""
    return _METRICS[metric][1] if metric in _METRICS else perfect


def number(value: float | None, digits: int = 3) -> str:
    """A score or an amount, with at least `digits` significant digits."""
    if value is None or not math.isfinite(value):
        return "undefined"
    size = abs(value)
    if size >= 1e12 or 0 < size < 0.01:
        return f"{value:#.{digits}g}"
    decimals = 0 if size >= 1000 else 1 if size >= 100 else digits + 1 if 0 < size < 0.1 else 3
    return f"{value:,.{decimals}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.1f} min"


def clipped(text: object, length: int = 200) -> str:
    whole = str(text)
    return whole if len(whole) <= length else f"{whole[: length - 1]}…"


def outcome_name(outcome: str) -> str:
    return _OUTCOMES[outcome]


def fate_text(fate: Fate) -> str:
    step = f" at step {fate.step}" if fate.step else ""
    reason = f": {clipped(fate.reason)}" if fate.reason else ""
    return f"{outcome_name(fate.outcome)}{step}{reason}"


def step_text(step: Step, metric: str) -> str:
    """Such as: Adding debt_ratio raised AUC from 0.840 to 0.900."""
    name = _METRICS[metric][0] if metric in _METRICS else "the score"
    before, after = number(step.before), number(step.after)
    if step.before is None:
        return f"Starting with {counted(step.size, 'feature')}, {name} was {after}."
    moves = [("adding", step.added), ("dropping", step.dropped)]
    move = " and ".join(f"{verb} {_some(names)}" for verb, names in moves if names)
    if before == after:
        effect = f"left {name} at {after}"
    else:
        verb = "raised" if step.after > step.before else "lowered"
        effect = f"{verb} {name} from {before} to {after}"
    if not step.taken:
        return f"The search settled here: {move} would have {effect}."
    return f"{move[:1].upper()}{move[1:]} {effect}."


def _some(names: Sequence[str]) -> str:
    count = len(names) if len(names) <= _NAMED_IN_A_STEP else _NAMED_IN_A_STEP - 1
    shown = [clipped(name, 80) for name in names[:count]]
    if len(names) > len(shown):
        shown.append(f"{len(names) - len(shown):,} more")
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else shown[0]
