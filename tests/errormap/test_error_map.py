"""Faults planted in a segment or in single rows, and found again."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

import fitdoctor as fd

ROWS = 1200


def plants(rows=ROWS, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["heat", "wind", "load", "age"])
    X["site"] = pd.Categorical(rng.choice(list("ABCDEFGH"), rows))
    y = 2 * X["heat"] - X["wind"] + 0.5 * rng.normal(size=rows)
    return X, y.to_numpy(copy=True), (X["site"] == "E").to_numpy(), rng


def error_map(model, X, y, **options):
    return fd.error_map(model, X, y, n_jobs=1, **options)


def booster():
    return LGBMRegressor(n_jobs=1, verbose=-1)


def test_a_badly_measured_site_is_noise():
    X, y, inside, rng = plants()
    y += inside * rng.normal(0, 4, ROWS)
    first = error_map(booster(), X, y).segments[0]
    assert (first.words, first.cause) == ("site is E", "noise")
    assert first.rows.tolist() == np.flatnonzero(inside).tolist()
    assert first.share_of_rows == pytest.approx(inside.mean())
    assert first.share_of_error > 0.7


def test_a_missed_pattern_names_its_columns():
    X, y, _, _ = plants()
    old = (X["age"] > 1.2).to_numpy()
    first = error_map("linear", X, y + old * 3 * X["load"]).segments[0]
    named = np.isin(np.arange(ROWS), first.rows)
    assert (named & old).sum() > 0.8 * (named | old).sum()
    assert first.words.startswith("age above 1.")
    assert (first.cause, first.columns[0]) == ("missed_pattern", "load")


def test_a_segment_that_needs_rows_gains_more_from_its_own():
    X, y, inside, rng = plants(2000)
    steps = rng.normal(0, 4, 16)[(X["load"].rank() / 2001 * 16).astype(int)]
    first = error_map(booster(), X, y + inside * steps).segments[0]
    assert (first.words, first.cause) == ("site is E", "few_rows")
    assert first.rows_gain.value > first.random_rows_gain.value


@pytest.mark.parametrize("seed", range(3))
def test_even_noise_makes_no_segment(seed):
    found = error_map("linear", *plants(600, seed)[:2])
    assert not found.segments
    assert len(found.suspect_rows) <= 2


def test_large_targets_alone_are_no_news():
    X, y, _, _ = plants()
    assert not error_map(booster(), X, np.exp(y / 3)).segments


def test_one_unlucky_group_is_no_segment():
    X, y, _, rng = plants(600)
    groups = np.repeat(np.arange(30), 20)
    X["dose"] = rng.permutation(30)[groups]
    y += 5 * (X["dose"] == 29).to_numpy() * rng.normal(size=600)
    assert not error_map("linear", X, y, groups=groups).segments


def test_flipped_labels_are_suspects():
    X, y, _, rng = plants()
    truth, flipped = np.where(y > 0, "up", "down"), rng.random(ROWS) < 0.1
    labels = np.where(flipped ^ (y > 0), "up", "down")
    found = error_map(LGBMClassifier(n_jobs=1, verbose=-1), X, labels)
    hits = flipped[found.suspect_rows]
    assert hits.mean() > 0.7
    assert hits.sum() > 0.6 * flipped.sum()
    assert (np.array(found.suspects.expected) == truth[found.suspect_rows])[hits].all()
    assert found.suspects.wrong_in_all == pytest.approx(flipped.sum(), rel=0.35)


def test_slipped_numbers_are_suspects_under_their_own_labels():
    X, y, _, _ = plants(600)
    slipped, sound = [3, 77, 410], y.copy()
    y[slipped] += [6, -7, 8]
    found = error_map("linear", X.set_index(X.index + 1000), y)
    assert found.suspect_rows.tolist() == slipped[::-1]
    frame = found.suspects_frame()
    assert frame.index.tolist() == [1410, 1077, 1003]
    assert frame["expected"].tolist() == pytest.approx(sound[slipped[::-1]], abs=1.5)


def test_cleaning_gains_on_sound_rows_and_the_test_rows_take_no_part():
    X, y, _, rng = plants(600)
    X = X.drop(columns="site")
    y += (rng.random(600) < 0.08) * 12
    found = fd.diagnose(LinearRegression(), X, y, scoring="mae", n_jobs=1)
    assert len(found.error_map.suspect_rows) > 25
    assert not set(found.error_map.suspect_rows) & set(found.test_rows)
    cleaning = next(remedy for remedy in found.remedies if remedy.kind == "cleaning")
    X_new, y_new = plants(2000, 1)[:2]
    before, after = (
        root_mean_squared_error(y_new, clone(one).fit(X, y).predict(X_new[X.columns]))
        for one in (LinearRegression(), cleaning.estimator)
    )
    assert cleaning.recommended
    assert after < 0.55 < 0.9 < before


def test_a_few_odd_subjects_are_no_wrong_labels():
    rng = np.random.default_rng(0)
    subject, level = np.arange(400) // 20, rng.normal(size=20)
    X = level[subject, None] + rng.normal(0, 0.1, (400, 2))
    sick = (level > 0) ^ np.isin(np.arange(20), [level.argmax(), level.argmin()])
    assert not len(error_map("linear", X, sick[subject], groups=subject).suspect_rows)
