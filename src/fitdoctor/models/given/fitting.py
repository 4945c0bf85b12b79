"""Fit any estimator, so that weights, groups, time and a stopping set reach every part of it."""

import copy
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import is_classifier
from sklearn.feature_selection import RFECV
from sklearn.metrics import get_scorer
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from fitdoctor.arrays import count_rows, take
from fitdoctor.models.given.libraries import library_of
from fitdoctor.models.given.rows import Rows
from fitdoctor.models.given.searches import is_search, picked_by
from fitdoctor.models.given.structure import (
    children,
    copy_of,
    inner_models,
    is_estimator,
    is_frozen,
    is_model,
    package_of,
    parts,
    prefixed,
    with_last_models,
)

INNER_FOLDS = 5
WEIGHTS, PLACES = "sample_weight", "fitdoctor_places"
OWN_STOPPING_SETS = {"eval_set", "eval_X", "X_val"}


@dataclass(frozen=True)
class Fit:
    """One fit of a whole estimator, as seen from the part with this prefix."""

    rows: Rows
    prefix: str = ""
    learned: dict[str, float] = field(default_factory=dict)  # rounds, and the picks of searches

    def run(self, model: Any, X: Any, y: Any) -> Any:
        """Fit the model in place."""
        rows = self.rows
        if rows.params and get_config()["enable_metadata_routing"]:  # they are the user's to route
            weights = {} if rows.weights is None else {WEIGHTS: rows.weights}
            return _call(model, X, y, weights | rows.params)
        if not self._concerns(model):
            return _call(model, X, y, rows.params)
        if "groups" in rows.params and _has_folds(model):  # they are for its folds, not its models
            params = dict(rows.params)
            groups = np.unique(params.pop("groups"), return_inverse=True)[1]
            return replace(self, rows=replace(rows, groups=groups, params=params)).run(model, X, y)
        with config_context(enable_metadata_routing=False):
            if isinstance(model, Pipeline):
                last, X, y = self.through(model, X, y, model.steps[:-1])
                last._inside(model, model.steps[-1][0]).run(model.steps[-1][1], X, y)
                return model
            self._set_inner_folds(model, X, y)
            (self._wrapper if inner_models(model) else self._learner)(model, X, y)
        self.learned.update(prefixed(self.prefix, picked_by(model, X)))
        return model

    def through(self, pipeline: Any, X: Any, y: Any, steps: Any) -> tuple["Fit", Any, Any]:
        """Fit these steps of a pipeline in turn. Returns the rows that come out."""
        fit = self
        for name, step in steps:
            own = fit._inside(pipeline, name)
            if hasattr(step, "fit_resample"):
                before, (X, y) = X, step.fit_resample(X, y, **own.rows.params)
                fit = replace(fit, rows=fit.rows.resampled(step, before, X))
            elif isinstance(step, Pipeline):
                X = own.through(step, X, y, step.steps)[1]
            elif hasattr(step, "fit") and inner_models(step):  # a selector
                X = own.run(step, X, y).transform(X)
            elif hasattr(step, "fit"):
                weights = own.rows.weights
                asks = weights is not None and _requests(step).get(WEIGHTS) is True
                params = own.rows.params | ({WEIGHTS: weights} if asks else {})
                in_one = hasattr(step, "fit_transform")
                X = step.fit_transform(X, y, **params) if in_one else step.fit(X, y).transform(X)
        return fit, X, y

    def _inside(self, pipeline: Any, name: str) -> "Fit":
        start, params = f"{name}__", self.rows.params
        own = {key.removeprefix(start): params[key] for key in params if key.startswith(start)}
        return Fit(replace(self.rows, params=own), self.prefix + start, self.learned)

    def _concerns(self, model: Any) -> bool:
        """Whether a plain call of its `fit` would lose anything."""
        params = {name.rpartition("__")[2]: value for name, value in self.rows.params.items()}
        rows = replace(self.rows, params=params)
        return hasattr(model, "get_params") and any(
            (rows.weights is not None and has_fit_parameter(part, WEIGHTS))
            or (rows.are_related and _has_folds(part))
            or is_search(part)
            or library_of(part).stops_early(part, rows)
            for _, part in parts(model)
        )

    def _learner(self, model: Any, X: Any, y: Any) -> None:
        library, rows, stopping = library_of(model), self.rows, {}
        stops = library.stops_early(model, rows)
        if stops and not OWN_STOPPING_SETS & {*rows.params}:
            train, stop = rows.stopping_split(count_rows(X), _classes(model, y))
            held = take(X, stop), take(y, stop), take(rows.weights, stop)
            stopping = library.stopping_set(model, *held)
            X, y, rows = take(X, train), take(y, train), rows.take(train, count_rows(X))
        weights = {WEIGHTS: rows.weights} if rows.weights is not None and _weighs(model) else {}
        _call(model, X, y, stopping | weights | rows.params)
        if stops:
            self.learned[self.prefix] = library.stopped_at(model)

    def _wrapper(self, model: Any, X: Any, y: Any) -> None:
        """Its models are told through metadata routing which rows it hands them."""
        model.set_params(**with_last_models(model))
        weighted = self.rows.weights is not None and takes_weights(model)
        weights = {WEIGHTS: self.rows.weights} if weighted else {}
        own = weights if _weighs(model) else {}
        inner = {name: one for name, one in inner_models(model).items() if not is_frozen(one)}
        if not any(map(self._concerns, inner.values())):
            _call(model, X, y, own | self.rows.params)
            return
        for name, one in inner.items():
            fit = replace(self, prefix=f"{self.prefix}{name}__")
            model.set_params(**{name: Guided(one, fit, count_rows(X))})
        with config_context(enable_metadata_routing=True):
            if isinstance(model, RFECV) and model.scoring is None:
                model.scoring = "accuracy" if is_classifier(model) else "r2"
            if weighted and hasattr(model, "scoring"):
                model.scoring = _asking_for_weights(model.scoring)
            given = weights | {PLACES: np.arange(count_rows(X))}
            if PLACES in (routed := _routed(model, given)):
                _call(model, X, y, own | routed)
                return
        _call(model, X, y, own)

    def _set_inner_folds(self, model: Any, X: Any, y: Any) -> None:
        """Replace folds that would ignore the groups or look into the future."""
        rows = self.rows
        if not (rows.are_related and _has_folds(model)):
            return
        cv = model.cv
        if rows.groups is not None and _requests(cv, "split").get("groups"):
            model.cv = list(cv.split(X, y, rows.groups))
        elif not isinstance(cv, TimeSeriesSplit):
            count = cv if isinstance(cv, Integral) else getattr(cv, "n_splits", INNER_FOLDS)
            # Stacking and calibration must predict every row, so they cannot look only forward.
            forward = is_search(model) or not inner_models(model) or hasattr(model, "scoring")
            model.cv = rows.folds(int(count), _classes(model, y), forward=forward) or cv


