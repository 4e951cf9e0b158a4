"""Classical stepwise selection."""

from dataclasses import dataclass
from typing import Any, Literal

from wrapsel.errors import SettingsError
from wrapsel.records.objective import Subset
from wrapsel.search.archive import Archive
from wrapsel.search.method import Search
from wrapsel.search.sequential import planned_evaluations
from wrapsel.search.stepwise import stepwise_search
from wrapsel.selectors.arguments import SHARE, argument, one_of
from wrapsel.selectors.validated import SIZES, ValidatedWrapper


@dataclass(eq=False, repr=False, kw_only=True)
class StepwiseSelector(ValidatedWrapper):
    """Adds and removes features by the likelihood of an unpenalised model on all rows.

    That model is logistic if `estimator` is a classifier, and linear otherwise. The estimator
    itself only cross-validates the subsets on the way, for `subsets_` and the size rules.
    `history_` also gives each step's log-likelihood, AIC, BIC and the p-value of its move.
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

    def _planned_evaluations(self, search: Search) -> int:
        return planned_evaluations(search.space, self.direction != "backward")

    def _search(self, search: Search) -> tuple[Archive, Subset]:
        if self.direction == "both" and self.alpha_enter > self.alpha_remove:
            raise SettingsError(
                "With alpha_enter above alpha_remove, a feature would leave as soon as it "
                "entered. Raise alpha_remove."
            )
        alphas = {"alpha_enter": self.alpha_enter, "alpha_remove": self.alpha_remove}
        archive = stepwise_search(search, self.criterion, self.direction, **alphas)
        by_score = isinstance(self.n_features_to_select, str) or self._trades_score_for_size
        return archive, self._choose(search, archive) if by_score else archive.steps[-1].subset
