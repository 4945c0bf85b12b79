"""A small summary of every kind. Each test gets its own copy, which it may change."""

import copy

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import fitdoctor as fd

KINDS = [
    "diagnosis", "plan", "learning_curve", "validation_curve", "surface", "forecast",
    "decomposition", "tradeoff", "fan", "error_map",
]  # fmt: skip


def estimate(value, low, high):
    return {"value": value, "low": low, "high": high}


def remedy(kind, advice, words, gain, basis="measured", code="", rows=None):
    fields = {"kind": kind, "advice": advice, "words": words, "basis": basis, "code": code}
    return fields | {"gain": estimate(*gain), "rows": rows, "seconds_saved": None}


DEGREE = remedy("more_complex", "do", "Set degree to 4 (now 1)", (0.6, 0.45, 0.75), code="a = 1")
DERIVED = remedy("more_features", "do", "Add derived columns: a * b", (0.2, 0.1, 0.3))
BOTH = "Set degree to 4 (now 1); add derived columns: a * b"
SEGMENT = {
    "words": "site is E", "rows": [1, 2], "share_of_rows": 0.1, "share_of_error": 0.75,
    "cause": "few_rows", "remedy": "The model has too few rows here.",
}  # fmt: skip
SUSPECTS = {
    "rows": [7], "labels": [7], "targets": [99.0], "expected": [8.5], "chances": [0.98],
    "wrong_in_all": 3.2, "checked": 96,
}  # fmt: skip

# Fixed, so that the tests of wording do not move with the advice.
ADVICE = {
    "verdict": "high_bias",
    "headline": "The model underfits: a richer model would help.",
    "reading": "The model underfits: a richer model would help.",
    "error": estimate(2.0, 1.8, 2.2),
    "baseline": 3.0,
    "familiar": {"R²": 0.5},
    "chosen": BOTH,
    "treatment": {
        "steps": [DEGREE, DERIVED],
        "gain": estimate(0.8, 0.65, 0.95),
        "code": "a = 1\nb = 2",
        "cost": "It fits in seconds.",
    },
    "own_treatment": {"steps": [DEGREE], "gain": estimate(0.61, 0.46, 0.76), "code": "own = 1"},
    "test": estimate(1.25, 1.1, 1.4),
    "test_gain": estimate(0.7, 0.5, 0.9),
    "test_familiar": {"R²": 0.75},
    "optimism": estimate(0.05, -0.1, 0.2),
    "findings": [{"kind": "constant", "columns": ["c"], "message": "'c' never changes."}],
    "remedies": [
        remedy("tuning", "do", BOTH, (0.8, 0.65, 0.95), code="a = 1\nb = 2"),
        DEGREE,
        remedy(
            "more_rows", "do", "Collect 4 times the rows (480) for the improved model",
            (0.15, 0.06, 0.25), "forecast", "a = 1\nb = 2", 480,
        ),
        remedy("other_model", "maybe", "Switch to a forest", (0.35, -0.1, 0.5), code="forest = 1"),
        remedy("fewer_rows", "note", "Train this model on 40 rows", (0, -0.01, 0.01), rows=40),
        remedy("more_features", "no", "Add derived columns: a / b", (0.001, -0.01, 0.02)),
        remedy("simpler", "no", "Set degree to 0 (now 1)", (-0.5, -0.7, -0.3), code="useless = 1"),
    ],
}  # fmt: skip


