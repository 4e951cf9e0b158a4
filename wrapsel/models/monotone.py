"""Monotone constraints, whatever a model calls them."""

from collections.abc import Mapping
from typing import Any

from wrapsel.models.boosters import assign, booster_of, stated
from wrapsel.models.origin import Origin, parsed
from wrapsel.models.parts import children, final_step, own_params


def holders(estimator: Any) -> list[Any]:
    """The models inside it that would take the constraints. Empty if any of them cannot."""
    last = final_step(estimator)
    if _names(last):
        return [last]
    inner = [holders(child) for _, child in children(last) if hasattr(child, "predict")]
    return [holder for found in inner for holder in found] if all(inner) else []


def is_constrained(part: Any) -> bool:
    return bool(stated(part, _names(part)))


def constraints_of(part: Any, origin: Origin) -> dict[int, int]:
    """By position, for a model that takes the origin's columns as they are."""
    given = stated(part, _names(part)).items()
    found = (origin.each(parsed(one), f"{type(part).__name__}'s {name}") for name, one in given)
    return {at: int(sign) for each in found for at, sign in each.items() if sign}


def constrain(part: Any, signs: Mapping[Any, int]) -> None:
    """In place of its own constraints."""
    assign(part, dict.fromkeys(stated(part, _names(part))) | {_names(part)[0]: dict(signs)})


def _names(part: Any) -> tuple[str, ...]:
    if booster := booster_of(part):
        return booster.monotone
    return tuple(own_params(part).keys() & {"monotonic_cst", "monotone_constraints"})
