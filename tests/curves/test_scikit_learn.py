"""scikit-learn's own curve tests, run against our functions; and its numbers, beside ours."""

import inspect
import os
import re
import subprocess
import sys

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn import model_selection
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer_names
from sklearn.svm import SVC
from spies import HERE

import fitdoctor as fd
from fitdoctor.problem.scoring import NAMED


def test_the_curve_tests_in_scikit_learns_wheel_pass(tmp_path):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "in_place_of_scikit_learn",
        "-p",
        "no:cacheprovider",
    ]
    command += ["--pyargs", "sklearn.model_selection.tests.test_validation"]
    command += ["-k", "(learning_curve or validation_curve) and not verbose and not deprecation"]
    environment = {**os.environ, "PYTHONPATH": str(HERE)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) >= 25
    assert int(re.search(r"fitdoctor was called (\d+) times", done.stdout)[1]) >= 40


@pytest.mark.parametrize("name", ["learning_curve", "validation_curve"])
def test_every_argument_is_accepted(name):
    theirs = inspect.signature(getattr(model_selection, name)).parameters
    assert set(theirs) <= set(inspect.signature(getattr(fd, name)).parameters)


def both(model, X, y, **options):
    options = {"train_sizes": [0.4, 1.0], "cv": 3, "shuffle": True, "random_state": 3} | options
    ours = fd.learning_curve(model, X, y, **options)
    for mine, theirs in zip(
        ours, model_selection.learning_curve(model, X, y, **options), strict=True
    ):
        np.testing.assert_allclose(mine, theirs, rtol=1e-7)


@pytest.mark.parametrize("scoring", [m.scale.name for m in NAMED["regression"]] + ["neg_max_error"])
def test_regression_metrics_agree(scoring):
    X, y = make_regression(90, 4, noise=20, bias=1000, random_state=0)
    both(Ridge(), X, y, scoring=scoring)


@pytest.mark.parametrize("classes", [2, 3])
def test_classification_metrics_agree(classes):
    X, y = make_classification(
        150, 6, n_informative=4, n_classes=classes, flip_y=0.3, random_state=0
    )
    names = {metric.scale.name for metric in NAMED["classification"]} | {
        "roc_auc_ovr",
        "matthews_corrcoef",
    }
    names = (
        names | {"f1", "precision", "recall", "jaccard", "average_precision"}
        if classes == 2
        else names - {"roc_auc"}
    )
    if classes > 2 and sklearn.__version__.startswith("1.6."):  # it has none for more than two
        names.remove("neg_brier_score")
    for name in sorted(names & set(get_scorer_names())):
        both(LogisticRegression(), X.round(), y, scoring=name)


def test_unusual_inputs_agree():
    X, y = make_classification(90, 5, random_state=0)
    both(SVC(kernel="precomputed"), X @ X.T, y, scoring="accuracy")
    both(LogisticRegression(), sparse.coo_matrix(X), y, scoring="accuracy", shuffle=False)
    both(Ridge(), X, np.c_[y, X[:, 0]], scoring="r2")
    both(Ridge(), X, y, scoring="r2", params={"sample_weight": np.arange(90) + 1.0})
    both(Ridge(), X, y, scoring=lambda model, X, y: model.coef_[0])
    both(StackingClassifier([("a", LogisticRegression())], cv=2), X, y, scoring="roc_auc")
    both(KMeans(2, random_state=0), X, None)


@pytest.mark.parametrize(
    "options",
    [
        {"cv": 1},
        {"cv": "five"},
        {"scoring": "nonsense"},
        {"error_score": "nan"},
        {"train_sizes": [2.0]},
    ],
)
def test_bad_arguments_raise_the_same_kinds(options):
    X, y = make_regression(40, 2, random_state=0)
    with pytest.raises(ValueError) as theirs:
        model_selection.learning_curve(Ridge(), X, y, **options)
    with pytest.raises(ValueError) as ours:
        fd.learning_curve(Ridge(), X, y, **options)
    assert isinstance(ours.value, TypeError) or not isinstance(theirs.value, TypeError)