@pytest.fixture(scope="session")
def computed():
    X, y = fd.datasets.HOUSES.sample(120)
    line, known = fd.PolynomialRegressor(1), {"noise": 1.0, "n_jobs": 1}
    degrees = {"param_name": "degree", "param_range": [1, 2, 6]}
    rng = np.random.default_rng(0)
    pilot = pd.DataFrame(rng.normal(size=(150, 3)), columns=["a", "b", "c"])
    outcome = pilot @ [2, 1, 0.5] + rng.normal(size=150)
    costs = {"budget": 600, "row_cost": 1, "feature_costs": {"a": 1, "b": 4, "c": 20}}
    sizes = np.geomspace(50, 3200, 7)
    results = [
        fd.diagnose(line, X, y, **known).with_surface(),
        fd.plan(LinearRegression(), pilot, outcome, n_jobs=1, **costs),
        fd.error_map(line, X, y, n_jobs=1),
        fd.learning_curve(line, X, y, **known),
        fd.validation_curve(line, X, y, **degrees, **known),
        fd.surface(line, X, y, **degrees, **known),
        fd.forecast(sizes, None, 1 + 10 / np.sqrt(sizes)),
        fd.bias_variance(line, X, y, rounds=20, **known),
        fd.bias_variance(line, X, y, rounds=20, **degrees, **known),
        fd.fitted_curves(line, X[:12], y[:12], input_noise=0.02, **degrees),
    ]
    summaries = {result.KIND: result.to_dict() for result in results}
    summaries["error_map"] |= {"segments": [SEGMENT], "suspects": SUSPECTS}
    summaries["diagnosis"] |= ADVICE | {"error_map": copy.deepcopy(summaries["error_map"])}
    return summaries


@pytest.fixture
def summaries(computed):
    return copy.deepcopy(computed)


@pytest.fixture(params=KINDS)
def summary(request, summaries):
    return summaries[request.param]


@pytest.fixture
def diagnosis(summaries):
    return summaries["diagnosis"]


@pytest.fixture
def lean(diagnosis):
    """With the two main figures only, which is quicker to draw."""
    optional = ("validation_curve", "feature_curve", "decomposition", "surface")
    diagnosis["error_map"]["pictures"] |= {"actual": None}
    return diagnosis | dict.fromkeys(optional)


@pytest.fixture
def fraud(lean):
    """A rare class, judged by a score."""
    gloss = "how well the cases rise to the top of the ranking"
    scale = {"label": "1 - average precision", "familiar": "average precision", "perfect": 1.0}
    for holder in (lean, lean["learning_curve"]):
        holder["scale"] |= scale | {"gloss": gloss, "positive_class": "fraud"}
    lean["data"] |= {"classes": ["fraud", "sound"], "class_shares": [0.145, 0.855]}
    lean["treatment"] |= {"steps": [DEGREE], "gain": estimate(0.05, -0.01, 0.11)}
    errors = {"error": estimate(0.367, 0.33, 0.4), "test": estimate(0.3, 0.25, 0.35)}
    return lean | errors | {"baseline": 0.855}


@pytest.fixture
def cut_short(diagnosis):
    """One measured point, one that failed, and nothing optional."""
    band = {end: [1.5, None] for end in ("value", "low", "high")}
    diagnosis["learning_curve"] |= {
        "sizes": [10, 20],
        "train": band,
        "validation": band,
        "forecast": None,
    }
    missing = "test optimism forecast validation_curve feature_curve decomposition surface baseline"
    missing += " treatment own_treatment test_gain error_map"
    failure = {"message": "ValueError: singular", "cells": 4, "where": "20 rows"}
    run = {"sweeps": {}, "failures": [failure], "skipped": ["trials: 12 fits"]}
    unknown = {"error": estimate(1.5, None, "inf"), "remedies": [], "verdict": "inconclusive"}
    return diagnosis | dict.fromkeys(missing.split()) | unknown | {"run": run}


@pytest.fixture
def odd_name():
    return '[bold]<b id="x">$\\frac$ 価格 :smile: {{7}}'


@pytest.fixture
def oddly_named(diagnosis, odd_name):
    """The name wherever a user's text can appear."""
    diagnosis["data"] |= {"target": odd_name, "left_out": {"two\nlines\x1b[31m": "constant"}}
    diagnosis["findings"][0]["message"] = odd_name
    diagnosis["remedies"][3] |= {"words": odd_name, "code": f"</code></pre>{odd_name}"}
    diagnosis["error_map"]["segments"][0]["words"] = odd_name
    diagnosis["validation_curve"]["param_name"] = odd_name
    diagnosis["surface"]["param_name"] = odd_name
    return diagnosis
