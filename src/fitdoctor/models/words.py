"""Texts and sparse matrices to numeric columns, down to the smallest subsets."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

MOST_WORDS = 300
MOST_DENSE_COLUMNS = 300
COMPONENTS = 100


class WordWeights(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Dense TF-IDF weights of a text column's commonest words."""

    def fit(self, X: Any, y: Any = None) -> Self:
        # The extra text keeps the vocabulary from being empty where a subset has only gaps.
        self.words_ = TfidfVectorizer(max_features=MOST_WORDS, sublinear_tf=True).fit([*X, "gap"])
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.words_.transform(X).toarray())

    def get_feature_names_out(self, sources: list[str]) -> list[str]:
        return [f"{sources[0]}: {word}" for word in self.words_.get_feature_names_out()]


class Densify(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A sparse matrix as a dense one: whole if it is narrow, else its leading components."""

    def __init__(self, reduce: bool = False) -> None:
        self.reduce = reduce

    def fit(self, X: Any, y: Any = None) -> Self:
        components = min(COMPONENTS, *X.shape)
        self.svd_ = TruncatedSVD(components, random_state=0).fit(X) if self.reduce else None
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        if self.svd_ is not None:
            return np.asarray(self.svd_.transform(X))
        return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)
