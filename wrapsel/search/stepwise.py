"""Classical stepwise selection, by p-value, AIC or BIC."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special
from sklearn.base import is_classifier

from wrapsel.errors import DataError
from wrapsel.records.objective import FloatArray, Moves, Subset
from wrapsel.scoring.likelihood import Likelihood
from wrapsel.search.archive import Archive
from wrapsel.search.method import Method, Search
from wrapsel.search.space import Space
from wrapsel.search.ties import beats, best
from wrapsel.search.tracker import Tracker


@dataclass(frozen=True)
class Criterion:
    """Judges fits, each given as (log-likelihood, number of coefficients)."""

    name: str
    n_rows: int
    is_linear: bool
    alpha_enter: float = 0.05
    alpha_remove: float = 0.10

    def information(self, fits: FloatArray) -> FloatArray:
        """BIC, or else AIC; lower is better."""
        price = np.log(self.n_rows) if self.name == "bic" else 2.0
        return price * fits[..., 1] - 2 * fits[..., 0]

    def p_values(self, small: FloatArray, large: FloatArray) -> FloatArray:
        """The partial F test for linear models, and the likelihood-ratio test for logistic ones."""
        gain = np.maximum(2 * (large[..., 0] - small[..., 0]), 0)
        extra = large[..., 1] - small[..., 1]
        tested = np.maximum(extra, 1)
        if self.is_linear:
            left = self.n_rows - large[..., 1]
            p = special.fdtrc(tested, left, np.expm1(gain / self.n_rows) * left / tested)
        else:
            p = special.chdtrc(tested, gain)
        return np.where(extra < 1, 1.0, p)

    def statistics(self, fits: FloatArray) -> dict[str, FloatArray]:
        """For each fit of a path: its likelihood, AIC, BIC and the p-value of the move to it."""
        before, after = fits[:-1], fits[1:]
        grew = after[:, 1:] > before[:, 1:]
        p_values = self.p_values(np.where(grew, before, after), np.where(grew, after, before))
        return {
            "log_likelihood": fits[:, 0],
            **{name: replace(self, name=name).information(fits) for name in ("aic", "bic")},
            "p_value": np.concatenate([[np.nan], p_values]),
        }

    def judge(self, now: FloatArray, fits: FloatArray, adding: bool) -> tuple[int | None, bool]:
        """The position of the best move, and whether it is worth making."""
        information = self.information(fits)
        if self.name != "p-value":
            at = best(-information)
            return at, at is not None and beats(-information[at], -float(self.information(now)))
        p = self.p_values(now, fits) if adding else self.p_values(fits, now)
        if adding and (p == 0).any():  # too small to tell apart
            return best(np.where(p == 0, -information, np.nan)), True
        at = best(-np.log(p) if adding else p)
        if at is None:
            return None, False
        return at, bool(p[at] < self.alpha_enter if adding else p[at] > self.alpha_remove)


def stepwise_search(
    search: Search, criterion: str, direction: str = "both", **alphas: float
) -> Archive:
    """The likelihood on all rows leads the way. The scorer only scores the subsets on it."""
    problem = search.scorer.problem
    is_linear = not is_classifier(problem.estimator)
    search.tracker.objective = likelihood = Likelihood(problem, is_linear)
    judge = Criterion(criterion, likelihood.n_rows, is_linear, **alphas)
    path = _path(search.tracker, search.space, judge, direction)
    subsets = [subset for subset, _ in path if subset]
    if not subsets or not search.space.affords(subsets[-1]):
        search.fail()
    scores = search.scorer.score(subsets)
    if np.isnan(scores).all():
        search.fail()
    found = Archive.of(subsets, list(scores))
    columns = judge.statistics(np.array([fit for _, fit in path]))
    statistics = {name: values[-len(subsets) :] for name, values in columns.items()}
    return replace(found, answer=subsets[-1], statistics=statistics)


STEPWISE = Method(stepwise_search, ("criterion",))


def _path(
    tracker: Tracker, space: Space, criterion: Criterion, direction: str
) -> list[tuple[Subset, FloatArray]]:
    """Each subset visited, with its fit. The tracker's objective returns fits, not fold scores."""
    subset = space.everything if direction == "backward" else space.required
    # The model with no features is no answer, so it takes nothing from the budget.
    path = [(subset, (tracker if subset else tracker.objective).score([subset])[0])]
    if np.isnan(path[0][1]).any():
        raise DataError(
            f"{criterion.n_rows} rows are too few for a model of {len(subset)} features. "
            "Search forward, or start from fewer columns."
        )
    while step := _next_step(tracker, space, criterion, direction, path):
        path.append(step)
    return path


def _next_step(
    tracker: Tracker,
    space: Space,
    criterion: Criterion,
    direction: str,
    path: list[tuple[Subset, FloatArray]],
) -> tuple[Subset, FloatArray] | None:
    subset, now = path[-1]
    visited = {earlier for earlier, _ in path}
    worthwhile = []
    for adding in {"forward": [True], "backward": [False], "both": [False, True]}[direction]:
        must = len(subset) < space.smallest if adding else not space.is_small_enough(subset)
        may = len(subset) < space.largest if adding else len(subset) > space.smallest
        if not (must or may):
            continue
        moves = Moves(subset, space.moves(subset, adding), adding)
        fits = tracker.score(moves)
        at, is_worthwhile = criterion.judge(now, fits, adding)
        if at is not None and (must or is_worthwhile) and moves[at] not in visited:
            worthwhile.append((moves[at], fits[at]))
            if criterion.name == "p-value":  # removals come first, as in Efroymson's method
                break
    return min(worthwhile, key=lambda step: float(criterion.information(step[1])), default=None)
