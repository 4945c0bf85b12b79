"""Time `read_table` against `pandas.read_csv` on the same files, in alternation.

python -m benchmarks.reading [--rows 1000000] [--repeats 3] [--only numeric]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.tables import read_table


def numeric(rows: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(size=(rows, 10)).round(6)
    return pd.DataFrame(values).add_prefix("x")


def mixed(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "day": np.datetime64("2020-01-01") + rng.integers(0, 1500, rows).astype("m8[D]"),
            "city": rng.choice(["Zürich", "São Paulo", "Oslo", "Paris, Texas"], rows),
            "customer": np.char.add("c", rng.integers(0, 50_000, rows).astype(str)),
            "rooms": rng.integers(1, 9, rows),
            "area": np.where(rng.random(rows) < 0.05, np.nan, rng.uniform(20, 300, rows).round(1)),
            "score": rng.normal(size=rows).round(6),
            "price": rng.lognormal(12, 0.5, rows).round(2),
        }
    )


def cases(rows: int) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Each file's name, table and conventions. Only pandas is told the conventions."""
    yield "numeric", numeric(rows), {}
    yield "integers", (numeric(rows) * 100).astype(int), {}
    yield "mixed", mixed(rows), {}
    yield "european", mixed(rows), {"sep": ";", "decimal": ",", "encoding": "cp1252"}


def seconds(read: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    read()
    return time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", help="the name of one file")
    arguments = parser.parse_args()
    print(f"{'file':10}{'MB':>5}  {'clock':6}{'pandas':>8}{'fitdoctor':>11}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for name, frame, conventions in cases(arguments.rows):
            if arguments.only not in (None, name):
                continue
            path = Path(folder, f"{name}.csv")
            frame.to_csv(path, index=False, **conventions)
            readers = partial(pd.read_csv, path, **conventions), partial(read_table, path)
            runs = [[seconds(read) for read in readers] for _ in range(arguments.repeats)]
            size = path.stat().st_size / 1e6
            for clock, (theirs, ours) in zip(("wall", "CPU"), np.min(runs, axis=0).T, strict=True):
                times = f"{theirs:7.2f}s{ours:10.2f}s{ours / theirs:7.2f}"
                print(f"{name:10}{size:5.0f}  {clock:6}{times}", flush=True)


if __name__ == "__main__":
    main()
