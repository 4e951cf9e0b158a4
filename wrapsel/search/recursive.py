"""Recursive elimination as a search: on all rows, or first in each fold to score every size."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from wrapsel.records.objective import FloatArray, Subset
from wrapsel.scoring.fast.base import FastScorer, in_threads
from wrapsel.scoring.problem import Scorer
from wrapsel.scoring.refit import RefitScorer
from wrapsel.search.archive import Archive
from wrapsel.search.elimination import NoRankingError, Path, eliminate, schedule
from wrapsel.search.method import WIDE, Method, Search

Question = tuple[Subset, int | None, bool]
"""A subset, a fold, and whether importances are wanted beside its score."""
Curve = dict[int, FloatArray]


def rfe_search(search: Search, sizes: list[int] | None = None) -> Archive:
    """Nested subsets down to the smallest size. None of them is scored."""
    tracker = search.tracker

    def rank(path: Path) -> FloatArray | None:
        if not tracker.grant(1):
            return None
        importances = _importances(search, path)
        tracker.spend(1, int(np.isnan(importances).all()))
        return importances

    subsets = _on_all_rows(search, sizes or _sizes(search), rank)
    return Archive.of(subsets, [np.empty(0)] * len(subsets))


def rfecv_search(
    search: Search,
    sizes: list[int] | None = None,
    choose_size: Callable[[Curve], int] | None = None,
) -> Archive:
    """Each size has the scores of the folds' own subsets, and the subset of all rows.

    Below the size that `choose_size` gives, or the last one scored, all rows are not fitted again.
    """
    tracker, space, sizes = search.tracker, search.space, sizes or _sizes(search)
    if tracker.max_time:  # leave time for one more path, on all rows
        tracker.max_time *= tracker.n_folds / (tracker.n_folds + 1)
    try:
        paths = _in_folds(search, sizes)
    except NoRankingError:
        search.fail()
    scores = np.array([path.scores for path in paths]).T
    scored = zip(sizes, scores, strict=False)
    curve = {size: row for size, row in scored if not np.isnan(row).any()}
    if not curve:
        search.fail()
    curve = {size: row for size, row in curve.items() if size <= space.largest}
    last = choose_size(curve) if choose_size and curve else sizes[len(scores) - 1]
    subsets = _on_all_rows(
        search, sizes, lambda path: _importances(search, path) if len(path.subset) >= last else None
    )
    unscored = np.full((len(subsets) - len(scores), len(paths)), np.nan)
    archive = Archive.of(subsets, [*scores, *unscored])
    archive.fold_paths = [path.subsets[: len(scores)] for path in paths]
    return archive


RFE = Method(rfe_search, shrinks=True, scales=True)
RFECV = Method(rfecv_search, shrinks=True, scales=True)


def _sizes(search: Search) -> list[int]:
    """Single steps where fits are cheap."""
    count = search.space.n_features
    return schedule(count, search.space.smallest, "auto" if search.refits or count > WIDE else 1)


def _on_all_rows(
    search: Search, sizes: list[int], rank: Callable[[Path], FloatArray | None]
) -> list[Subset]:
    path = Path([search.space.everything], None, search.space.required)
    try:
        for size in eliminate([path], sizes, lambda: [rank(path)]):
            if size <= sizes[-1] and search.space.affords(path.subset):
                break
    except NoRankingError:
        search.fail()
    return path.subsets


def _importances(search: Search, path: Path) -> FloatArray:
    return _recalled(search, [(path.subset, None, True)])[0][1:]


def _in_folds(search: Search, sizes: list[int]) -> list[Path]:
    """Where a budget may end them early, the folds go in step."""
    tracker, space = search.tracker, search.space
    paths = [Path([space.everything], fold, space.required) for fold in range(tracker.n_folds)]
    if not tracker.is_watched:
        paths = _each(search, _alone, [(path, sizes) for path in paths])
        failed = np.isnan([path.scores for path in paths]).any(axis=0)
        tracker.spend(len(sizes), int(failed.sum()))
        return paths

    def visit(questions: list[Question]) -> list[FloatArray]:
        if not tracker.grant(1):
            return []
        answers = _recalled(search, questions)
        tracker.spend(1, any(np.isnan(answer[0]) for answer in answers))
        return answers

    _score_paths(paths, sizes, visit)
    return paths


def _alone(scorer: Scorer, path: Path, sizes: list[int]) -> Path:
    if not scorer.remembers_fits:
        _score_paths([path], sizes, lambda questions: [_answer(scorer, *questions[0])])
        return path
    for size in eliminate([path], sizes, lambda: [scorer.importance(path.subset, path.fold)]):
        if size == sizes[-1]:
            break
    path.scores = scorer.score(path.subsets, folds=[path.fold or 0])[:, 0].tolist()
    return path


def _score_paths(
    paths: list[Path], sizes: list[int], visit: Callable[[list[Question]], list[FloatArray]]
) -> None:
    """Until the last size, or until a visit brings no answers."""
    answers: list[FloatArray] = []
    for size in eliminate(paths, sizes, lambda: [answer[1:] for answer in answers]):
        answers[:] = visit([(path.subset, path.fold, size > sizes[-1]) for path in paths])
        for path, answer in zip(paths, answers, strict=False):
            path.scores.append(answer[0])
        if size == sizes[-1] or not answers:
            return


def _answer(scorer: Scorer, subset: Subset, fold: int | None, ranks: bool) -> FloatArray:
    """A subset's score, then its importances. Asked in the other order, one fit serves both."""
    importances = scorer.importance(subset, fold) if ranks else np.empty(0)
    score = [np.nan] if fold is None else scorer.score([subset], folds=[fold])[0]
    return np.concatenate([score, importances])


def _recalled(search: Search, questions: Sequence[Question]) -> list[FloatArray]:
    ask, memory = partial(_each, search, _answer), search.tracker.memory
    if memory is None:
        return ask(questions)
    return memory.recall(questions, lambda new: ask([questions[at] for at in new]))


def _each(search: Search, work: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]) -> list[Any]:
    """Refits go to the workers. A fast scorer, whose table is too dear to send, gets threads."""
    scorer, workers = search.scorer, search.tracker.workers
    if not isinstance(scorer, RefitScorer) or workers == 1 or len(jobs) == 1:
        threads = scorer.fold_workers if isinstance(scorer, FastScorer) else 1
        return in_threads(lambda job: work(scorer, *job), jobs, threads)
    outcomes = Parallel(scorer.problem.n_jobs)(delayed(_in_worker)(work, scorer, j) for j in jobs)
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
