"""How a fast scorer declines a problem that it cannot honour in full."""

from typing import Any

from wrapsel.models.sklearn_private import check_parameters


class Unsupported(Exception):
    """The message is the reason that the refit scorer runs."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)


def require_parameters(estimator: Any, free: str, **fixed: tuple[Any, ...]) -> None:
    """Each parameter is named in `free`, or has one of its `fixed` values.

    A parameter that a later scikit-learn adds is in neither, so it is never silently ignored.
    """
    kind = type(estimator).__name__
    try:
        check_parameters(estimator)
    except ValueError as error:
        raise Unsupported(str(error)) from error
    for name, value in estimator.get_params(deep=False).items():
        honoured = name in free.split() or value in fixed.get(name, ())
        require(honoured, f"no fast scorer covers {kind}({name}={value!r})")
