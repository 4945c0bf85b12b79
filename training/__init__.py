"""Retrains the forecaster's networks. Run ``python -m training --help``."""
