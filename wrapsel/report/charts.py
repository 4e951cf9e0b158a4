"""What each chart draws. The templates turn it into SVG."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from wrapsel.records.details import Details, Mark, Regression, Trace
from wrapsel.records.manifest import Estimate, Manifest, Verdict
from wrapsel.report.axes import Axis, linear_axis, path, size_axis
from wrapsel.report.wording import counted

_BASES = {
    "new rows": "on {} new to both",
    "refitted": "fitted again, on {} held out",
    "recorded": "on its own unseen rows",
}


class Score(NamedTuple):
    """One line of the first screen's comparison."""

    label: str
    detail: str
    estimate: Estimate | None
    own: bool = False


@dataclass(frozen=True)
class Curves:
    """One panel for each route and model, on shared axes."""

    x: Axis
    y: Axis
    panels: list[list[Trace]]
    """The winning route's comes first."""

    @property
    def others(self) -> list[list[Trace]]:
        """The losing panels that have a curve to show."""
        return [traces for traces in self.panels[1:] if len(traces[0].marks) > 1]

    @property
    def lone(self) -> list[tuple[Trace, Mark]]:
        """The best point of each losing panel that was scored at one size only."""
        lone = [traces for traces in self.panels[1:] if len(traces[0].marks) == 1]
        best = [max(traces, key=lambda trace: trace.marks[0].score) for traces in lone]
        return [(trace, trace.marks[0]) for trace in best]

    def line(self, trace: Trace) -> str:
        return path(self.x, self.y, [(mark.size, mark.score) for mark in trace.marks])

    def band(self, trace: Trace) -> str:
        upper = [(mark.size, mark.score + mark.error) for mark in trace.marks]
        lower = [(mark.size, mark.score - mark.error) for mark in reversed(trace.marks)]
        return path(self.x, self.y, upper + lower)


def scores(manifest: Manifest) -> tuple[list[Score], Axis]:
    """The version beside all columns, the nested score and the version that it faced."""
    rows = counted(manifest.split.holdout_rows, "holdout row")
    kept, rival = counted(len(manifest.features), "column"), manifest.baseline_model
    baseline = f"same rows, {rival.name}" if rival else "same rows"
    lines = [
        Score("This version", f"{kept}, on {rows}", manifest.holdout, own=True),
        Score("All usable columns", baseline, manifest.baseline),
    ]
    if manifest.nested:
        lines.append(Score("Nested", "the whole search, from scratch", manifest.nested))
    if manifest.verdict:
        lines += _against_live(manifest.verdict)
    known = [line.estimate for line in lines if line.estimate]
    return lines, linear_axis(end for one in known for end in (one.low, one.score, one.high))


def curves(details: Details) -> Curves:
    panels: dict[tuple[str, str], list[Trace]] = {}
    for trace in sorted(details.traces, key=lambda trace: not trace.won):
        panels.setdefault((trace.route, trace.model), []).append(trace)
    drawn = [traces for traces in panels.values() if traces[0].won or len(traces[0].marks) > 1]
    marks = [details.chosen, *(mark for traces in drawn for one in traces for mark in one.marks)]
    ends = [mark.score + side * mark.error for mark in marks for side in (-1, 1)]
    return Curves(size_axis(mark.size for mark in marks), linear_axis(ends), [*panels.values()])


def residual_axes(regression: Regression) -> dict[str, Axis]:
    return {
        "amount": linear_axis(amount for pair in regression.sample for amount in pair),
        "predicted": linear_axis(predicted for predicted, _ in regression.sample),
        "residual": linear_axis([0, *(true - predicted for predicted, true in regression.sample)]),
        "bin": linear_axis(regression.edges, margin=0.01),
        "count": linear_axis([0, 1.05 * max(regression.counts)], margin=0),
    }


def _against_live(verdict: Verdict) -> Iterator[Score]:
    """The contest that decided."""
    faced = [contest for contest in verdict.contests if contest.version == verdict.live_version]
    for contest in faced[-1:]:
        rows = _BASES[contest.basis].format(counted(contest.rows, "row"))
        yield Score("Live model at the time", rows, _exact(contest.rival_score))
        yield Score("This version", "measured alike", _exact(contest.score), own=True)


def _exact(score: float) -> Estimate:
    return Estimate(score=score, low=score, high=score)
