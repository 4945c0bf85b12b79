"""Digests of data, settings and code, by which a stored cell is found again."""

import hashlib
import pickle
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

PLAIN = (bool, int, float, type(None), bytes)
CHUNK_ROWS = 10_000


class Unknowable(Exception):
    """Something that has no digest, such as an open connection."""


class Fingerprint(pickle.Pickler):
    """The digest of a pickle that does not depend on memory layout, and is never stored.

    The user's own code counts by its instructions. What they reach is unknown: `has_own_code`.
    """

    def __init__(self, value: Any) -> None:
        digest = hashlib.sha256()
        super().__init__(SimpleNamespace(write=digest.update), protocol=5)
        self.has_own_code = False
        self._met: dict[Any, int] = {}
        try:
            self.dump(value)
        except Exception as error:
            raise Unknowable(error) from error
        self.digest = digest.hexdigest()

    def persistent_id(self, value: Any) -> Any:
        """What is pickled in a value's place, or None for the value itself."""
        if type(value) in (*PLAIN, list, tuple, dict):
            return None
        if type(value) is str:  # or equal texts would differ by whether they are one object
            return value.encode(errors="surrogatepass")
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        if isinstance(value, np.ndarray):
            return str(value.dtype), value.shape, _contents(np.atleast_1d(value))
        if isinstance(value, pd.Series | pd.Index):
            is_numpy = isinstance(value.dtype, np.dtype)
            values = value.to_numpy() if is_numpy else [*map(np.asarray, pd.factorize(value))]
            return value.name, repr(value.dtype), getattr(value.dtype, "categories", None), values
        if isinstance(value, pd.DataFrame):
            return value.columns, value.index, [column for _, column in value.items()]
        if isinstance(value, type | FunctionType):
            return self._met[value] if value in self._met else self._code(value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, ModuleType):
            return [value.__name__]
        if nw.dependencies.is_into_dataframe(value):
            frame = nw.from_native(value, eager_only=True)
            return str(frame.schema), frame.to_pandas()
        return None

    def _code(self, value: Any) -> list[Any]:
        self._met[value] = len(self._met)
        is_class = isinstance(value, type)
        module = value.__module__ if is_class else value.__globals__.get("__name__")
        parts = [module, value.__qualname__, version := installed_version(module)]
        self.has_own_code |= version is None
        if is_class and version is None:
            kinds = (FunctionType, str, *PLAIN)
            members = {name: one for name, one in vars(value).items() if isinstance(one, kinds)}
            parts += [value.__bases__, members | {"__doc__": None, "__firstlineno__": None}]
        elif not is_class and (version is None or "<locals>" in value.__code__.co_qualname):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            parts += [value.__code__, value.__defaults__, value.__kwdefaults__, cells]
        return parts


def _contents(array: np.ndarray[Any, Any]) -> Any:
    if array.dtype.hasobject:
        return array.ravel().tolist()
    digest = hashlib.sha256()
    for start in range(0, len(array), CHUNK_ROWS):
        digest.update(array[start : start + CHUNK_ROWS].tobytes())
    return digest.digest()


@cache
def installed_version(module: str | None) -> str | None:
    """What identifies a library's code; None for the user's own."""
    package = sys.modules.get(top := (module or "__main__").partition(".")[0])
    file = Path(getattr(package, "__file__", None) or "")
    if top == "fitdoctor":  # installs from a repository share one version number
        sources = map(Path.read_bytes, sorted(file.parent.rglob("*.py")))
        return hashlib.sha256(b"".join(sources)).hexdigest()
    if top != "__main__" and {"site-packages", "dist-packages"} & {*file.parts}:
        return f"{getattr(package, '__version__', '')}"
    is_standard = not file.name or file.is_relative_to(sysconfig.get_path("stdlib"))
    return sys.version if is_standard and top in sys.stdlib_module_names else None
