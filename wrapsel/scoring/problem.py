"""What a scorer is asked to score, and what it offers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from wrapsel.data.split import SplitRule
from wrapsel.models.origin import Origin
from wrapsel.records.objective import FloatArray, Fold, IntArray, Objective, Subset


def _as_it_is(table: Any) -> Any:
    return table


@dataclass(frozen=True)
class Problem:
    """An estimator, a table and fixed folds."""

    estimator: Any
    X: Any
    """An array, a sparse matrix or a DataFrame, as the estimator should receive it."""
    y: Any
    folds: Sequence[Fold]
    """Empty when only importances on all rows are needed."""
    blocks: Sequence[IntArray]
    """The columns of X that make up each feature. A subset's columns keep X's order."""
    scoring: str | Callable[..., float] | None = None
    weights: FloatArray | None = None
    """They reach both the fits and the scores."""
    groups: Any = None
    fit_params: Mapping[str, Any] = field(default_factory=dict)
    importance_getter: str | Callable[..., Any] = "auto"
    n_jobs: int | None = None
    variances: FloatArray | None = None
    """If given, each column's squared coefficient counts by it, as if it had been standardised."""
    rule: SplitRule | None = None
    """How training rows may be split again. By default the folds and the groups show that."""
    origin: Origin | None = None
    """The table that the estimator's parameters refer to. By default X itself."""
    sources: IntArray | None = None
    """The position in the origin of each column of X."""
    required: Subset = ()
    """Features that every subset holds. Permutation leaves them alone."""
    categorical: Sequence[int] = ()
    """The columns of X whose numbers stand for categories."""
    by_gain: bool = False
    """Rank a booster's columns by their total gain, whatever it calls its importances."""
    hand_over: Callable[[Any], Any] = _as_it_is
    """Turns some of X into what the estimator receives."""


class Scorer(Objective, Protocol):
    """An objective that also ranks features, and says what it is."""

    @property
    def problem(self) -> Problem: ...

    @property
    def name(self) -> str:
        """`refit`, or the fast scorer's name."""
        ...

    @property
    def reason(self) -> str:
        """Why this scorer runs."""
        ...

    @property
    def first_error(self) -> BaseException | None:
        """The cause of the first NaN score, if an exception was."""
        ...

    @property
    def remembers_fits(self) -> bool:
        """Whether subsets that `importance` fitted are cheapest to score later, in one batch."""
        ...

    def importance(self, subset: Subset, fold: int | None) -> FloatArray:
        """See `Importance`. Squared coefficients, summed over classes and a feature's columns."""
        ...
