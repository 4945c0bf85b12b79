"""Dataclasses to strict JSON data and back."""

import math
from collections.abc import Mapping
from dataclasses import Field, field, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray


def unsaved(default: Any = None) -> Any:
    """A field that holds live objects, and is left out of the summary."""
    return field(default=default, repr=False, compare=False, metadata={"saved": False})


def saved_fields(kind: Any) -> list[Field[Any]]:
    return [one for one in fields(kind) if one.metadata.get("saved", True)]


def to_plain(value: Any) -> Any:
    """NaN becomes null, and the infinities "inf" and "-inf". What JSON lacks becomes its repr."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if is_dataclass(value) and not isinstance(value, type):
        stored = {one.name: getattr(value, one.name) for one in saved_fields(value)}
        return to_plain(value.summary(stored) if hasattr(value, "summary") else stored)
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return repr(value)


def from_plain(kind: Any, data: Any) -> Any:
    """Rebuild a value of this annotated type."""
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        others = [argument for argument in arguments if argument is not NoneType]
        return None if data is None else from_plain(others[0], data)
    if kind is float:
        return math.nan if data is None else float(data)
    if origin in (np.ndarray, NDArray):  # in newer numpy, the alias is an origin of its own
        array = np.array(data)
        return array if array.dtype.kind in "if" else np.array(data, dtype=np.float64)
    if origin is tuple:
        return tuple(from_plain(arguments[0], item) for item in data)
    if origin is dict:
        return {key: from_plain(arguments[1], item) for key, item in data.items()}
    if is_dataclass(kind) and isinstance(kind, type):
        hints = _hints(kind)
        names = [one.name for one in saved_fields(kind) if one.name in data]
        value = kind(**{name: from_plain(hints[name], data[name]) for name in names})
        # What is computed on first use keeps the value that it was saved with.
        for name in getattr(kind, "LAZY", ()):
            vars(value)[name] = from_plain(_hints(getattr(kind, name).func)["return"], data[name])
        return value
    return data


@cache
def _hints(owner: Any) -> dict[str, Any]:
    return get_type_hints(owner)
