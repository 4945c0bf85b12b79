"""Knobs, weights, groups and time reach a model through any wrapper."""

import numpy as np
import pandas as pd
import pytest
import skrub
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_sampler
from scipy import stats
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import (
    RandomForestRegressor,
    StackingClassifier,
    StackingRegressor,
    VotingRegressor,
)
from sklearn.feature_selection import RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    LassoCV,
    LinearRegression,
    LogisticRegression,
    Ridge,
    RidgeClassifierCV,
    RidgeCV,
)
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, RandomizedSearchCV
from sklearn.multiclass import OneVsOneClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from spies import Witness

import fitdoctor as fd
from fitdoctor.models import fit_model
from fitdoctor.models.given.knobs import find_knobs

X, y = make_friedman1(160, 5, noise=1, random_state=0)
UNEVEN = make_classification(200, 5, weights=[0.8], random_state=0)
GROUPS = np.arange(len(y)) % 20
EVERY_OTHER = np.tile([1.0, 0.0], len(y) // 2)
ONE_SIZE = {"train_sizes": [1.0], "cv": 2, "n_jobs": 1}
SCORERS = {"made": make_scorer(r2_score), "named": "r2"}


def test_knobs_are_found_inside_wrappers_and_run_from_simple_to_flexible():
    model = make_pipeline(StandardScaler(), TransformedTargetRegressor(SVR()))
    strength, width = find_knobs(model, X, y, 100)
    assert strength.name == "transformedtargetregressor__regressor__C"
    assert width.values[width.place - 1 : width.place + 2] == (0.1, "scale", 0.3)
    depth, leaf, _ = find_knobs(RandomForestRegressor(min_samples_leaf=0.15), X, y, 100)
    assert (depth.values[-1], leaf.values) == (None, (20, 0.15, 10, 5, 2, 1))


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        VotingRegressor([("a", Ridge()), ("b", make_pipeline(StandardScaler(), Ridge()))]),
        StackingRegressor([("a", RidgeCV()), ("b", LinearRegression())], cv=2),
        TransformedTargetRegressor(make_pipeline(StandardScaler(), Ridge())),
        make_pipeline(RFECV(Ridge(), cv=2, min_features_to_select=4), Ridge()),
        GridSearchCV(Ridge(), {"alpha": [0.1, 1]}, scoring=SCORERS, refit="made", cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_weights_reach_every_model(model, routing):
    spoiled = y + 100 * (EVERY_OTHER == 0)
    with config_context(enable_metadata_routing=routing):
        curve = fd.learning_curve(model, X, spoiled, sample_weight=EVERY_OTHER, **ONE_SIZE)
    assert curve.validation_errors.mean() < 5


@pytest.mark.parametrize(
    "model",
    [
        OneVsOneClassifier(make_pipeline(StandardScaler(), LogisticRegression())),
        CalibratedClassifierCV(make_pipeline(StandardScaler(), LogisticRegression()), cv=2),
        StackingClassifier([("a", RidgeClassifierCV()), ("b", KNeighborsClassifier())], cv=2),
        with_sampler(SMOTE(random_state=0), LogisticRegression()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_weights_reach_every_classifier(model):
    labels = (y > np.quantile(y, 0.6)).astype(int)
    spoiled = np.where(EVERY_OTHER, labels, 1 - labels)
    assert np.mean(fit_model(clone(model), X, spoiled, EVERY_OTHER).predict(X) == labels) > 0.7


def test_weights_with_the_users_own_routing():
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        model = make_pipeline(scaler, Ridge().set_fit_request(sample_weight=True))
        spoiled = y + 100 * (EVERY_OTHER == 0)
        curve = fd.learning_curve(model, X, spoiled, sample_weight=EVERY_OTHER, **ONE_SIZE)
    assert curve.validation_errors.mean() < 5


def test_with_routing_a_diagnosis_takes_groups_and_weights_from_params(diagnosed):
    params = {"groups": GROUPS, "sample_weight": 1 + EVERY_OTHER}
    with config_context(enable_metadata_routing=True):
        found = diagnosed(Ridge(), X, y, cv=GroupKFold(2), params=params)
    assert np.isin(GROUPS, GROUPS[found.test_rows]).sum() == len(found.test_rows)
    assert "weighted" in found.data.validation


@pytest.mark.parametrize("role", ["groups", "time", "params"])
def test_inner_folds_respect_related_rows_through_a_nesting(role):
    Witness.seen = []
    search = GridSearchCV(Witness(), {}, cv=GroupKFold(2) if role == "params" else 2)
    if role == "params":
        model, options = search, {"params": {"groups": GROUPS}, "sample_weight": 1 + EVERY_OTHER}
    else:
        model = VotingRegressor([("a", TransformedTargetRegressor(make_pipeline(search)))])
        options = {role: GROUPS}
    fd.learning_curve(model, np.arange(len(y)) + 0.5, y, **ONE_SIZE, **options)
    inner = [(GROUPS[train], GROUPS[held]) for train, held, _ in Witness.seen if len(train) < 80]
    assert len(inner) >= 2
    for train, held in inner:
        assert train.max() < held.min() if role == "time" else not {*train} & {*held}


def test_a_default_stack_keeps_groups_apart_inside():
    alike, target = X[GROUPS] + np.random.default_rng(0).normal(0, 0.01, X.shape), y[GROUPS]
    members = [("near", KNeighborsRegressor(1)), ("line", Ridge())]
    default, spelled_out = (
        fd.learning_curve(stack, alike, target, groups=GROUPS, **ONE_SIZE)
        for stack in (StackingRegressor(members), StackingRegressor(members, RidgeCV()))
    )
    np.testing.assert_allclose(default.validation_scores, spelled_out.validation_scores)


@pytest.mark.parametrize(
    "model",
    [
        RidgeCV(store_cv_results=True),
        StackingRegressor([("a", FrozenEstimator(Ridge().fit(X, y)))], cv="prefit"),
    ],
    ids=["stored results", "prefit"],
)
def test_inner_folds_that_cannot_be_replaced_stay(model):
    curve = fd.learning_curve(model, X, y, groups=GROUPS, sample_weight=1 + EVERY_OTHER, **ONE_SIZE)
    assert curve.validation_errors.mean() < 4


def test_a_sampler_in_a_pipeline(diagnosed):
    found = diagnosed(with_sampler(StandardScaler(), SMOTE(), LogisticRegression()), *UNEVEN)
    penalty = "alpha" if "alpha" in LogisticRegression().get_params() else "C"  # before 1.10
    assert found.validation_curve.param_name == f"logisticregression__{penalty}"


def test_a_default_stack_can_learn_the_log_of_the_target(diagnosed):
    found = diagnosed(StackingRegressor([("a", Ridge())], cv=2), X, np.exp(y / 4))
    assert "target_scale" in [remedy.kind for remedy in found.remedies]


def test_a_pipeline_of_skrubs():
    table = pd.DataFrame({"a": X[:, 3], "shop": np.where(X[:, 0] > 0.5, "p", "q")})
    curve = fd.validation_curve(skrub.tabular_pipeline(Ridge()), table, y, cv=2, n_jobs=1)
    assert curve.param_name == "ridge__alpha"
    assert curve.best < 100


@pytest.mark.parametrize(
    ("search", "target"),
    [
        (GridSearchCV(Ridge(), {"alpha": [1e3, 1e4]}, cv=2), y),
        (RandomizedSearchCV(Ridge(), {"alpha": stats.loguniform(1e2, 1e3)}, n_iter=3, cv=2), y),
        (LassoCV(alphas=[5, 10], cv=2), y),
        (GridSearchCV(LogisticRegression(), {"C": [1e-4, 1e-3]}, cv=2), y > np.quantile(y, 0.65)),
    ],
    ids=["a grid", "a distribution", "a path", "a tie"],
)
def test_a_search_whose_range_is_too_narrow(search, target, diagnosed):
    found = diagnosed(search, X, target)
    assert any(one.kind == "less_regularization" and one.recommended for one in found.remedies)
    assert any("edge" in finding.message for finding in found.findings)


def test_a_value_past_the_edge_that_the_model_refuses_only_loses(diagnosed):
    grid = {"min_samples_split": [2, 500]}
    found = diagnosed(
        GridSearchCV(DecisionTreeRegressor(), grid, error_score="raise", cv=2), X, X[:, 0]
    )
    assert any("edge" in finding.message for finding in found.findings)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_c_can_be_named_where_alpha_has_replaced_it(diagnosed):
    found = diagnosed(LogisticRegression(), X, y > np.median(y), param_name="C")
    curve = found.validation_curve
    assert curve.param_name == "C"
    assert curve.train_errors[0].mean() > curve.train_errors[-1].mean()
