"""The grid of fits, and everything that computes it."""
