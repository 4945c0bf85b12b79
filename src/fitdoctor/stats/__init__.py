"""Intervals and comparisons, on plain arrays."""
