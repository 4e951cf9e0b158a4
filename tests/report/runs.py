"""Real runs on small tables, with their details."""

from types import SimpleNamespace

from tests.tables import selected
from wrapsel.release import publishing
from wrapsel.release.describing.details import describe
from wrapsel.release.sequence import Retraining

MARKUP = "</script></title></svg><b class='mine'>\"&amp;{{7*7}}"


def described(frame, folder, live=None, nested=False, **settings):
    quick = {"filters": "anova", "outer_folds": 2, "inner_folds": 3}
    training, selection = selected(frame, folder, live, nested, **(quick | settings))
    final = publishing.fit_final(training, selection)
    details = describe(training, selection, final.pipeline, final.holdout, {"select": 1.5})
    fates = {fate.name: fate for fate in details.fates}
    return SimpleNamespace(
        training=training, selection=selection, final=final, details=details, fates=fates
    )


def reported(frame, folder, live=None, **settings):
    """A published run's manifest and details."""
    run = described(frame, folder, live, **settings)
    publication = Retraining(run.training.settings).release(run.training, run.selection)
    return publication.manifest, run.details


def widened(details, names):
    """The details with more columns, all dropped by the search."""
    last = details.fates[0].model_copy(
        update={"outcome": "dropped", "step": 1, "importance": None, "frequency": 0.0}
    )
    more = [
        last.model_copy(update={"name": name, "rank": rank})
        for rank, name in enumerate(names, len(details.fates) + 1)
    ]
    return details.model_copy(update={"fates": (*details.fates, *more)})
