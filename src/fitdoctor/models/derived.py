"""New columns made from the others."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from fitdoctor.models.scaling import Floats, fit_input, is_measured, later_input, standardised
from fitdoctor.models.strength import curvature, strength_for

Derivation = Literal["contrasts", "interactions", "splines", "spline"]

MOST_PAIRS = 12
MOST_INTERACTING = 7
MOST_CURVED = 20


class DerivedFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Appends columns made from the others; which ones is decided on the training rows.

    - "contrasts": differences or ratios of the most correlated pairs.
    - "interactions": products of the columns most associated with the target.
    - "splines": five bends in each measured column.
    - "spline": the same for only the most curved one.
    """

    def __init__(
        self, kinds: Sequence[Derivation] = ("contrasts",), classify: bool = False
    ) -> None:
        self.kinds = kinds
        self.classify = classify

    def fit(self, X: Any, y: Any = None) -> Self:
        X = fit_input(self, X)
        self.low_, self.high_ = X.min(axis=0), X.max(axis=0)
        self.centre_, self.spread_ = X.mean(axis=0), X.std(axis=0)
        self.differences_: list[tuple[Any, ...]] = []
        self.ratios_: list[tuple[Any, ...]] = []
        self.products_: list[tuple[Any, ...]] = []
        self.bends_: list[tuple[Any, ...]] = []
        measured = np.flatnonzero(is_measured(X))
        if "contrasts" in self.kinds:
            self._choose_contrasts(X, measured)
        if {"interactions", "splines"} & {*self.kinds}:
            strength = strength_for(self.classify)(X, y)
            strongest = [at for at in np.argsort(-strength, kind="stable") if self.spread_[at] > 0]
        if "interactions" in self.kinds:
            self.products_ = list(combinations(strongest[:MOST_INTERACTING], 2))
        if "splines" in self.kinds:
            for at in [at for at in strongest if at in measured][:MOST_CURVED]:
                self._bend(X, at)
        elif "spline" in self.kinds and measured.size:
            self._bend(X, int(measured[curvature(X, y, self.classify)[measured].argmax()]))
        return self

    def _bend(self, X: Floats, at: int) -> None:
        knots = np.unique(np.quantile(X[:, at], [0.1, 0.3, 0.5, 0.7, 0.9]))
        self.bends_ += [(at, knot) for knot in knots if self.low_[at] < knot < self.high_[at]]

    def _choose_contrasts(self, X: Floats, measured: NDArray[np.intp]) -> None:
        scaled = standardised(X[:, measured])
        related = np.triu(scaled.T @ scaled / len(X), k=1)
        for flat in np.argsort(-related, axis=None, kind="stable")[:MOST_PAIRS]:
            if related.flat[flat] < 0.5:
                break
            pair = measured[list(np.unravel_index(flat, related.shape))]
            spread = self.spread_[pair]
            # Amounts that span a wide range compare as ratios, levels on one scale as differences.
            positive = (self.low_[pair] > 0).all()
            narrow = not positive or (spread < 0.3 * self.centre_[pair]).all()
            if narrow and spread.max() < 3 * spread.min():
                self.differences_.append(tuple(pair))
            elif positive:
                self.ratios_.append(tuple(pair))

    def transform(self, X: Any) -> Floats:
        X = later_input(self, X)
        inside = X.clip(self.low_, self.high_)  # curved terms must not run away on new rows

        def standard(at: int) -> Floats:
            return np.asarray((inside[:, at] - self.centre_[at]) / self.spread_[at])

        return np.column_stack(
            [
                X,
                *(X[:, a] - X[:, b] for a, b in self.differences_),
                *(np.log(inside[:, a] / inside[:, b]) for a, b in self.ratios_),
                *(standard(a) * standard(b) for a, b in self.products_),
                *((inside[:, at] - knot).clip(min=0) for at, knot in self.bends_),
            ]
        )

    def terms(self, names: Sequence[str], codes: Sequence[str]) -> list[tuple[str, str]]:
        """Each derived column in words and as an expression, given those of the input's."""

        def number(value: float) -> str:
            return repr(float(f"{value:.4g}"))

        def centred(at: int, by: float) -> str:
            return f"{codes[at]} {'+' if by < 0 else '-'} {number(abs(by))}"

        low, centre = self.low_, self.centre_
        return [
            *(
                (f"{names[a]} - {names[b]}", f"{codes[a]} - {codes[b]}")
                for a, b in self.differences_
            ),
            *(
                (
                    f"{names[a]} / {names[b]}",
                    f"{codes[a]} / np.maximum({codes[b]}, {number(low[b])})",
                )
                for a, b in self.ratios_
            ),
            *(
                (
                    f"{names[a]} * {names[b]}",
                    f"({centred(a, centre[a])}) * ({centred(b, centre[b])})",
                )
                for a, b in self.products_
            ),
            *(
                (f"bends in {names[at]}", f"np.maximum({centred(at, knot)}, 0)")
                for at, knot in self.bends_
            ),
        ]