class Guided:
    """Stands in for a model inside a wrapper, and fits it with what is known about its rows."""

    def __init__(self, model: Any, fit: Fit, total: int) -> None:
        self._model, self._fit, self._total = model, fit, total

    def __getattr__(self, name: str) -> Any:
        if name in ("_model", "fit_transform"):  # the first is missing while it is unpickled
            raise AttributeError(name)
        return getattr(self._model, name)

    def __sklearn_clone__(self) -> "Guided":
        return Guided(copy_of(self._model), self._fit, self._total)

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Any:
        return self._model.__sklearn_tags__()

    def set_params(self, **params: Any) -> Self:
        self._model.set_params(**params)
        return self

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner="Guided")
        request.fit.add_request(param=PLACES, alias=True)
        for method in (request.fit, request.score):
            method.add_request(param=WEIGHTS, alias=takes_weights(self._model))
        return request

    _metadata_request = property(get_metadata_routing)  # where scikit-learn 1.6's scorers look

    def fit(self, X: Any, y: Any, sample_weight: Any = None, fitdoctor_places: Any = None) -> Self:
        rows = self._fit.rows
        if fitdoctor_places is not None:
            rows = rows.take(fitdoctor_places, self._total)
        elif count_rows(X) != self._total:  # a wrapper that routes nothing has chosen some rows
            rows = Rows()
        if sample_weight is not None:
            rows = replace(rows, weights=np.asarray(sample_weight))
        with config_context(enable_metadata_routing=False):
            self._fitted = replace(self._fit, rows=rows).run(self._model, X, y)
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        with config_context(enable_metadata_routing=False):
            weights = {} if sample_weight is None else {WEIGHTS: sample_weight}
            return self._model.score(X, y, **weights)


def fit_model(model: Any, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Any:
    """Fit in place. The weights reach every model that takes them, through any wrapper."""
    weights = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    return Fit(Rows(weights, params=params)).run(model, X, y)


def takes_weights(estimator: Any) -> bool:
    inner = inner_models(estimator).values()
    return any(map(takes_weights, inner)) if inner else _weighs(estimator)


def weight_parameter(estimator: Any) -> str | None:
    """The argument of a plain `fit` that takes weights to the one model inside, if any does."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        resamples = any(hasattr(step, "fit_resample") for _, step in estimator.steps)
        return None if resamples or not (inner := weight_parameter(last)) else f"{name}__{inner}"
    return WEIGHTS if _weighs(estimator) and not inner_models(estimator) else None


def _weighs(model: Any) -> bool:
    return has_fit_parameter(model, WEIGHTS) and _requests(model).get(WEIGHTS) is not False


def _requests(thing: Any, method: str = "fit") -> dict[str, Any]:
    """What it has asked metadata routing for, or declined."""
    routes = is_estimator(thing) and (children(thing) or hasattr(thing, "cv"))
    if routes or not hasattr(thing, "get_metadata_routing"):
        return {}
    return dict(getattr(getattr(thing.get_metadata_routing(), method, None), "requests", {}))


def _asking_for_weights(scoring: Any) -> Any:
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: _asking_for_weights(one) for name, one in scoring.items()}
    scorer = get_scorer(scoring) if isinstance(scoring, str) else copy.deepcopy(scoring)
    undecided = _requests(scorer, "score").get(WEIGHTS, False) is None
    return scorer.set_score_request(sample_weight=True) if undecided else scorer


def _routed(wrapper: Any, params: dict[str, Any]) -> dict[str, Any]:
    try:
        taken = get_routing_for_object(wrapper).consumes("fit", list(params))
    except NotImplementedError:
        return {}
    return {name: params[name] for name in taken}


def _has_folds(part: Any) -> bool:
    """Whether it makes its own folds, from a rule that can be replaced."""
    if package_of(part) != "sklearn" and not is_search(part):
        return False
    cv = part.get_params(deep=False).get("cv", "none")
    by_rule = cv is None or isinstance(cv, Integral) or hasattr(cv, "get_n_splits")
    learns = is_model(part) or bool(inner_models(part))
    return by_rule and learns and not getattr(part, "store_cv_results", False)


def _classes(model: Any, y: Any) -> Any:
    classifies = any(is_classifier(part) for _, part in parts(model))
    return np.ravel(y) if classifies else None


def _call(model: Any, X: Any, y: Any, params: dict[str, Any]) -> Any:
    model.fit(X, **params) if y is None else model.fit(X, y, **params)
    return model
