"""LinearRegression, Ridge and RidgeClassifier, over alpha, polynomial degree and rows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import sklearn
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier

from fitdoctor.arrays import Floats
from fitdoctor.engine.sweeps.base import Steps, is_ordinary, is_positive, values_of, varies_only
from fitdoctor.engine.sweeps.linear import EPSILON, Design, Lead, LinearSweep
from fitdoctor.engine.sweeps.solvers import penalised, truncated
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.problem.data import Problem

# From 1.9 on, LinearRegression drops singular values below `tol` of the largest.
CUTS_AT_TOL = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 9)
FREE = ("alpha", "fit_intercept", "random_state", "n_jobs", "solver")
LOST_RANK = (
    "LinearRegression lost rank: it dropped directions in which the columns are nearly collinear, "
    "which can hide overfitting. For polynomials, fitdoctor.PolynomialRegressor is exact."
)


class LeastSquares(LinearSweep):
    name = "least squares"
    is_nearly_free = True

    def __init__(self, lead: Lead, model: Any, alphas: list[Any]) -> None:
        super().__init__(lead, model, len(alphas))
        self.alphas = alphas

    @classmethod
    def claim(cls, steps: Steps, settings: Sequence[Setting], problem: Problem) -> Self | None:
        name, model = steps[-1]
        if type(model) not in (LinearRegression, Ridge, RidgeClassifier):
            return None
        lead = Lead.of(steps, settings, problem)
        usual = is_ordinary(model, FREE) and isinstance(model.fit_intercept, bool)
        if lead is None or not usual:
            return None
        if type(model) is LinearRegression:
            known = varies_only(settings, *lead.parameters)
            return cls(lead, model, [None] * len(settings)) if known else None
        known = varies_only(settings, f"{name}__alpha", *lead.parameters)
        if not known or model.solver not in ("auto", "cholesky"):
            return None
        return cls(lead, model, values_of(settings, steps[-1], "alpha"))

    def solve(self, design: Design, wanted: list[int]) -> tuple[dict[int, Floats], str | None]:
        if type(self.model) is LinearRegression:
            return self._unpenalised(design, {setting: self.widths[setting] for setting in wanted})
        by_width: dict[int, dict[int, float]] = defaultdict(dict)
        for setting in wanted:
            alpha = self.alphas[setting]
            if is_positive(alpha) or (np.isscalar(alpha) and alpha == 0):
                by_width[self.widths[setting]][setting] = float(alpha)
        if design.is_tall:
            gram, right, _ = design.normal_equations()
            parts = [penalised(gram[:w, :w], right[:w], alphas) for w, alphas in by_width.items()]
            return {setting: slope for part in parts for setting, slope in part}, None
        X, targets = design.matrices()
        solved: dict[int, Floats] = {}
        for width, alphas in by_width.items():
            columns = X[:, :width]
            if width < len(X):
                solved |= dict(penalised(columns.T @ columns, columns.T @ targets, alphas))
            elif duals := dict(penalised(columns @ columns.T, targets, alphas)):
                slopes = columns.T @ np.concatenate(list(duals.values()), axis=1)
                solved |= dict(zip(duals, np.split(slopes, len(duals), axis=1), strict=True))
        return solved, None

    def _unpenalised(
        self, design: Design, widths: dict[int, int]
    ) -> tuple[dict[int, Floats], str | None]:
        rows = len(design.rows["fit"])
        if design.is_tall and rows > 20 * design.features and self.lead.powers is None:
            gram, right, _ = design.normal_equations()
            values = np.linalg.eigvalsh(gram)
            if values[0] > 1e-11 * values[-1] and (sure := dict(penalised(gram, right, {0: 0.0}))):
                return dict.fromkeys(widths, sure[0]), None
        cutoff = self.model.tol if CUTS_AT_TOL else EPSILON * max(rows, design.features)
        solved, lost = {}, False
        # Centring empties the column of ones, and takes one direction from the rows.
        spare = int(design.intercept)
        ones = spare if getattr(self.lead.powers, "include_bias", False) else 0
        offsets = design.centre[: design.features] / design.scale
        for setting, slope, rank in truncated(*design.matrices(), offsets, widths, cutoff):
            solved[setting] = slope
            lost = lost or (rank < widths[setting] - ones and rows - spare >= widths[setting])
        return solved, LOST_RANK if lost else None
