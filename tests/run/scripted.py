"""Studies of any shape, and curves whose scores are written by hand."""

import numpy as np

from wrapsel.data.split import SplitRule
from wrapsel.models.origin import Origin
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.selection import Curve, Point
from wrapsel.run.study import Study
from wrapsel.scoring.metric import Metric
from wrapsel.search.features import Features
from wrapsel.settings import SearchSettings

LINEAR = ModelSummary(name="linear")


def study_of(rows=2000, columns=20, classes=2, total_rows=None, forced=(), **settings):
    y = np.arange(rows) % max(2, classes)
    return Study(
        columns=tuple(f"c{at}" for at in range(columns)),
        values=np.broadcast_to(0.0, (rows, columns)),
        n_levels=np.zeros(columns, dtype=int),
        y=y,
        weights=None,
        rule=SplitRule(np.arange(rows, dtype=np.uint64), y if classes else None),
        metric=Metric(settings.get("metric", "roc_auc" if classes else "r2"), classes),
        features=Features(np.arange(columns), forced, None),
        settings=SearchSettings(**settings),
        total_rows=total_rows or rows,
        origin=Origin(columns, [f"c{at}" for at in range(columns)]),
        labels=tuple(range(classes)),
        sample=np.arange(rows),
    )


def curve(scores, model="linear"):
    """`scores` maps each size to one score for all folds, or to one for each."""
    points = [
        Point(
            size=size,
            scores=np.broadcast_to(folds, 3).tolist(),
            subset=range(size),
            fold_subsets=[range(fold, fold + size) for fold in range(3)],
        )
        for size, folds in sorted(scores.items())
    ]
    return Curve(route="filters", model=ModelSummary(name=model), points=points)
