"""A pytest plugin that puts our curves in place of scikit-learn's, with its default subsets."""

from functools import wraps

import numpy as np
from sklearn import model_selection

import fitdoctor as fd

calls = []


def counted(function, **defaults):
    @wraps(function)
    def call(*arguments, **options):
        calls.append(function.__name__)
        return function(*arguments, **(defaults | options))

    return call


model_selection.learning_curve = counted(
    fd.learning_curve, shuffle=False, train_sizes=np.linspace(0.1, 1, 5)
)
model_selection.validation_curve = counted(fd.validation_curve)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"fitdoctor was called {len(calls)} times")
