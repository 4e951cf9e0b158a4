"""What a search asks of small boosted models: refits of a subset, and gains of many columns."""

from collections.abc import Sequence

import numpy as np

from wrapsel.records.objective import FloatArray, Fold, Subset
from wrapsel.scoring.trees.bins import Binned
from wrapsel.scoring.trees.boosting import Blocks, Boosted, Recipe, columns_of
from wrapsel.scoring.trees.kernel import EVIDENCE, GAIN

REFIT = Recipe(trees=16, rate=0.35, leaves=8)
SURVEY = Recipe(trees=80, rate=0.15, leaves=16, column_share=0.4)
PROBE = Recipe(trees=6, rate=0.35, leaves=8, column_share=0.5)
ESTIMATE = Recipe(trees=30, rate=0.25, leaves=8)
BLOCKS = 50
# On this many rows, one survey is as steady as the mean of several.
_AMPLE_ROWS = 5_000


class Trials:
    """Each answer is one flat array, so that a checkpoint can hold it."""

    def __init__(
        self,
        table: Binned,
        blocks: Blocks,
        folds: Sequence[Fold],
        seed: int,
        counts: bool = False,
    ) -> None:
        self._blocks = blocks
        self._folds = [Boosted(table, fold, seed + at, counts) for at, fold in enumerate(folds)]
        rule, tested = table.rule, np.concatenate([fold.test for fold in folds])
        self._surveyed = self._folds
        is_large = len(tested) > _AMPLE_ROWS
        # Under time order no fold trains on the newest rows, which matter most.
        if is_large or rule.time is not None:
            whole = Fold(
                np.unique(np.concatenate([side for fold in folds for side in fold])), tested[:0]
            )
            self._surveyed = [
                Boosted(table, whole, seed + at, counts) for at in range(1 if is_large else 2)
            ]
        # Losses are summed over blocks that are close to independent: whole groups, or periods.
        places = np.unique(
            (rule.units if rule.time is None else rule.time)[tested], return_inverse=True
        )[1]
        self._block_of = (
            places % BLOCKS if rule.time is None else places * BLOCKS // (places.max() + 1)
        )

    def refit(self, subset: Subset) -> FloatArray:
        """The held-out loss of each of `BLOCKS` blocks of rows, and then as `survey`."""
        losses, gains = self._boosted(self._folds, subset, REFIT)
        return np.concatenate([np.bincount(self._block_of, losses, BLOCKS), gains])

    def survey(self, subset: Subset) -> FloatArray:
        """Each feature's gain, and then how far its best split was beyond luck."""
        return self._boosted(self._surveyed, subset, SURVEY)[1]

    def probe(self, subset: Subset, known: Subset) -> FloatArray:
        """As `survey`, for what is left to explain once the `known` features are fitted."""
        return self._boosted(self._surveyed, subset, PROBE, known)[1]

    def _boosted(
        self, folds: list[Boosted], subset: Subset, recipe: Recipe, known: Subset = ()
    ) -> tuple[FloatArray, FloatArray]:
        (columns, owners), first = (
            columns_of(self._blocks, subset),
            columns_of(self._blocks, known)[0],
        )
        losses, gains = [], np.zeros((3, len(columns)))
        for fold in folds:
            fold.fit(first, REFIT, scores := fold.start())
            gains += fold.fit(columns, recipe, scores)
            losses.append(fold.losses(scores))
        evidence = np.zeros(len(subset))
        np.maximum.at(evidence, owners, gains[EVIDENCE] / len(folds))
        totals = np.bincount(owners, gains[GAIN], len(subset))
        return np.concatenate(losses), np.concatenate([totals, evidence])
