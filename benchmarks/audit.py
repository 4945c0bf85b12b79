"""Count the audit's findings on samples of tables in which nothing was planted.

python -m benchmarks.audit TABLES [--samples K]
"""

import argparse
import warnings
from pathlib import Path

import pandas as pd

from fitdoctor.problem.holdout import Holdout
from fitdoctor.study import open_study

CLAIMS = ("leak", "subject", "time", "wild_value", "gap_code", "oversampled")


def claims(sample):
    X, y = sample.drop(columns="target"), sample["target"]
    with open_study("linear", X, y, care="clean", test=Holdout(0.2, None), n_jobs=1) as study:
        return [one for one in study.findings() if one.kind in CLAIMS and not one.harmless]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, default=4)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for rows in (300, 2000):
        found = []
        for name in pd.read_csv(arguments.folder / "tables.csv")["name"]:
            table = pd.read_parquet(arguments.folder / f"{name}.parquet")
            for at in range(arguments.samples):
                found.append(claims(table[at * rows : (at + 1) * rows]))
                print(*(f"{name}: {one.message}\n" for one in found[-1]), sep="", end="")
        print(f"{rows} rows: {sum(map(bool, found))} of {len(found)} samples have a finding")


if __name__ == "__main__":
    main()
