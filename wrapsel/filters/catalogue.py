"""The filters by name."""

from collections.abc import Callable

from wrapsel.errors import SettingsError, suggest
from wrapsel.filters import contingency, embedded, moments, pairwise, pruning
from wrapsel.filters.columns import Columns
from wrapsel.filters.ranking import Ranking

FILTERS: dict[str, Callable[..., Ranking]] = {
    "variance": pruning.variance,
    "anova": moments.anova,
    "chi2": contingency.chi_square,
    "mutual-info": contingency.mutual_information,
    "fisher": moments.fisher,
    "pearson": moments.pearson,
    "spearman": moments.spearman,
    "redundancy": pruning.redundancy,
    "mrmr": contingency.mrmr,
    "l1": embedded.l1,
    "trees": embedded.trees,
    "pairwise": pairwise.pairwise,
}


def run_filter(name: str, columns: Columns, **options: float) -> Ranking:
    """Run one filter. Filters that are given the same `columns` share its ranks and bins.

    `variance` takes the option `min_share`, and `redundancy` takes `max_correlation`.
    """
    if name not in FILTERS:
        known = ", ".join(FILTERS)
        raise SettingsError(f"There is no filter {name!r}.{suggest(name, FILTERS)} Known: {known}.")
    if not columns.count:
        return Ranking.unranked(0)
    return FILTERS[name](columns.weighted_rows(), **options)
