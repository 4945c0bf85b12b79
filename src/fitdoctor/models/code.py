"""Estimators as words, and as Python code that rebuilds them."""

import math
import sys
from collections import defaultdict
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

from fitdoctor.models.preparation import flat_steps
from fitdoctor.models.settings import default_parameters, wrapped_model

LINE = 88
UNINFORMATIVE = ("random_state", "n_jobs", "verbose", "early_stopping", "missing", "error_score")


class NotWritable(Exception):
    """A value that no import and no literal can rebuild."""


def describe_model(estimator: Any) -> str:
    """The steps' names, and the last one's simple settings that differ from its defaults."""
    *before, last = flat_steps(estimator)
    changed = [] if (inner := wrapped_model(last)) is None else [describe_model(inner)]
    changed += [
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value!r}"
        for name, default in default_parameters(type(last))
        if isinstance(value := getattr(last, name, None), int | float | str)
        and value != default
        and name not in UNINFORMATIVE
    ]
    settings = f"({', '.join(changed[:3])})" if changed else ""
    return " + ".join(type(step).__name__ for step in (*before, last)) + settings


def code_for(estimator: Any, given: Any = None) -> str:
    """Imports and an assignment to `improved`. Parts that it shares with `given` cite `model`."""
    writer = _Writer(given)
    expression = writer.write(estimator, 0)
    return f"{writer.imports()}\n\nimproved = {expression}"


def code_for_setting(setting: dict[str, Any]) -> str:
    """The same for a change of parameters of the user's `model`."""
    writer = _Writer(None)
    expression = writer.call(f"{writer.name(clone)}(model).set_params", [], setting, 0)
    return f"{writer.imports()}\n\nimproved = {expression}"


class _Writer:
    def __init__(self, given: Any) -> None:
        self.modules: dict[str, set[str]] = defaultdict(set)
        self.cited = {} if given is None else dict(_citations(given, "model"))

    def imports(self) -> str:
        listed = sorted(self.modules.items())
        return "\n".join(f"from {home} import {', '.join(sorted(names))}" for home, names in listed)

    def name(self, thing: Any) -> str:
        """Import it from the shortest module path that offers it."""
        name, parts = thing.__name__, (getattr(thing, "__module__", None) or "numpy").split(".")
        homes = [".".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
        home = next((h for h in homes if getattr(sys.modules.get(h), name, None) is thing), None)
        if home is None:
            raise NotWritable(name)
        if home != "__main__":
            self.modules[home].add(name)
        return str(name)

    def write(self, value: Any, depth: int) -> str:
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{value}")'
        if value is None or type(value) in (bool, int, float, str, range):
            return repr(value)
        if type(value) in (list, tuple):
            items = [self.write(item, depth + 1) for item in value]
            if type(value) is list:
                return _bracketed("[", items, "]", depth)
            return f"({items[0]},)" if len(items) == 1 else _bracketed("(", items, ")", depth)
        if type(value) is dict:
            items = [
                f"{self.write(k, depth)}: {self.write(v, depth + 1)}" for k, v in value.items()
            ]
            return _bracketed("{", items, "}", depth)
        if hasattr(value, "fit") and not isinstance(value, type):
            return self._estimator(value, depth)
        if callable(value) and hasattr(value, "__name__"):
            return self.name(value)
        raise NotWritable(type(value).__name__)

    def _estimator(self, value: Any, depth: int) -> str:
        if (citation := self.cited.get(_identity(value))) is not None:
            return f"{self.name(clone)}({citation})"
        if type(value) is Pipeline and _has_automatic_names(value):
            return self.call(self.name(make_pipeline), [step for _, step in value.steps], {}, depth)
        defaults = dict(default_parameters(type(value)))
        changed = {
            name: param
            for name, param in value.get_params(deep=False).items()
            if repr(param) != repr(defaults.get(name))
        }
        return self.call(self.name(type(value)), [], changed, depth)

    def call(self, name: str, values: list[Any], named: dict[str, Any], depth: int) -> str:
        items = [self.write(value, depth + 1) for value in values]
        for key, value in named.items():
            text = self.write(value, depth + 1)
            items.append(f"{key}={text}" if key.isidentifier() else f"**{{{key!r}: {text}}}")
        return _bracketed(f"{name}(", items, ")", depth)


def _citations(estimator: Any, expression: str) -> list[tuple[str, str]]:
    found = [(_identity(estimator), expression)]
    if isinstance(estimator, Pipeline):
        for name, step in estimator.steps:
            found += _citations(step, f"{expression}[{name!r}]") if hasattr(step, "fit") else []
    elif hasattr(getattr(estimator, "estimator", None), "fit"):
        found += _citations(estimator.estimator, f"{expression}.estimator")
    return found


def _identity(estimator: Any) -> str:
    """Equal for an estimator and its clones."""
    params = estimator.get_params()
    leaves = {name: value for name, value in params.items() if not hasattr(value, "get_params")}
    kinds = [type(value) for value in (estimator, *params.values())]
    return repr([kinds, leaves])


def _has_automatic_names(pipeline: Any) -> bool:
    return all(
        name.partition("-")[0] == type(step).__name__.lower() for name, step in pipeline.steps
    )


def _bracketed(opening: str, items: list[str], closing: str, depth: int) -> str:
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) + 4 * depth + 12 <= LINE and "\n" not in line:
        return line
    inside = "".join(f"{'    ' * (depth + 1)}{item},\n" for item in items)
    return f"{opening}\n{inside}{'    ' * depth}{closing}"
