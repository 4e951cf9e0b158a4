"""Regret of the gate over 24 nightly releases, and what it does with one damaged night.

python -m benchmarks.gate [HISTORY ...] [--policy gate always] [--first-seed N] [--no-damage]

Regret is the true score of the best version stored so far, less that of the live one.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import get_scorer

import wrapsel
from benchmarks.histories import DAMAGE, HISTORIES, NIGHTS
from benchmarks.markdown import print_header, print_row
from wrapsel.errors import DataError
from wrapsel.registry.registry import Registry
from wrapsel.release.sequence import Retraining
from wrapsel.settings import Settings

_SEEDS = 5
_DAMAGED_NIGHT = 15
_CHEAP = {"target": "y", "name": "m", "method": "forward", "estimator": "linear", "workers": 1}


def retrain(frame, store, settings):
    """One night's status."""
    frame.to_csv(data := store.with_suffix(".csv"), index=False)
    settings = Settings(data=str(data), store=str(store), **_CHEAP, **settings)
    try:
        return Retraining(settings).run().status
    except DataError:
        return "stopped"


def play(name, seed, policy, damage):
    """Each night's regret and true live score, and a count of what happened."""
    history, models, regrets, scores, counts = HISTORIES[name], {}, [], [], Counter()
    scorer = get_scorer("r2" if history.amounts else "roc_auc")
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "store"
        registry = Registry(store, "m")
        for night in range(NIGHTS):
            if damage and night == _DAMAGED_NIGHT:
                counts += _damaged(history, seed, store)
            counts[retrain(history.table(night, seed), store, history.settings)] += 1
            versions = [info.version for info in registry.versions()]
            if policy == "always":
                registry.promote(versions[-1])
            models |= {one: wrapsel.load("m", store, one) for one in versions if one not in models}
            fresh = history.fresh(night, seed)
            true = {
                version: scorer(model, fresh[model.feature_names_in_], fresh["y"])
                for version, model in models.items()
            }
            live = registry.live()
            scores.append(true[live.version] if live else 0.0 if history.amounts else 0.5)
            regrets.append(max(true.values()) - scores[-1])
    return np.mean(regrets), np.mean(scores), counts


def _damaged(history, seed, store):
    """Each kind of damage on a copy of the store, and then a clean night."""
    counts = Counter()
    for kind, damage in {"none": lambda frame, _: frame, **DAMAGE}.items():
        copy = shutil.copytree(store, store.with_name(kind))
        frame = damage(history.table(_DAMAGED_NIGHT, seed), np.random.default_rng(seed))
        status = retrain(frame, copy, history.settings)
        after = retrain(history.table(_DAMAGED_NIGHT + 1, seed), copy, history.settings)
        if kind == "none":
            counts["undamaged"] += after == "promoted"
        else:
            counts.update(damaged=1, let_in=status == "promoted", recovered=after == "promoted")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", nargs="*", default=list(HISTORIES))
    parser.add_argument("--policy", nargs="+", default=["gate", "always"])
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--damage", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--workers", type=int, default=-1)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + _SEEDS)
    print_header(
        *("History", "Policy", "Mean regret", "Worst seed", "Live score", "Rejected", "Stopped"),
        *("Damage live", "Next night live", "The same, undamaged"),
    )
    for policy in arguments.policy:
        damage = arguments.damage and policy == "gate"
        for name in arguments.histories:
            plays = (delayed(play)(name, seed, policy, damage) for seed in seeds)
            regrets, scores, counts = zip(*Parallel(arguments.workers)(plays), strict=True)
            total = sum(counts, Counter())
            harm = [f"{total[key]} of {total['damaged']}" for key in ("let_in", "recovered")]
            print_row(
                name,
                policy,
                *(f"{figure:.4f}" for figure in (np.mean(regrets), max(regrets), np.mean(scores))),
                total["rejected"] if policy == "gate" else "",
                total["stopped"],
                *([*harm, f"{total['undamaged']} of {_SEEDS}"] if damage else [""] * 3),
            )


if __name__ == "__main__":
    main()
