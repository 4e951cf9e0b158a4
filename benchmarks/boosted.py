"""The search for trees against its peers, judged on outside rows by one fixed LightGBM.

python -m benchmarks.boosted [TABLE ...] [--splits 3] [--cache DIR] [--skip SIDE:TABLE ...]
"""

import argparse
import warnings
from itertools import product

import numpy as np
import pandas as pd
from joblib import Memory
from threadpoolctl import threadpool_limits

from benchmarks import tree_peers as peers
from benchmarks.choices import HALVES
from benchmarks.markdown import print_header, print_row
from wrapsel import AutoSelector, SequentialFeatureSelector
from wrapsel.search.stability import stability_index

TABLES = [
    *("ames", "arcene", "attrition", "bank", "blog_feedback", "colon", "diabetes130", "gametes"),
    *("hepatic_injury", "hotel_rates", "infarction", "isolet", "lending_club", "madelon", "musk"),
    *("parkinsons", "polish_bankruptcy", "process_yield", "stackoverflow", "telco"),
]
MADE = ("madelon", "gametes")
# The slowest peers run on a few tables.
FEW = {
    "probatus": ("telco", "bank", "hotel_rates", "ames", "polish_bankruptcy"),
    "forward": ("hotel_rates", "ames", "polish_bankruptcy"),
}
PEERS = ("forest", "gain", "catboost", *FEW)


def auto(task):
    """One fit gives every size. The peers know no guards, so these are off."""
    X = task.X if task.time is None else task.X.assign(time=task.time.astype(float))
    selector = AutoSelector(
        model="boosting",
        nested=False,
        allow=list(task.X),
        time=None if task.time is None else "time",
    ).fit(X, task.y, groups=task.groups)
    return {size: selector.subset(size) for size in (*peers.SIZES, *task.wider_sizes)}


def _raced(task, X, size):
    model, cv = peers.booster(task, 100, 0.1), task.folds() if task.groups is None else 5
    selector = SequentialFeatureSelector(
        model, n_features_to_select=size, scoring=task.metric, cv=cv, racing=True
    )
    found = selector.fit(X, task.y, groups=task.groups).subsets_
    return {it: list(found[it]["feature_names"]) for it in peers.SIZES if it <= size}


def search(task):
    """The search alone, which is all that the peers do. It has no guards and fits no pipeline."""
    return _raced(task, task.X, max(peers.SIZES))


def racing(task):
    """The same call as scikit-learn's forward search."""
    return _raced(task, task.numbers(), 8)


def peer_run(side, name, split):
    return peers.timed(getattr(peers, side), peers.task_of(name, split))


def judged(name, split, columns):
    return peers.judge(peers.task_of(name, split), columns)


def measure(name, split, sides, task, run, judge):
    """`run` and `judge` stand for the two functions above, perhaps with a cache."""
    found = {side: run(side, name, split) for side in sides} | {
        it.__name__: peers.timed(it, task) for it in (auto, search)
    }
    if "forward" in sides:
        found["racing"] = peers.timed(racing, task)
    return [
        {
            "table": name,
            "split": split,
            "side": side,
            "size": size,
            "is_wider": is_wider,
            "seconds": seconds,
            "score": judge(name, split, [it for it in task.X if it in subsets[size]]),
            "mask": task.X.columns.isin(subsets[size]),
        }
        for side, (subsets, seconds) in found.items()
        for is_wider, sizes in enumerate((peers.SIZES, task.wider_sizes))
        for size in sizes
        if size in subsets and not (is_wider and side in (*FEW, "racing", "search"))
    ]


def _stability(masks):
    """Only where every split has the same columns."""
    is_comparable = len(masks) > 1 and masks.map(len).nunique() == 1
    return stability_index(np.array(masks.tolist()))[0] if is_comparable else np.nan


def report(runs):
    real = ~runs["table"].isin(MADE)
    parts = {"all": runs, "without Madelon and GAMETES": runs[real]}
    parts |= {
        f"of those, {half}": runs[real & runs["table"].isin(names)]
        for half, names in HALVES.items()
    }
    print_header(
        "Ours", "Against", "Tables", "Count", "Lead", "Standard error", "At wider sizes", "Sooner"
    )
    pairs = [(side, peer) for side in ("auto", "search") for peer in PEERS[:-1]]
    for (side, peer), (label, part) in product([*pairs, ("racing", "forward")], parts.items()):
        keys = ["table", "split", "size", "is_wider"]
        both = part[part["side"] == side].merge(part[part["side"] == peer], on=keys)
        if len(both):
            leads = (
                (both["score_x"] - both["score_y"])
                .groupby([both["is_wider"], both["table"]])
                .mean()
            )
            ratio = (both["seconds_y"] / both["seconds_x"]).groupby(both["table"]).median().median()
            wider = f"{leads[1].mean():+.4f}" if both["is_wider"].any() else ""
            figures = f"{leads[0].mean():+.4f}", f"{leads[0].sem():.4f}", wider, f"{ratio:.3g}x"
            print_row(side, peer, label, len(leads[0]), *figures)
    print_header("Tables", "Stability of auto", "Of search", "Of gain")
    for label, part in parts.items():
        masks = part[part["is_wider"] == 0].groupby(["side", "table", "size"])["mask"]
        index = masks.apply(_stability)
        print_row(label, *(f"{index[side].mean():.3f}" for side in ("auto", "search", "gain")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--cache", help="a folder that keeps the peers' results between runs")
    parser.add_argument("--skip", nargs="*", default=[], metavar="SIDE:TABLE")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    run, judge = map(Memory(arguments.cache, verbose=0).cache, (peer_run, judged))
    rows = []
    with threadpool_limits(1):
        auto(peers.task_of("attrition", 0))  # compiles
        for name in arguments.tables:
            sides = [
                it
                for it in PEERS
                if name in FEW.get(it, [name]) and f"{it}:{name}" not in arguments.skip
            ]
            for split in range(arguments.splits):
                rows += measure(name, split, sides, peers.task_of(name, split), run, judge)
    report(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
