"""The catalogue of models, their knobs, and encoding.

A remedy's code imports these names from here, so they stay here whatever file they live in.
"""

from fitdoctor.models.average import AverageClassifier, AverageRegressor
from fitdoctor.models.derived import DerivedFeatures
from fitdoctor.models.encoding import TableEncoder
from fitdoctor.models.gaussian import GaussianClassifier, GaussianRegressor
from fitdoctor.models.scaling import SoftScaler
from fitdoctor.models.strength import association, class_association
from fitdoctor.models.words import Densify

__all__ = [
    "AverageClassifier",
    "AverageRegressor",
    "Densify",
    "DerivedFeatures",
    "GaussianClassifier",
    "GaussianRegressor",
    "SoftScaler",
    "TableEncoder",
    "association",
    "class_association",
]
