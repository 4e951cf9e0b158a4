"""A fitted selector in a few lines, for a notebook."""

from collections.abc import Mapping, Sequence

from wrapsel.report.templating import fill


def summary_html(
    *,
    features: Sequence[str],
    n_columns: int,
    excluded: Mapping[str, str],
    metric: str,
    model: str,
    nested_score: float | None = None,
    nested_interval: tuple[float, float] | None = None,
) -> str:
    """A fragment with no script or style sheet, so it takes on the notebook's theme."""
    return fill(
        "notebook.html",
        features=features,
        n_columns=n_columns,
        excluded=list(excluded.items()),
        metric=metric,
        model=model,
        score=nested_score,
        interval=nested_interval,
    )
