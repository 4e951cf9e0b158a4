"""The search for trees, which gives a subset of every size.

Gains from small boosted models order the features, and shortlist what to drop, add or swap.
Refits decide, and overrule the order only where they are clear. That keeps the choice steady.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from wrapsel.records.manifest import CLEAR
from wrapsel.records.objective import FloatArray, Subset
from wrapsel.records.selection import Front
from wrapsel.scoring.trees.trials import BLOCKS, Trials
from wrapsel.search.elimination import schedule
from wrapsel.search.memory import Memory
from wrapsel.search.space import Space

POOL = 24
"""From this size down, every step is tried by refits."""
WIDEST = 512
"""Beyond this many features, the filters' order stands."""
# The filters' favourites reach the pool, since trees may never meet a pure interaction.
_SEEDED = 4
_SHORTLIST = 3
# Gain favours features with many values, which can be cut in more ways. So it counts this many
# times more where one split alone was this far beyond luck, on the scale of a chi-square.
_TRUST, _EVIDENT = 6, 10
# How much of a wider model's gains still counts in the next.
_CARRIED = 0.5
_TINY = 1e-12


class BoostedSearch:
    """`may_refit` is asked before each new trial. Once it says no, the gains so far decide."""

    def __init__(
        self,
        trials: Trials,
        space: Space,
        may_refit: Callable[[], bool],
        memory: Memory | None = None,
    ) -> None:
        self._trials, self._space, self._may_refit = trials, space, may_refit
        self._memory = memory or Memory()
        self._answers: dict[Any, FloatArray] = {}
        self._standing = np.zeros(space.n_features)
        self._trust = np.ones(space.n_features)

    def front(self, order: Sequence[int]) -> Front:
        """`order` is the filters', best first."""
        required = self._space.required
        order = list(dict.fromkeys([*required, *order]))
        cut = max(WIDEST, len(required))
        ranked = self._surveyed(order[:cut], order[: len(required) + _SEEDED])
        pool = max(POOL, len(required) + _SEEDED)
        subset, subsets = tuple(sorted(ranked[:pool])), []
        swaps_at = set(schedule(len(subset), 1, "auto"))
        while True:
            if len(subset) in swaps_at:
                subset = self._swapped(subset, ranked[: 4 * POOL])
            subsets.append(sorted(subset, key=ranked.index))
            if len(subset) <= max(1, len(required)):
                return Front.of([required, *reversed(subsets)], [*ranked, *order[cut:]])
            subset = self._dropped(subset)

    def _surveyed(self, features: list[int], seeded: list[int]) -> list[int]:
        """Halve the features until they fit the pool. Gives them all, best first."""
        dropped: list[int] = []
        while (answer := self._ask("survey", subset := tuple(sorted(features)))) is not None:
            gains, evidence = answer.reshape(2, -1)
            standing = self._standing[list(subset)] * _CARRIED + _shares(gains)
            self._standing[list(subset)] = standing
            trust = 1 + _TRUST * expit(evidence - _EVIDENT)
            self._trust[list(subset)] = trust
            features = [subset[at] for at in np.argsort(-standing * trust, kind="stable")]
            least = max(POOL, len(seeded))
            if len(features) <= least:
                break
            stays = set([*dict.fromkeys([*seeded, *features])][: max(least, len(features) // 2)])
            dropped = [one for one in features if one not in stays] + dropped
            features = [one for one in features if one in stays]
        return list(dict.fromkeys([*self._space.required, *features, *dropped]))

    def _dropped(self, subset: Subset) -> Subset:
        """The weakest goes. If it is missed, the next ones are tried too."""
        shortlist = [
            tuple(one for one in subset if one != it) for it in self._weakest(subset)[:_SHORTLIST]
        ]
        is_missed = self._best([shortlist[0], subset]) == subset
        return self._best(shortlist) if is_missed else shortlist[0]

    def _swapped(self, subset: Subset, candidates: list[int]) -> Subset:
        """Put what would add most in place of the weakest feature, if that is clearly better."""
        if not (weakest := self._weakest(subset)) or set(candidates) <= set(subset):
            return subset
        known = tuple(one for one in subset if one != weakest[0])
        everyone = tuple(sorted({*candidates, *known} - {weakest[0]}))
        if (answer := self._ask("probe", everyone, known)) is None:
            return subset
        gains = np.where(np.isin(everyone, known), -np.inf, answer[: len(everyone)])
        other = tuple(sorted((*known, everyone[gains.argmax()])))
        is_dearer = self._space.cost(other) > max(self._space.allowance, self._space.cost(subset))
        return subset if is_dearer else self._best([subset, other])

    def _weakest(self, subset: Subset) -> list[int]:
        """The features that may go, the least useful first."""
        space, features = self._space, np.array(subset)
        worth, answer = _shares(self._standing[features]), self._ask("refit", subset)
        if answer is not None:
            worth = worth + _shares(answer[BLOCKS : BLOCKS + len(subset)])
        is_free = ~np.isin(features, space.required)
        if space.costs is not None and not space.affords(subset):  # what is free goes last
            worth = (worth + _TINY) / (space.costs[features] + _TINY**2)
        order = np.argsort(worth * self._trust[features], kind="stable")
        return list(features[order][is_free[order]].tolist())

    def _best(self, subsets: list[Subset]) -> Subset:
        """The first, unless another's loss is clearly lower."""
        answers = [self._ask("refit", subset) for subset in subsets] if len(subsets) > 1 else []
        losses = [answer[:BLOCKS] for answer in answers if answer is not None]
        if len(losses) < len(subsets):
            return subsets[0]
        excess = np.array(losses) - losses[0]
        return subsets[np.argmin(excess.sum(axis=1) + CLEAR * np.sqrt(BLOCKS) * excess.std(axis=1))]

    def _ask(self, trial: str, *subsets: Subset) -> FloatArray | None:
        if (question := (trial, *subsets)) not in self._answers and self._may_refit():
            run = getattr(self._trials, trial)
            (self._answers[question],) = self._memory.recall([question], lambda _: [run(*subsets)])
        return self._answers.get(question)


def _shares(values: FloatArray) -> FloatArray:
    return values / (values.sum() or 1)
