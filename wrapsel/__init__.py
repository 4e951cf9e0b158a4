"""Fast, leak-free wrapper feature selection for retraining pipelines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wrapsel.registry.loading import load
    from wrapsel.selectors.auto import AutoSelector
    from wrapsel.selectors.consensus import ConsensusSelector
    from wrapsel.selectors.elimination import RFE, RFECV
    from wrapsel.selectors.exhaustive import ExhaustiveSelector
    from wrapsel.selectors.filter import FilterSelector
    from wrapsel.selectors.genetic import GeneticSelector
    from wrapsel.selectors.relevance import AllRelevantSelector
    from wrapsel.selectors.sequential import SequentialFeatureSelector
    from wrapsel.selectors.stability import selection_stability
    from wrapsel.selectors.stepwise import StepwiseSelector

# Names load on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "AllRelevantSelector": "selectors.relevance",
    "AutoSelector": "selectors.auto",
    "ConsensusSelector": "selectors.consensus",
    "ExhaustiveSelector": "selectors.exhaustive",
    "FilterSelector": "selectors.filter",
    "GeneticSelector": "selectors.genetic",
    "RFE": "selectors.elimination",
    "RFECV": "selectors.elimination",
    "SequentialFeatureSelector": "selectors.sequential",
    "StepwiseSelector": "selectors.stepwise",
    "load": "registry.loading",
    "selection_stability": "selectors.stability",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wrapsel' has no attribute {name!r}")
    return getattr(import_module(f"wrapsel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
