"""Decides which version is live after a run.

The candidate has learnt from the newest rows, so it goes live unless there is evidence against it.
"""

from collections.abc import Sequence

import numpy as np

from wrapsel.errors import RefusedError
from wrapsel.models.metric import Metric
from wrapsel.records.manifest import Contest, Manifest, Verdict
from wrapsel.registry.registry import Registry
from wrapsel.stages.candidate import Candidate
from wrapsel.stages.contests import Contests
from wrapsel.stages.guarding import EXCLUDED
from wrapsel.stages.provenance import same_question
from wrapsel.stages.rival import Rival
from wrapsel.stages.skill import best_constant, lack_of_skill

# So many of the versions that were once live are tried again, spread evenly over the years.
_MOST_RECALLED = 12
_MOST_OF_THE_ERROR = 2 / 3
_ROWS = {
    "new rows": "on {:,} rows that neither trained on",
    "refitted": "on {:,} holdout rows, with its columns and model fitted again on today's rows",
    "recorded": "on each version's own unseen rows ({:,} today), as one of its columns is gone",
}


class Gate:
    def __init__(self, candidate: Candidate, registry: Registry) -> None:
        self._candidate = candidate
        self._training = candidate.training
        self._settings = candidate.training.settings
        self._registry = registry
        self._contests = Contests(candidate)

    def __call__(self, manifest: Manifest | None) -> Verdict:
        objection = lack_of_skill(self._candidate) or self._over_limits(
            self._candidate.holdout.score(self._training.study.metric),
            len(self._candidate.selection.features),
        )
        if manifest is None:
            reason = objection or "No version was live, and this one beats chance."
            return Verdict(promote=not objection, reason=reason)
        live = self._open(manifest)
        self._refuse_suspect_columns(live)
        verdict = Verdict(promote=False, reason=objection) if objection else self._against(live)
        verdict = self._recalled(live, verdict) or verdict
        newer = self._settings.force or self._extends(live)
        return verdict.model_copy(update={"newer_data": newer}).comparing(
            self._candidate.selection.features, manifest
        )

    def _over_limits(self, score: float, count: int) -> str | None:
        limits, metric = self._settings.gate, self._training.study.metric
        if limits.min_score is not None and not score >= limits.min_score:
            return f"The holdout {metric.name}, {score:.4g}, is under the floor {limits.min_score}."
        if limits.max_features is not None and count > limits.max_features:
            return f"The model needs {count} columns, more than the cap of {limits.max_features}."
        return None

    def _against(self, live: Rival) -> Verdict:
        if why := self._disqualified(live):
            return Verdict(promote=True, reason=f"The live version {live.manifest.version} {why}.")
        contests = self._contests.against(live)
        if not contests:
            reason = f"No score of the live version {live.manifest.version} can be compared."
            return Verdict(promote=True, reason=reason)
        last = contests[-1]
        if last.lost:
            remedy = " Restore it, or pass --force to do without." * bool(live.lost_columns)
            reason = f"It is worse than the live {self._described(last)}{remedy}"
            return Verdict(promote=False, reason=reason, contests=tuple(contests))
        champion = self._champion(live.manifest)
        rematch = self._contests.against(champion) if champion else []
        every = (*contests, *rematch)
        behind = not last.won and any(contest.lead < 0 for contest in contests)
        if behind and rematch and rematch[-1].lost:
            reason = f"It is worse than the earlier {self._described(rematch[-1])}"
            return Verdict(promote=False, reason=reason, contests=every)
        toughest = min([last, *rematch[-1:]], key=lambda contest: contest.lead)
        standing = "better than" if last.won else "no worse than"
        return Verdict(
            promote=True,
            reason=f"It is {standing} the live {self._described(last)}",
            contests=every,
            champion=toughest.version if toughest.lead < 0 else None,
        )

    def _disqualified(self, rival: Rival) -> str | None:
        """Only the user's word disqualifies: a column that the data spoilt today does not."""
        manifest, settings = rival.manifest, self._settings
        banned = {*settings.exclude, *self._training.roles.named}
        if names := [name for name in manifest.features if name in banned]:
            return f"uses {names[0]!r}, which is now excluded"
        if not rival.has_same_task:
            return f"does {manifest.table_schema.task} of {manifest.table_schema.target!r}"
        if settings.force and rival.lost_columns:
            return f"cannot be scored: its column {rival.lost_columns[0]!r} is gone or retyped"
        return None

    def _champion(self, live: Manifest) -> Rival | None:
        """The version that the live one fell short of, so that small losses cannot add up."""
        version = live.verdict.champion if live.verdict else None
        rivals = self._eligible([one for one in self._registry.history() if one == version])
        return rivals[0] if rivals else None

    def _recalled(self, live: Rival, verdict: Verdict) -> Verdict | None:
        """When a season comes back, the version that knew it may beat both of today's."""
        training, contests = self._training, self._contests
        judges = contests.judges(live)
        if not len(judges) or live.pipeline is None or self._disqualified(live):
            return None
        history = [one for one in self._registry.history() if one != live.manifest.version]
        picks = np.unique(
            np.linspace(len(history) - 1, 0, min(len(history), _MOST_RECALLED)).round()
        )
        theirs, metric = training.test(live.pipeline, judges), training.study.metric
        bars = [theirs, best_constant(training, theirs)]
        bars += [contests.ours(live, judges)] if verdict.promote else []
        tried = [
            (rival, training.test(rival.pipeline, judges))
            for rival in self._eligible([history[int(at)] for at in picks])
            if same_question(rival.manifest, self._settings) and rival.pipeline is not None
        ]
        for rival, tested in sorted(tried, key=lambda pair: -pair[1].score(metric)):
            results = (one for bar in bars for one in contests.paired(rival.manifest, bar, tested))
            if (first := next(results, None)) is None or not first.lost:
                continue
            if (
                all(result.lost for result in results)
                and np.isin(judges, contests.judges(rival)).all()
                and not self._over_limits(first.rival_score, len(rival.manifest.features))
            ):
                reason = (
                    f"The earlier version {first.version} goes live again. It beats both the new "
                    f"version and the live one: {metric.name} {first.rival_score:.4g} against the "
                    f"live {first.score:.4g} {_ROWS['new rows'].format(first.rows)}."
                )
                return Verdict(
                    promote=False, restored=first.version, reason=reason, contests=verdict.contests
                )
        return None

    def _refuse_suspect_columns(self, live: Rival) -> None:
        """A column that the live version never had, and that removes most of its error."""
        earlier, settings, ours = live.manifest, self._settings, self._candidate.holdout
        new = [
            name
            for name in self._candidate.selection.features
            if name not in (*settings.allow, *settings.include)
            and (
                name not in earlier.table_schema.columns
                or not earlier.excluded.get(name, EXCLUDED).startswith(EXCLUDED)
            )
        ]
        if not new or settings.force or not live.has_same_task:
            return
        # A strong column under a new name removes no error that the live version had.
        if not all(contest.won for contest in self._contests.by_record(earlier)):
            return
        theirs, classes = self._contests.refitted(live), self._training.study.metric.n_classes
        metric = Metric({0: "r2", 2: "roc_auc"}.get(classes, "roc_auc_ovr"), classes)
        before, now = theirs.score(metric), ours.score(metric)
        if now - before > _MOST_OF_THE_ERROR * (1 - before):
            removed = (now - before) / (1 - before)
            message = (
                f"The new column {' or '.join(map(repr, new))} removes {removed:.0%} of the live "
                f"model's error ({metric.name} {before:.3f} to {now:.3f}), as a leak would. "
                "If it is not known at the time of a prediction, pass --exclude for it; "
                "otherwise pass --allow."
            )
            raise RefusedError([message])

    def _extends(self, live: Rival) -> bool:
        """Whether the table goes on from where the live version's ended."""
        if live.seen is None or live.seen.rows.all() or not live.seen.rows.any():
            return False
        known, time = live.seen.rows, self._training.division.rule.time
        if time is not None:
            return bool(time[~known].max() > time[known].max())
        return len(known) > live.manifest.data.rows

    def _eligible(self, versions: Sequence[str]) -> list[Rival]:
        rivals = map(self._open, self._registry.readable(versions))
        return [rival for rival in rivals if not self._disqualified(rival)]

    def _open(self, manifest: Manifest) -> Rival:
        training, opened = self._training, self._training.inspection.live
        if opened and opened.manifest.version == manifest.version:
            return opened
        return Rival(manifest, training.table, training.division, self._settings)

    def _described(self, contest: Contest) -> str:
        return (
            f"version {contest.version}: {self._training.study.metric.name} {contest.score:.4g} "
            f"against {contest.rival_score:.4g} {_ROWS[contest.basis].format(contest.rows)} "
            f"(standard error {contest.standard_error:.2g})."
        )
