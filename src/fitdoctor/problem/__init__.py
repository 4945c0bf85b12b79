"""The checked data and task, splits, metrics and the audit."""
