"""The search for trees against its peers, judged on outside rows by one fixed LightGBM.

python -m benchmarks.boosted [TABLE ...] [--splits 3] [--cache DIR] [--skip SIDE:TABLE ...]
"""

import argparse
import warnings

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


def ours(task):
    """One fit gives every size. The peers know no guards, so these are off."""
    X = task.X if task.time is None else task.X.assign(time=task.time.astype(float))
    selector = AutoSelector(
        model="boosting",
        nested=False,
        allow=list(task.X),
        time=None if task.time is None else "time",
    ).fit(X, task.y, groups=task.groups)
    return {size: selector.subset(size) for size in (*peers.SIZES, *task.wider_sizes)}


def racing(task):
    """The same call as scikit-learn's forward search."""
    selector = SequentialFeatureSelector(
        peers.booster(task, 100, 0.1),
        n_features_to_select=8,
        scoring=task.metric,
        cv=task.folds(),
        racing=True,
    )
    return {8: list(selector.fit(task.numbers(), task.y).get_feature_names_out())}


def peer_run(side, name, split):
    return peers.timed(getattr(peers, side), peers.task_of(name, split))


def judged(name, split, columns):
    return peers.judge(peers.task_of(name, split), columns)


def measure(name, split, sides, task, run, judge):
    """`run` and `judge` stand for the two functions above, perhaps with a cache."""
    found = {side: run(side, name, split) for side in sides} | {"ours": peers.timed(ours, task)}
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
        if size in subsets and not (is_wider and side in (*FEW, "racing"))
    ]


def report(runs):
    real = ~runs["table"].isin(MADE)
    parts = {"all": runs, "without Madelon and GAMETES": runs[real]}
    parts |= {
        f"of those, {half}": runs[real & runs["table"].isin(names)]
        for half, names in HALVES.items()
    }
    print_header(
        "Against", "Tables", "Count", "Lead", "Standard error", "Lead at wider sizes", "Sooner"
    )
    for peer in PEERS:
        for label, part in parts.items():
            own = part[part["side"] == ("racing" if peer == "forward" else "ours")]
            both = own.merge(part[part["side"] == peer], on=["table", "split", "size", "is_wider"])
            if len(both):
                leads = (
                    (both["score_x"] - both["score_y"])
                    .groupby([both["is_wider"], both["table"]])
                    .mean()
                )
                ratio = (
                    (both["seconds_y"] / both["seconds_x"]).groupby(both["table"]).median().median()
                )
                wider = f"{leads[1].mean():+.4f}" if peer not in FEW else ""
                print_row(
                    peer,
                    label,
                    len(leads[0]),
                    f"{leads[0].mean():+.4f}",
                    f"{leads[0].sem():.4f}",
                    wider,
                    f"{ratio:.3g}x",
                )
    print_header("Tables", "Stability of ours", "Of gain")
    for label, part in parts.items():
        masks = part[part["is_wider"] == 0].groupby(["side", "table", "size"])["mask"]
        index = masks.apply(lambda each: stability_index(np.array(each.tolist()))[0])
        print_row(label, *(f"{index[side].mean():.3f}" for side in ("ours", "gain")))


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
        ours(peers.task_of("attrition", 0))  # compiles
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
