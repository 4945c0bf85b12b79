"""A small network with a fixed schedule: it errs in other ways than trees and kernels do."""

from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from fitdoctor.arrays import thin
from fitdoctor.models.scaling import Floats, SoftScaler, counted_rows, later_input, merged_rows

Singles = NDArray[np.float32]

RATE, WARM_UP = 0.01, 0.1
BATCH = 128
LEAST_STEPS, MOST_STEPS = 60, 2500
MOST_ROWS = 130_000  # more would cost memory, and teach so small a network little


class _Network(BaseEstimator):  # type: ignore[misc]
    """ReLU layers trained by AdamW."""

    def __init__(
        self, width: int = 96, depth: int = 2, epochs: int = 40, decay: float = 0.3
    ) -> None:
        self.width = width
        self.depth = depth
        self.epochs = epochs
        self.decay = decay

    def _train(self, X: Floats, targets: Floats, weights: Floats, start: Any) -> None:
        steps = max(self.epochs * len(X) // BATCH, LEAST_STEPS)
        some = thin(np.arange(len(X)), MOST_ROWS)
        X, targets, weights = merged_rows(X[some], targets[some], weights[some])
        self.scaler_ = SoftScaler().set_output(transform="default").fit(X)
        inputs, wanted = self.scaler_.transform(X).astype(np.float32), targets.astype(np.float32)
        rng = np.random.default_rng(0)
        sizes = [inputs.shape[1], *[self.width] * self.depth, wanted.shape[1]]
        shapes = [(before + 1, after) for before, after in pairwise(sizes)]
        # One flat array of each, so that a step of the optimiser is a few calls.
        flat, slope, mean, square = np.zeros((4, sum(a * b for a, b in shapes)), np.float32)
        self.layers_, slopes = _views(flat, shapes), _views(slope, shapes)
        for layer in self.layers_[:-1]:
            layer[:-1] = rng.normal(0, len(layer) ** -0.5, layer[:-1].shape)
        self.layers_[-1][-1] = start
        batch, steps = BATCH * min(1 + steps // MOST_STEPS, 3), min(steps, MOST_STEPS)
        batches = rng.choice(len(X), (steps, batch), p=weights / weights.sum())
        for step, rows in enumerate(batches, start=1):
            *hidden, output = self._activations(inputs[rows])
            misses = (self._link(output) - wanted[rows]) / batch
            for layer, own, below in zip(
                self.layers_[::-1], slopes[::-1], hidden[::-1], strict=True
            ):
                np.matmul(below.T, misses, out=own[:-1])
                own[-1] = misses.sum(axis=0)
                if below is not hidden[0]:
                    misses = (misses @ layer[:-1].T) * (below > 0)
            rate = RATE * min(step / steps / WARM_UP, (1 - step / steps) / (1 - WARM_UP))
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope + 1e-20 - square)
            flat *= 1 - rate * self.decay
            flat -= rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step) * mean / np.sqrt(square)

    def _link(self, output: Any) -> Any:
        return softmax(output, axis=1) if isinstance(self, ClassifierMixin) else output

    def _activations(self, inputs: Any) -> list[Any]:
        values = [inputs]
        for layer in self.layers_:
            output = values[-1] @ layer[:-1] + layer[-1]
            values.append(output if layer is self.layers_[-1] else np.maximum(output, 0))
        return values

    def _output(self, X: Any) -> Floats:
        X = later_input(self, X)
        inputs = self.scaler_.transform(X)
        return np.asarray(self._link(self._activations(inputs)[-1]))


class NetworkRegressor(RegressorMixin, _Network):  # type: ignore[misc]
    """A small network on the squared error."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        X, y, weights = counted_rows(X, y.astype(np.float64), sample_weight)
        self.level_ = np.average(y, weights=weights)
        self.spread_ = np.sqrt(np.average((y - self.level_) ** 2, weights=weights)) or 1.0
        self._train(X, (y[:, None] - self.level_) / self.spread_, weights, 0.0)
        return self

    def predict(self, X: Any) -> Floats:
        return np.asarray(self._output(X)[:, 0] * self.spread_ + self.level_)


class NetworkClassifier(ClassifierMixin, _Network):  # type: ignore[misc]
    """A small network on the log loss. Its cost hardly grows with the classes."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        X, codes, weights = counted_rows(X, codes, sample_weight)
        indicators = np.eye(len(self.classes_))[codes]
        self._train(X, indicators, weights, np.log(weights @ indicators / weights.sum() + 1e-9))
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self._output(X)

    def predict(self, X: Any) -> NDArray[Any]:
        chances = self._output(X)
        return np.asarray(self.classes_[chances.argmax(axis=1)])


def _views(flat: Singles, shapes: list[tuple[int, int]]) -> list[Singles]:
    pieces = np.split(flat, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
    return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
