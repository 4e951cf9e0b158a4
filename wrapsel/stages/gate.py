"""Decides whether a new version goes live."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from wrapsel.errors import WrapselError
from wrapsel.records.manifest import Contest, Manifest, Verdict
from wrapsel.records.objective import IntArray
from wrapsel.registry.loading import load
from wrapsel.registry.registry import Registry
from wrapsel.stages.noise import Tested, chance_of_no_skill
from wrapsel.stages.seen import TRAINED_FILE, seen_by
from wrapsel.stages.selection import Selection
from wrapsel.stages.training import Training

_SIGNIFICANCE = 0.01
_DEFAULT_MARGIN = 0.01
_RECENT_VERSIONS = 3
# In metric units: how far below its own interval the live model must fall to put the data in doubt.
_COLLAPSE = 0.02


class _NoContestError(Exception):
    """An earlier version cannot be compared with the new one."""


@dataclass(frozen=True)
class Gate:
    """`pipeline` is fitted on the training rows, and `holdout` holds its predictions."""

    training: Training
    selection: Selection
    pipeline: Pipeline
    holdout: Tested
    registry: Registry

    def __call__(self, live: Manifest | None) -> Verdict:
        if objection := self._objection():
            verdict = Verdict(promote=False, reason=objection)
        elif live is None:
            verdict = Verdict(
                promote=True, reason="No version was live, and this one beats chance."
            )
        else:
            verdict = self._against(live)
        if live is None:
            return verdict
        features = self.selection.features
        return verdict.model_copy(
            update={
                "live_version": live.version,
                "added": tuple(name for name in features if name not in live.features),
                "dropped": tuple(name for name in live.features if name not in features),
            }
        )

    def _objection(self) -> str | None:
        """Why the version is not good enough on its own."""
        limits, metric = self.training.settings.gate, self.training.study.metric
        chance = chance_of_no_skill([*self.selection.tested, self.holdout])
        if not chance < _SIGNIFICANCE:
            guess = "base rate" if metric.n_classes else "mean"
            return (
                f"The model does not clearly beat the {guess} (p = {chance:.2g} on rows that it "
                f"did not train on; under {_SIGNIFICANCE} is needed)."
            )
        score, count = self.holdout.score(metric), len(self.selection.features)
        if limits.min_score is not None and not score >= limits.min_score:
            return f"The holdout {metric.name}, {score:.4g}, is under the floor {limits.min_score}."
        if limits.max_features is not None and count > limits.max_features:
            return f"The model needs {count} columns, more than the cap of {limits.max_features}."
        return None

    def _against(self, live: Manifest) -> Verdict:
        contests, reason = [], ""
        if banned := self._banned_in(live):
            reason = f"The live version {live.version} uses {banned[0]!r}, which is now excluded."
        else:
            try:
                contests.append(self._contest(live))
            except _NoContestError as error:
                force = self.training.settings.force
                outcome = (
                    "--force overrules this." if force else "It stays live; --force overrules."
                )
                reason = f"The live version {live.version} cannot be compared: {error}. {outcome}"
                return Verdict(promote=force, reason=reason)
        for rival in self._earlier(live):
            with suppress(_NoContestError):
                contests.append(self._contest(rival))
        return self._verdict(live, contests, reason)

    def _verdict(self, live: Manifest, contests: Sequence[Contest], disqualified: str) -> Verdict:
        name = self.training.study.metric.name

        def verdict(promote: bool, reason: str, champion: str | None = None) -> Verdict:
            return Verdict(
                promote=promote, reason=reason, contests=tuple(contests), champion=champion
            )

        for contest in contests:
            if contest.lead < -contest.margin:
                which = "the live" if contest.version == live.version else "the earlier"
                return verdict(False, f"It is worse than {which} {_described(contest, name)}")
        if not disqualified and self._data_in_doubt(live, contests[0]):
            return verdict(
                False,
                f"The live model scores far below its own holdout score on this data, and "
                "retraining does not mend that, so the labels may be damaged (--force overrules). "
                f"Compared with {_described(contests[0], name)}",
            )
        toughest = min(contests, key=lambda contest: contest.lead, default=None)
        champion = toughest.version if toughest and toughest.lead < 0 else None
        reason = disqualified or f"It is no worse than the live {_described(contests[0], name)}"
        return verdict(True, reason, champion)

    def _data_in_doubt(self, live: Manifest, contest: Contest) -> bool:
        metric = self.training.study.metric
        if live.holdout is None or live.metric != metric.name or self.training.settings.force:
            return False
        # The stored interval is widened to the number of rows that judge today.
        reach = (live.holdout.score - live.holdout.low) * np.sqrt(
            1 + live.split.holdout_rows / contest.rows
        )
        fallen = contest.rival_score < live.holdout.score - reach - _COLLAPSE * self._unit
        return bool(fallen and contest.lead < max(2 * contest.standard_error, contest.margin))

    def _earlier(self, live: Manifest) -> list[Manifest]:
        """Recent versions, and the best one so far, so that small losses cannot add up."""
        rivals = {rival.version: rival for rival in self.registry.recent_live(_RECENT_VERSIONS)}
        champion = live.verdict.champion if live.verdict else None
        if champion and champion not in rivals:
            standing = {
                info.version for info in self.registry.versions() if info.status == "promoted"
            }
            if champion in standing:
                rivals[champion] = self.registry.manifest(champion)
        rivals.pop(live.version, None)
        return [rival for rival in rivals.values() if not self._banned_in(rival)]

    def _banned_in(self, rival: Manifest) -> list[str]:
        """Only the user's word disqualifies: a column that the data spoilt today does not."""
        banned = {*self.training.settings.exclude, *self.training.roles.named}
        return [name for name in rival.features if name in banned]

    def _contest(self, rival: Manifest) -> Contest:
        training, metric = self.training, self.training.study.metric
        settings = training.settings
        self._check_comparable(rival)
        try:
            pipeline = load(rival.name, settings.store, rival.version, settings.trusted_types)
            judges, shared_groups = self._judges(rival)
            theirs = training.test(pipeline, judges)
        except (WrapselError, ValueError) as error:
            raise _NoContestError(str(error).rstrip(".")) from error
        ours = training.test(self._contender(judges, shared_groups), judges)
        score, rival_score = ours.score(metric), theirs.score(metric)
        if not np.isfinite(score - rival_score):
            raise _NoContestError(f"{metric.name} is undefined on the rows that neither trained on")
        margin = settings.gate.margin
        return Contest(
            version=rival.version,
            rows=len(judges),
            score=score,
            rival_score=rival_score,
            standard_error=ours.error(metric, theirs),
            margin=_DEFAULT_MARGIN * self._unit if margin is None else margin,
        )

    def _check_comparable(self, rival: Manifest) -> None:
        ours, theirs = self.training.table.schema, rival.table_schema
        if (ours.task, ours.target) != (theirs.task, theirs.target):
            raise _NoContestError(f"it does {theirs.task} of {theirs.target!r}")
        if ours.classes and not set(ours.classes) & set(theirs.classes):
            raise _NoContestError("it predicts other labels")
        for name in rival.features:
            if name not in ours.columns or ours.columns[name].kind != theirs.columns[name].kind:
                raise _NoContestError(f"its column {name!r} is gone or has another type")

    def _judges(self, rival: Manifest) -> tuple[IntArray, bool]:
        """Holdout rows that the rival never saw, and whether it saw others of their groups."""
        holdout, fewest = self.training.division.holdout, self.training.settings.gate.min_rows
        rows, related = seen_by(
            rival, self.registry.read_file(rival.version, TRAINED_FILE), self.training
        )
        if len(strangers := holdout[~related[holdout]]) >= fewest:
            return strangers, False
        new = holdout[~rows[holdout]]
        if len(new) >= fewest and (rival.split.group or self.training.settings.group):
            return new, True
        raise _NoContestError(
            f"only {len(strangers)} rows are new to both, and {fewest} are needed"
        )

    def _contender(self, judges: IntArray, shared_groups: bool) -> Pipeline:
        """Where the rival had more than its share of rows to learn from, so has the new model."""
        training, selection = self.training, self.selection
        if not shared_groups and training.settings.refit == "train":
            return self.pipeline
        rows = training.all_rows[~np.isin(training.all_rows, judges)]
        if (time := training.division.rule.time) is not None:
            rows = rows[time[rows] < time[judges].min() - training.division.rule.gap]
        return training.fit(selection.features, selection.model, rows)

    @property
    def _unit(self) -> float:
        selection = self.selection
        return selection.study.metric.unit(selection.choice.point.mean, selection.null_score)


def _described(contest: Contest, metric: str) -> str:
    return (
        f"version {contest.version}: {metric} {contest.score:.4g} against "
        f"{contest.rival_score:.4g} on {contest.rows} rows that neither trained on "
        f"(margin {contest.margin:.2g})."
    )
