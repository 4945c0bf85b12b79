"""The call that reproduces a result."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from fitdoctor.models.given.code import LINE

OF_NO_EFFECT = ("cache", "n_jobs")
LITERALS = (str, int, float, bool, type(None))


def describe_call(function: Callable[..., Any], arguments: Mapping[str, Any]) -> str:
    """Short literals are written out; anything else stands under its argument's name."""
    model = arguments["estimator"]
    items = [repr(model) if isinstance(model, str) else "model", "X", "y"]
    for name, parameter in inspect.signature(function).parameters.items():
        value, default = arguments[name], parameter.default
        unchanged = _is_literal(value) and value == default and type(value) is type(default)
        if parameter.kind is parameter.KEYWORD_ONLY and name not in OF_NO_EFFECT and not unchanged:
            written = _is_literal(value) and len(repr(value)) <= LINE
            items.append(f"{name}={value!r}" if written else f"{name}={name}")
    return f"import fitdoctor\n\nfitdoctor.{function.__name__}({', '.join(items)})"


def _is_literal(value: Any) -> bool:
    if type(value) is dict:
        value = [*value.items()]
    if type(value) in (list, tuple):
        return len(value) <= LINE and all(map(_is_literal, value))
    return type(value) in LITERALS
