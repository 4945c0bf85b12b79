"""Budgets, dying workers and clusters, with real processes on this machine."""

import multiprocessing
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from spies import HERE, Line, is_running, logged, wait_until

import fitdoctor as fd
from fitdoctor.cli import main
from fitdoctor.engine import memory, remote, schedule
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.engine.workers import Workers
from fitdoctor.problem.data import check_problem
from fitdoctor.problem.scoring import resolve_metrics
from fitdoctor.problem.splits import make_folds

X, y = fd.datasets.FRIEDMAN.sample(200)
SIZES = [10, 20, 40, 80, 160]
CELLS = 5 * len(SIZES)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="looks processes up in /proc")


@pytest.fixture(autouse=True)
def workers_find_the_spies(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(HERE))


def curve(model, X=X, y=y, **options):
    return fd.learning_curve(model, X, y, **({"train_sizes": SIZES, "n_jobs": 1} | options))


def start(program):
    command = [sys.executable, "-c", program]
    return subprocess.Popen(command, start_new_session=True, stderr=subprocess.PIPE)


def start_curve(folder, n_jobs, pause):
    return start(
        "import fitdoctor as fd, spies\n"
        f"model = spies.Line(log={str(folder / 'log')!r}, pause={pause})\n"
        "try:\n"
        "    fd.learning_curve(model, *fd.datasets.FRIEDMAN.sample(200),\n"
        f"        train_sizes={SIZES}, n_jobs={n_jobs}, cache={str(folder)!r})\n"
        "except fd.Interrupted as stop:\n"
        f"    stop.partial.save({str(folder / 'partial.json')!r})\n"
    )


def stored(folder):
    with sqlite3.connect(folder / "cells.sqlite") as database:
        return database.execute("SELECT count(*) FROM fits").fetchone()[0]


def test_workers_give_the_serial_numbers(tmp_path):
    parallel = curve(Line(log=tmp_path / "log"), n_jobs=2)
    assert os.getpid() not in dict(logged(tmp_path / "log"))
    np.testing.assert_array_equal(parallel.validation_scores, curve(Line()).validation_scores)


def test_a_diagnosis_is_the_same_serial_parallel_and_resumed(tmp_path):
    def diagnose(**options):
        return fd.diagnose(Line(log=str(tmp_path / "log")), X, y, **options).to_dict()

    serial = diagnose(n_jobs=1)
    whole = len(logged(tmp_path / "log"))
    assert diagnose(n_jobs=2, cache=tmp_path) == serial
    before = len(logged(tmp_path / "log"))
    assert diagnose(n_jobs=1, cache=tmp_path) == serial
    assert len(logged(tmp_path / "log")) - before < whole / 3


@linux_only
def test_a_killed_run_leaves_no_workers_and_redoes_only_the_cells_in_flight(tmp_path):
    log = tmp_path / "log"
    run = start_curve(tmp_path, 2, pause=0.3)
    wait_until(lambda: len(logged(log)) >= 6)
    run.kill()
    run.communicate(timeout=60)  # the workers hold its standard error open for as long as they live
    wait_until(lambda: not any(is_running(pid) for pid, _ in logged(log)))
    before, kept = len(logged(log)), stored(tmp_path)
    assert 0 < kept < CELLS
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("spies.time", SimpleNamespace(sleep=lambda seconds: None))
        resumed = curve(Line(log=str(log), pause=0.3), cache=tmp_path)
    assert len(logged(log)) - before == CELLS - kept + 1  # and one to check the others
    np.testing.assert_array_equal(resumed.validation_scores, curve(Line()).validation_scores)


@linux_only
def test_a_kill_while_workers_start_leaves_no_orphans():
    run = start(
        "import multiprocessing, os, sys, time\n"
        "from fitdoctor.engine.workers import Workers\n"
        "Workers(2, 'all', 0).start(2)\n"
        "while len(workers := multiprocessing.active_children()) < 2: time.sleep(0.001)\n"
        "print(*(worker.pid for worker in workers), file=sys.stderr, flush=True)\n"
        "os.kill(os.getpid(), 9)\n"
    )
    first, second = map(int, run.stderr.readline().split())
    run.communicate(timeout=60)
    wait_until(lambda: not is_running(first) and not is_running(second))


def test_a_worker_waits_on_its_parents_handle_where_it_has_one(monkeypatch):
    """As on Windows, where a process keeps the number of its dead parent."""
    died, left = threading.Event(), threading.Event()
    parent = SimpleNamespace(sentinel=1, pid=os.getppid(), join=died.wait)
    monkeypatch.setattr(multiprocessing, "parent_process", lambda: parent)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(os, "_exit", lambda status: left.set())
    remote.prepare_worker()
    assert not left.wait(0.1)
    died.set()
    assert left.wait(60)


@linux_only
@pytest.mark.parametrize(
    ("own", "limits"),
    [
        ("0::/", {"memory.max": 2**31}),
        ("0::/job/step", {"job/memory.max": 2**31, "job/step/memory.max": "max"}),
        ("5:cpu:/\n4:memory:/docker/abc", {"memory/memory.limit_in_bytes": 2**31}),
    ],
)
def test_workers_fit_into_the_containers_memory(tmp_path, monkeypatch, own, limits):
    for name, text in {"own": own, **limits}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    assert Workers(64, "all", 0).count(SimpleNamespace(X=X)) == 3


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


