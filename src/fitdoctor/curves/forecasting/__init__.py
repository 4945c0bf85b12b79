"""Forecast a learning curve beyond its last size, with calibrated intervals."""

from fitdoctor.curves.forecasting.extrapolation import extrapolate
from fitdoctor.curves.forecasting.network import using_weights
from fitdoctor.curves.forecasting.outlook import BeyondValidated, Outlook

__all__ = ["BeyondValidated", "Outlook", "extrapolate", "using_weights"]
