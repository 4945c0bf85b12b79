"""The libraries whose models fitdoctor knows. A new one is one new file, listed here."""

from typing import Any

from fitdoctor.models.given.libraries.base import Library, Unknown
from fitdoctor.models.given.libraries.catboost import CatBoost
from fitdoctor.models.given.libraries.lightgbm import LightGBM
from fitdoctor.models.given.libraries.sklearn import ScikitLearn
from fitdoctor.models.given.libraries.xgboost import XGBoost

LIBRARIES = (LightGBM(), XGBoost(), CatBoost(), ScikitLearn(), Unknown())


def library_of(model: Any) -> Library:
    return next(library for library in LIBRARIES if library.owns(model))
