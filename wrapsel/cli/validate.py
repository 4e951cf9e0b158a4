"""`wrapsel validate`."""

from argparse import Namespace
from collections import Counter
from typing import Any

from wrapsel.cli.arguments import settings_from
from wrapsel.cli.terminal import listed, print_facts, print_json
from wrapsel.data.reading.reader import read_table
from wrapsel.errors import DataError, RefusedError
from wrapsel.release.inspection import inspect


def validate(arguments: Namespace) -> None:
    settings = settings_from(arguments)
    found: dict[str, Any] = {"rows": None, "task": None, "columns": {}, "excluded": {}}
    try:
        table = read_table(settings)
        kinds = {name: column.kind for name, column in table.schema.columns.items()}
        found |= {"rows": len(table.frame), "task": table.schema.task, "columns": kinds}
        found |= {"dropped_rows": table.dropped_rows}
        inspection = inspect(table, settings)
        warnings = [warning.message for warning in inspection.validation.warnings]
        found |= {"excluded": inspection.excluded, "warnings": warnings}
        problems = [problem.message for problem in inspection.validation.problems]
    except DataError as error:
        problems = error.problems
    if arguments.json:
        print_json({"ok": not problems, **found, "problems": problems})
    elif not problems:
        _print_found(found)
    if problems:
        raise RefusedError(problems)


def _print_found(found: dict[str, Any]) -> None:
    kinds = Counter(found["columns"].values())
    dropped = f", and {found['dropped_rows']:,} without a target" if found["dropped_rows"] else ""
    print_facts(
        [
            ("Passed", f"a table for {found['task']}"),
            ("Rows", f"{found['rows']:,}{dropped}"),
            ("Columns", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())),
            ("Left out", listed([f"{name} ({why})" for name, why in found["excluded"].items()])),
            *(("Warning", warning) for warning in found["warnings"]),
        ]
    )
