"""GeneticSelector against sklearn-genetic-opt, at an equal number of evaluations.

Prints cross-validated scores, not times. The peer runs first with its default operators. Our
search may then score as many subsets as the peer did, on the same folds.
"""

import argparse
import random
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer, make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import scale
from sklearn_genetic import GAFeatureSelectionCV

from wrapsel import GeneticSelector

FOLDS = KFold(5, shuffle=True, random_state=0)


def problems(seed: int) -> Iterator[tuple[str, Any, str, Any, Any, int | None]]:
    X, y = make_regression(2000, 60, n_informative=12, noise=60, random_state=seed)
    yield "ridge, 2,000 x 60, at most 15", Ridge(), "r2", X, y, 15
    X, y = make_classification(2000, 60, n_informative=10, n_redundant=5, random_state=seed)
    yield "logistic, 2,000 x 60", LogisticRegression(), "roc_auc", X, y, None
    X, y = load_breast_cancer(return_X_y=True)
    yield "logistic, breast cancer", LogisticRegression(), "neg_log_loss", scale(X), y, None


def run_peer(
    model: Any, metric: str, X: Any, y: Any, seed: int, **settings: Any
) -> tuple[Any, int]:
    """The peer's choice, and how many subsets it cross-validated."""
    scorer, calls = get_scorer(metric), []

    def counting(*arguments: Any) -> float:
        calls.append(None)
        return scorer(*arguments)

    random.seed(seed)  # the peer takes no seed of its own
    np.random.seed(seed)
    peer = GAFeatureSelectionCV(model, cv=FOLDS, scoring=counting, verbose=False, **settings)
    return peer.fit(X, y).support_, len(calls) // FOLDS.n_splits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--population", type=int, default=50)
    parser.add_argument("--generations", type=int, default=20)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Problem | Seed | Evaluations | Peer: score (columns) | wrapsel: score (columns) |")
    print("|---|---|---|---|---|")
    for seed in range(options.seeds):
        for name, model, metric, X, y, cap in problems(seed):
            shared = {"population_size": options.population, "max_features": cap}
            theirs, count = run_peer(
                model, metric, X, y, seed, generations=options.generations, **shared
            )
            ours = GeneticSelector(model, scoring=metric, cv=FOLDS, random_state=seed, **shared)
            ours.set_params(generations=count, max_evaluations=count).fit(X, y)
            cells = [
                f"{cross_val_score(model, X[:, kept], y, scoring=metric, cv=FOLDS).mean():.4f} "
                f"({kept.sum()})"
                for kept in (theirs, ours.support_)
            ]
            print(f"| {name} | {seed} | {count} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
