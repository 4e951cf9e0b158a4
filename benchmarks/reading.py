"""Reading and validating a long and a wide CSV file, against `pandas.read_csv` alone.

python -m benchmarks.reading [--shape ROWSxCOLUMNS ...] [--repeats N]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from wrapsel.data.checks.validation import validate
from wrapsel.data.reading.reader import read_table
from wrapsel.settings import Settings

BLOCK_CELLS = 1_000_000


def write_table(path, rows, columns):
    """Normal values with six decimals, and a binary target that follows the first column."""
    random = np.random.default_rng(0)
    step = max(1, BLOCK_CELLS // columns)
    with path.open("w") as stream:
        stream.write(",".join([*(f"x{n}" for n in range(columns)), "target"]) + "\n")
        for start in range(0, rows, step):
            values = random.normal(size=(min(step, rows - start), columns))
            target = values[:, 0] + random.normal(size=len(values)) > 0
            np.savetxt(stream, np.c_[values, target], ["%.6f"] * columns + ["%d"], ",")


def seconds(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def measure(path):
    """Seconds for pandas, for reading and for validating."""
    settings = Settings(data=str(path), target="target")
    baseline = seconds(pd.read_csv, path)[0]
    reading, table = seconds(read_table, settings)
    return baseline, reading, seconds(validate, table, settings)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shape", nargs="+", default=["1000000x100", "200x20000"])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Rows x columns | pandas.read_csv | Read | Validate | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        write_table(path, 100, 5)
        measure(path)  # imports are start-up, not reading
        for shape in options.shape:
            write_table(path, *map(int, shape.split("x")))
            runs = [measure(path) for _ in range(options.repeats)]
            baseline, reading, checking = np.median(runs, axis=0)
            ratio = (reading + checking) / baseline
            print(
                f"| {shape} | {baseline:.2f} s | {reading:.2f} s | {checking:.2f} s | {ratio:.2f} |"
            )


if __name__ == "__main__":
    main()