@pytest.mark.parametrize(
    ("how", "cause", "warning"),
    [
        ("raise", "planted", FitFailedWarning),
        ("nan", "NaN", UserWarning),
        ("exit", "SystemExit", FitFailedWarning),
        ("die", "killed", FitFailedWarning),
    ],
)
def test_a_bad_fit_costs_only_its_own_cells(how, cause, warning):
    halves = [(np.arange(100), np.arange(100, 200))]
    with pytest.warns(warning, match=cause):
        found = curve(Line(bad_size=20, how=how), n_jobs=2, cv=halves, train_sizes=[10, 20, 40])
    expected = curve(Line(), cv=halves, train_sizes=[10, 20, 40]).validation_scores
    expected[1] = np.nan
    np.testing.assert_array_equal(found.validation_scores, expected)
    ((failure),) = found.run.failures
    assert cause in failure.message
    assert (failure.cells, failure.where) == (1, "learning curve, 20 rows")


def test_sys_exit_is_a_failure_wherever_the_users_code_calls_it():
    with pytest.raises(fd.InputError, match="SystemExit"):
        curve(Line(), scoring=lambda model, X, y: sys.exit(0))
    with pytest.raises(RuntimeError, match="SystemExit"):
        curve(Line(bad_size=20, how="exit"), error_score="raise")


def test_a_network_does_not_swallow_ctrl_c(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPRegressor, "_backprop", interrupt)
    with pytest.raises(fd.Interrupted):
        curve(MLPRegressor())


@pytest.mark.parametrize("library", ["lightgbm.LGBM", "xgboost.XGB", "catboost.CatBoost"])
def test_a_booster_that_refuses_text_gets_the_cause_and_the_fix(library, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module, name = library.split(".")
    model = getattr(pytest.importorskip(module), f"{name}Regressor")(n_estimators=2)
    table = pd.DataFrame({"size": X[:, 0], "town": ["Ely", "Rye"] * 100})
    with pytest.raises(fd.InputError, match=r"no columns of text.*Request\(model\)"):
        curve(model, table, train_sizes=[80])
    assert np.isfinite(curve(fd.Request(model), table, train_sizes=[80]).validation_scores).all()


@pytest.fixture
def time_is_up_when(monkeypatch):
    """The alarm rings on a condition, since a loaded machine makes nonsense of the clock."""
    return lambda due: monkeypatch.setattr(schedule.Schedule, "_is_overdue", lambda self: due())


@pytest.mark.parametrize(
    ("how", "n_jobs", "thread"), [("sleep", 1, False), ("spin", 1, True), ("lock", -1, False)]
)
def test_a_hung_fit_is_stopped_and_the_rest_is_kept(
    time_is_up_when, monkeypatch, how, n_jobs, thread
):
    accepted, accept = [], schedule.Schedule._accept
    monkeypatch.setattr(
        schedule.Schedule, "_accept", lambda *given: accepted.append(accept(*given))
    )
    time_is_up_when(lambda: len(accepted) == 2)
    options = {"time_budget": 1000, "cv": 2, "train_sizes": [10, 20], "n_jobs": n_jobs}
    with ThreadPoolExecutor() as pool:
        model = Line(bad_size=20, how=how)
        found = pool.submit(curve, model, **options).result() if thread else curve(model, **options)
    assert np.isfinite(found.validation_scores).tolist() == [[True, True], [False, False]]
    assert found.run.skipped == ("learning curve: 2 fits",)
    if n_jobs != 1:
        wait_until(lambda: not multiprocessing.active_children())


def test_a_first_fit_that_outlasts_the_budget_is_named(monkeypatch):
    monkeypatch.setattr(schedule, "NEEDED_SECONDS", 0.3)
    endless = SVR(kernel="linear", C=1e12, tol=1e-12)  # libsvm heeds no signal
    with pytest.raises(fd.InputError, match="outlasted the time budget"):
        curve(endless, X * 1e3, time_budget=0.1, train_sizes=[160])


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


def test_a_cluster_gives_the_serial_numbers_and_is_sent_the_data_once(
    cluster, tmp_path, monkeypatch
):
    model, sent, scatter = Line(log=str(tmp_path / "log")), [], cluster.scatter

    def counting(data, **options):
        sent.extend(part for part in (data if isinstance(data, list) else [data]) if part is X)
        return scatter(data, **options)

    monkeypatch.setattr(cluster, "scatter", counting)
    problem = check_problem(model, X, y)
    grid = Grid(model, make_folds(problem, 3, 0).splits, resolve_metrics(None, model, problem))
    with parallel_config(backend="dask", client=cluster), Engine() as engine:
        first, second = (engine.run(problem, grid)[0].validation for _ in range(2))
    assert os.getpid() not in dict(logged(tmp_path / "log"))
    assert len(sent) == 1
    np.testing.assert_array_equal(
        [first, second], [Engine(n_jobs=1).run(problem, grid)[0].validation] * 2
    )


def test_a_forest_keeps_its_trees_on_its_own_worker(cluster):
    distributed = pytest.importorskip("distributed")
    with distributed.get_task_stream(cluster) as stream, parallel_config("dask", client=cluster):
        curve(RandomForestRegressor(30), n_jobs=-1, train_sizes=[40])
    assert len(stream.data) <= 5


def test_the_command_line_uses_a_cluster(cluster, tmp_path, monkeypatch):
    fd.datasets.houses().to_csv(tmp_path / "houses.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    line = "learning-curve houses.csv --target price --model spies:Line --sizes 20,40 --cluster"
    with pytest.raises(SystemExit) as stop:
        main([*line.split(), cluster.scheduler.address, "--set", f"log={tmp_path / 'log'}"])
    assert stop.value.code == 0
    assert set(dict(logged(tmp_path / "log"))) <= set(cluster.run(os.getpid).values())
    assert len(logged(tmp_path / "log")) == 10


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
