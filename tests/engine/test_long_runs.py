"""Caches, budgets, dying workers and clusters, with real processes on this machine."""

import importlib
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor
from spies import HERE, Line, is_running, logged, wait_until

import fitdoctor as fd
from fitdoctor.engine.cache import CacheWarning
from fitdoctor.engine.grid import Grid

X, y = fd.datasets.FRIEDMAN.sample(200)
SIZES = [10, 20, 40, 80, 160]
CELLS = 5 * len(SIZES)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="looks processes up in /proc")


@pytest.fixture(autouse=True)
def workers_find_the_spies(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(HERE))


def curve(model, X=X, y=y, **options):
    return fd.learning_curve(model, X, y, **({"train_sizes": SIZES, "n_jobs": 1} | options))


def start_curve(folder, n_jobs, pause=0.05):
    program = (
        "import fitdoctor as fd, spies\n"
        f"model = spies.Line(log={str(folder / 'log')!r}, pause={pause})\n"
        "try:\n"
        "    fd.learning_curve(model, *fd.datasets.FRIEDMAN.sample(200),\n"
        f"        train_sizes={SIZES}, n_jobs={n_jobs}, cache={str(folder)!r})\n"
        "except fd.Interrupted as stop:\n"
        f"    stop.partial.save({str(folder / 'partial.json')!r})\n"
    )
    return subprocess.Popen(
        [sys.executable, "-c", program], start_new_session=True, stderr=subprocess.PIPE
    )


def stored(folder):
    with sqlite3.connect(folder / "cells.sqlite") as database:
        return database.execute("SELECT count(*) FROM cells").fetchone()[0]


def test_workers_give_the_serial_numbers(tmp_path):
    parallel = curve(Line(log=tmp_path / "log"), n_jobs=2)
    assert os.getpid() not in dict(logged(tmp_path / "log"))
    np.testing.assert_array_equal(parallel.validation_scores, curve(Line()).validation_scores)


def test_a_diagnosis_is_the_same_serial_parallel_and_resumed(tmp_path):
    def diagnose(**options):
        return fd.diagnose(Line(log=str(tmp_path / "log")), X, y, **options).to_dict()

    serial = diagnose(n_jobs=1)
    assert diagnose(n_jobs=2, cache=tmp_path) == serial
    fits = len(logged(tmp_path / "log"))
    assert diagnose(n_jobs=1, cache=tmp_path) == serial
    assert len(logged(tmp_path / "log")) == fits


@linux_only
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_killed_run_redoes_only_the_cells_in_flight(tmp_path, n_jobs):
    rng, kills = np.random.default_rng(n_jobs), 2
    for _ in range(kills):
        goal = len(logged(tmp_path / "log")) + rng.integers(2, 6)
        run = start_curve(tmp_path, n_jobs)
        wait_until(lambda goal=goal: len(logged(tmp_path / "log")) >= goal)
        time.sleep(rng.uniform(0, 0.05))
        os.killpg(run.pid, signal.SIGKILL)
        run.communicate()
    before, kept = len(logged(tmp_path / "log")), stored(tmp_path)
    assert 0 < kept < CELLS
    assert before - kept <= kills * 2 * n_jobs
    resumed = curve(Line(log=str(tmp_path / "log"), pause=0.05), cache=tmp_path)
    assert len(logged(tmp_path / "log")) - before == CELLS - kept
    np.testing.assert_array_equal(resumed.validation_scores, curve(Line()).validation_scores)


@linux_only
def test_ctrl_c_leaves_no_workers_and_keeps_what_is_known(tmp_path):
    run = start_curve(tmp_path, 2, pause=0.3)
    wait_until(lambda: len(logged(tmp_path / "log")) >= 6)
    os.killpg(run.pid, signal.SIGINT)
    assert b"Traceback" not in run.communicate(timeout=60)[1]
    wait_until(lambda: not any(is_running(pid) for pid, _ in logged(tmp_path / "log")))
    partial = fd.load(tmp_path / "partial.json")
    assert 0 < np.isfinite(partial.validation_scores).sum() < CELLS
    assert partial.run.skipped


