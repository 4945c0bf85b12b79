"""Texts and sparse matrices to numeric columns, down to the smallest subsets."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.utils.validation import check_is_fitted, validate_data

from fitdoctor.models.levels import as_columns, cross_folds
from fitdoctor.models.scaling import Floats

MOST_WORDS = 30
MOST_CLASSES = 30
MOST_DENSE_COLUMNS = 300
COMPONENTS = 100


class Words:
    """A text column as TF-IDF weights of its commonest words, and a linear guess from all words."""

    def fit(self, texts: NDArray[Any], y: Any, *, classify: bool) -> Floats:
        """The training rows' columns, each row's guess made without that row."""
        # The extra text keeps the vocabulary from being empty where a subset has only gaps.
        self.words = TfidfVectorizer(sublinear_tf=True)
        weights = self.words.fit_transform([*texts, "gap"])[:-1]
        self.common = np.sort((-weights.getnnz(axis=0)).argsort(kind="stable")[:MOST_WORDS])
        targets = as_columns(y, classify, MOST_CLASSES)
        self.model, guesses = _regression(weights, targets), np.zeros_like(targets)
        folds = cross_folds(len(targets))
        for held in (folds == fold for fold in np.unique(folds) if (folds != fold).any()):
            guesses[held] = _guess(_regression(weights[~held], targets[~held]), weights[held])
        return np.hstack([weights[:, self.common].toarray(), guesses])

    def transform(self, texts: NDArray[Any]) -> Floats:
        weights = self.words.transform(texts)
        return np.hstack([weights[:, self.common].toarray(), _guess(self.model, weights)])

    def names(self, source: str) -> list[str]:
        words = [f"{source}: {word}" for word in self.words.get_feature_names_out()[self.common]]
        return words + [f"{source} (all words)"] * len(np.atleast_2d(self.model.coef_))


def _regression(weights: Any, targets: Floats) -> Any:
    return Ridge(0.5, solver="sparse_cg", max_iter=10).fit(weights, targets)


def _guess(model: Any, weights: Any) -> Floats:
    return np.asarray(model.predict(weights)).reshape(weights.shape[0], -1)


class Densify(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A sparse matrix as a dense one: whole if it is narrow, else its leading components."""

    def __init__(self, reduce: bool = False) -> None:
        self.reduce = reduce

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, accept_sparse="csr")
        components = min(COMPONENTS, *X.shape)
        self.svd_ = TruncatedSVD(components, random_state=0).fit(X) if self.reduce else None
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        if self.svd_ is not None:
            return np.asarray(self.svd_.transform(X))
        return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
