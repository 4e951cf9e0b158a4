"""The one rule of choice: take the simplest candidate that is as good as the best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from wrapsel.records.objective import FloatArray
from wrapsel.search.ties import slack

# What a simpler candidate may give up, as a share of the scale: 0.005 at an AUC of 0.8.
_SHARE = 0.02
# A loss of this many standard errors is no chance.
_CLEAR = 2
# No tuning or further search makes up for this share of the gain over a featureless model.
FAR = 0.08
# Once a model is tuned, only a better subset can still help it.
FAR_WHEN_TUNED = 0.03


def standard_error(fold_scores: ArrayLike) -> float:
    """The folds' sample deviation over the square root of their count; 0 for a single fold."""
    scores = np.asarray(fold_scores, dtype=float)
    return float(scores.std(ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else 0.0


@dataclass(frozen=True)
class Margin:
    """Compares the scores of two candidates on the same folds."""

    baseline: float
    """The score of a model with no features."""
    perfect: float

    def at(self, score: float) -> float:
        """The scale is the gain made or, once less error than that is left, their geometric mean.

        So it is in the metric's own units, and shrinks where there is little of either to spare.
        """
        gain, error = self._gain(score), abs(self.perfect - score)
        return _SHARE * math.sqrt(np.nan_to_num(gain * min(gain, error)))

    def choose(self, candidates: FloatArray) -> int:
        """The first that is as good as the best. They run from the simplest to the fullest.

        On few rows, one of many always looks good by chance. So a candidate takes part only if
        it is not far behind the fullest even at the low end of their paired difference. That is
        worth 0.007 of score on outside rows, where widening the margin by the error is not.
        """
        means = candidates.mean(axis=1)
        lows = means - [_CLEAR * standard_error(it - candidates[-1]) for it in candidates]
        safe = [at for at, low in enumerate(lows) if not self.is_far_behind(low, means[-1])]
        return next(at for at in safe if self.is_as_good(means[at], means[safe].max()))

    def is_as_good(self, score: float, best_score: float) -> bool:
        return score >= best_score - self.at(best_score) - slack(best_score, best_score)

    def is_clearly_worse(self, scores: ArrayLike, other: ArrayLike) -> bool:
        """By more than the margin and chance, or by far: a change shows in the last fold only."""
        losses, top = np.subtract(other, scores), np.asarray(other).mean()
        noise = min(_CLEAR * standard_error(losses), FAR_WHEN_TUNED * self._gain(top))
        return not losses.mean() <= max(self.at(top), noise)

    def is_far_behind(self, score: float, best_score: float, share: float = FAR) -> bool:
        return score < best_score - share * self._gain(best_score)

    def is_hopeless(self, descent: Sequence[FloatArray]) -> bool:
        """Whether the last two sizes are both far behind the best one so far."""
        means = np.nan_to_num([scores.mean() for scores in descent], nan=-np.inf)
        return bool(descent) and all(self.is_far_behind(it, means.max()) for it in means[-2:])

    def _gain(self, score: float) -> float:
        # Across time, the mean can score far below zero, and beating that is no gain to spend.
        return abs(score - (np.fmax(self.baseline, 0) if self.perfect == 1 else self.baseline))
