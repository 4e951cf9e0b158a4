"""Which model is better for tomorrow? The candidate against an earlier version, row by row.

A version that has learnt from every row can only be scored on rows that came later. Where those
are too few to tell, its columns and model are fitted again on today's training rows.
"""

from contextlib import suppress

import numpy as np

from wrapsel.errors import SettingsError
from wrapsel.records.manifest import Basis, Contest, Estimate, Manifest, ModelSummary
from wrapsel.records.objective import IntArray
from wrapsel.release.gate.candidate import Candidate
from wrapsel.release.rival import Rival
from wrapsel.run.significance import Tested
from wrapsel.settings import Settings, Trait
from wrapsel.settings.catalogue import FAMILIES
from wrapsel.settings.secrets import masked

# Wider than the margin of choice: a version that is rejected by chance also loses the newest rows.
_DEFAULT_MARGIN = 0.01
_ENOUGH_JUDGES = 200


class Contests:
    def __init__(self, candidate: Candidate) -> None:
        self._candidate = candidate
        self._training = candidate.training
        self._metric = candidate.training.study.metric
        selection, margin = candidate.selection, candidate.training.settings.gate.margin
        unit, null_score = 1.0, selection.margin.baseline
        if selection.margin.perfect != 1 or self._metric.name == "positive_likelihood_ratio":
            unit = max(selection.choice.point.mean - null_score, 0.1 * abs(null_score))
        self.margin = _DEFAULT_MARGIN * unit if margin is None else margin

    def against(self, rival: Rival) -> list[Contest]:
        """The contests, of which only the last can be won or lost."""
        if rival.lost_columns:
            return self.by_record(rival.manifest)
        contests, holdout = [], self._training.division.holdout
        judges = self.judges(rival)
        if rival.pipeline is not None and len(judges):
            theirs = self._training.test(rival.pipeline, judges)
            contests += self.paired(rival.manifest, self.ours(rival, judges), theirs)
        if not any(one.won or one.lost or one.rows == len(holdout) for one in contests):
            theirs = self.refitted(rival)
            contests += self.paired(rival.manifest, self._candidate.holdout, theirs, "refitted")
        return contests

    def judges(self, rival: Rival) -> IntArray:
        """Holdout rows that are new to the rival: of new groups if it can be. None if too few."""
        training, seen = self._training, rival.seen
        holdout, fewest = training.division.holdout, training.settings.gate.min_rows
        if seen is not None:
            grouped = rival.manifest.split.group or training.settings.group
            for known in (seen.related, seen.rows) if grouped else (seen.related,):
                if len(new := holdout[~known[holdout]]) >= fewest:
                    return self._newest(new)
        return holdout[:0]

    def _newest(self, judges: IntArray) -> IntArray:
        """Tomorrow is most like the newest rows, and the published model has learnt up to them."""
        division = self._training.division
        if division.rule.time is None or self._training.settings.refit == "train":
            return judges
        count = min(len(judges), max(_ENOUGH_JUDGES, len(division.holdout) // 4))
        time = division.rule.time[judges]
        return judges[time >= np.sort(time)[-count]]

    def ours(self, rival: Rival, judges: IntArray) -> Tested:
        """Where the rival had more than its share of rows to learn from, so has the candidate."""
        knows_groups = rival.seen is not None and bool(rival.seen.related[judges].any())
        if knows_groups or self._training.settings.refit == "all":
            return self._candidate.without(judges, knows_groups)
        return self._candidate.held_out(judges)

    def refitted(self, rival: Rival) -> Tested:
        """The holdout, predicted by the rival's remaining columns and its model."""
        training, selection = self._training, self._candidate.selection
        columns = [name for name in rival.manifest.features if name not in rival.lost_columns]
        model = self._model_of(rival.manifest)
        if not columns:
            return self._candidate.holdout.featureless()
        if (set(columns), model) == (set(selection.features), selection.model):
            return self._candidate.holdout
        # The settings may have changed in a way that its model cannot follow, as by weights.
        with suppress(SettingsError):
            return training.test(training.fit(columns, model, training.division.train))
        return training.test(training.fit(columns, selection.model, training.division.train))

    def by_record(self, rival: Manifest) -> list[Contest]:
        """Each side's own scores on unseen rows. The rows differ, so the error is not paired."""
        training, selection = self._training, self._candidate.selection
        settings, division = training.settings.model_dump(mode="json"), training.division
        if rival.metric != self._metric.name or any(
            (rival.settings.get(key) or None) != (settings[key] or None)
            for key in Settings.having(Trait.MEASURE)
        ):
            return []
        ours = _pooled(selection.nested, self._candidate.estimate, training.settings.holdout)
        theirs = _pooled(rival.nested, rival.holdout, rival.settings["holdout"])
        rows = sum(len(fold.y) for fold in selection.tested) + len(division.holdout)
        error = np.hypot(ours[1], theirs[1])
        return self._contest(rival, "recorded", rows, ours[0], theirs[0], error)

    def paired(
        self, rival: Manifest, ours: Tested, theirs: Tested, basis: Basis = "new rows"
    ) -> list[Contest]:
        """The contest, or none where the metric is undefined on these rows."""
        scores = ours.score(self._metric), theirs.score(self._metric)
        error = 0.0 if ours is theirs else ours.error(self._metric, theirs)
        return self._contest(rival, basis, len(ours.y), *scores, error)

    def _contest(
        self, rival: Manifest, basis: Basis, rows: int, ours: float, theirs: float, error: float
    ) -> list[Contest]:
        contest = Contest(
            version=rival.version,
            basis=basis,
            rows=rows,
            score=ours,
            rival_score=theirs,
            standard_error=error,
            margin=self.margin,
        )
        return [contest] if np.isfinite(contest.lead) else []

    def _model_of(self, rival: Manifest) -> ModelSummary:
        """A class that only the store names is never imported, and its secrets are not taken."""
        ours, theirs = self._candidate.selection.model, rival.model
        if theirs.name in FAMILIES:
            return theirs
        plain = masked(theirs.params) == theirs.params and "${" not in repr(theirs.params)
        return theirs if theirs.name == ours.name and plain else ours


def _pooled(nested: Estimate | None, holdout: Estimate | None, share: float) -> tuple[float, float]:
    """The mean of the two scores, each weighed by its rows, and its standard error."""
    parts = [(one, rows) for one, rows in ((nested, 1 - share), (holdout, share)) if one]
    if not parts:
        return np.nan, np.nan
    scores, errors, weights = np.transpose(
        [(one.score, (one.score - one.low) / 2, rows) for one, rows in parts]
    )
    weights = weights / weights.sum()
    return float(weights @ scores), float(np.linalg.norm(weights * errors))