@linux_only
def test_forked_workers_give_the_serial_numbers_and_leave_with_the_run():
    program = """
import multiprocessing, resource, numpy, fitdoctor as fd
from fitdoctor.engine import schedule
from sklearn.ensemble import HistGradientBoostingRegressor as Boosting
schedule.FORK_SECONDS = schedule.TASK_SECONDS = 1e-9
X, y = fd.datasets.FRIEDMAN.sample(300)
Boosting().fit(X, y)  # OpenMP has threads now, which a careless fork would wait for
serial, forked = (fd.learning_curve(Boosting(max_iter=5), X, y, n_jobs=n) for n in (1, 2))
assert numpy.array_equal(serial.validation_scores, forked.validation_scores)
assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss > 50_000
assert not multiprocessing.active_children()
"""
    subprocess.run(
        [sys.executable, "-c", program],
        check=True,
        timeout=120,
        env=os.environ | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"},
    )


def test_two_runs_share_a_cache(tmp_path):
    runs = [start_curve(tmp_path, 1, pause=0.01) for _ in range(2)]
    assert [run.communicate()[1] for run in runs] == [b"", b""]
    assert stored(tmp_path) == CELLS


def test_any_change_misses_the_cache(tmp_path):
    log = str(tmp_path / "log")

    def fits(model=None, **options):
        before = len(logged(log))
        curve(model or Line(log=log), cache=tmp_path, **options)
        return len(logged(log)) - before

    changed = X.copy()
    changed[7, 2] += 1e-9
    assert [fits(), fits(), fits(X=np.asfortranarray(X))] == [CELLS, 0, 0]
    assert fits(train_sizes=[*SIZES, 30]) == 5
    assert fits(X=changed) == fits(y=y[::-1]) == fits(Line(2.0, log)) == CELLS
    assert fits(random_state=1) == fits(scoring="mae") == CELLS
    frame = pd.DataFrame(X)
    assert [fits(X=frame), fits(X=pd.concat([frame[:50], frame[50:]]))] == [CELLS, 0]


