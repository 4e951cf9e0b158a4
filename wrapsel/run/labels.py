"""The target as numbers: the user's labels as class numbers, or amounts."""

import numpy as np

from wrapsel.data.table import Table
from wrapsel.data.wild import target_limits
from wrapsel.errors import SettingsError, suggest
from wrapsel.records.objective import IntArray
from wrapsel.records.schema import Label
from wrapsel.settings import SearchSettings


def class_order(table: Table, rows: IntArray, positive: str | None) -> list[Label]:
    """The labels in the order of their class numbers. Of two, the positive one is the second."""
    labels = list(table.schema.classes)
    if len(labels) != 2:
        if positive is not None:
            raise SettingsError("--positive applies to a target with two classes only. Remove it.")
        return labels
    if positive is None:
        counts = np.bincount(table.target.cat.codes.to_numpy()[rows], minlength=2)
        return labels if counts[1] <= counts[0] else labels[::-1]
    texts = [str(label).strip().casefold() for label in labels]
    if (wanted := positive.strip().casefold()) not in texts:
        raise SettingsError(
            f"The positive class {positive!r} is not one of the labels {labels[0]!r} and "
            f"{labels[1]!r}.{suggest(positive, map(str, labels))}"
        )
    return labels if texts[1] == wanted else labels[::-1]


def target_numbers(table: Table, rows: IntArray, labels: list[Label]) -> np.ndarray:
    """Amounts, or each row's place in `labels`."""
    if table.schema.task == "regression":
        return table.target.to_numpy(dtype=float)[rows]
    places = np.array([labels.index(label) for label in table.schema.classes], dtype=np.intp)
    return places[table.target.cat.codes.to_numpy()[rows]]


def tame_target(
    table: Table, rows: IntArray, labels: list[Label], settings: SearchSettings
) -> np.ndarray:
    """As `target_numbers`, with the amounts that are wild among these rows clipped."""
    y = target_numbers(table, rows, labels)
    if table.schema.task == "classification" or table.schema.target in settings.allow:
        return y
    return y.clip(*target_limits(y))
