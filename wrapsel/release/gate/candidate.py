"""The chosen columns and model, which the gate can fit again to test on any rows."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wrapsel.records.manifest import Estimate
from wrapsel.records.objective import Fold, IntArray
from wrapsel.release.training import Training
from wrapsel.run.selection import Selection
from wrapsel.run.significance import Tested, mean_estimate


@dataclass(frozen=True)
class Candidate:
    training: Training
    selection: Selection
    holdout: Tested
    """Predicted by the model that was fitted on the training rows."""
    _tested: dict[tuple[bytes, bool], Tested] = field(default_factory=dict)

    @cached_property
    def estimate(self) -> Estimate | None:
        return mean_estimate(self.training.study.metric, [self.holdout])

    def tested_on(self, fold: Fold) -> Tested:
        training, selection = self.training, self.selection
        return training.test(
            training.fit(selection.features, selection.model, fold.train), fold.test
        )

    def without(self, judges: IntArray, knowing_groups: bool = False) -> Tested:
        """Some holdout rows, predicted by a fit on every row that the split's rule allows."""
        if (key := (judges.tobytes(), knowing_groups)) not in self._tested:
            training, rule = self.training, self.training.division.rule
            rows = training.division.rows
            apart = np.arange(len(rule.units)) if knowing_groups else rule.units
            rows = rows[~np.isin(apart[rows], apart[judges])]
            if rule.time is not None:
                rows = rows[rule.time[rows] < rule.time[judges].min() - rule.gap]
            same = len(rows) <= len(training.division.train)
            self._tested[key] = (
                self.held_out(judges) if same else self.tested_on(Fold(rows, judges))
            )
        return self._tested[key]

    def held_out(self, judges: IntArray) -> Tested:
        """Some holdout rows, predicted by the fit on the training rows."""
        return self.holdout.take(np.searchsorted(self.training.division.holdout, judges))
