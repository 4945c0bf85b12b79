"""A stand-in that hands finished predictions to a scikit-learn scorer."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, RegressorTags


class Replay(BaseEstimator):  # type: ignore[misc]
    """Has exactly the given `methods`, which ignore X and return what `respond` gives."""

    def __init__(
        self, respond: Callable[[str], Any], methods: tuple[str, ...], classes: Any = None
    ) -> None:
        self.respond = respond
        self.methods = methods
        self.classes = classes

    @property
    def classes_(self) -> Any:
        return self.classes

    def __getattr__(self, name: str) -> Callable[[Any], Any]:
        if name not in self.__dict__.get("methods", ()):
            raise AttributeError(name)

        def method(X: Any) -> Any:
            return self.respond(name)

        method.__name__ = name  # scorers tell the methods apart by name
        return method

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self.classes is None:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags
