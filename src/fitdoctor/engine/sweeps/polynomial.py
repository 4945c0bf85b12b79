"""PolynomialRegressor over its degree: every lower degree is a prefix of the highest one's fit."""

from collections.abc import Iterator, Sequence
from math import comb
from typing import Any, Self

import numpy as np
from sklearn.utils import check_array

from fitdoctor.arrays import Floats
from fitdoctor.engine.grid import declining
from fitdoctor.engine.scoring import Answers
from fitdoctor.engine.subset import Side, Subset
from fitdoctor.engine.sweeps.base import (
    Steps,
    Sweep,
    is_count,
    is_positive,
    values_of,
    varies_only,
)
from fitdoctor.engine.sweeps.solvers import penalised
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.polynomial import (
    MAX_TERMS,
    Box,
    OrthogonalFit,
    PolynomialRegressor,
    damped_basis,
)
from fitdoctor.models.scaling import counted_rows
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import PREDICT


class Polynomial(Sweep):
    name = "polynomial"
    is_nearly_free = True

    def __init__(self, model: Any, degrees: list[int], alphas: list[Any]) -> None:
        self.model, self.degrees, self.alphas = model, degrees, alphas

    @classmethod
    def claim(cls, steps: Steps, settings: Sequence[Setting], problem: Problem) -> Self | None:
        name, model = steps[0]
        if type(model) is not PolynomialRegressor:
            return None
        degrees, alphas = (values_of(settings, steps[0], key) for key in ("degree", "alpha"))
        known = varies_only(settings, f"{name}__degree", f"{name}__alpha")
        whole = all(is_count(degree, 0) for degree in degrees)
        penalties = all(is_positive(alpha) or alpha == 0 for alpha in alphas)
        return cls(model, degrees, alphas) if known and whole and penalties else None

    def answers(self, subset: Subset, wanted: list[int]) -> Iterator[Answers]:
        def features(side: Side) -> Floats:
            with declining():
                return np.asarray(check_array(subset.X(side), dtype=np.float64))

        truth = subset.problem.truth[subset.split.train]
        with declining():
            X, y, weights = counted_rows(features("fit"), truth, subset.weights("fit"))
        widths = {at: comb(X.shape[1] + self.degrees[at], X.shape[1]) - 1 for at in wanted}
        wanted = [at for at in wanted if widths[at] < MAX_TERMS]
        if exact := [at for at in wanted if self.alphas[at] == 0 or self.degrees[at] == 0]:
            degrees = [self.degrees[at] for at in exact]
            fit = OrthogonalFit.fit(X, y, weights, max(degrees))
            yield Answers(exact, (PREDICT,), lambda _, side: fit.predict(features(side), degrees))
        if not (damped := [at for at in wanted if at not in exact]):
            return
        box, degree = Box.around(X), max(self.degrees[at] for at in damped)
        basis = damped_basis(box, X, degree)
        centre, level = (np.average(part, axis=0, weights=weights) for part in (basis, y))
        weighted = (basis - centre).T * weights
        gram, right = weighted @ (basis - centre), weighted @ (y - level)
        slopes = {}
        for width in {widths[at] for at in damped}:
            alphas = {at: self.alphas[at] for at in damped if widths[at] == width}
            for at, slope in penalised(gram[:width, :width], right[:width], alphas):
                slopes[at] = np.r_[slope, np.zeros(len(gram) - width)]

        def respond(method: str, side: Side) -> Any:
            centred = damped_basis(box, features(side), degree) - centre
            return np.array(list(slopes.values())) @ centred.T + level

        if slopes:
            yield Answers(list(slopes), (PREDICT,), respond)
