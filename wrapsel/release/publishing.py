"""Fits the final pipelines, writes the manifest and publishes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from wrapsel.data.checks.drift import profile_table
from wrapsel.data.table import Table
from wrapsel.data.wild import clipped
from wrapsel.features.levels import MISSING
from wrapsel.models.tuning import as_published
from wrapsel.records.manifest import Manifest, ModelSummary, Source, SplitSummary
from wrapsel.records.store import Publication
from wrapsel.registry.publishing import same_run_reason
from wrapsel.registry.registry import Registry
from wrapsel.registry.trust import check_storable
from wrapsel.release.describing.details import describe
from wrapsel.release.earlier_search import search_file
from wrapsel.release.gate.candidate import Candidate
from wrapsel.release.gate.decision import Gate
from wrapsel.release.inspection import absent_columns
from wrapsel.release.known_rows import TRAINED_FILE, trained_file
from wrapsel.release.progress import announce
from wrapsel.release.provenance import libraries, run_key
from wrapsel.release.rival import DETAILS_FILE
from wrapsel.release.training import Training
from wrapsel.report.page import render_report
from wrapsel.run.selection import Selection
from wrapsel.run.setup import set_up
from wrapsel.run.significance import Tested, mean_estimate
from wrapsel.run.study import FINAL
from wrapsel.settings import Settings
from wrapsel.settings.catalogue import FAMILIES

_PROBE_ROWS = 24
_TRIAL_ROWS = 200
_TRIAL_COLUMNS = 50


@dataclass(frozen=True)
class Fitted:
    """A pipeline fitted on the training rows, with its one look at the holdout."""

    model: ModelSummary
    pipeline: Pipeline
    holdout: Tested


def check_publishable(training: Training, model: ModelSummary) -> None:
    """Fail before the search if the user's own estimator could not be stored and loaded."""
    if model.name not in FAMILIES:
        division, study = training.division, training.study
        # A pipeline that picks its own columns may need any of them.
        is_raw = set_up(study, model, study.shape(study.rows(FINAL))).intake.form == "frame"
        columns = study.columns if is_raw else study.columns[:_TRIAL_COLUMNS]
        rows = division.train[division.rule.take(division.train).sample(_TRIAL_ROWS, seed=0)]
        check_storable(training.fit(columns, model, rows), training.settings.trusted_types)


def find_same_run(registry: Registry, table: Table, settings: Settings) -> Publication | None:
    """The version that the same data, settings and code gave before."""
    run = registry.find_run(run_key(table.digest, settings))
    if run is None or not run.settled:
        return None
    reason, uri = same_run_reason(run.manifest), registry.uri(run.manifest.version)
    return Publication(status="unchanged", reason=reason, manifest=run.manifest, uri=uri)


def fit_final(training: Training, selection: Selection) -> Fitted:
    announce(f"Fitting {selection.model.name} on the {len(selection.features):,} chosen columns")
    training.check(selection.choice)
    return _fitted(training, selection.features, selection.model, portable=True)


def fit_baseline(training: Training, selection: Selection) -> Fitted:
    """Every usable column, on the same rows."""
    model = as_published(selection.baseline, training.settings)
    return _fitted(training, list(training.study.columns), model, portable=False)


def publish(
    training: Training,
    selection: Selection,
    final: Fitted,
    baseline: Fitted,
    seconds: Mapping[str, float],
) -> Publication:
    """Store the version, and make it live if it passes the gate. `seconds` times each stage."""
    announce("Checking the saved model, then the gate")
    settings, features = training.settings, selection.features
    registry = Registry(settings.store, settings.model_name)
    rows, pipeline = training.division.train, final.pipeline
    if settings.refit == "all":
        rows = training.division.rows
        pipeline = training.fit(features, final.model, rows, portable=True)
    details = describe(training, selection, final.pipeline, final.holdout, seconds)
    return registry.publish(
        _manifest(training, selection, final, baseline),
        pipeline,
        files={
            TRAINED_FILE: trained_file(training.table, training.division, rows, settings.group),
            DETAILS_FILE: details.model_dump_json().encode(),
            **search_file(selection),
        },
        probe=_synthetic_rows(
            clipped(training.table.frame[features].iloc[rows], training.inspection.wild),
            takes_blanks=final.model.name in FAMILIES,
        ),
        gate=Gate(Candidate(training, selection, final.holdout), registry),
        render=lambda manifest: {"report.html": render_report(manifest, details).encode()},
        dry_run=settings.dry_run,
        trusted_types=settings.trusted_types,
    )


def _fitted(training: Training, columns: list[str], model: ModelSummary, portable: bool) -> Fitted:
    pipeline = training.fit(columns, model, training.division.train, portable)
    return Fitted(model, pipeline, training.test(pipeline))


def _manifest(
    training: Training, selection: Selection, final: Fitted, baseline: Fitted
) -> Manifest:
    table, settings, division = training.table, training.settings, training.division
    metric, features = training.study.metric, selection.features
    return Manifest(
        name=settings.model_name,
        run_key=run_key(table.digest, settings),
        data=Source(
            uri=settings.data,
            digest=table.digest,
            modified=table.modified,
            rows=len(table.frame),
            dropped_rows=table.dropped_rows,
        ),
        settings=settings.model_dump(mode="json"),
        libraries=libraries(),
        table_schema=table.schema,
        split=SplitSummary(
            rule=split_name(training),
            train_rows=len(division.train),
            holdout_rows=len(division.holdout),
            identity=division.identity,
            group=settings.group,
        ),
        features=tuple(features),
        ranking=tuple(selection.ranking),
        excluded=training.inspection.excluded,
        absent=tuple(absent_columns(table, settings)),
        method=selection.choice.route,
        model=final.model,
        metric=metric.name,
        positive=training.labels[1] if metric.n_classes == 2 else None,
        holdout=mean_estimate(metric, [final.holdout]),
        baseline=mean_estimate(metric, [baseline.holdout]),
        baseline_model=baseline.model,
        nested=selection.nested,
        validation=training.inspection.validation,
        profile=profile_table(table.frame[features].iloc[division.train], len(table.frame)),
        drift=training.inspection.drift,
    )


def split_name(training: Training) -> str:
    roles = [role for role in ("time", "group") if role in training.settings.roles]
    default = "stratified" if training.study.metric.n_classes else "random"
    return f"by {' and '.join(roles)}" if roles else default


def _synthetic_rows(frame: pd.DataFrame, takes_blanks: bool) -> pd.DataFrame:
    """Rows that look like the table's without being any of them, some with missing values."""
    random = np.random.default_rng(0)
    columns = {}
    for name, column in frame.items():
        blank = (random.random(_PROBE_ROWS) < 0.05) & (takes_blanks or column.hasnans)
        if isinstance(column.dtype, pd.CategoricalDtype):
            common = column.value_counts().index[:10].to_numpy(dtype=object)
            cells = np.where(blank, MISSING, random.choice(common, _PROBE_ROWS))
            columns[name] = pd.Series(cells, dtype=object)
        else:
            cells = column.mean() + column.std() * random.standard_normal(_PROBE_ROWS)
            # A user's own pipeline may take the logarithm of a column that is never negative.
            cells = np.abs(cells) if column.min() >= 0 else cells
            columns[name] = pd.Series(np.where(blank, np.nan, cells))
    return pd.DataFrame(columns)
