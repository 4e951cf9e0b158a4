"""The default run on tables whose truth is known: a hidden XOR pair, and pure noise.

python -m benchmarks.known_truth [xor] [noise] [--workers N]
"""

import argparse

import numpy as np

from benchmarks.default_run import select
from wrapsel.data.reading.frames import table_from_frame
from wrapsel.release.gate.candidate import Candidate
from wrapsel.release.gate.skill import below_constant, within_chance
from wrapsel.release.publishing import fit_final
from wrapsel.run.workers import Workers
from wrapsel.settings import Settings


def xor(workers):
    found = exact = 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        X, pair = random.normal(size=(2000, 1002)), random.choice(1002, 2, replace=False)
        y = (X[:, pair[0]] > 0) ^ (X[:, pair[1]] > 0) ^ (random.random(2000) < 0.1)
        settings = Settings(data="xor", target="target", seed=seed)
        _, selection = select(table_from_frame(X, y), settings, workers, nested=False)
        truth = {f"x{at}" for at in pair}
        found += truth <= set(selection.features)
        exact += truth == set(selection.features)
    print(f"XOR pair among 1,000 noise columns: found in {found} of 10 seeds, alone in {exact}")


def noise(workers):
    nested, holdout, promoted = [], [], 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        table = table_from_frame(random.normal(size=(200, 2000)), random.permutation(200) % 2)
        training, selection = select(
            table, Settings(data="noise", target="target", seed=seed), workers
        )
        final = fit_final(training, selection)
        candidate = Candidate(training, selection, final.holdout)
        promoted += not (within_chance(candidate) or below_constant(candidate))
        nested.append(selection.nested.score)
        holdout.append(final.holdout.score(training.study.metric))
    print(
        f"Pure noise, 200 x 2,000, 20 seeds: nested AUC {np.mean(nested):.3f}, "
        f"holdout AUC {np.mean(holdout):.3f}, {promoted} promoted"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["xor", "noise"])
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    with Workers(arguments.workers) as workers:
        for case in arguments.cases:
            {"xor": xor, "noise": noise}[case](workers)


if __name__ == "__main__":
    main()
