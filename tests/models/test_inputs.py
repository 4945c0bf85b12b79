"""Models that take other inputs than a matrix, and those that are refused."""

from decimal import Decimal

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, model_selection
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor, StackingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import fitdoctor as fd

X, y = make_friedman1(160, 5, noise=1, random_state=0)
TABLE = pd.DataFrame(X, columns=list("abcde"))
SKEWED = np.exp(y / 4)


def assert_same(curve, model, X, y, **options):
    options = {"scoring": "r2", "cv": model_selection.KFold(3), "n_jobs": 1} | options
    if curve == "learning_curve":
        options |= {"train_sizes": [0.5, 1.0], "shuffle": False}
    expected = getattr(model_selection, curve)(model, X, y, **options)[-1]
    np.testing.assert_allclose(getattr(fd, curve)(model, X, y, **options)[-1], expected, rtol=1e-5)


def test_a_forest_in_a_pipeline_has_parameters():
    model = make_pipeline(StandardScaler(), RandomForestRegressor(3, random_state=0))
    over = {"param_name": "randomforestregressor__max_depth", "param_range": [1, 3]}
    assert_same("validation_curve", model, X, y, **over)


@pytest.mark.parametrize(
    "cv", [model_selection.GroupShuffleSplit(3, random_state=0), model_selection.GroupKFold(3)]
)
def test_unsorted_groups_get_the_splitters_own_folds(cv):
    groups = [f"p{code}" for code in np.random.default_rng(0).integers(30, size=len(y))]
    over = {"param_name": "alpha", "param_range": [1, 10]}
    assert_same("validation_curve", Ridge(), X, y, cv=cv, groups=groups, **over)


def test_the_multiprocessing_backend():
    with joblib.parallel_config(backend="multiprocessing"):
        assert_same("learning_curve", SVR(), X, y, n_jobs=2)


class WantsAColumn(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.inner_ = Ridge().fit(X, y["price"])
        return self

    def predict(self, X):
        return self.inner_.predict(X).reshape(-1, 1)


def test_a_target_keeps_its_shape(diagnosed):
    target = pd.DataFrame({"price": SKEWED})
    assert_same("learning_curve", WantsAColumn(), X, target)
    diagnosed(WantsAColumn(), X, target)


def test_a_target_of_decimals(diagnosed):
    target = pd.DataFrame({"price": [Decimal(f"{value:.2f}") for value in y]})
    assert diagnosed(Ridge(), X, target).error.value < 0.8 * y.std()


class ReadsByName(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.inner_ = LinearRegression().fit(X[["a", "b", "d"]], y)
        return self

    def predict(self, X):
        return self.inner_.predict(X[["a", "b", "d"]])


def test_a_model_that_reads_columns_by_name(diagnosed):
    assert diagnosed(ReadsByName(), TABLE, y).error.value < 0.8 * y.std()


def test_columns_named_by_numbers_and_words(diagnosed):
    found = diagnosed("linear", pd.DataFrame(X, columns=[0, 1, "c", "d", "e"]), y)
    assert found.baseline > found.error.value


def test_steps_that_are_set_to_give_frames(diagnosed):
    with config_context(transform_output="pandas"):
        found = diagnosed(make_pipeline(StandardScaler(), Ridge()), TABLE + 1, y)
    assert found.treatment.gain.value > 0


class ReadsSignals(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.inner_ = LogisticRegression().fit(X.mean(axis=2), y)
        self.classes_ = self.inner_.classes_
        return self

    def predict(self, X):
        return self.inner_.predict(X.mean(axis=2))


def test_rows_of_more_than_one_dimension(diagnosed):
    signals = np.random.default_rng(0).normal(size=(160, 3, 4))
    labels = signals[:, 0].mean(axis=1) > 0
    assert diagnosed(ReadsSignals(), signals, labels).error.value < 0.2
    assert fd.bias_variance(ReadsSignals(), signals, labels, rounds=9, n_jobs=1).total.value < 0.2


@pytest.mark.parametrize(
    ("model", "target"),
    [(SVC(kernel="precomputed", C=0.01), y > 14), (KernelRidge(kernel="precomputed"), SKEWED)],
)
def test_a_precomputed_kernel(model, target, diagnosed):
    assert any(one.code for one in diagnosed(model, rbf_kernel(X), target).remedies)


class Plain:
    """Of scikit-learn's conventions, it follows only the oldest."""

    _estimator_type = "regressor"

    def get_params(self, deep=True):
        return {}

    def fit(self, X, y, offset=0):
        self.inner_ = Ridge().fit(X, y - offset)
        return self

    def predict(self, X):
        return self.inner_.predict(X)


class Declared(BaseEstimator):
    _estimator_type = "classifier"

    def fit(self, X, y):
        self.inner_ = LogisticRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.inner_.predict(X)


def test_a_task_that_is_only_declared(diagnosed):
    assert diagnosed(Plain(), X, SKEWED).data.task == "regression"
    assert diagnosed(Declared(), X, y > 14).data.task == "classification"


def test_fit_parameters_are_cut_to_each_fits_rows(diagnosed):
    options = {"params": {"offset": np.full(120, 50.0)}, "test": (X[120:], y[120:])}
    assert diagnosed(Plain(), X[:120], y[:120], **options).error.value == pytest.approx(50, rel=0.1)


class Forgetful(RegressorMixin, BaseEstimator):
    def __init__(self, depth=1):
        self.levels = depth

    def fit(self, X, y):
        return self


@pytest.mark.parametrize(
    ("model", "fix"),
    [
        (Ridge, "Pass an instance"),
        (object(), "derive it from"),
        (Forgetful(), "must store its arguments"),
        (model_selection.GridSearchCV(Ridge(), {}, refit=False), "refit=True"),
        (StackingRegressor([("a", Ridge().fit(X, y))], cv="prefit"), "FrozenEstimator"),
        (SVR(kernel="precomputed"), "must be square"),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("analysis", [fd.diagnose, fd.learning_curve, fd.bias_variance])
def test_a_refusal_names_the_fix(analysis, model, fix):
    with pytest.raises(fd.InputError, match=fix):
        analysis(model, X, y)
