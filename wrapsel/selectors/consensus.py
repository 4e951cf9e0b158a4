"""The columns on which several selectors agree."""

import math
from collections import Counter
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed

from wrapsel.errors import SettingsError
from wrapsel.models.parts import final_step
from wrapsel.selectors.frames import is_polars
from wrapsel.selectors.inputs import TableSelector
from wrapsel.selectors.members import fit_member, support_of


@dataclass(eq=False, repr=False)
class ConsensusSelector(TableSelector, MetaEstimatorMixin, BaseEstimator):
    """Keeps the columns that enough selectors choose.

    Parameters
    ----------
    selectors : a list of selectors, or of (name, selector) pairs.
    min_votes : "majority" (more than half), "all" (the intersection), a count or a fraction.
    n_jobs : joblib workers, one selector to each.

    Attributes
    ----------
    selectors_ : the fitted selectors, by name.
    choices_ : a boolean frame of selectors x columns.
    votes_ : how many selectors chose each column.
    """

    selectors: Any
    _: KW_ONLY
    min_votes: float | str = "majority"
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        members = self._members()
        needed = self._votes_needed(len(members))
        read = self._read_table(X)
        X = X if is_polars(X) else read  # each member decides what its estimator gets
        fitted = Parallel(n_jobs=self.n_jobs)(
            delayed(fit_member)(member, X, y, groups, sample_weight) for member in members.values()
        )
        self.selectors_ = dict(zip(members, fitted, strict=True))
        self.choices_ = pd.DataFrame(map(support_of, fitted), list(members), self._labels)
        self.votes_ = self.choices_.to_numpy().sum(axis=0)
        self.support_ = self.votes_ >= needed
        return self

    def _members(self) -> dict[str, Any]:
        if not isinstance(self.selectors, list | tuple) or not self.selectors:
            raise SettingsError("selectors is a list of selectors, or of (name, selector) pairs.")
        members, seen = {}, Counter[str]()
        for entry in self.selectors:
            name, member = entry if isinstance(entry, tuple) else (type(entry).__name__, entry)
            seen[name] += 1
            members[name if seen[name] == 1 else f"{name}-{seen[name]}"] = member
        return members

    def _votes_needed(self, n_members: int) -> int:
        wanted = self.min_votes
        if wanted in ("majority", "all"):
            return n_members if wanted == "all" else n_members // 2 + 1
        if isinstance(wanted, Integral):
            if 1 <= int(wanted) <= n_members:
                return int(wanted)
        elif isinstance(wanted, Real) and 0 < float(wanted) <= 1:
            return math.ceil(round(float(wanted) * n_members, 9))
        raise SettingsError(
            f"min_votes cannot be {wanted!r}. Give 'majority', 'all', a fraction, or a count "
            f"from 1 to {n_members}."
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        members = self._members().values()
        inner = [get_tags(final_step(member)) for member in members]
        may_impute = [member is not final_step(member) for member in members]
        tags.input_tags.allow_nan = any(may_impute) or all(
            each.input_tags.allow_nan for each in inner
        )
        tags.input_tags.sparse = all(each.input_tags.sparse for each in inner)
        tags.target_tags.required = any(each.target_tags.required for each in inner)
        return tags
