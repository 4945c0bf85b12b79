"""The given model: the one place that looks inside an estimator."""
