"""What to try, from the table's shape alone, so that a run repeats."""

from dataclasses import dataclass

from wrapsel.errors import SettingsError
from wrapsel.models.families import takes_weights
from wrapsel.models.tuning import variants
from wrapsel.records.manifest import ModelSummary
from wrapsel.run.jobs.search import Route
from wrapsel.run.study import FINAL, Study
from wrapsel.search.sizing import size_bounds
from wrapsel.settings import ModelChoice

# Beyond these, a family is too slow to fit in full or too large to serve.
_KERNEL_ROWS = 5_000
_NEIGHBOUR_ROWS = 50_000
_FOREST_ROWS = 100_000
_BOOSTED_CLASSES = 10
# On fewer rows than this, boosting costs the most and seldom beats a forest.
_BOOSTED_ROWS = 300
# Forward search picks this deep among this many of the screened features.
_FORWARD_POOL = 150
_FORWARD_DEPTH = 30
# From more features than this, distances say too little for a search by neighbours.
_WIDEST_BY_DISTANCE = 50
# How many features reach a named method when the `screen` setting is not given.
_WIDE_SEARCH = 100
_NARROW_SEARCH = 40


@dataclass(frozen=True)
class Entrant:
    """A model family in the race."""

    variants: tuple[ModelSummary, ...]
    widest: int
    """The most features that it can afford to be fitted on."""

    @property
    def name(self) -> str:
        return self.variants[0].name


def entrants(study: Study) -> list[Entrant]:
    """The model that the user named, or the families that suit the table. Cheapest first."""
    settings, shape = study.settings, study.shape(study.rows(FINAL))
    for choice in filter(None, (settings.estimator, settings.model)):
        if not takes_weights(summary(choice), shape) and study.weights is not None:
            raise SettingsError(
                f"The model {choice.name!r} cannot learn from weights. "
                "Name another, or drop --weight."
            )
    if named := settings.model or settings.estimator:
        models = [summary(named)]
    else:
        models = [ModelSummary(name=name) for name in _families(study)]
    return [
        Entrant(tuple(variants(model, shape, settings.grid)), _widest(study, model.name))
        for model in models
    ]


def filters(study: Study) -> tuple[str, ...]:
    """The first one runs even when the budget is spent."""
    if study.settings.filters:
        return tuple(dict.fromkeys(study.settings.filters))
    if len(study.features) > _NARROW_SEARCH:
        return ("anova", "mutual-info", "pairwise", "trees")
    # Every search can afford all of a narrow table, so the filters only put it in order.
    return (
        "anova",
        "mutual-info",
        "pairwise" if study.settings.method == ("auto",) else "variance",
    )


def summary(choice: ModelChoice) -> ModelSummary:
    return ModelSummary(name=choice.name, params=choice.params)


def size_limits(study: Study) -> tuple[int, int]:
    """The smallest and the largest number of features that the settings allow."""
    wanted, count, forced = study.settings.n_features, len(study.features), len(study.forced)
    low, high = size_bounds(wanted, count)
    if low > count or high < forced:
        raise SettingsError(
            f"n_features cannot be {study.settings.n_features}: the table has {count} usable "
            f"features, and {forced} are included by name. Give a number between those."
        )
    return max(low, forced), min(high, count)


def race_sizes(study: Study, significant: int, widest: int) -> tuple[int, ...]:
    """The significant features, all that the family can afford, and a few sizes between."""
    low, high = size_limits(study)
    widest = max(low, min(widest, len(study.features)))
    sizes = [min(widest, max(2, significant, len(study.forced)))]
    while sizes[-1] * 10 < widest:
        sizes.append(sizes[-1] * 6)
    if sizes[0] > 40:
        sizes.insert(0, 15)
    apart = [size for size in sizes if size * 1.3 < widest]
    return tuple(
        sorted({*apart, widest, *({min(high, widest)} if low > 1 or high < widest else ())})
    )


