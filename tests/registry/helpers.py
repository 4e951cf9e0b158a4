"""Small versions whose score, run key and predictions all follow from one number."""

import multiprocessing
import os
import signal
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import sklearn
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import Pipeline

from wrapsel.records.manifest import (
    Estimate,
    Manifest,
    ModelSummary,
    Source,
    SplitSummary,
    Verdict,
)
from wrapsel.records.profile import Profile
from wrapsel.records.schema import Column, Schema
from wrapsel.registry.registry import Registry
from wrapsel.storage.location import open_storage

NAME = "churn"
ROWS = pd.DataFrame({"x": [0.5, np.nan]})


def make_manifest(score=1.0, day=None, **fields):
    modified = datetime(2026, 1, day, tzinfo=UTC) if day else None
    defaults = {
        "name": NAME,
        "run_key": f"run-{score}",
        "data": Source(uri="table.csv", digest=f"data-{score}", modified=modified, rows=100),
        "settings": {},
        "libraries": {"scikit-learn": sklearn.__version__},
        "table_schema": Schema(
            columns={name: Column(kind="numeric") for name in "xy"}, target="y", task="regression"
        ),
        "split": SplitSummary(rule="random", train_rows=80, holdout_rows=20),
        "features": ("x",),
        "method": "forward",
        "model": ModelSummary(name="linear"),
        "metric": "r2",
        "holdout": Estimate(score=score, low=score, high=score),
        "baseline": None,
        "nested": None,
        "profile": Profile(rows=100, columns={}),
    }
    return Manifest(**defaults | fields)


def constant_pipeline(value):
    return Pipeline([("model", DummyRegressor())]).fit(ROWS, [value, value])


def better_than_live(score):
    def gate(live):
        if live is None:
            return Verdict(promote=True, reason="first")
        wins = score > live.holdout.score
        reason = f"{'better' if wins else 'worse'} than {live.holdout.score}"
        return Verdict(promote=wins, reason=reason, live_version=live.version)

    return gate


def publish(registry, score, meanwhile=None, dry_run=False, **fields):
    """Publish a model that predicts `score`. `meanwhile` runs after the gate's first verdict."""
    interruptions = [meanwhile] if meanwhile else []

    def render(manifest):
        if interruptions:
            interruptions.pop()()
        return {"report.html": f"{manifest.version}: {manifest.verdict.reason}".encode()}

    manifest, pipeline = make_manifest(score, **fields), constant_pipeline(score)
    files = {"rows.bin": b"fingerprints"}
    return registry.publish(
        manifest, pipeline, files, ROWS, better_than_live(score), render, dry_run
    )


def publish_all(registry, *scores):
    return [publish(registry, score).manifest.version for score in scores]


def statuses(registry):
    return [(info.score, info.status) for info in registry.versions()]


def files_of(store):
    return open_storage(f"{store}/{NAME}")


def intercept(patch, store, action, methods=("write", "swap")):
    """Call `action(key)` before each write, or each call of `methods`, on this kind of store."""
    kind = type(open_storage(store))
    for method in methods:
        original = getattr(kind, method)

        def intercepted(self, key, *arguments, original=original):
            action(key)
            return original(self, key, *arguments)

        patch(kind, method, intercepted)


def processes():
    """A source of real processes that share one import of scikit-learn."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "boto3", "wrapsel.registry.model_files"])
    return context


def publish_in_step(endpoint, store, score, barrier, answers):
    """Publish once every other process has had its verdict on the same live version."""
    os.environ["AWS_ENDPOINT_URL"] = endpoint
    answer = publish(Registry(store, NAME), score, meanwhile=lambda: barrier.wait(120))
    answers.put((score, answer.status))


def publish_until_killed(endpoint, store, score, writes):
    os.environ["AWS_ENDPOINT_URL"] = endpoint
    left = iter(range(writes, -1, -1))
    intercept(setattr, store, lambda _: next(left) or os.kill(os.getpid(), signal.SIGKILL))
    publish(Registry(store, NAME), score)
