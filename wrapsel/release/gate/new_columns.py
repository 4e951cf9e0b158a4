"""A new column that removes most of the live model's error is more often a leak than a find."""

from wrapsel.errors import RefusedError
from wrapsel.records.manifest import Manifest
from wrapsel.release.gate.candidate import Candidate
from wrapsel.release.gate.contests import Contests
from wrapsel.release.rival import Rival
from wrapsel.run.guarding import EXCLUDED
from wrapsel.scoring.metric import Metric

# Of the squared error, or of the pairs of rows that are ranked wrongly.
_MOST = 2 / 3


def refuse_suspect_columns(candidate: Candidate, contests: Contests, live: Rival) -> None:
    settings, classes = candidate.training.settings, candidate.training.study.metric.n_classes
    vouched = (*settings.allow, *settings.include)
    chosen = (name for name in candidate.selection.features if name not in vouched)
    new = [name for name in chosen if _is_new(name, live.manifest)]
    if not new or settings.force or not live.has_same_task:
        return
    # A strong column under a new name removes no error that the live version had.
    if not all(contest.won for contest in contests.by_record(live.manifest)):
        return
    metric = Metric({0: "r2", 2: "roc_auc"}.get(classes, "roc_auc_ovr"), classes)
    before, now = contests.refitted(live).score(metric), candidate.holdout.score(metric)
    if now - before > _MOST * (1 - before):
        message = (
            f"The new column {' or '.join(map(repr, new))} removes "
            f"{(now - before) / (1 - before):.0%} of the live model's error ({metric.name} "
            f"{before:.3f} to {now:.3f}), as a leak would. If it is not known at the time of a "
            "prediction, pass --exclude for it; otherwise pass --allow."
        )
        raise RefusedError([message])


def _is_new(name: str, live: Manifest) -> bool:
    """Also one that was empty or constant then. One that the user had excluded is their choice."""
    unusable = name in live.excluded and not live.excluded[name].startswith(EXCLUDED)
    return name not in live.table_schema.columns or unusable