def walk_sizes(study: Study, start: int) -> tuple[int, ...]:
    """Steps that halve a wide set, and shrink to one feature near the end."""
    low, high = size_limits(study)
    sizes = [max(start, low)]
    while (size := sizes[-1]) > low:
        smaller = (
            size // 2 if size > 400 else min(size - 1, round(size * (0.67 if size > 30 else 0.8)))
        )
        sizes.append(max(smaller, high if size > high else low))
    return tuple(sizes)


def routes(study: Study, family: str, start: int) -> list[tuple[Route, ModelSummary | None]]:
    """The searches that suit a family, each with the estimator it ranks by (None: the model)."""
    named = study.settings.estimator
    estimator = summary(named) if named and study.settings.model else None
    family = estimator.name if estimator else family
    if family in ("svm", "knn"):
        # Both go by distance, and only neighbours can be searched without refitting.
        by_distance = ModelSummary(name="knn", params={"n_neighbors": 10})
        if start <= _WIDEST_BY_DISTANCE and study.weights is None:
            return [("backward", by_distance)]
        return [("elimination", _ranker(study, start))]
    if family == "linear" and study.metric.n_classes <= 2:
        return [("elimination", estimator), ("forward", estimator)]
    return [("elimination", estimator)]


def _ranker(study: Study, start: int) -> ModelSummary:
    """A model that has importances, to eliminate for one that has none."""
    boosts = "boosting" in _families(study) and start <= _affordable(study, "boosting")
    model = ModelSummary(name="boosting" if boosts else "linear")
    return variants(model, study.shape(study.rows(FINAL)), {})[0]


def reach(route: Route, start: int, smallest: int) -> tuple[int, int]:
    """How many screened features a route takes in, and the largest size that it scores."""
    if route == "forward":
        return max(_FORWARD_POOL, 2 * smallest), max(_FORWARD_DEPTH, smallest)
    return max(start, smallest), max(start, smallest)


def named_sizes(method: str, sizes: tuple[int, int], count: int) -> tuple[int, int]:
    """A forward search with no stated largest size stops at a depth that it can afford."""
    low, high = sizes
    unbounded = method.endswith("forward") and high == count
    return low, min(high, max(low, _FORWARD_DEPTH)) if unbounded else high


def screen_size(study: Study, method: str, significant: int) -> int:
    """How many features a named method searches among."""
    low, high = size_limits(study)
    if study.settings.screen:
        return max(study.settings.screen, low)
    scales = method in ("rfe", "rfecv", "forward")
    size = max(_WIDE_SEARCH, significant) if scales else _NARROW_SEARCH
    return max(size, 2 * (high if high < len(study.features) else low))


def _families(study: Study) -> list[str]:
    if study.settings.method != ("auto",):
        return ["linear"]
    rows, few_classes = study.total_rows, study.metric.n_classes <= _BOOSTED_CLASSES
    suits = {
        "linear": True,
        "svm": rows <= _KERNEL_ROWS,
        "knn": _KERNEL_ROWS < rows <= _NEIGHBOUR_ROWS and study.weights is None,
        "extra-trees": rows <= _FOREST_ROWS,
        "boosting": rows > (_BOOSTED_ROWS if few_classes else _FOREST_ROWS),
    }
    return [name for name, suited in suits.items() if suited]


def _widest(study: Study, family: str) -> int:
    named = study.settings.model or study.settings.estimator
    widest = len(study.features) if named else _affordable(study, family)
    return min(widest, study.settings.screen or widest)


def _affordable(study: Study, family: str) -> int:
    """Each bound holds one fit to about a second."""
    rows, classes = len(study.y), study.metric.n_classes
    bounds = {
        "boosting": 2_000_000 // ((rows + 5_000) * (classes if classes > 2 else 1)),
        "extra-trees": (20_000_000 if classes else 1_000_000) // rows,
        "svm": 1_500_000_000 // rows**2,
        "knn": 40,
    }
    return max(40, bounds.get(family, len(study.features)))
