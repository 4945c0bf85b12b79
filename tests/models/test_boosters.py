"""LightGBM, XGBoost and CatBoost."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import model_selection
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_friedman1
from sklearn.ensemble import VotingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

import fitdoctor as fd
from fitdoctor.models.given.knobs import find_knobs
from fitdoctor.models.given.traits import encoded_once, on_one_thread

X, y = make_friedman1(160, 5, noise=1, random_state=0)
SHOPS = pd.DataFrame({"a": X[:, 3], "shop": np.where(X[:, 0] > 0.5, "p", "q")})
CAT = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
LIGHT = {"min_child_samples": 3, "n_jobs": 1, "verbose": -1}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (LGBMRegressor(), {"n_estimators": 100, "reg_lambda": 0}),
        (LGBMRegressor(num_boost_round=7, min_data=9), {"num_boost_round": 7, "min_data": 9}),
        (XGBRegressor(**{"lambda": 5}), {"n_estimators": 100, "max_depth": 6, "lambda": 5}),
        (CatBoostRegressor(), {"iterations": 1000, "depth": 6}),
        (CatBoostRegressor(num_trees=7, reg_lambda=2), {"num_trees": 7, "reg_lambda": 2}),
    ],
)
def test_knobs_are_known_under_any_name(model, expected):
    knobs = {knob.name: knob.current for knob in find_knobs(model, X, y, 100)}
    assert next(iter(knobs)) == next(iter(expected))
    assert expected.items() <= knobs.items()


def test_no_limit_on_the_depth_is_the_most_flexible():
    assert find_knobs(XGBRegressor(max_depth=0), X, y, 100)[1].values[-2:] == (12, 0)


def test_lightgbm_under_its_native_names():
    curve = fd.validation_curve(LGBMRegressor(num_iterations=20, **LIGHT), X, y, cv=2, n_jobs=1)
    assert np.ptp(curve.validation_errors.mean(axis=1)) > 0.5


@pytest.mark.parametrize("kind", ["regressor", "classifier", "transformed"])
def test_categories_that_are_encoded_once_give_a_refits_numbers(kind):
    rng = np.random.default_rng(0)
    codes = rng.integers(6, size=len(y))
    table = pd.DataFrame(
        {
            "count": pd.array(rng.choice([1, 2, 3, None], len(y)), dtype="Int64"),
            "town": pd.Categorical.from_codes(codes - 1, [*"zyxwv", "never seen"]),
            "grade": pd.Categorical.from_codes((5 * X[:, 3]).astype(int), [*"edcba"], True),
            "size": X[:, 0].astype("float32"),
        }
    )
    model = LGBMRegressor(min_data_per_group=5, cat_smooth=1, random_state=0, **LIGHT)
    target, name, scoring = y + 5 * (codes % 2), "n_estimators", "r2"
    if kind == "classifier":
        model, scoring = LGBMClassifier(**model.get_params()), "neg_log_loss"
        target = target > 17
    if kind == "transformed":
        model = TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)
        name = f"regressor__{name}"
    assert len(encoded_once(model, table)) == 2
    same = {"param_name": name, "param_range": [3, 20], "scoring": scoring, "n_jobs": 1}
    same["cv"] = model_selection.KFold(2)
    np.testing.assert_allclose(
        tuple(fd.validation_curve(model, table, target, **same)),
        model_selection.validation_curve(model, table, target, **same),
    )


class Watched(XGBRegressor):
    """Notes the rows of each fit and of its stopping set. The first column numbers them."""

    seen = []  # noqa: RUF012

    def fit(self, X, y, **params):
        Watched.seen.append((X[:, 0].astype(int), params["eval_set"][0][0][:, 0].astype(int)))
        return super().fit(X, y, **params)


@pytest.mark.parametrize("role", ["groups", "time"])
def test_a_stopping_set_comes_from_the_training_rows(role):
    Watched.seen, units = [], np.arange(len(y)) % 20
    booster = Watched(n_estimators=5, early_stopping_rounds=2, n_jobs=1)
    model = TransformedTargetRegressor(make_pipeline(FunctionTransformer(), booster))
    split = np.flatnonzero(units < 15), np.flatnonzero(units >= 15)
    options = {"cv": [split], "train_sizes": [1.0], "n_jobs": 1, role: units}
    fd.learning_curve(model, np.c_[np.arange(len(y)), X], y, **options)
    ((train, stop),) = Watched.seen
    assert sorted([*train, *stop]) == split[0].tolist()
    assert not {*units[train]} & {*units[stop]}
    assert role == "groups" or units[train].max() < units[stop].min()


@pytest.mark.parametrize(
    ("model", "table", "params"),
    [
        (XGBRegressor(n_estimators=20, early_stopping_rounds=3, n_jobs=1), X, None),
        (LGBMRegressor(early_stopping_rounds=3, **LIGHT), SHOPS.astype({"shop": "category"}), None),
        (LGBMRegressor(**LIGHT), X, {"callbacks": [lightgbm.early_stopping(3, verbose=False)]}),
    ],
    ids=["xgboost", "with categories", "by a callback"],
)
def test_a_booster_that_stops_early(model, table, params, diagnosed):
    assert diagnosed(model, table, y, params=params).error.value < 0.9 * y.std()


def test_catboost_with_categories_inside_a_wrapper(diagnosed):
    stops = {"iterations": 10, "depth": 2, "learning_rate": 0.3, "early_stopping_rounds": 3}
    model = VotingRegressor([("cat", CatBoostRegressor(cat_features=["shop"], **stops, **CAT))])
    assert diagnosed(model, SHOPS, y).error.value < y.std()


def test_a_worker_keeps_each_booster_to_one_thread():
    members = {"a": CatBoostRegressor(), "b": XGBRegressor(), "c": LGBMRegressor(num_threads=-1)}
    params = on_one_thread(VotingRegressor(list(members.items()))).get_params()
    assert params["a__thread_count"] == params["b__n_jobs"] == params["c__num_threads"] == 1


def test_an_unseeded_booster_keeps_its_own_default():
    model = LGBMRegressor(n_estimators=10, colsample_bytree=0.5, **LIGHT)
    same = {"cv": 2, "train_sizes": [1.0], "shuffle": False, "scoring": "r2", "n_jobs": 1}
    np.testing.assert_allclose(
        fd.learning_curve(model, X, y, random_state=None, **same).validation_scores,
        model_selection.learning_curve(model, X, y, **same)[-1],
    )


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (0, {}),
        (0, {"objective": "poisson"}),
        (0, {"objective": "quantile"}),
        (0, {"reg_sqrt": True}),
        (2, {}),
        (2, {"sigmoid": 3.0}),
        (3, {}),
        (3, {"objective": "multiclassova"}),
    ],
    ids=str,
)
def test_lightgbms_rounds_give_refits_numbers_under_any_link(classes, options):
    X, y = fd.datasets.FRIEDMAN.sample(90)
    y = y.argsort().argsort() * classes // len(y) if classes else np.abs(y)
    kind = lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor
    model = kind(min_child_samples=5, n_jobs=1, verbose=-1, random_state=0, **options)
    same = {"param_name": "n_estimators", "param_range": [9, 2, 5], "n_jobs": 1}
    same |= {"cv": model_selection.KFold(2), "scoring": "neg_log_loss" if classes else "r2"}
    curve = fd.validation_curve(model, X, y, **same)
    assert "ensemble prefixes" in curve.run.sweeps
    np.testing.assert_allclose([*curve], model_selection.validation_curve(model, X, y, **same))


def test_a_knob_that_is_searched_under_an_alias_is_left_to_the_search():
    search = model_selection.GridSearchCV(LGBMRegressor(), {"min_data_in_leaf": [2, 9]})
    names = [knob.short_name for knob in find_knobs(search, X, y, 100)]
    assert "reg_lambda" in names
    assert "min_child_samples" not in names


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (LGBMRegressor(n_estimators=30, lambda_l1=300, **LIGHT), "lambda_l1"),
        (XGBRegressor(n_estimators=10, n_jobs=1, gamma=2000), "gamma"),
        (DecisionTreeRegressor(ccp_alpha=20), "ccp_alpha"),
        (DecisionTreeRegressor(max_leaf_nodes=2), "max_leaf_nodes"),
        (DecisionTreeRegressor(min_samples_split=200), "min_samples_split"),
    ],
)
def test_a_limit_that_the_user_has_set_is_eased(model, name, diagnosed):
    found = diagnosed(model, X, np.random.default_rng(0).normal(20 * X[:, 0], 1.5))
    assert found.verdict == "high_bias"
    assert any(one.recommended and f"Set {name} to" in one.words for one in found.remedies)
