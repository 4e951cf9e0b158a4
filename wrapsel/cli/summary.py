"""A version in a few lines."""

from wrapsel.cli.terminal import listed, print_facts
from wrapsel.records.result import RunResult


def print_summary(result: RunResult) -> None:
    left_out = [f"{name} ({reason})" for name, reason in result.excluded.items()]
    version = f"version {result.version}" if result.version else "(a dry run: nothing was stored)"
    print_facts(
        [
            (result.status.capitalize(), f"{result.name} {version}"),
            ("Why", result.reason),
            (
                "Columns",
                f"{len(result.features):,} of {result.columns:,}: {listed(result.features)}",
            ),
            ("Added", listed(result.added)),
            ("Dropped", listed(result.dropped)),
            ("Left out", listed(left_out)),
            ("Drifted", listed(result.drifted)),
            *(("Warning", warning) for warning in result.warnings),
            ("Model", f"{result.model}, columns chosen by {result.method}"),
            (
                "Holdout",
                f"{result.metric} {_scored(result.holdout_score, result.holdout_interval)}",
            ),
            ("All columns", f"{result.metric} {_scored(result.baseline_score, None)}"),
            ("Nested", f"{result.metric} {_scored(result.nested_score, result.nested_interval)}"),
            ("Report", f"{result.uri.rstrip('/')}/report.html" if result.uri else ""),
        ]
    )


def _scored(score: float | None, interval: tuple[float, float] | None) -> str:
    if score is None:
        return "undefined on these rows"
    digits = ",.0f" if abs(score) >= 1000 else "#.4g"
    reach = f" (95%: {interval[0]:{digits}} to {interval[1]:{digits}})" if interval else ""
    return f"{score:{digits}}{reach}"
