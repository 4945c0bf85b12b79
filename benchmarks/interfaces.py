"""Every public function and command, with its defaults, on a small and a large table.

python -m benchmarks.interfaces [WORD]

With a word, only the rows whose name has it. Commands run in a fresh process each.
"""

import io
import subprocess
import sys
import tempfile
import time
from contextlib import chdir

import numpy as np
import pandas as pd

import fitdoctor as fd

SHAPES = ((500, 8), (100_000, 20))
COMMANDS = (
    "--help",
    "demo",
    "diagnose table.csv --target y --report report.html",
    "learning-curve table.csv --target y --model linear",
    "validation-curve table.csv --target y --model linear",
    "bias-variance table.csv --target y --model linear",
    "plan table.csv --target y --model linear --budget 20000 --row-cost 1 --cost x0=2 --cost x3=5",
    "forecast log.csv",
    "show saved.json",
)


def table(rows, columns):
    """Numbers with a curved truth, gaps in one of them, and two categories."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((rows, columns - 2)).round(4)).add_prefix("x")
    kind, town = rng.integers(4, size=rows), rng.integers(25, size=rows)
    y = rng.normal(fd.datasets.FRIEDMAN.truth(frame.to_numpy()) + kind + np.sin(town))
    frame["x5"] = frame["x5"].mask(rng.random(rows) < 0.1)
    return frame.assign(kind=[f"k{k}" for k in kind], town=[f"t{t}" for t in town], y=y.round(3))


def jobs(frame):
    X, y = frame.drop(columns="y"), frame["y"]
    sizes = np.geomspace(20, len(frame), 12).round()
    log = pd.DataFrame({"rows": sizes, "error": 1 + 5 / np.sqrt(sizes)})
    frame.to_csv("table.csv", index=False)
    log.to_csv("log.csv", index=False)
    saved = fd.diagnose("linear", X, y, time_budget=2).with_surface()
    saved.save("saved.json")
    prices = {"budget": 20_000, "row_cost": 1, "feature_costs": {"x0": 2, "x3": 5}}
    library = {"read_table": lambda: fd.read_table("table.csv")}
    for model in ("linear", "auto"):
        for function in (
            fd.diagnose,
            fd.learning_curve,
            fd.validation_curve,
            fd.surface,
            fd.bias_variance,
            fd.plan,
        ):
            more = prices if function is fd.plan else {}
            name = f'{function.__name__}("{model}")'
            library[name] = lambda f=function, m=model, more=more: str(f(m, X, y, **more))
    library |= {
        "fitted_curves": lambda: fd.fitted_curves(
            fd.PolynomialRegressor(), X[["x3"]], y, param_name="degree", param_range=[1, 3, 9]
        ),
        "forecast": lambda: str(fd.forecast(log["rows"], None, log["error"])),
        "load": lambda: fd.load("saved.json"),
        "to_html()": saved.to_html,
        "plot()": lambda: np.ravel(saved.plot())[0].figure.savefig(io.BytesIO()),
    }
    for command in COMMANDS:
        line = [sys.executable, "-m", "fitdoctor", *command.split()]
        name = f"fitdoctor {command.split()[0]}"
        library[name] = lambda line=line: subprocess.run(line, check=True, capture_output=True)
    return library


def main(word=""):
    seconds = {}
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for name, job in jobs(table(*shape)).items():
                if word in name:
                    started = time.perf_counter()
                    job()
                    seconds.setdefault(name, []).append(time.perf_counter() - started)
                    print(name, shape, f"{seconds[name][-1]:.2f}", file=sys.stderr)
    print("| Call |", *(f"{rows:,} x {columns} (s) |" for rows, columns in SHAPES))
    print("| --- " * (1 + len(SHAPES)) + "|")
    for name, each in seconds.items():
        print(
            f"| `{name}` |",
            *(f"{taken:.2g} |" if taken < 10 else f"{taken:.0f} |" for taken in each),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
