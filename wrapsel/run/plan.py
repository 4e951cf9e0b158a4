"""What to try, from the settings and the table's shape alone, so that a run repeats."""

from dataclasses import dataclass, replace
from pkgutil import resolve_name

from wrapsel.errors import SettingsError
from wrapsel.models.boosters import booster_of
from wrapsel.models.families import build, family_of
from wrapsel.models.family import NARROW, Shape
from wrapsel.models.parts import final_step
from wrapsel.models.tuning import variants
from wrapsel.records.manifest import ModelSummary
from wrapsel.run.setup import can_be_constrained, set_up
from wrapsel.run.study import FINAL, Study
from wrapsel.scoring.learner import weight_keys
from wrapsel.search.elimination import schedule
from wrapsel.search.method import WIDE, Method
from wrapsel.search.sizing import size_bounds
from wrapsel.settings import ModelChoice
from wrapsel.settings.catalogue import METHODS

AUTO = ("linear", "svm", "knn", "extra-trees", "boosting")
"""The families that the default run races, cheapest first. Each names its own methods."""
DEPTH = 30
"""The most steps of one feature each that a search takes unasked."""
HEADROOM = 2
"""Sizes this many times apart differ in kind: a search starts so far above the size it expects."""
# The race's sizes lie this many times apart, so that even 10,000 features take few fits.
_RACE_STEP = 6


@dataclass(frozen=True)
class Entrant:
    """A model that may be published."""

    variants: tuple[ModelSummary, ...]
    widest: int
    """The most features that it can afford to be fitted on."""

    @property
    def name(self) -> str:
        return self.variants[0].name


def method_named(name: str) -> Method:
    method: Method = resolve_name(METHODS[name])
    return method


def entrants(study: Study) -> list[Entrant]:
    """The model that the user named, or the families that suit the table."""
    settings, shape = study.settings, study.shape(study.rows(FINAL))
    named = [_summary(choice) for choice in (settings.model, settings.estimator) if choice]
    candidates = named[:1] or [ModelSummary(name=name) for name in AUTO]
    if not named and not settings.is_auto:
        candidates.insert(0, ModelSummary(name=method_named(settings.method[0]).model))
    if settings.monotone:
        candidates = _constrainable(study, candidates)
    for model in named:
        _check(study, variants(model, shape, settings)[0] if model is named[0] else model, shape)
    most = min(len(study.features), settings.screen or len(study.features))
    if named or not settings.is_auto:
        return [Entrant(tuple(variants(candidates[0], shape, settings)), most)]
    return [
        Entrant(tuple(variants(model, shape, settings)), min(most, family_of(model).widest(shape)))
        for model in candidates
        if family_of(model).suits(replace(shape, rows=study.total_rows))
    ]


def guide(study: Study) -> ModelSummary | None:
    """The estimator that the user named apart from the model."""
    settings = study.settings
    return _summary(settings.estimator) if settings.estimator and settings.model else None


def filters(study: Study) -> tuple[str, ...]:
    """The first one runs even when the budget is spent."""
    if study.settings.filters:
        return tuple(dict.fromkeys(study.settings.filters))
    # Every search can afford all of a narrow table, so the filters only put it in order.
    is_wide = len(study.features) > NARROW and not needs_no_race(study)
    return ("anova", "mutual-info", "pairwise", *["trees"] * is_wide)


def needs_no_race(study: Study) -> bool:
    """The user named a model that is searched by trees, which rank the features themselves."""
    named = study.settings.model or study.settings.estimator
    return bool(
        named and study.settings.is_auto and searches(study, _summary(named), 1)[0][0] == "boosted"
    )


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
    """The significant features, all that the family can afford, and a few sizes around."""
    widest = max(len(study.forced), min(widest, len(study.features)))
    sizes = [min(widest, max(significant, len(study.forced), 1))]
    if sizes[0] > NARROW:
        sizes.insert(0, max(sizes[0] // _RACE_STEP, len(study.forced)))
    while sizes[-1] < widest:
        sizes.append(sizes[-1] * _RACE_STEP)
    return (*dict.fromkeys(size for size in sizes if size * HEADROOM <= widest), widest)


def asked_sizes(study: Study, widest: int) -> tuple[int, ...]:
    """What the user's size settings need scored. The search itself never depends on them."""
    if study.settings.n_features is None and not study.settings.has_size_rule:
        return ()
    low, high = size_limits(study)
    return tuple(schedule(max(low, min(high, widest)), low, "auto"))


def searches(study: Study, model: ModelSummary, start: int) -> list[tuple[str, ModelSummary]]:
    """The default run's methods for a model on `start` features, each with its estimator."""
    estimator, shape = guide(study) or model, study.shape(study.rows(FINAL), features=start)
    helpers = study.family(estimator).searches(shape)
    if booster_of(build(estimator, shape, False, study.settings.objects)):
        helpers = [("boosted", None)]
    return [
        (method, _first_variant(helper, shape) if helper else estimator)
        for method, helper in helpers
    ]


def reach(study: Study, method: str, start: int) -> tuple[int, tuple[int, int]]:
    """How many screened features a search of the default run takes in, and its sizes."""
    low, count = max(1, len(study.forced)), len(study.features)
    if method_named(method).grows:
        return max(WIDE, HEADROOM * low), (low, max(low, min(count, DEPTH)))
    return max(start, low), (low, max(start, low))


def named_reach(study: Study, method: str, significant: int) -> tuple[int, tuple[int, int]]:
    """The same for a method that the user named."""
    (low, high), found = size_limits(study), method_named(method)
    if found.judges_all:
        return len(study.features), (low, high)
    bounded = high < len(study.features)
    pool = max(WIDE, significant) if found.scales else NARROW
    pool = study.settings.screen or max(pool, HEADROOM * (high if bounded else low))
    deepest = min(high, max(low, DEPTH)) if found.grows and not bounded else high
    return max(pool, low), (low, deepest)


def _constrainable(study: Study, models: list[ModelSummary]) -> list[ModelSummary]:
    if study.metric.n_classes > 2:
        raise SettingsError(
            "monotone needs amounts or two classes, to have a direction. Remove it."
        )
    if not (able := [model for model in models if can_be_constrained(study, model)]):
        raise SettingsError(
            f"The model {models[0].name!r} has no monotone constraints. Name one that has, such "
            "as boosting or lightgbm, or remove the setting monotone."
        )
    set_up(study, able[0], study.shape(study.rows(FINAL)))  # for its refusals
    return able


def _check(study: Study, model: ModelSummary, shape: Shape) -> None:
    setup = set_up(study, model, shape, probabilities=False)
    setup.follower().check()
    if shape.weighted and not weight_keys(final_step(setup.estimator)):
        raise SettingsError(
            f"The model {model.name!r} cannot learn from weights. Name another, or drop --weight."
        )


def _first_variant(name: str, shape: Shape) -> ModelSummary:
    return ModelSummary(name=name, params=family_of(ModelSummary(name=name)).grid(shape)[0])


def _summary(choice: ModelChoice) -> ModelSummary:
    return ModelSummary(name=choice.name, params=choice.params)
