"""Walks elimination paths down their sizes, several folds at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from wrapsel.records.objective import FloatArray, Subset
from wrapsel.scoring.problem import Scorer
from wrapsel.scoring.refit import RefitScorer
from wrapsel.search.elimination import NoRankingError, Path
from wrapsel.selectors.base import Run


def descend_folds(run: Run, sizes: Sequence[int]) -> list[Path]:
    """Each fold's path, with its scores. A budget stops all of them at the same size."""
    paths = [new_path(run, fold) for fold in range(run.scorer.n_folds)]
    if not run.tracker.is_watched:
        paths = _each(run, _walk, [(path, sizes) for path in paths])
        failed = np.isnan([path.scores for path in paths]).any(axis=0)
        run.tracker.spend(len(sizes), int(failed.sum()))
        return paths
    for below in [*sizes[1:], None]:
        if not run.tracker.grant(1):
            break
        visits = _recalled_visits(run, paths, ranks=below is not None)
        run.tracker.spend(1, any(np.isnan(visit[0]) for visit in visits))
        for path, visit in zip(paths, visits, strict=True):
            _advance(path, visit, below)
    return paths


def new_path(run: Run, fold: int | None = None) -> Path:
    return Path([run.space.everything], fold, run.space.required)


def importances_on_all_rows(run: Run, path: Path) -> FloatArray:
    return _recalled_visits(run, [path], ranks=True)[0][1:]


def _recalled_visits(run: Run, paths: Sequence[Path], ranks: bool) -> list[FloatArray]:
    questions = [(path.subsets[-1], path.fold, ranks) for path in paths]
    if run.tracker.memory is None:
        return _each(run, _visit, questions)
    return run.tracker.memory.recall(
        questions, lambda new: _each(run, _visit, [questions[at] for at in new])
    )


def _visit(scorer: Scorer, subset: Subset, fold: int | None, ranks: bool) -> FloatArray:
    """A subset's score, then its importances. Asked in the other order, one fit serves both."""
    importances = scorer.importance(subset, fold) if ranks else np.empty(0)
    score = [np.nan] if fold is None else scorer.score([subset], folds=[fold])[0]
    return np.concatenate([score, importances])


def _advance(path: Path, visit: FloatArray, below: int | None) -> None:
    path.scores.append(visit[0])
    if below is not None:
        path.shrink(below, visit[1:])


def _walk(scorer: Scorer, path: Path, sizes: Sequence[int]) -> Path:
    if scorer.remembers_fits and path.fold is not None:
        for size in sizes[1:]:
            path.shrink(size, scorer.importance(path.subsets[-1], path.fold))
        path.scores = scorer.score(path.subsets, folds=[path.fold])[:, 0].tolist()
        return path
    for below in [*sizes[1:], None]:
        _advance(path, _visit(scorer, path.subsets[-1], path.fold, below is not None), below)
    return path


def _each(run: Run, work: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]) -> list[Any]:
    """Refits go to the workers. A fast scorer would spend longer on the journey."""
    scorer = run.scorer
    if not isinstance(scorer, RefitScorer) or run.tracker.workers == 1 or len(jobs) == 1:
        return [work(scorer, *job) for job in jobs]
    outcomes = Parallel(n_jobs=run.problem.n_jobs)(
        delayed(_in_worker)(work, scorer, job) for job in jobs
    )
    for outcome, error in outcomes:
        scorer.first_error = scorer.first_error or error
        if isinstance(outcome, NoRankingError):
            raise outcome
    return [outcome for outcome, _ in outcomes]


def _in_worker(work: Callable[..., Any], scorer: Scorer, job: tuple[Any, ...]) -> tuple[Any, Any]:
    """The outcome, and the cause of any failure, which would otherwise stay in the worker."""
    try:
        return work(scorer, *job), scorer.first_error
    except NoRankingError as error:
        return error, scorer.first_error
