"""An objective that also counts, keeps to a budget, remembers and reports progress."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Literal

import numpy as np

from wrapsel.records.objective import Batch, FloatArray, Moves, Objective
from wrapsel.search.memory import Memory

# A watched batch is cut into pieces of about this length, with a look at the clock after each.
_PIECE_SECONDS = 0.5


@dataclass
class Tracker:
    """One evaluation is one subset on all folds; a score on fewer folds counts in proportion.

    Once the budget is spent, `stopped_by` says which, and subsets are left unscored, as NaN.
    """

    objective: Objective
    max_time: float | None = None
    max_evaluations: int | None = None
    memory: Memory | None = None
    on_progress: Callable[[float], None] | None = None
    workers: int = 1
    started: float = field(default_factory=monotonic)
    stopped_by: Literal["max_time", "max_evaluations"] | None = field(default=None, init=False)
    n_failures: int = field(default=0, init=False)
    _spent: float = field(default=0.0, init=False)
    _piece: int = field(default=1, init=False)

    @property
    def n_folds(self) -> int:
        return self.objective.n_folds

    @property
    def n_evaluations(self) -> int:
        return math.ceil(round(self._spent, 6))

    @property
    def is_watched(self) -> bool:
        """Whether anything must happen between pieces of work."""
        watchers = (self.max_time, self.max_evaluations, self.memory, self.on_progress)
        return any(watcher is not None for watcher in watchers)

    def grant(self, count: int, each: float = 1.0) -> int:
        """How many of `count` pieces of work may start. A search's first always may."""
        if self.stopped_by:
            return 0
        if self.max_evaluations is not None:
            count = min(count, int(round((self.max_evaluations - self._spent) / each, 6)))
        if count <= 0:
            self.stopped_by = "max_evaluations"
        elif self._spent and self.max_time and monotonic() - self.started >= self.max_time:
            self.stopped_by = "max_time"
        return 0 if self.stopped_by else count

    def spend(self, evaluations: float, failures: int = 0) -> None:
        self._spent += evaluations
        self.n_failures += failures
        if self.on_progress:
            self.on_progress(self._spent)

    def score(
        self, batch: Batch, folds: Sequence[int] | None = None, row_share: float = 1.0
    ) -> FloatArray:
        width = self.n_folds if folds is None else len(folds)
        if not len(batch):
            return np.empty((0, width))
        if not self.is_watched:
            return self._counted(self.objective.score(batch, folds, row_share))
        scores = np.full((len(batch), width), np.nan)
        done = 0
        while done < len(batch):
            wanted = min(len(batch) - done, self._piece * self.workers)
            if not (count := self.grant(wanted, width / self.n_folds)):
                break
            piece = _pick(batch, range(done, done + count))
            scores[done : done + count] = self._counted(self._recalled(piece, folds, row_share))
            done += count
        return scores

    def _counted(self, scores: FloatArray) -> FloatArray:
        failed = np.isnan(scores)
        self.spend(scores.size / self.n_folds, int(failed.any(axis=1).sum()) if failed.any() else 0)
        return scores

    def _recalled(self, piece: Batch, folds: Sequence[int] | None, row_share: float) -> FloatArray:
        if self.memory is None:
            return self._timed(piece, folds, row_share)
        questions = [(subset, folds, row_share) for subset in piece]
        return np.array(
            self.memory.recall(
                questions, lambda new: self._timed(_pick(piece, new), folds, row_share)
            )
        )

    def _timed(self, piece: Batch, folds: Sequence[int] | None, row_share: float) -> FloatArray:
        began = monotonic()
        scores = self.objective.score(piece, folds, row_share)
        fitting = len(piece) * _PIECE_SECONDS / max(monotonic() - began, 1e-6) / self.workers
        self._piece = max(1, min(int(fitting), 4 * max(self._piece, len(piece)), 2**16))
        return scores


def _pick(batch: Batch, positions: Sequence[int]) -> Batch:
    if isinstance(batch, Moves):
        return batch.pick(positions)
    return [batch[at] for at in positions]
