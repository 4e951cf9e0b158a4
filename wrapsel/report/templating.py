"""Fills the templates. Every value is escaped, so users' text stays text."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from wrapsel.report import wording

_FILTERS = (
    wording.clipped,
    wording.counted,
    wording.duration,
    wording.metric_name,
    wording.metric_scale,
    wording.number,
    wording.outcome_name,
    wording.step_text,
)


def fill(template: str, /, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("wrapsel.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {function.__name__: function for function in _FILTERS}
    environment.filters["grouped"] = "{:,}".format
    return environment
