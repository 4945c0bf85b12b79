"""Find out why a model underperforms and what to do next."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fitdoctor import datasets as datasets
    from fitdoctor.curves.bias_variance import bias_variance as bias_variance
    from fitdoctor.curves.decomposition import Decomposition as Decomposition
    from fitdoctor.curves.decomposition import Tradeoff as Tradeoff
    from fitdoctor.curves.fan import Fan as Fan
    from fitdoctor.curves.fan import fitted_curves as fitted_curves
    from fitdoctor.curves.forecast import Forecast as Forecast
    from fitdoctor.curves.forecast import forecast as forecast
    from fitdoctor.curves.learning import LearningCurve as LearningCurve
    from fitdoctor.curves.learning import learning_curve as learning_curve
    from fitdoctor.curves.surface import Surface as Surface
    from fitdoctor.curves.surface import surface as surface
    from fitdoctor.curves.validation import ValidationCurve as ValidationCurve
    from fitdoctor.curves.validation import validation_curve as validation_curve
    from fitdoctor.diagnosis.diagnose import diagnose as diagnose
    from fitdoctor.diagnosis.loading import load as load
    from fitdoctor.diagnosis.planning.plan import plan as plan
    from fitdoctor.diagnosis.planning.result import Plan as Plan
    from fitdoctor.diagnosis.result import Diagnosis as Diagnosis
    from fitdoctor.diagnosis.result import Remedy as Remedy
    from fitdoctor.errors import InputError as InputError
    from fitdoctor.errors import Interrupted as Interrupted
    from fitdoctor.models.catalogue import Request as Request
    from fitdoctor.models.polynomial import PolynomialRegressor as PolynomialRegressor
    from fitdoctor.problem.estimate import Estimate as Estimate
    from fitdoctor.tables import read_table as read_table

__version__ = "0.1.0"

# Imported on first use, so that `fitdoctor --help` does not wait for scikit-learn.
_HOMES = {
    "curves.bias_variance": ["bias_variance"],
    "curves.decomposition": ["Decomposition", "Tradeoff"],
    "curves.fan": ["Fan", "fitted_curves"],
    "curves.forecast": ["Forecast", "forecast"],
    "curves.learning": ["LearningCurve", "learning_curve"],
    "curves.surface": ["Surface", "surface"],
    "curves.validation": ["ValidationCurve", "validation_curve"],
    "diagnosis.diagnose": ["diagnose"],
    "diagnosis.loading": ["load"],
    "diagnosis.planning.plan": ["plan"],
    "diagnosis.planning.result": ["Plan"],
    "diagnosis.result": ["Diagnosis", "Remedy"],
    "errors": ["InputError", "Interrupted"],
    "models.catalogue": ["Request"],
    "models.polynomial": ["PolynomialRegressor"],
    "problem.estimate": ["Estimate"],
    "tables": ["read_table"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = ["datasets", *_HOME_OF]


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("fitdoctor.datasets")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'fitdoctor' has no attribute {name!r}")
    return getattr(import_module(f"fitdoctor.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
