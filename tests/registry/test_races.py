import os

import pytest

from tests.registry.helpers import (
    NAME,
    ROWS,
    files_of,
    processes,
    publish,
    publish_in_step,
    statuses,
)
from wrapsel.registry.loading import load_with_manifest


def race(store, scores):
    """Publish from one process a score, loading the live model all the while."""
    context = processes()
    barrier, answers = context.Barrier(len(scores)), context.SimpleQueue()
    endpoint = os.environ["AWS_ENDPOINT_URL"]
    racers = [
        context.Process(target=publish_in_step, args=(endpoint, store, score, barrier, answers))
        for score in scores
    ]
    for racer in racers:
        racer.start()
    loaded = []
    while not loaded or any(racer.is_alive() for racer in racers):
        pipeline, manifest = load_with_manifest(NAME, store)
        assert pipeline.predict(ROWS)[0] == manifest.holdout.score
        loaded.append(manifest.holdout.score)
    assert [racer.exitcode for racer in racers] == [0] * len(scores)
    assert loaded == sorted(loaded)
    return [answers.get() for _ in scores]


def test_of_eight_racing_publishers_the_best_ends_live(registry, store):
    publish(registry, 0.0)
    answers = race(store, [3.0, 8.0, 1.0, 6.0, 2.0, 7.0, 4.0, 5.0])
    assert registry.live().holdout.score == 8.0
    assert sorted(statuses(registry)) == sorted([(0.0, "promoted"), *answers])
    line = registry.readable(registry.history()[::-1])
    assert [m.verdict.live_version for m in line] == [*(m.version for m in line[1:]), None]


@pytest.mark.parametrize(("score", "status"), [(2.0, "promoted"), (0.0, "rejected")])
def test_identical_racing_runs_leave_one_version(registry, store, score, status):
    publish(registry, 1.0)
    answers = sorted(answer for _, answer in race(store, [score] * 3))
    assert answers == [status, "unchanged", "unchanged"]
    assert statuses(registry) == [(1.0, "promoted"), (score, status)]
    assert len({entry.key.split("/")[1] for entry in files_of(store).entries("versions")}) == 2
