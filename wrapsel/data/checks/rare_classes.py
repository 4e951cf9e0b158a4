"""Classes with too few rows to learn, which a run leaves out."""

from collections.abc import Collection
from dataclasses import replace

from wrapsel.data.table import Table
from wrapsel.records.checks import Finding
from wrapsel.records.schema import Label, Schema
from wrapsel.settings import Settings

BULK = 0.2
"""A change to less than this share of the target is ordinary."""

_FOR_TWO_CLASSES = ("roc_auc", "f1", "precision", "recall", "jaccard")
_MOST_NAMED = 10


def rare_classes(table: Table, settings: Settings, live: Schema | None) -> dict[Label, int]:
    """With their row counts. There are none if too little of the table would be left."""
    if table.schema.task == "regression":
        return {}
    counts = table.target.value_counts(sort=False)
    rare = counts < settings.min_class_rows
    two_only = settings.positive is not None or settings.metric in _FOR_TWO_CLASSES
    if two_only and live and len(live.classes) == 2:
        rare |= ~counts.index.isin(live.classes)
    if (~rare).sum() < 2 or counts[rare].sum() > BULK * counts.sum():
        return {}
    return dict(zip(counts.index[rare].tolist(), counts[rare].tolist(), strict=True))


def without_classes(table: Table, labels: Collection[Label]) -> Table:
    if not labels:
        return table
    kept = ~table.target.isin(list(labels)).to_numpy()
    classes = tuple(label for label in table.schema.classes if label not in labels)
    return replace(
        table,
        frame=table.frame[kept].reset_index(drop=True),
        target=table.target[kept].cat.remove_categories(list(labels)).reset_index(drop=True),
        schema=table.schema.model_copy(update={"classes": classes}),
    )


def left_out_warning(target: str, rare: dict[Label, int], settings: Settings) -> Finding:
    named = [f"{label!r} ({count:,})" for label, count in list(rare.items())[:_MOST_NAMED]]
    more = f" and {len(rare) - _MOST_NAMED:,} more" if len(rare) > _MOST_NAMED else ""
    why = (
        f"A class is learnt once it has {settings.min_class_rows} rows (min_class_rows)."
        if max(rare.values()) < settings.min_class_rows
        else "The settings metric and positive ask for two classes; change them to learn more."
    )
    message = (
        f"The rows of these classes of {target!r} were left out, and the model never predicts "
        f"them: {', '.join(named)}{more}. {why}"
    )
    return Finding(rule="rare class", columns=(target,), message=message)
