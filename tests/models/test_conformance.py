"""Every regressor and classifier of scikit-learn, and the three boosters, in each kind of wrapper.

A seeded sample runs by default. `FITDOCTOR_CONFORMANCE=all` runs them all.
"""

import os
import random
import warnings
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as with_sampler
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, model_selection
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, r2_score
from sklearn.multiclass import OneVsOneClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import all_estimators
from skrub import TableVectorizer
from xgboost import XGBClassifier, XGBRegressor

import fitdoctor as fd
from fitdoctor.models.given.knobs import find_knobs

pytestmark = pytest.mark.filterwarnings("ignore", "error::fitdoctor.engine.grid.SweepFault")

SAMPLE = 6
ROWS = 90
FOLDS = model_selection.KFold(2)
# Only to save time.
SMALL = {
    "n_estimators": 3, "max_iter": 10, "max_subpopulation": 20, "max_trials": 10, "cv": 2, "Cs": 3,
    "alphas": (0.01, 0.1), "random_state": 0,
}  # fmt: skip
QUIET = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
BOOSTERS = [
    *(kind(min_child_samples=5, n_jobs=1, verbose=-1) for kind in (LGBMRegressor, LGBMClassifier)),
    *(kind(n_jobs=1) for kind in (XGBRegressor, XGBClassifier)),
    *(kind(iterations=4, depth=2, **QUIET) for kind in (CatBoostRegressor, CatBoostClassifier)),
]


def ensemble_of(kind, **options):
    def wrap(model):
        task, other = (
            ("Classifier", GaussianNB()) if is_classifier(model) else ("Regressor", Ridge())
        )
        return getattr(ensemble, kind + task)([("one", model), ("other", other)], **options)

    return wrap


def scaled(model):
    return make_pipeline(MinMaxScaler(clip=True), model)


def searched(model):
    knobs = find_knobs(model, *table_for(model), ROWS // 8)
    grid = {knob.name: list(knob.values[:2]) for knob in knobs[:1]}
    return model_selection.GridSearchCV(model, grid, cv=2)


def transformed(model):
    return TransformedTargetRegressor(model, func=np.log1p, inverse_func=np.expm1)


def nested(model):
    vote = ensemble_of("Voting")(scaled(model))
    return with_sampler(RandomOverSampler(), vote) if is_classifier(model) else transformed(vote)


FOR_ALL = {
    "bare": lambda model: model,
    "pipeline": scaled,
    "skrub": lambda model: make_pipeline(TableVectorizer(), model),
    "eliminator": lambda model: RFE(model, n_features_to_select=2),
    "vote": ensemble_of("Voting"),
    "stack": ensemble_of("Stacking", cv=2),
    "search": searched,
    "nested": nested,
}
FOR_REGRESSORS = FOR_ALL | {"target": transformed}
FOR_CLASSIFIERS = FOR_ALL | {
    "sampler": lambda model: with_sampler(RandomOverSampler(), model),
    "calibrator": lambda model: CalibratedClassifierCV(model, cv=2),
    "one-vs-one": OneVsOneClassifier,
}


def table_for(model):
    """Positive throughout, as some models demand."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (ROWS, 3))
    y = 1 + 3 * X[:, 0] + np.sin(5 * X[:, 1]) + rng.uniform(0, 1, ROWS)
    if "tablevectorizer" in model.get_params():
        X = pd.DataFrame(X, columns=list("abc"))
    cuts = [0.35, 0.7] if isinstance(model, OneVsOneClassifier) else [0.6]
    return X, np.digitize(y, np.quantile(y, cuts)) if is_classifier(model) else y


def small(model):
    params = model.get_params(deep=False)
    return model.set_params(**{name: SMALL[name] for name in SMALL if name in params})


def models():
    for _, kind in all_estimators(["regressor", "classifier"]):
        try:
            is_classifier(model := kind())
        except (TypeError, AttributeError):  # it is a wrapper, and needs a model
            continue
        yield small(model)
    yield from (small(clone(model)) for model in BOOSTERS)


def if_scikit_learn_fits(model, wrap):
    try:
        model = wrap(clone(model))
        seeds = [name for name in model.get_params() if name.endswith("random_state")]
        model.set_params(**dict.fromkeys(seeds, 0))
        model_selection.cross_validate(model, *table_for(model), cv=FOLDS, error_score="raise")
    except Exception:
        return None
    return model


def cases():
    pairs = [
        (model, name, wrap)
        for model in models()
        for name, wrap in (FOR_CLASSIFIERS if is_classifier(model) else FOR_REGRESSORS).items()
    ]
    random.Random(0).shuffle(pairs)
    for model, name, wrap in pairs:
        if (wrapped := if_scikit_learn_fits(model, wrap)) is not None:
            yield pytest.param(wrapped, id=f"{type(model).__name__}-{name}")


with warnings.catch_warnings(action="ignore"):
    CASES = list(islice(cases(), None if os.getenv("FITDOCTOR_CONFORMANCE") == "all" else SAMPLE))


def r2_in_double_precision(y, predicted):
    """scikit-learn 1.10 rounds the target to the precision of the predictions."""
    return r2_score(y, predicted.astype(float))


def assert_same_curve(curve, model, X, y, **options):
    options |= {"cv": FOLDS, "n_jobs": 1, "scoring": "accuracy" if is_classifier(model) else "r2"}
    exact = {} if is_classifier(model) else {"scoring": make_scorer(r2_in_double_precision)}
    expected = getattr(model_selection, curve)(model, X, y, **options | exact)[-2:]
    np.testing.assert_allclose(
        getattr(fd, curve)(model, X, y, **options)[-2:], expected, 1e-5, 1e-7
    )


@pytest.mark.parametrize("model", CASES)
def test_conformance(model, diagnosed):
    X, y = table_for(model)
    assert_same_curve("learning_curve", model, X, y, train_sizes=[0.7, 1.0], shuffle=False)
    for knob in find_knobs(model, X, y, ROWS // 2)[:1]:
        over = {"param_name": knob.name, "param_range": knob.values[:2]}
        assert_same_curve("validation_curve", model, X, y, **over)
    diagnosed(model, X, y, cv=FOLDS)
