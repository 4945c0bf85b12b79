"""CPU seconds of `diagnose("auto")` in one process, to compare two checkouts side by side.

OMP_NUM_THREADS=1 PYTHONPATH=CHECKOUT/src python -m benchmarks.auto AMES_FILE
"""

import sys
import time
import warnings

from sklearn.datasets import make_classification

import fitdoctor as fd
from benchmarks.interfaces import table


def tables(ames_file):
    ames, large = fd.read_table(ames_file), table(100_000, 20)
    yield "Ames", ames.drop(columns="SalePrice"), ames["SalePrice"]
    yield "100,000 x 20", large.drop(columns="y"), large["y"]
    many = {"n_informative": 12, "n_clusters_per_class": 1, "class_sep": 1.5, "random_state": 0}
    yield "2,000 x 20, 40 classes", *make_classification(2000, 20, n_classes=40, **many)


def main(ames_file):
    warnings.simplefilter("ignore")
    for name, X, y in tables(ames_file):
        request = fd.Request("auto", task="classification" if "classes" in name else None)
        started = time.process_time()
        found = fd.diagnose(request, X, y, n_jobs=1)
        seconds = time.process_time() - started
        print(f"{name}: {seconds:.1f} s, test error {found.test}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
