"""The given model, the catalogue, and the estimators that pasted code uses.

A remedy's code imports these names from here, so they stay here whatever file they live in.
"""

from fitdoctor.models.average import AverageClassifier, AverageRegressor
from fitdoctor.models.cleaning import Cleaned
from fitdoctor.models.columns import FewColumns, OnlyColumns
from fitdoctor.models.derived import DerivedFeatures
from fitdoctor.models.encoding import TableEncoder
from fitdoctor.models.gaussian import GaussianClassifier, GaussianRegressor
from fitdoctor.models.given.fitting import fit_model
from fitdoctor.models.network import NetworkClassifier, NetworkRegressor
from fitdoctor.models.scaling import SoftScaler
from fitdoctor.models.series import ChangeFrom
from fitdoctor.models.strength import association, class_association
from fitdoctor.models.words import Densify

__all__ = [
    "AverageClassifier",
    "AverageRegressor",
    "ChangeFrom",
    "Cleaned",
    "Densify",
    "DerivedFeatures",
    "FewColumns",
    "GaussianClassifier",
    "GaussianRegressor",
    "NetworkClassifier",
    "NetworkRegressor",
    "OnlyColumns",
    "SoftScaler",
    "TableEncoder",
    "association",
    "class_association",
    "fit_model",
]
