"""Polynomial least squares that stays exact at high degrees."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fitdoctor.errors import InputError
from fitdoctor.models.scaling import Floats, counted_rows

MAX_TERMS = 5000
DEPENDENT = 1e-9  # a term that keeps less of its length than this adds nothing new


def monomials(features: int, degree: int) -> Iterator[tuple[int, ...]]:
    """Every product of up to `degree` features, lowest degrees first."""
    for power in range(degree + 1):
        yield from combinations_with_replacement(range(features), power)


@dataclass(frozen=True)
class Box:
    """Maps the training rows' range of each feature onto -1 to 1."""

    centre: Floats
    reach: Floats

    @classmethod
    def around(cls, X: Floats) -> "Box":
        low, high = X.min(axis=0), X.max(axis=0)
        return cls((low + high) / 2, np.where(high > low, (high - low) / 2, np.inf))

    def __call__(self, X: Floats) -> Floats:
        return (X - self.centre) / self.reach


@dataclass(frozen=True)
class OrthogonalFit:
    """Least squares on polynomials that are orthonormal over the training rows.

    Each polynomial is a feature times an earlier polynomial, orthogonalised against all earlier
    ones (Arnoldi's process), so powers of X, which are nearly collinear, are never formed.
    The fit of any lower degree is a prefix of this one.
    """

    box: Box
    steps: list[tuple[int, int, Floats, float]]  # feature, parent, overlaps, length
    coefficients: Floats
    terms: list[int]  # how many polynomials each determined degree uses

    @classmethod
    def fit(cls, X: Floats, y: Floats, weights: Floats, degree: int) -> "OrthogonalFit":
        box = Box.around(X)
        inside, root = box(X).T.copy(), np.sqrt(weights / weights.sum())
        distinct = len(np.unique(X[:, 0]) if X.shape[1] == 1 else np.unique(X, axis=0))
        basis = np.empty((min(comb(X.shape[1] + degree, degree), distinct), len(X)))
        basis[0] = root
        place: dict[tuple[int, ...], int] = {(): 0}
        steps, terms = [], [1]
        for power in range(1, degree + 1):
            products = combinations_with_replacement(range(X.shape[1]), power)
            wanted = [product for product in products if product[:-1] in place]
            for product in wanted:
                if len(place) == distinct:
                    break
                known, parent = basis[: len(place)], place[product[:-1]]
                column = inside[product[-1]] * basis[parent]
                overlaps = known @ column
                column -= overlaps @ known
                again = known @ column  # a second pass restores what rounding lost
                column -= again @ known
                if (length := float(np.sqrt(column @ column))) > DEPENDENT:
                    basis[len(place)] = column / length
                    steps.append((product[-1], parent, overlaps + again, length))
                    place[product] = len(place)
            else:
                if len(place) > terms[-1]:
                    terms.append(len(place))
                    continue
            break  # the rows do not determine this degree
        return cls(box, steps[: terms[-1] - 1], basis[: terms[-1]] @ (root * y), terms)

    def predict(self, X: Floats, degrees: list[int]) -> Floats:
        """Predictions [degree, row]."""
        inside = self.box(X).T.copy()
        basis = np.ones((len(self.coefficients), len(X)))
        for place, (feature, parent, overlaps, length) in enumerate(self.steps, start=1):
            basis[place] = (inside[feature] * basis[parent] - overlaps @ basis[:place]) / length
        used = np.array(self.terms)[np.minimum(degrees, len(self.terms) - 1)]
        return np.asarray((self.coefficients * (np.arange(len(basis)) < used[:, None])) @ basis)


def damped_basis(box: Box, X: Floats, degree: int) -> Floats:
    """Products of Legendre polynomials, each divided by its degree; without the constant."""
    values = np.polynomial.legendre.legvander(box(X), degree)
    products = list(monomials(X.shape[1], degree))[1:]
    basis = np.empty((len(X), len(products)), order="F")
    for place, product in enumerate(products):
        factors = [values[:, feature, product.count(feature)] for feature in set(product)]
        basis[:, place] = np.prod(factors, axis=0) / len(product)
    return basis


class PolynomialRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares on all products of the features up to `degree`.

    With `alpha=0` the fit is exact at any degree (Brubeck, Nakatsukasa and Trefethen 2021,
    "Vandermonde with Arnoldi"). With too few distinct rows it takes the highest degree that they
    determine, and `degree_` says which. `alpha > 0` adds the penalty
    `alpha * sum((degree of term * its Legendre coefficient) ** 2)`, which damps wiggles first.

    >>> x = np.arange(5.0)[:, None]
    >>> PolynomialRegressor(degree=2).fit(x, x[:, 0] ** 2).predict([[10.0]]).round(6)
    array([100.])
    """

    def __init__(self, degree: int = 2, alpha: float = 0.0) -> None:
        self.degree = degree
        self.alpha = alpha

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self._check_settings(X.shape[1])
        X, y, weights = counted_rows(X, y.astype(np.float64), sample_weight)
        degree = int(self.degree)
        if self.alpha == 0 or degree == 0:
            self.exact_: OrthogonalFit | None = OrthogonalFit.fit(X, y, weights, degree)
            self.degree_ = len(self.exact_.terms) - 1
            return self
        self.exact_, self.degree_, self.box_ = None, degree, Box.around(X)
        basis = damped_basis(self.box_, X, degree)
        centre, level = (np.average(part, axis=0, weights=weights) for part in (basis, y))
        root = np.sqrt(weights)
        left, values, right = linalg.svd((basis - centre) * root[:, None], full_matrices=False)
        shrunk = values / (values**2 + self.alpha) * (left.T @ (root * (y - level)))
        self.coef_ = shrunk @ right
        self.intercept_ = level - centre @ self.coef_
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        if self.exact_ is not None:
            return np.asarray(self.exact_.predict(X, [self.degree_])[0])
        return np.asarray(damped_basis(self.box_, X, self.degree_) @ self.coef_ + self.intercept_)

    def _check_settings(self, features: int) -> None:
        degree: Any = self.degree
        alpha: Any = self.alpha
        if not isinstance(degree, Integral) or int(degree) < 0:
            raise InputError(f"degree must be a whole number from 0 up; got {degree!r}.")
        if not isinstance(alpha, Real) or not 0 <= float(alpha) < np.inf:
            raise InputError(f"alpha must be a number from 0 up; got {alpha!r}.")
        if (terms := comb(features + int(degree), int(degree))) > MAX_TERMS:
            raise InputError(
                f"Degree {degree} on {features} features has {terms:,} terms; the limit is "
                f"{MAX_TERMS:,}. Lower the degree, or use fewer features."
            )
