"""The error as squared bias, variance and noise."""
