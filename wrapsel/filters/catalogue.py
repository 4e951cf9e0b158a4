"""The filters by name."""

from pkgutil import resolve_name

from wrapsel.errors import SettingsError, suggest
from wrapsel.filters.columns import Columns
from wrapsel.filters.ranking import Ranking
from wrapsel.settings.catalogue import FILTERS


def run_filter(name: str, columns: Columns, **options: float) -> Ranking:
    """Run one filter. Filters that are given the same `columns` share its ranks and bins.

    `variance` takes the option `min_share`, and `redundancy` takes `max_correlation`.
    """
    if name not in FILTERS:
        known = ", ".join(FILTERS)
        raise SettingsError(f"There is no filter {name!r}.{suggest(name, FILTERS)} Known: {known}.")
    if not columns.count:
        return Ranking.unranked(0)
    ranking: Ranking = resolve_name(FILTERS[name])(columns.weighted_rows(), **options)
    return ranking
