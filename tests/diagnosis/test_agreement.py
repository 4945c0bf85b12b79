"""Over random tables, models and metrics, a diagnosis never contradicts itself.

AGREEMENT_SEEDS=100 runs it for longer.
"""

import os
import re

import numpy as np
import pytest
from sklearn import linear_model, neighbors, tree

import fitdoctor as fd
from fitdoctor.datasets import FRIEDMAN, HOUSES, NOISE, WAVES, plane
from fitdoctor.remedies.change import CUT_BIAS, CUT_VARIANCE


def random_case(seed):
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    X, y = pick(HOUSES, WAVES, FRIEDMAN, NOISE, plane(25)).sample(pick(60, 150, 520), seed)
    depth, near, penalty = pick(1, 3, 6, None), pick(1, 5, 15), pick(0.01, 1.0, 300.0)
    if rng.random() < 0.4:
        model = pick(
            tree.DecisionTreeClassifier(max_depth=depth),
            neighbors.KNeighborsClassifier(near),
            linear_model.LogisticRegression(C=1 / penalty),
        )
        return model, X, y > np.quantile(y, pick(0.5, 0.8)), pick("brier", "accuracy", "auc", "f1")
    model = pick(
        tree.DecisionTreeRegressor(max_depth=depth),
        neighbors.KNeighborsRegressor(near),
        linear_model.Ridge(penalty),
    )
    return model, X, y, pick("rmse", "mae", "r2")


@pytest.fixture(scope="module", params=range(int(os.environ.get("AGREEMENT_SEEDS", 6))))
def found(request):
    model, X, y, scoring = random_case(request.param)
    return fd.diagnose(model, X, y, scoring=scoring, n_jobs=1)


def test_nothing_impossible_is_said(found):
    for remedy in (*found.remedies, *(found.treatment.steps if found.treatment else ())):
        assert remedy.gain.low <= remedy.gain.value <= remedy.gain.high <= found.error.value + 1e-9


def test_a_large_gain_is_never_called_not_worth_it(found):
    refused = [r for r in found.remedies if r.advice == "no" and r.kind != "fewer_rows"]
    assert all(remedy.gain.value < 0.05 * found.error.value for remedy in refused)


def test_the_verdict_covers_what_is_recommended(found):
    advised = {r.kind for r in found.remedies if r.recommended and r.kind != "fewer_rows"}
    advised |= {step.kind for step in found.treatment.steps} if found.treatment else set()
    ruled_out = {"at_floor": advised, "high_variance": CUT_BIAS, "high_bias": CUT_VARIANCE}
    assert not advised & set(ruled_out.get(found.verdict, ()))


def test_the_headline_promises_only_what_is_recommended(found):
    promised = re.search(r"[^.:]* would help", found.headline)
    advised = [remedy.kind for remedy in found.remedies if remedy.recommended]
    assert advised or not promised
    assert "more_rows" in advised or not (promised and "more rows" in promised[0].lower())


def test_the_rows_slider_shows_the_tables_gain(found):
    rows = next(r for r in found.remedies if r.kind == "more_rows" and r.estimator is None)
    now, later = found.forecast.band([rows.rows / 4, rows.rows])[0]
    assert (now, now - later) == pytest.approx((found.error.value, rows.gain.value), abs=1e-4 * now)


def test_the_complexity_slider_shows_the_validation_curve(found):
    curve, surface = found.validation_curve, found.with_surface().surface
    shown = surface.validation_curve(surface.sizes[-1])
    assert shown.best == curve.best
    places = [curve.param_range.index(value) for value in shown.param_range]
    np.testing.assert_allclose(shown.validation_errors, curve.validation_errors[places])
