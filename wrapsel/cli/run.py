"""`wrapsel run` and `wrapsel demo`."""

import logging
import os
import shlex
import tempfile
from argparse import Namespace
from pathlib import Path

from wrapsel.cli.arguments import settings_from
from wrapsel.cli.summary import print_summary
from wrapsel.cli.terminal import print_facts, print_json
from wrapsel.errors import DataError
from wrapsel.flows.temporary_server import prefect_api
from wrapsel.records.result import RunResult
from wrapsel.settings import Settings

_LOG = logging.getLogger("wrapsel")
_QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}


def run(arguments: Namespace) -> None:
    _retrain(settings_from(arguments), arguments.json)


def demo(arguments: Namespace) -> None:
    """Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian."""
    from sklearn.datasets import load_breast_cancer

    cancer = load_breast_cancer(as_frame=True)
    table = cancer.data.assign(diagnosis=cancer.target_names[cancer.target])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "breast-cancer.csv")
        table.to_csv(path, index=False)
        settings = settings_from(arguments, data=str(path), target="diagnosis", name="demo")
        _retrain(settings, arguments.json)
    if not arguments.json:
        command = ["wrapsel", "show", "--name", settings.model_name, "--store", settings.store]
        print_facts([("Next", shlex.join(command))])


def _retrain(settings: Settings, as_json: bool) -> None:
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    _LOG.info("Starting")
    try:
        with prefect_api() as wait_for_server:
            import wrapsel.data.checks.expectations  # noqa: F401  # slow, so it loads while the server does
            from wrapsel.flows.retraining import retrain

            wait_for_server()
            result = retrain(settings)
    except DataError as error:
        page = _refusal_page(settings, error)
        _LOG.info("The reasons below are also in %s", page)
        if as_json:
            refusal = {"status": "refused", "reason": str(error), "name": settings.model_name}
            print_json(refusal | {"report": page})
        raise
    if as_json:
        print_json(result)
    else:
        print_summary(RunResult.model_validate(result))


def _refusal_page(settings: Settings, error: DataError) -> str:
    """Outside the store, to which a refused run writes nothing."""
    from wrapsel.report.page import render_refusal

    with tempfile.NamedTemporaryFile(
        prefix="wrapsel-refused-", suffix=".html", delete=False
    ) as page:
        page.write(render_refusal(settings.model_name, settings.data, error.problems).encode())
    return page.name
