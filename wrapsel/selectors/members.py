"""Fits any scikit-learn selector on behalf of another, with the metadata that it takes."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from wrapsel.errors import SettingsError
from wrapsel.models.parts import final_step, fresh
from wrapsel.scoring.learner import routing_for, weight_keys
from wrapsel.scoring.lineage import keeps_columns


def fit_member(selector: Any, X: Any, y: Any, groups: Any, weights: Any) -> Any:
    """A fitted clone. Groups or weights that it would need and cannot take are refused."""
    last = final_step(selector)
    params = {} if weights is None else dict.fromkeys(weight_keys(selector), weights)
    if weights is not None and not has_fit_parameter(last, "sample_weight"):
        raise _refusal(last, "sample_weight")
    if groups is not None and has_fit_parameter(last, "groups"):
        params[f"{selector.steps[-1][0]}__groups" if last is not selector else "groups"] = groups
    elif groups is not None and hasattr(last, "cv"):
        raise _refusal(last, "groups")
    with routing_for({}):
        return fresh(selector).fit(X, y, **params)


def support_of(fitted: Any) -> Any:
    """The mask of a selector, or of a pipeline that ends in one and keeps the columns in place."""
    last = final_step(fitted)
    if not hasattr(last, "get_support"):
        raise SettingsError(f"{type(last).__name__} is not a selector. Pass one with get_support.")
    if isinstance(fitted, Pipeline) and not all(keeps_columns(step) for step in fitted[:-1]):
        raise SettingsError(
            "A step before the selector may move or change columns, so its choice cannot be "
            "traced to X. Put that step inside the selector's estimator."
        )
    return last.get_support()


def _refusal(selector: Any, argument: str) -> SettingsError:
    return SettingsError(
        f"{type(selector).__name__} does not take {argument}, and would ignore it. "
        "Use wrapsel's selector of the same kind."
    )
