"""Whether five seeds give one verdict on the same 600 rows, or leave it open.

python -m benchmarks.stability TABLES [--models linear tree]
"""

import argparse
import warnings
from pathlib import Path

from joblib import Parallel, delayed

import fitdoctor as fd
from benchmarks.score_treatment import cases


def verdicts(case, model):
    warnings.simplefilter("ignore")
    request = fd.Request(model, task="classification" if case.classify else "regression")
    return [
        fd.diagnose(request, case.X, case.y, n_jobs=1, random_state=s).verdict for s in range(5)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", default=["linear", "tree"])
    arguments = parser.parse_args()
    jobs = [(case, model) for case in cases(arguments.folder, (600,)) for model in arguments.models]
    found = Parallel(-1)(delayed(verdicts)(*job) for job in jobs)
    for (case, model), five in zip(jobs, found, strict=True):
        print(case.table, model, *five)
    steady = sum(len({*five} - {"inconclusive"}) <= 1 for five in found)
    left_open = sum(five.count("inconclusive") for five in found)
    print(
        f"{steady} of {len(found)} cases agree; {left_open} of {5 * len(found)} verdicts are open"
    )


if __name__ == "__main__":
    main()
