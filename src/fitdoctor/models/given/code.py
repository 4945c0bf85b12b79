"""Estimators as Python code that rebuilds them."""

import inspect
import keyword
import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fitdoctor.models.formula import MODULES, Formula
from fitdoctor.models.given.libraries import library_of
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.structure import (
    LISTS,
    children,
    default_parameters,
    is_estimator,
    is_frozen,
    parts,
    with_setting,
)

LINE = 88


class NotWritable(Exception):
    """A value that no import and no literal can rebuild."""


def code_for(estimator: Any, given: Any = None, setting: Setting | None = None) -> str:
    """Imports and an assignment to `improved`.

    What it shares with `given`, or with `given` under this setting, is cited as `model`.
    """
    writer = Writer()
    if given is not None:
        writer.cite(given, setting or {})
    expression = writer.write(estimator, 0)
    return f"{writer.imports()}\n\nimproved = {expression}"


class Writer:
    def __init__(self) -> None:
        self.modules: dict[str, set[str]] = defaultdict(set)
        self.homes: dict[str, str] = {}
        self.aliases: set[str] = set()
        self.cited: dict[Any, tuple[str, Setting]] = {}

    def cite(self, given: Any, setting: Setting) -> None:
        changed = dict(_citations(with_setting(given, setting), "model", ""))
        for prefix, (part, expression) in _citations(given, "model", ""):
            own = {n.removeprefix(prefix): v for n, v in setting.items() if n.startswith(prefix)}
            replaced = any(prefix.startswith(f"{name}__") or not name for name in setting)
            if all(library_of(one).is_clonable(one) for _, one in parts(part)):
                self.cited[_identity(part)] = expression, {}
                if prefix in changed and not replaced:
                    self.cited[_identity(changed[prefix][0])] = expression, own

    def imports(self) -> str:
        whole = [f"import {MODULES[alias].__name__} as {alias}" for alias in sorted(self.aliases)]
        listed = sorted(self.modules.items())
        return "\n".join([*whole, *(f"from {m} import {', '.join(sorted(n))}" for m, n in listed)])

    def name(self, thing: Any) -> str:
        """Import it from the shortest module path that offers it."""
        name, path = thing.__name__, (getattr(thing, "__module__", None) or "numpy").split(".")
        homes = [".".join(path[:depth]) for depth in range(1, len(path) + 1)]
        home = next((h for h in homes if getattr(sys.modules.get(h), name, None) is thing), None)
        if home is None:
            raise NotWritable(name)
        if self.homes.setdefault(name, home) != home:  # as with two libraries' make_pipeline
            self.modules[home].add(f"{name} as {path[0]}_{name}")
            return f"{path[0]}_{name}"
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
        if isinstance(value, Formula):
            self.aliases |= {alias for alias in MODULES if f"{alias}." in value.source}
            return value.source.replace("\n", "\n" + "    " * depth)
        if is_estimator(value) or hasattr(value, "get_n_splits"):
            return self._built(value, depth)
        if callable(value) and hasattr(value, "__name__"):
            return self.name(value)
        raise NotWritable(type(value).__name__)

    def _built(self, value: Any, depth: int) -> str:
        """An estimator or a splitter, from its constructor's arguments."""
        if is_estimator(value) and (cited := self.cited.get(_identity(value))):
            copy = f"{self.name(clone)}({cited[0]})"
            return self.call(f"{copy}.set_params", [], cited[1], depth) if cited[1] else copy
        if is_frozen(value):
            raise NotWritable("a fitted model")
        maker = getattr(sys.modules[type(value).__module__], "make_pipeline", None)
        if maker and isinstance(value, Pipeline) and _has_automatic_names(value):
            return self.call(self.name(maker), [step for _, step in value.steps], {}, depth)
        defaults = dict(default_parameters(type(value)))
        if is_estimator(value):
            params = value.get_params(deep=False)
            # A booster's constructor hides its defaults among further keywords.
            defaults |= type(value)().get_params() if "kwargs" in defaults else {}
        else:
            params = {name: getattr(value, name, object()) for name in defaults}
        changed = {
            name: one for name, one in params.items() if repr(one) != repr(defaults.get(name))
        }
        return self.call(self.name(type(value)), [], changed, depth)

    def call(self, name: str, values: list[Any], named: Setting, depth: int) -> str:
        items = [self.write(value, depth + 1) for value in values]
        for key, value in named.items():
            text = self.write(value, depth + 1)
            is_word = key.isidentifier() and not keyword.iskeyword(key)
            items.append(f"{key}={text}" if is_word else f"**{{{key!r}: {text}}}")
        return _bracketed(f"{name}(", items, ")", depth)


def _citations(part: Any, expression: str, prefix: str) -> Iterator[tuple[str, tuple[Any, str]]]:
    yield prefix, (part, expression)
    ways = {
        entry[0]: f".{listed}[{at}][1]"
        for listed in LISTS
        if isinstance(entries := vars(part).get(listed), list)
        for at, entry in enumerate(entries)
        if isinstance(entry, tuple | list)
    }
    for name, child in children(part).items():
        way = f"[{name!r}]" if isinstance(part, Pipeline) else ways.get(name, f".{name}")
        if name in ways or getattr(part, name, None) is child:
            yield from _citations(child, expression + way, f"{prefix}{name}__")


def _identity(value: Any) -> Any:
    """Equal for an estimator and its clones."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        return type(value), _identity(value.get_params(deep=False))
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(value, dict | list | tuple):
        return tuple(map(_identity, value.items() if isinstance(value, dict) else value))
    # A clone shares its functions, but holds a copy of any other object, at another address.
    return repr(value) if inspect.isroutine(value) else re.sub(" at 0x\\w+", "", repr(value))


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
