"""The cache: never stale, bounded, shared, and able to read what release 0.1.0 wrote."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor
from spies import HERE, Line, logged

import fitdoctor as fd
from fitdoctor.engine import cache
from fitdoctor.engine.cache import CacheWarning
from fitdoctor.engine.fingerprint import Fingerprint

X, y = fd.datasets.FRIEDMAN.sample(200)
SIZES = [10, 20, 40, 80, 160]
CELLS = 5 * len(SIZES)
SHOWN = 5
NUMBERS = np.random.default_rng(0).random((90, 3)).round(3)


def curve(model, X=X, y=y, **options):
    return fd.learning_curve(model, X, y, **({"train_sizes": SIZES, "n_jobs": 1} | options))


def query(folder, statement):
    with closing(sqlite3.connect(folder / "cells.sqlite", isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def stored(folder):
    return len(query(folder, "SELECT key FROM fits"))


@pytest.fixture
def fits(tmp_path):
    """How many fits a cached curve takes."""
    log = str(tmp_path / "log")

    def fits(alpha=1.0, **options):
        before = len(logged(log))
        curve(Line(alpha, log), cache=tmp_path, **options)
        return len(logged(log)) - before

    return fits


def test_a_rerun_refits_one_cell_and_any_change_all(fits):
    changed = X.copy()
    changed[7, 2] += 1e-9
    assert [fits(), fits(), fits(), fits(X=np.asfortranarray(X))] == [CELLS, 1, 1, 1]
    assert fits(train_sizes=[*SIZES, 30]) == 1 + 5
    assert fits(X=changed) == fits(y=y[::-1]) == fits(2.0) == CELLS
    assert fits(random_state=1) == fits(scoring="mae") == CELLS
    frame = pd.DataFrame(X)
    assert [fits(X=frame), fits(X=pd.concat([frame[:50], frame[50:]]))] == [CELLS, 1]


def test_the_check_is_cheap_but_has_rows_enough(tmp_path):
    X, y = fd.datasets.FRIEDMAN.sample(1000)
    log = str(tmp_path / "log")
    for _ in range(2):
        curve(Line(log=log), X, y, train_sizes=[10, 100, 500], cache=tmp_path)
    assert [rows for _, rows in logged(log)[15:]] == [500]


def first_columns(X):
    return X[:, : first_columns.count]


def test_the_cache_is_never_stale(tmp_path):
    model, y = make_pipeline(FunctionTransformer(first_columns), Ridge()), NUMBERS @ [1, 2, 3]

    def scores(count, cache):
        first_columns.count = count
        return fd.learning_curve(model, NUMBERS, y, cache=cache, n_jobs=1).validation_scores

    scores(3, tmp_path)
    np.testing.assert_allclose(scores(1, tmp_path), scores(1, None))


@pytest.mark.parametrize("way", ["eval", "getattr", "file"])
def test_what_no_key_can_see_is_caught_by_a_refit(tmp_path, monkeypatch, way):
    path = tmp_path / "shown"
    read = {
        "eval": lambda: int(pd.DataFrame({"one": [1]}).eval("one * @SHOWN")[0]),
        "getattr": lambda: getattr(__import__("spies"), "shown".upper()),
        "file": lambda: int(path.read_text()),
    }[way]
    # On the fewest rows, this booster predicts a constant whatever its columns.
    booster = HistGradientBoostingRegressor(max_iter=2)
    model = make_pipeline(FunctionTransformer(lambda X: X[:, : read()]), booster)

    def scores(shown, cache):
        monkeypatch.setitem(globals(), "SHOWN", shown)
        monkeypatch.setattr("spies.SHOWN", shown, raising=False)
        path.write_text(str(shown))
        return curve(model, cache=cache, cv=2, train_sizes=[10, 100]).validation_scores

    assert (scores(5, tmp_path)[1] != scores(1, None)[1]).all()
    np.testing.assert_array_equal(scores(1, tmp_path), scores(1, None))
    assert stored(tmp_path) == 4


def test_fresh_cells_do_not_vouch_for_older_ones(tmp_path):
    model = make_pipeline(FunctionTransformer(first_columns), Ridge())
    for first_columns.count, sizes in [(5, [20]), (1, [160])]:
        curve(model, train_sizes=sizes, cache=tmp_path)
    found, expected = curve(model, cache=tmp_path), curve(model)
    np.testing.assert_allclose(found.validation_scores, expected.validation_scores)


def test_each_setting_of_the_users_own_code_is_checked(tmp_path):
    model = make_pipeline(FunctionTransformer(first_columns), DecisionTreeRegressor())
    options = {"param_name": "max_depth", "param_range": [1, 6], "n_jobs": 1}

    def scores(count, cache):
        first_columns.count = count
        target = y + 100 * (X[:, 0] > 0.5)  # so that a stump needs only the first column
        return fd.validation_curve(model, X, target, cache=cache, **options).validation_scores

    scores(5, tmp_path)
    np.testing.assert_allclose(scores(1, tmp_path), scores(1, None))


def test_a_librarys_model_is_checked_once_for_all_settings(tmp_path, monkeypatch):
    options = {"param_name": "max_depth", "param_range": [1, 2, 3], "n_jobs": 1, "cache": tmp_path}
    first = fd.validation_curve(DecisionTreeRegressor(), X, y, **options)
    calls, fit = [], DecisionTreeRegressor.fit
    monkeypatch.setattr(DecisionTreeRegressor, "fit", lambda *a: calls.append(a) or fit(*a))
    again = fd.validation_curve(DecisionTreeRegressor(), X, y, **options)
    assert len(calls) == 1
    np.testing.assert_array_equal(again.validation_scores, first.validation_scores)


def test_fingerprints_tell_code_and_data_apart():
    def power(exponent):
        return lambda X: X**exponent

    def values():
        frames = [pd.DataFrame({"a": ["x", last]}) for last in ("y", "z", None)]
        frames += [frames[0].astype("category"), frames[0].rename(columns={"a": "b"})]
        return [power(1), power(2), lambda X: X + 1, lambda X: X - 1, np.sin, np.cos, *frames]

    digests = [Fingerprint(value).digest for value in values()]
    assert len(set(digests)) == len(digests)
    assert digests == [Fingerprint(value).digest for value in values()]


def test_what_cannot_be_fingerprinted_is_not_cached(tmp_path):
    lock = threading.Lock()

    def scorer(model, X, y):
        with lock:
            return model.score(X, y)

    with pytest.warns(CacheWarning, match="not cached"):
        curve(Ridge(), scoring=scorer, cache=tmp_path)
    assert stored(tmp_path) == 0


def test_the_oldest_cells_make_room(fits, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 50_000)
    for alpha in range(1, 6):
        fits(alpha)
        assert query(tmp_path, "SELECT sum(length(cell)) FROM fits")[0][0] <= 50_000
    assert [fits(5), fits(1)] == [1, CELLS]


def test_two_runs_share_a_cache(tmp_path):
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda _: curve(Line(pause=0.01), cache=tmp_path), range(2))
    np.testing.assert_array_equal(one.validation_scores, other.validation_scores)
    assert stored(tmp_path) == CELLS
    assert query(tmp_path, "PRAGMA journal_mode") == [("delete",)]


@pytest.mark.parametrize("damage", ["file", "cell", "format", "full disk"])
def test_a_bad_cache_gives_a_message_and_the_right_numbers(tmp_path, damage, monkeypatch):
    expected = curve(Line(), cache=tmp_path / "other" if damage == "full disk" else tmp_path)
    if damage == "file":
        (tmp_path / "cells.sqlite").write_bytes(b"not a database" * 500)
    elif damage == "full disk":
        connect = sqlite3.connect

        def cramped(*arguments, **options):
            database = connect(*arguments, **options)
            database.execute("PRAGMA max_page_count = 6")
            return database

        monkeypatch.setattr(sqlite3, "connect", cramped)
    elif damage == "cell":
        query(tmp_path, "UPDATE fits SET cell = substr(cell, 9)")
    else:
        query(tmp_path, "PRAGMA user_version = 99")
    with pytest.warns(CacheWarning) as heard:
        found = curve(Line(), cache=tmp_path)
    assert len(heard) == 1
    np.testing.assert_array_equal(found.validation_scores, expected.validation_scores)


@pytest.fixture
def released_cells(tmp_path):
    """Release 0.1.0 wrote these for `curve(Line())`."""
    shutil.copy(HERE / "engine" / "released-cells.sqlite", tmp_path / "cells.sqlite")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("file", ["stored/format-1-cells.sqlite", "engine/released-cells.sqlite"])
def test_a_released_cache_opens_and_loses_nothing(fits, tmp_path, monkeypatch, file):
    monkeypatch.setattr(cache, "MOST_BYTES", 1000)
    shutil.copy(HERE / file, tmp_path / "cells.sqlite")
    before = query(tmp_path, "SELECT * FROM cells")
    assert before and query(tmp_path, "PRAGMA journal_mode") == [("wal",)]
    fits()
    assert query(tmp_path, "SELECT * FROM cells") == before
    assert query(tmp_path, "PRAGMA user_version") == [(1,)]
    assert query(tmp_path, "PRAGMA journal_mode") == [("delete",)]


def test_released_cells_are_reused_by_the_model_that_gave_them(released_cells, fits, tmp_path):
    assert [fits(), fits()] == [1, 1]
    found, expected = curve(Line(), cache=tmp_path), curve(Line())
    np.testing.assert_allclose(found.validation_scores, expected.validation_scores)
    np.testing.assert_allclose(found.train_scores, expected.train_scores)


def test_released_cells_are_not_taken_for_another_models(released_cells, fits):
    changed = y.copy()
    changed[7] += 1e-3
    assert fits(1.001) == fits(y=changed) == fits(scoring="mae") == CELLS
