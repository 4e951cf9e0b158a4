"""When a season comes back, the version that knew it may beat both of today's."""

from collections.abc import Iterator, Sequence

import numpy as np

from wrapsel.data.checks.sampling import some_rows
from wrapsel.records.manifest import Contest
from wrapsel.release.gate.contests import Contests
from wrapsel.release.gate.skill import best_constant
from wrapsel.release.rival import Rival
from wrapsel.release.training import Training

_MOST_RECALLED = 12
_SAMPLE_ROWS = 2_000


def spread(versions: Sequence[str]) -> list[str]:
    """The newest, and others from all over the model's life."""
    places = np.linspace(len(versions) - 1, 0, min(len(versions), _MOST_RECALLED))
    return [versions[round(place)] for place in places]


def winners(
    training: Training, contests: Contests, live: Rival, earlier: Sequence[Rival], contender: bool
) -> Iterator[tuple[Rival, Contest]]:
    """The versions that clearly beat the live one, a constant and, if it is a `contender`, the
    candidate. The best comes first, with the live version's lost contest against it.
    """
    judges, metric = contests.judges(live), training.study.metric
    if not len(judges) or live.pipeline is None:
        return
    sample = judges[some_rows(len(judges), _SAMPLE_ROWS)]
    bar = training.test(live.pipeline, sample).score(metric) + contests.margin
    scores = [
        (training.test(rival.pipeline, sample).score(metric), rival)
        for rival in earlier
        if rival.pipeline is not None
    ]
    leaders = [pair for pair in scores if pair[0] > bar]
    if not leaders:
        return
    theirs = training.test(live.pipeline, judges)
    others = [
        best_constant(training, theirs),
        *([contests.ours(live, judges)] if contender else []),
    ]
    for _, rival in sorted(leaders, key=lambda pair: -pair[0]):
        if np.isin(judges, contests.judges(rival)).all():
            tested = training.test(rival.pipeline, judges)
            results = [contests.paired(rival.manifest, side, tested) for side in (theirs, *others)]
            if not all(result and result[0].lost for result in results):
                return
            yield rival, results[0][0]
