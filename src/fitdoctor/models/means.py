"""Categories as the mean target of each level."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

MOST_CLASSES = 8
PRIOR_ROWS = 5
FOLDS = 5


class TargetMeans(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Each level's mean target, or its shares of the commonest classes, less those of the whole.

    With `cross_fit`, training rows get means from other rows only. Unlike scikit-learn's
    TargetEncoder, it works on the tiny subsets of a learning curve, where a class may have one row.
    """

    def __init__(self, classify: bool, cross_fit: bool) -> None:
        self.classify = classify
        self.cross_fit = cross_fit

    def fit(self, X: Any, y: Any) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> NDArray[Any]:
        targets = np.asarray(y)[:, None]
        if self.classify:
            common = pd.Series(targets[:, 0]).value_counts().index.to_numpy()
            targets = targets == common[: min(max(len(common) - 1, 1), MOST_CLASSES)]
        targets = targets - targets.mean(axis=0)
        folds = np.random.default_rng(0).permutation(len(X)) % FOLDS
        self.tables_, encoded = [], []
        for column in X.T:
            codes, levels = pd.factorize(column)
            # One more level, with no rows, stands for those that training never saw.
            sums = np.zeros((FOLDS, len(levels) + 1, targets.shape[1] + 1))
            np.add.at(sums, (folds, codes), np.c_[targets, np.ones(len(X))])
            total = sums.sum(axis=0)
            self.tables_.append((pd.Index(levels, dtype=object), _shrunk(total)))
            encoded.append(
                _shrunk(total - sums)[folds, codes] if self.cross_fit else _shrunk(total)[codes]
            )
        return np.hstack(encoded)

    def transform(self, X: Any) -> NDArray[Any]:
        pairs = zip(self.tables_, X.T, strict=True)
        return np.hstack(
            [
                means[levels.get_indexer(pd.Index(column, dtype=object))]
                for (levels, means), column in pairs
            ]
        )

    def get_feature_names_out(self, sources: list[str]) -> list[str]:
        return [
            name for name, (_, means) in zip(sources, self.tables_, strict=True) for _ in means.T
        ]


def _shrunk(sums: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(sums[..., :-1] / (sums[..., -1:] + PRIOR_ROWS))
