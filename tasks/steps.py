"""The steps of a run that happen once, as tasks that users' own flows can call too."""

from contextlib import suppress

from prefect import get_run_logger
from prefect.exceptions import MissingContextError

from wrapsel.release import progress, publishing, steps
from wrapsel.tasks.retries import step

open_store = step(steps.open_store)
read = step(steps.read)
read_arrival = step(steps.read_arrival)
find_same_run = step(publishing.find_same_run)
validate = step(steps.validate)
split = step(steps.split)
fit_final = step(publishing.fit_final)
fit_baseline = step(publishing.fit_baseline)
publish = step(publishing.publish)


def _tell_prefect(level: int, message: str) -> None:
    with suppress(MissingContextError):
        get_run_logger().log(level, "%s", message)


progress.listeners.append(_tell_prefect)
