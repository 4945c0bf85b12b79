"""SVC and SVR over C, and kernel ridge over alpha, on one kernel matrix."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, SVR

from fitdoctor.arrays import Floats, as_float64
from fitdoctor.engine.grid import declining
from fitdoctor.engine.scoring import Answers
from fitdoctor.engine.subset import Side, Subset
from fitdoctor.engine.sweeps.base import (
    Steps,
    Sweep,
    is_positive,
    methods_of,
    values_of,
    varies_only,
)
from fitdoctor.engine.sweeps.plain import fit_or_decline
from fitdoctor.engine.sweeps.solvers import penalised
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.structure import with_setting
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import DECISION, PREDICT, PROBA

MOST_ENTRIES = 6 * 10**7  # half a gigabyte of kernel
FARTHEST = 1e3  # in kernel widths from the origin; beyond it, distances lose digits to subtraction


class Kernels(Sweep):
    name = "shared kernel"

    def __init__(self, model: Any, settings: list[Setting]) -> None:
        self.model, self.settings = model, settings

    @classmethod
    def claim(cls, steps: Steps, settings: Sequence[Setting], problem: Problem) -> Self | None:
        name, model = steps[0]
        free = {SVC: ["C"], SVR: ["C", "epsilon"], KernelRidge: ["alpha"]}.get(type(model))
        if free is None or len(settings) < 2:
            return None
        if not varies_only(settings, *(f"{name}__{parameter}" for parameter in free)):
            return None
        # libsvm rounds the kernel to single precision, and any entry that rounds the other way
        # changes its path; only the bounded RBF kernel makes that rare enough.
        usual = ("rbf", "linear", "poly", "laplacian") if type(model) is KernelRidge else ("rbf",)
        columns = [values_of(settings, steps[0], parameter) for parameter in free]
        if model.kernel not in usual or not all(map(is_positive, columns[0])):
            return None
        return cls(model, [dict(zip(free, row, strict=True)) for row in zip(*columns, strict=True)])

    def answers(self, subset: Subset, wanted: list[int]) -> Iterator[Answers]:
        X, model = as_float64(subset.X("fit")), self.model
        if X is None or len(X) * (len(X) + len(subset.split.validation)) > MOST_ENTRIES:
            return
        if not np.isfinite(X).all():
            return
        if (weights := subset.weights("fit")) is not None and not weights.all():
            return  # libsvm drops such rows, and renumbers the others
        if type(model) is KernelRidge:
            options = {"gamma": model.gamma, "degree": model.degree, "coef0": model.coef0}
        else:
            rules = {
                "scale": 1 / (X.shape[1] * X.var()) if X.var() else 1.0,
                "auto": 1 / X.shape[1],
            }
            options = {"gamma": rules.get(model.gamma, model.gamma)}
            if (
                not is_positive(options["gamma"])
                or options["gamma"] * (X**2).sum(axis=1).max() > FARTHEST
            ):
                return

        @cache
        def kernel(side: Side) -> Floats:
            if side == "train" and subset.X("train") is subset.X("fit"):
                return kernel("fit")
            rows = X if side == "fit" else as_float64(subset.X(side))
            with declining():
                values = pairwise_kernels(rows, X, model.kernel, filter_params=True, **options)
            return np.asarray(values)

        solve = self._ridge if type(model) is KernelRidge else self._machines
        yield from solve(subset, wanted, kernel)

    def _ridge(self, subset: Subset, wanted: list[int], kernel: Any) -> Iterator[Answers]:
        gram, targets = kernel("fit"), subset.problem.truth[subset.split.train]
        root = np.ones(len(gram))
        if (weights := subset.weights("fit")) is not None:
            root = np.sqrt(weights)
            gram = gram * np.outer(root, root)
        alphas = {setting: float(self.settings[setting]["alpha"]) for setting in wanted}
        if duals := dict(penalised(gram, targets * root, alphas)):
            stacked = np.array(list(duals.values())) * root
            yield Answers(list(duals), (PREDICT,), lambda _, side: stacked @ kernel(side).T)

    def _machines(self, subset: Subset, wanted: list[int], kernel: Any) -> Iterator[Answers]:
        for setting in wanted:
            machine = with_setting(self.model, {**self.settings[setting], "kernel": "precomputed"})
            machine.gamma = "auto"  # unused, and "scale" would take the kernel's variance
            gram = kernel("fit")
            with config_context(assume_finite=True):
                fit_or_decline(machine, subset, gram)

            def respond(method: str, side: Side, machine: Any = machine) -> Any:
                rows = kernel(side)
                if method != PROBA and len(machine.dual_coef_) == 1:  # two classes, or a regression
                    duals = np.zeros(rows.shape[1])
                    duals[machine.support_] = machine.dual_coef_[0]
                    values = (rows @ duals + machine.intercept_)[None]
                    if method == DECISION or type(machine) is SVR:
                        return values
                    if np.abs(values).min() > 1e-9:
                        return machine.classes_[(values > 0).astype(int)]
                with config_context(assume_finite=True):
                    return getattr(machine, method)(rows)[None]

            yield Answers(
                [setting], methods_of(machine), respond, getattr(machine, "classes_", None)
            )
