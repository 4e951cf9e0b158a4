"""What the checks on a table found."""

from collections.abc import Sequence

from wrapsel.records.schema import Record


class Finding(Record):
    """One rule that a table breaks. The message names the cause and the remedy."""

    rule: str
    columns: tuple[str, ...] = ()
    message: str


class Validation(Record):
    """Problems stop the run; warnings are reported."""

    checks: int = 0
    problems: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()

    def adding(
        self, problems: Sequence[Finding] = (), warnings: Sequence[Finding] = ()
    ) -> "Validation":
        return Validation(
            checks=self.checks,
            problems=(*self.problems, *problems),
            warnings=(*self.warnings, *warnings),
        )
