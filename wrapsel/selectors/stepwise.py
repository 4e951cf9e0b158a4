"""Classical stepwise selection."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from wrapsel.errors import SettingsError
from wrapsel.records.objective import Subset
from wrapsel.scoring.likelihood import Likelihood
from wrapsel.search.archive import Archive, Scored
from wrapsel.search.sequential import planned_evaluations
from wrapsel.search.stepwise import Criterion, stepwise_search
from wrapsel.selectors.arguments import (
    SHARE,
    argument,
    one_of,
)
from wrapsel.selectors.base import Run
from wrapsel.selectors.validated import SIZES, ValidatedWrapper


@dataclass(eq=False, repr=False, kw_only=True)
class StepwiseSelector(ValidatedWrapper):
    """Adds and removes features by the likelihood of an unpenalised model on all rows.

    That model is logistic if `estimator` is a classifier, and linear otherwise. The estimator
    itself only cross-validates the subsets on the way, for `subsets_` and the size rules.
    It takes the arguments of `ValidatedWrapper` and `Wrapper`, and these.

    Parameters
    ----------
    criterion : "p-value", "aic" or "bic".
    direction : "forward", "backward", or "both": forward, with removals allowed.
    alpha_enter, alpha_remove : the p-values below which a feature enters, and above which it goes.
    n_features_to_select : None leaves the size to the criterion. A count or a range bounds the
        search, and a rule chooses among the subsets on its way.
    """

    n_features_to_select: Any = argument(None, *SIZES)
    criterion: Literal["p-value", "aic", "bic"] = argument("bic", one_of("p-value", "aic", "bic"))
    direction: Literal["forward", "backward", "both"] = argument(
        "both", one_of("forward", "backward", "both")
    )
    alpha_enter: float = argument(0.05, SHARE)
    alpha_remove: float = argument(0.10, SHARE)

    @property
    def history_(self) -> pd.DataFrame:
        """Each step, with its log-likelihood, AIC, BIC and the p-value of its move."""
        return super().history_.assign(**self._statistics)

    def _planned_evaluations(self, run: Run) -> int:
        return planned_evaluations(run.space, self.direction != "backward")

    def _search(self, run: Run) -> tuple[Archive, Subset]:
        if self.direction == "both" and self.alpha_enter > self.alpha_remove:
            raise SettingsError(
                "With alpha_enter above alpha_remove, a feature would leave as soon as it "
                "entered. Raise alpha_remove."
            )
        is_linear = not is_classifier(self.estimator)
        run.tracker.objective = likelihood = Likelihood(run.problem, is_linear)
        criterion = Criterion(
            self.criterion, likelihood.n_rows, is_linear, self.alpha_enter, self.alpha_remove
        )
        path = stepwise_search(run.tracker, run.space, criterion, self.direction)
        subsets = [subset for subset, _ in path if subset]
        if not subsets or not run.space.affords(subsets[-1]):
            run.fail()
        statistics = _statistics(criterion, np.array([fit for _, fit in path]))
        self._statistics = {name: values[-len(subsets) :] for name, values in statistics.items()}
        scores = run.scorer.score(subsets)
        if np.isnan(scores).all():
            run.fail()
        steps = [Scored.of(*step) for step in zip(subsets, scores, strict=True)]
        # A later subset of the same size is the better one by the criterion.
        archive = Archive(steps, {len(step.subset): step for step in steps})
        by_score = isinstance(self.n_features_to_select, str) or self._trades_score_for_size
        return archive, self._choose(run, archive) if by_score else subsets[-1]


def _statistics(criterion: Criterion, fits: Any) -> dict[str, Any]:
    before, after = fits[:-1], fits[1:]
    grew = after[:, 1:] > before[:, 1:]
    p_values = criterion.p_values(np.where(grew, before, after), np.where(grew, after, before))
    return {
        "log_likelihood": fits[:, 0],
        **{
            name: Criterion(name, criterion.n_rows, criterion.is_linear).information(fits)
            for name in ("aic", "bic")
        },
        "p_value": np.concatenate([[np.nan], p_values]),
    }
