"""A Gaussian process that learns how far each column matters: strong and cheap on small tables."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special
from scipy.linalg import cho_solve, lapack
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from fitdoctor.models.scaling import Floats, SoftScaler, counted_rows, later_input, merged_rows

TUNING_ROWS = 350
TUNING_STEPS = 10
PART_ROWS = 2500  # more rows are shared among parts, whose predictions are averaged
MOST_PARTS = 8
BLOCK_CELLS = 2**17
PULL = 0.5  # of each column's log scale towards their mean
SHRINK = 0.02  # the penalty that keeps the calibration finite on separable classes


def _distances(left: Floats, right: Floats) -> Iterator[Floats]:
    """In blocks of rows that stay in the processor's cache. One product gives their squares."""
    left = np.c_[-2 * left, (left**2).sum(axis=1), np.ones(len(left))]
    right = np.c_[right, np.ones(len(right)), (right**2).sum(axis=1)].T.copy()
    step = max(BLOCK_CELLS // right.shape[1], 16)
    for start in range(0, len(left), step):
        squares = left[start : start + step] @ right
        yield np.sqrt(np.abs(squares, out=squares), out=squares)


def _matern(left: Floats, right: Floats) -> Iterator[Floats]:
    for distances in _distances(left, right):
        kernel = 1 + distances
        kernel *= np.exp(np.negative(distances, out=distances), out=distances)
        yield kernel


def _inverse(kernel: Floats, noise: Floats) -> Floats:
    kernel[np.diag_indices(len(kernel))] += noise
    factor = lapack.dpotrf(kernel.T, lower=True, overwrite_a=True)[0]
    half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    return np.asarray(half + half.T - np.diag(half.diagonal()))


def _tune(X: Floats, targets: Floats, weights: Floats) -> tuple[Floats, float]:
    """Column scales and a noise ratio, by a few sign steps up the marginal likelihood."""
    rows, outputs = targets.shape
    logs = np.r_[np.full(X.shape[1], -0.5 * np.log(max(X.var(axis=0).sum(), 1e-9))), np.log(0.2)]
    steps, before = np.r_[np.full(X.shape[1], 0.3), 0.6], np.zeros(len(logs))
    for _ in range(TUNING_STEPS):
        scaled, noise = X * np.exp(logs[:-1]), np.exp(logs[-1]) / weights
        distances = np.concatenate(list(_distances(scaled, scaled)))
        decay = np.exp(-distances)
        inverse = _inverse((1 + distances) * decay, noise)
        duals = inverse @ targets
        signal = max((duals * targets).sum() / targets.size, 1e-300)
        pull = duals @ (duals.T / signal) - outputs * inverse
        on_noise = pull.diagonal() @ noise / 2
        pull *= decay
        on_scales = (scaled * (pull @ scaled)).sum(axis=0) - pull.sum(axis=1) @ scaled**2
        slope = np.r_[on_scales - PULL * (logs[:-1] - logs[:-1].mean()), on_noise]
        steps *= np.where(slope * before < 0, 0.5, np.where(slope * before > 0, 1.2, 1.0))
        logs, before = logs + np.sign(slope) * steps, slope
        logs[-1] = max(logs[-1], np.log(1e-7 * rows))
    return np.exp(logs[:-1]), float(np.exp(logs[-1]))


class _GaussianProcess(BaseEstimator):  # type: ignore[misc]
    def _fit(self, X: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Returns the leave-one-out predictions of some rows, their targets and their weights."""
        classifies = isinstance(self, ClassifierMixin)
        # A row that is left out must take the other classes at its place along.
        X, targets, weights = merged_rows(X, targets, weights, by_target=not classifies)
        rows = np.random.default_rng(0).permutation(len(X))[: PART_ROWS * MOST_PARTS]
        weights = weights / weights.mean()
        self.scaler_ = SoftScaler().set_output(transform="default").fit(X[rows])
        X, self.level_ = self.scaler_.transform(X), np.average(targets, axis=0, weights=weights)
        targets, few = targets - self.level_, rows[:TUNING_ROWS]
        self.scales_, noise = _tune(X[few], targets[few], weights[few])
        self.parts_ = []
        for part in np.array_split(rows, -(-len(rows) // PART_ROWS)):
            scaled = X[part] * self.scales_
            kernel = np.concatenate(list(_matern(scaled, scaled)))
            kernel[np.diag_indices(len(part))] += noise / weights[part]
            factor = lapack.dpotrf(kernel.T, lower=True, overwrite_a=True)[0]
            duals = cho_solve((factor, True), targets[part], check_finite=False)
            self.parts_.append((scaled, duals))
        if not classifies:
            return targets[:0], targets[:0], weights[:0]
        precision = (lapack.dtrtri(factor, lower=True, overwrite_c=True)[0] ** 2).sum(axis=0)
        left_out = targets[part] - duals / precision[:, None]
        return left_out + self.level_, targets[part] + self.level_, weights[part]

    def _mean(self, X: Any) -> Floats:
        X = later_input(self, X)
        scaled = self.scaler_.transform(X) * self.scales_
        means = [
            np.concatenate([block @ duals for block in _matern(scaled, rows)])
            for rows, duals in self.parts_
        ]
        return np.asarray(np.mean(means, axis=0) + self.level_)


class GaussianRegressor(RegressorMixin, _GaussianProcess):  # type: ignore[misc]
    """The mean of a Matérn 3/2 process with a learned length for each column. Nothing to tune."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self._fit(*counted_rows(X, y.astype(np.float64)[:, None], sample_weight))
        return self

    def predict(self, X: Any) -> Floats:
        return self._mean(X)[:, 0]


class GaussianClassifier(ClassifierMixin, _GaussianProcess):  # type: ignore[misc]
    """The same process on class indicators, calibrated on its leave-one-out predictions."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        X, codes, weights = counted_rows(X, codes, sample_weight)
        indicators = np.eye(len(self.classes_))[codes]
        left_out, truth, weights = self._fit(X, indicators, weights)

        inputs = self._inputs(left_out)

        def loss(calibration: Floats) -> tuple[float, Floats]:
            logs = special.log_softmax(inputs @ calibration, axis=1)
            value = -(logs * truth).sum(axis=1) @ weights + SHRINK * calibration @ calibration
            slope = np.einsum("rc,rci->i", (np.exp(logs) - truth) * weights[:, None], inputs)
            return value, slope + 2 * SHRINK * calibration

        best = optimize.minimize(loss, [0, 1], jac=True, method="L-BFGS-B", bounds=[(0, None)] * 2)
        self.calibration_ = best.x
        return self

    @staticmethod
    def _inputs(means: Floats) -> Floats:
        return np.stack([means, np.log(means.clip(min=0) + 0.05 / means.shape[1])], axis=-1)

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(special.softmax(self._inputs(self._mean(X)) @ self.calibration_, axis=1))

    def predict(self, X: Any) -> NDArray[Any]:
        chances = self.predict_proba(X)
        return np.asarray(self.classes_[chances.argmax(axis=1)])
