"""`wrapsel run` and `wrapsel demo`."""

import logging
import os
import tempfile
from argparse import Namespace

from wrapsel.cli.arguments import settings_from
from wrapsel.cli.summary import print_summary
from wrapsel.cli.terminal import print_command, print_json
from wrapsel.errors import DataError
from wrapsel.flows.temporary_server import prefect_api
from wrapsel.records.result import RunResult
from wrapsel.registry.catalog import Catalog
from wrapsel.settings import Settings

_LOG = logging.getLogger("wrapsel")
_DEMO_FILE = "breast-cancer.csv"
_QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}


def run(arguments: Namespace) -> None:
    _retrain(settings_from(arguments), arguments.json)


def demo(arguments: Namespace) -> None:
    """Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian."""
    from sklearn.datasets import load_breast_cancer

    cancer = load_breast_cancer(as_frame=True)
    table = cancer.data.assign(diagnosis=cancer.target_names[cancer.target])
    settings = settings_from(arguments, data=_DEMO_FILE, target="diagnosis", name="demo")
    # Beside the model, so that the report's command and `predict` have a table to run on.
    folder = Catalog(settings.store, settings.model_name).storage
    folder.write(_DEMO_FILE, table.to_csv(index=False).encode())
    data = folder.uri(_DEMO_FILE)
    _retrain(settings.model_copy(update={"data": data}), arguments.json)
    if not arguments.json:
        model = ["--name", settings.model_name, "--store", settings.store]
        print_command("Next", ["wrapsel", "predict", data, *model])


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
