"""Decides which version is live after a run.

The candidate has learnt from the newest rows, so it goes live unless there is evidence against it.
"""

from collections.abc import Sequence

from wrapsel.records.manifest import Contest, Manifest, Verdict
from wrapsel.registry.registry import Registry
from wrapsel.release.gate import recall
from wrapsel.release.gate.candidate import Candidate
from wrapsel.release.gate.contests import Contests
from wrapsel.release.gate.new_columns import refuse_suspect_columns
from wrapsel.release.gate.skill import below_constant, within_chance
from wrapsel.release.provenance import same_question
from wrapsel.release.rival import Rival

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
        candidate = self._candidate
        objection = within_chance(candidate) or self._over_limits(
            candidate.holdout.score(self._training.study.metric), len(candidate.selection.features)
        )
        weakness = objection or below_constant(candidate)
        if manifest is None:
            reason = weakness or "No version was live, and this one beats chance."
            return Verdict(promote=not weakness, reason=reason)
        live = self._open(manifest)
        refuse_suspect_columns(candidate, self._contests, live)
        verdict = Verdict(promote=False, reason=objection) if objection else self._against(live)
        if verdict.promote and weakness:
            verdict = _lesser_evil(verdict, weakness)
        verdict = self._restoring(live, verdict) or verdict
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
        held = manifest.settings.get("monotone", {})
        for name in manifest.features:
            if settings.monotone.get(name) not in (None, 0, held.get(name)):
                return f"lacks the monotone constraint on {name!r}"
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

    def _restoring(self, live: Rival, verdict: Verdict) -> Verdict | None:
        """The verdict with an earlier version in the lead, if one clearly is."""
        if self._disqualified(live):
            return None
        history = [one for one in self._registry.history() if one != live.manifest.version]
        earlier = [
            rival
            for rival in self._eligible(recall.spread(history))
            if same_question(rival.manifest, self._settings)
        ]
        training = self._training
        for rival, lost in recall.winners(training, self._contests, live, earlier, verdict.promote):
            if not self._over_limits(lost.rival_score, len(rival.manifest.features)):
                reason = (
                    f"The earlier version {lost.version} goes live again, in place of this run's. "
                    f"Its {training.study.metric.name} is {lost.rival_score:.4g} against the live "
                    f"{lost.score:.4g} {_ROWS[lost.basis].format(lost.rows)}."
                )
                return Verdict(
                    promote=False, restored=lost.version, reason=reason, contests=verdict.contests
                )
        return None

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


def _lesser_evil(verdict: Verdict, weakness: str) -> Verdict:
    """A model that is no better than a constant only ever replaces one that is clearly worse."""
    faced = [one for one in verdict.contests if one.version == verdict.contests[0].version]
    if faced and faced[-1].won:
        return verdict.model_copy(update={"reason": f"{verdict.reason} But: {weakness}"})
    return Verdict(promote=False, reason=weakness, contests=verdict.contests)
