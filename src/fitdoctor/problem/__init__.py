"""The checked data and task, splits and metrics."""
