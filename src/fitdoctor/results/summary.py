"""Results to strict JSON data and back."""

import math
from collections.abc import Callable
from dataclasses import Field, field, fields, is_dataclass
from typing import Any, get_origin, get_type_hints

import cattrs
import numpy as np
from cattrs.gen import make_dict_structure_fn, override
from numpy.typing import NDArray

ARRAYS: tuple[Any, ...] = (np.ndarray, NDArray)  # in newer numpy, the alias is an origin itself


def unsaved(default: Any = None) -> Any:
    """A field that holds live objects, and is left out of the summary."""
    return field(default=default, repr=False, compare=False, metadata={"saved": False})


def _is_saved(one: Field[Any]) -> bool:
    return bool(one.metadata.get("saved", True))


def _write_dataclass(value: Any) -> Any:
    stored = {one.name: getattr(value, one.name) for one in filter(_is_saved, fields(value))}
    return to_plain(value.summary(stored) if hasattr(value, "summary") else stored)


def _write_float(value: float) -> float | str | None:
    return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)


def _read_array(data: Any, _: Any) -> NDArray[Any]:
    array = np.array(data)
    return array if array.dtype.kind in "if" else np.array(data, dtype=np.float64)


def _reader(kind: Any) -> Callable[[Any, Any], Any]:
    omitted: Any = {one.name: override(omit=True) for one in fields(kind) if not _is_saved(one)}
    read_fields = make_dict_structure_fn(kind, _converter, **omitted)

    def read(data: Any, _: Any) -> Any:
        value = read_fields(data, kind)
        # What is computed on first use keeps the value that it was saved with.
        for name in getattr(kind, "LAZY", ()):
            vars(value)[name] = from_plain(
                data[name], get_type_hints(getattr(kind, name).func)["return"]
            )
        return value

    return read


# NaN becomes null, and the infinities "inf" and "-inf". What JSON lacks becomes its repr.
_converter = cattrs.Converter(
    unstructure_fallback_factory=lambda kind: (lambda v: v) if kind in (int, type(None)) else repr,
    unstruct_collection_overrides={tuple: list},
)
_converter.register_unstructure_hook(int, lambda value: value)
_converter.register_unstructure_hook(float, _write_float)
for _numpy in (np.ndarray, np.generic):
    _converter.register_unstructure_hook(_numpy, lambda value: to_plain(value.tolist()))
_converter.register_unstructure_hook_func(is_dataclass, _write_dataclass)
_converter.register_structure_hook(float, lambda data, _: math.nan if data is None else float(data))
_converter.register_structure_hook_func(lambda t: get_origin(t) in ARRAYS, _read_array)
_converter.register_structure_hook_factory(is_dataclass, _reader)
to_plain: Callable[[Any], Any] = _converter.unstructure
from_plain: Callable[[Any, Any], Any] = _converter.structure


def overlaid(fresh: Any, stored: Any) -> Any:
    """A summary in which all that was stored keeps its value, however it is derived today."""
    if isinstance(fresh, dict) and isinstance(stored, dict):
        return fresh | {key: overlaid(fresh.get(key), value) for key, value in stored.items()}
    if isinstance(fresh, list) and isinstance(stored, list) and len(fresh) == len(stored):
        return list(map(overlaid, fresh, stored))
    return stored
