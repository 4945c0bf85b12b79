"""Forecast a learning curve beyond its last size, with calibrated intervals."""

from fitdoctor.forecasting.extrapolation import extrapolate
from fitdoctor.forecasting.network import using_weights
from fitdoctor.forecasting.outlook import BeyondValidated, Outlook

__all__ = ["BeyondValidated", "Outlook", "extrapolate", "using_weights"]
