"""Lasso and ElasticNet: cold starts of scikit-learn's own solver on a shared Gram matrix.

Warm starts would be faster still, but they stop elsewhere than a refit does.
"""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.linear_model import ElasticNet, Lasso, enet_path

from fitdoctor.arrays import Floats
from fitdoctor.engine.sweeps.base import (
    Steps,
    is_count,
    is_ordinary,
    is_positive,
    values_of,
    varies_only,
)
from fitdoctor.engine.sweeps.linear import Design, Lead, LinearSweep
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.problem.data import Problem

FREE = ("alpha", "l1_ratio", "fit_intercept", "max_iter", "tol", "positive", "random_state")


class CoordinateDescent(LinearSweep):
    name = "lasso"

    def __init__(self, lead: Lead, model: Any, penalties: list[tuple[Any, Any]]) -> None:
        super().__init__(lead, model, len(penalties))
        self.penalties = penalties

    @classmethod
    def claim(cls, steps: Steps, settings: Sequence[Setting], problem: Problem) -> Self | None:
        name, model = steps[-1]
        if type(model) not in (Lasso, ElasticNet) or not is_ordinary(model, FREE):
            return None
        lead = Lead.of(steps, settings, problem)
        own = [f"{name}__alpha", *([f"{name}__l1_ratio"] if type(model) is ElasticNet else [])]
        if lead is None or not varies_only(settings, *own, *lead.parameters):
            return None
        if not (is_count(model.max_iter) and is_positive(model.tol) and model.tol > 1e-10):
            return None
        alphas, ratios = (values_of(settings, steps[-1], key) for key in ("alpha", "l1_ratio"))
        return cls(lead, model, list(zip(alphas, ratios, strict=True)))

    def solve(self, design: Design, wanted: list[int]) -> tuple[dict[int, Floats], str | None]:
        if not design.is_tall:
            return {}, None
        gram, right, squares = design.normal_equations()
        model, solved = self.model, {}
        with config_context(skip_parameter_validation=True):
            for setting in wanted:
                (alpha, ratio), width = self.penalties[setting], self.widths[setting]
                if not (is_positive(alpha) and isinstance(ratio, Real) and 0 < float(ratio) <= 1):
                    continue
                # Given the Gram matrix, the solver reads only X's shape and y's length.
                _, solved[setting], _ = enet_path(
                    np.zeros((1, width)),
                    np.sqrt(squares),
                    l1_ratio=ratio,
                    alphas=[alpha * design.moments.weight],
                    precompute=np.ascontiguousarray(gram[:width, :width]),
                    Xy=np.ascontiguousarray(right[:width, 0]),
                    positive=model.positive,
                    check_input=False,
                    tol=model.tol,
                    max_iter=model.max_iter,
                )
        return solved, None