@pytest.mark.parametrize("edited", ["{shift} + helper() + tools.OFFSET", "helper", "OFFSET"])
def test_changed_code_misses_the_cache(tmp_path, monkeypatch, edited):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def errors(shift):
        method, helper, offset = (
            shift * (part in edited[:7]) for part in ("{shift}", "helper", "OFFSET")
        )
        (tmp_path / "tools.py").write_text(f"OFFSET = {offset}")
        (tmp_path / "mine.py").write_text(
            "import spies, tools\n"
            f"def helper(): return {helper}\n"
            "class Mine(spies.Line):\n"
            "    def predict(self, X):\n"
            f"        return super().predict(X) + {method} + helper() + tools.OFFSET\n"
        )
        for name in ("tools", "mine"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return curve(importlib.import_module("mine").Mine(), cache=tmp_path).validation_errors

    assert errors(0).max() < 20 < errors(100).min()
    assert errors(0).max() < 20
    assert stored(tmp_path) == 2 * CELLS


def test_numpys_functions_are_cached_by_name(tmp_path):
    for function in (np.sin, np.cos, np.sin):
        curve(make_pipeline(FunctionTransformer(function), Ridge()), cache=tmp_path)
    assert stored(tmp_path) == 2 * CELLS


def test_what_cannot_be_fingerprinted_is_not_cached(tmp_path):
    lock = threading.Lock()

    def scorer(model, X, y):
        with lock:
            return model.score(X, y)

    with pytest.warns(CacheWarning, match="not cached"):
        curve(Ridge(), scoring=scorer, cache=tmp_path)
    assert stored(tmp_path) == 0


@pytest.mark.parametrize("damage", ["file", "cell", "format", "full disk"])
def test_a_bad_cache_gives_a_message_and_the_right_numbers(tmp_path, damage, monkeypatch):
    expected = curve(Line(), cache=tmp_path / "other" if damage == "full disk" else tmp_path)
    if damage == "file":
        (tmp_path / "cells.sqlite").write_bytes(b"not a database" * 500)
    elif damage == "full disk":
        connect = sqlite3.connect

        def cramped(*arguments, **options):
            database = connect(*arguments, **options)
            database.execute("PRAGMA max_page_count = 4")
            return database

        monkeypatch.setattr(sqlite3, "connect", cramped)
    else:
        with sqlite3.connect(tmp_path / "cells.sqlite") as database:
            database.execute(
                "UPDATE cells SET cell = substr(cell, 9)"
                if damage == "cell"
                else "PRAGMA user_version = 99"
            )
    with pytest.warns(CacheWarning) as heard:
        found = curve(Line(), cache=tmp_path)
    assert len(heard) == 1
    np.testing.assert_array_equal(found.validation_scores, expected.validation_scores)


@pytest.mark.parametrize(
    ("how", "cause", "warning"),
    [
        ("raise", "planted", FitFailedWarning),
        ("nan", "NaN", UserWarning),
        ("die", "killed", FitFailedWarning),
    ],
)
def test_a_bad_fit_costs_only_its_own_cells(how, cause, warning):
    with pytest.warns(warning, match=cause):
        found = curve(Line(bad_size=20, how=how), n_jobs=2, cv=2, train_sizes=[10, 20, 40])
    expected = curve(Line(), cv=2, train_sizes=[10, 20, 40]).validation_scores
    expected[1] = np.nan
    np.testing.assert_array_equal(found.validation_scores, expected)
    ((failure),) = found.run.failures
    assert cause in failure.message
    assert (failure.cells, failure.where) == (2, "learning curve, 20 rows")


def test_a_spent_budget_gives_the_cheapest_cells_and_lists_the_rest():
    found = curve(Line(), time_budget=1e-9)
    assert np.argwhere(np.isfinite(found.validation_scores)).tolist() == [[0, 0]]
    assert found.run.skipped == (f"learning curve: {CELLS - 1} fits",)
    diagnosis = fd.diagnose(DecisionTreeRegressor(), X, y, time_budget=1e-9, n_jobs=1)
    assert diagnosis.verdict == "inconclusive"
    assert diagnosis.run.skipped
    assert not any(remedy.recommended for remedy in diagnosis.remedies)
    assert "inconclusive" in diagnosis.to_json() + str(diagnosis) + diagnosis.to_html()


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, env={"PYTHONPATH": str(HERE)}, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster_gives_the_serial_diagnosis(cluster, tmp_path, monkeypatch):
    model, sent, scatter = Line(log=str(tmp_path / "log")), [], cluster.scatter

    def counting(data, **options):
        sent.extend(part for part in (data if isinstance(data, list) else [data]) if part is X)
        return scatter(data, **options)

    monkeypatch.setattr(cluster, "scatter", counting)
    with parallel_config(backend="dask", client=cluster):
        found = fd.diagnose(model, X, y).to_dict()
    assert os.getpid() not in dict(logged(tmp_path / "log"))
    assert len(sent) == 1
    assert found == fd.diagnose(model, X, y, n_jobs=1).to_dict()


def test_a_forest_keeps_its_trees_on_its_own_worker(cluster):
    distributed = pytest.importorskip("distributed")
    with distributed.get_task_stream(cluster) as stream, parallel_config("dask", client=cluster):
        curve(RandomForestRegressor(30), n_jobs=-1, train_sizes=[40])
    assert len(stream.data) <= 5


def test_the_command_line_uses_a_cluster(cluster, tmp_path):
    fd.datasets.houses().to_csv(tmp_path / "houses.csv", index=False)
    command = [
        sys.executable,
        "-m",
        "fitdoctor",
        "learning-curve",
        str(tmp_path / "houses.csv"),
        "--target",
        "price",
    ]
    command += [
        "--model",
        "spies:Line",
        "--set",
        f"log={tmp_path / 'log'}",
        "--cluster",
        cluster.scheduler.address,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert set(dict(logged(tmp_path / "log"))) <= set(cluster.run(os.getpid).values())
    assert len(logged(tmp_path / "log")) == 50


@linux_only
def test_a_killed_cluster_worker_changes_nothing(cluster, tmp_path):
    def kill_one():
        wait_until(lambda: len(logged(tmp_path / "log")) >= 6)
        os.kill(logged(tmp_path / "log")[-1][0], signal.SIGKILL)

    killer = threading.Thread(target=kill_one)
    killer.start()
    with parallel_config(backend="dask", client=cluster):
        found = curve(Line(log=str(tmp_path / "log"), pause=0.1), n_jobs=-1)
    killer.join()
    assert not all(is_running(pid) for pid, _ in logged(tmp_path / "log"))
    assert not found.run.failures
    np.testing.assert_array_equal(found.validation_scores, curve(Line()).validation_scores)


def test_only_code_that_reaches_nothing_unknown_is_forked():
    polars, lock = pytest.importorskip("polars"), threading.Lock()

    def forkable(function):
        return Traits(Grid(make_pipeline(FunctionTransformer(function), Ridge()), (), ())).forkable

    assert forkable(lambda X: np.log1p(X))
    assert not forkable(lambda X: polars.DataFrame(X))
    assert not forkable(lambda X: lock and X)
