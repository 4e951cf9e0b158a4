"""The report of a version, and of a refused run: one HTML page that needs no network."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from wrapsel.records.details import Details
from wrapsel.records.manifest import Manifest
from wrapsel.report import charts
from wrapsel.report.axes import linear_axis, path
from wrapsel.report.columns import column_table
from wrapsel.report.repeat import recipe
from wrapsel.report.templating import fill


def render_report(manifest: Manifest, details: Details) -> str:
    """Every list on the page is bounded, so it stays under 2 MB for any table."""
    scores, score_axis = charts.scores(manifest)
    return fill(
        "report.html",
        manifest=manifest,
        details=details,
        verdict=manifest.verdict,
        metric=manifest.metric,
        source=PurePath(manifest.data.uri).name,
        scores=scores,
        score_axis=score_axis,
        outcomes=Counter(fate.outcome for fate in details.fates),
        curves=charts.curves(details),
        table=column_table(details.fates),
        rate_axis=linear_axis([0, 1], margin=0),
        residual_axes=details.regression and charts.residual_axes(details.regression),
        path=path,
        recipe=recipe(manifest),
    )


def render_refusal(name: str, data_uri: str, problems: Sequence[str]) -> str:
    """The page for a run that stopped at the checks."""
    return fill("refusal.html", name=name, data_uri=data_uri, problems=problems)
