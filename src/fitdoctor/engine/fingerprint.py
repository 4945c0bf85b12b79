"""Digests of values and of code: equal digests mean equal fits."""

import dis
import hashlib
import importlib
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

VERSIONED = ("sklearn", "numpy", "scipy", "pandas")  # their version says it all
CLASS_BOOKKEEPING = {
    "__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__", "__annotations__",
    "__dataclass_fields__", "__dataclass_params__", "_abc_impl",
}  # fmt: skip
INSTALLED_UNDER = {"site-packages", "dist-packages"}
CHUNK_ROWS = 10_000


class Unknowable(Exception):
    """Something whose effect on a fit cannot be captured, such as an open connection."""


class Fingerprinter:
    """Reads each class and function once, so that a run's keys agree with one another."""

    def __init__(self) -> None:
        self._code: dict[Any, str] = {}
        self._open: list[int] = []

    def of(self, value: Any) -> str:
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return repr(value)
        if id(value) in self._open:
            return f"cycle {self._open[::-1].index(id(value))}"
        self._open.append(id(value))
        try:
            if not isinstance(value, type | FunctionType):
                return _digest(self._parts(value))
            if value not in self._code:
                self._code[value] = _digest(self._code_parts(value))
            return self._code[value]
        finally:
            self._open.pop()

    def _parts(self, value: Any) -> Iterator[Any]:
        yield type(value).__name__
        if type(value) in (list, tuple):
            yield from map(self.of, value)
        elif type(value) is dict:
            yield from map(self.of, value.items())
        elif type(value) in (set, frozenset):
            yield from sorted(map(self.of, value))
        elif isinstance(value, np.ndarray):
            yield from self._array(value)
        elif sparse.issparse(value):
            rows = value.tocsr()
            yield self.of([rows.shape, rows.data, rows.indices, rows.indptr])
        elif isinstance(value, pd.DataFrame):
            yield self.of([value.columns, value.index])
            for _, column in value.items():
                yield from self._column(column)
        elif isinstance(value, pd.Series | pd.Index):
            yield from self._column(value)
        elif nw.dependencies.is_into_dataframe(value):
            frame = nw.from_native(value, eager_only=True)
            yield self.of([str(frame.schema), frame.to_pandas()])
        else:
            yield from self._object(value)

    def _array(self, array: np.ndarray[Any, Any]) -> Iterator[Any]:
        yield f"{array.dtype} {array.shape}"
        if array.dtype.hasobject:
            yield from map(self.of, array.ravel().tolist())
            return
        rows = np.atleast_1d(array)
        for start in range(0, len(rows), CHUNK_ROWS):
            yield rows[start : start + CHUNK_ROWS].tobytes()

    def _column(self, column: Any) -> Iterator[Any]:
        yield self.of([column.name, repr(column.dtype)])
        if isinstance(column.dtype, np.dtype):
            yield from self._array(column.to_numpy())
        else:
            codes, values = pd.factorize(column)
            yield self.of([codes, list(values), getattr(column.dtype, "categories", None)])

    def _object(self, value: Any) -> Iterator[Any]:
        if isinstance(value, ModuleType):
            yield value.__name__, _installed_version(value.__name__)
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_exceptiontable
            yield self.of([value.co_consts, value.co_names, value.co_varnames])
        elif isinstance(value, MethodType):
            yield self.of([value.__func__, value.__self__])
        elif isinstance(value, staticmethod | classmethod):
            yield self.of(value.__func__)
        elif isinstance(value, property):
            yield self.of([value.fget, value.fset])
        elif isinstance(value, cached_property):
            yield self.of(value.func)
        elif isinstance(value, np.ufunc) and vars(np).get(value.__name__) == value:
            yield value.__name__, _installed_version("numpy")
        elif hasattr(value, "cache_info") and hasattr(value, "__wrapped__"):
            yield self.of(value.__wrapped__)
        else:
            try:
                recipe = value.__reduce_ex__(4)  # what pickle would store, without storing it
            except Exception as error:
                raise Unknowable(f"a {type(value).__name__}") from error
            if isinstance(recipe, str):
                module = getattr(value, "__module__", None) or type(value).__module__
                yield recipe, _installed_version(module)
            else:
                parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
                yield self.of(parts)

    def _code_parts(self, value: Any) -> Iterator[Any]:
        yield value.__qualname__
        version = _installed_version(value.__module__)
        if isinstance(value, FunctionType):
            version = _installed_version(value.__globals__.get("__name__"))
            # Even a library's function may wrap the user's, as decorators do.
            cells = [cell.cell_contents for cell in value.__closure__ or () if _is_filled(cell)]
            yield self.of(
                cells if version is None or "<locals>" in value.__code__.co_qualname else None
            )
        if version is not None:
            yield value.__module__, version
        elif isinstance(value, type):
            members = {k: v for k, v in vars(value).items() if k not in CLASS_BOOKKEEPING}
            yield self.of([value.__bases__, members])
        else:
            names, modules = _mentions(value.__code__)
            used = {name: value.__globals__[name] for name in names if name in value.__globals__}
            modules += [one for one in (*used.values(), *cells) if isinstance(one, ModuleType)]
            yield self.of([value.__code__, value.__defaults__, value.__kwdefaults__, used])
            yield self.of(_reached(modules, names))


def _digest(parts: Iterator[Any]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else str(part).encode(errors="surrogatepass")
        digest.update(len(data).to_bytes(8))
        digest.update(data)
    return digest.hexdigest()


def _is_filled(cell: Any) -> bool:
    try:
        return cell.cell_contents is cell.cell_contents
    except ValueError:
        return False


def _mentions(code: CodeType) -> tuple[list[str], list[ModuleType]]:
    """The names that some code and its inner functions use, and the modules that they import."""
    names, modules = list(code.co_names), []
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME":
            try:
                modules.append(importlib.import_module(step.argval))
            except (ImportError, ValueError) as error:
                raise Unknowable(f"an import of {step.argval!r} inside a function") from error
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            more_names, more_modules = _mentions(inner)
            names, modules = names + more_names, modules + more_modules
    return names, modules


def _reached(modules: list[ModuleType], names: list[str]) -> list[Any]:
    """What code that uses these names can reach through the user's own modules."""
    reached: list[Any] = list(modules)
    for module in reached:  # grows, to follow package.module.function
        if isinstance(module, ModuleType) and _installed_version(module.__name__) is None:
            members = [vars(module)[name] for name in names if name in vars(module)]
            reached += [one for one in members if not any(one is known for known in reached)]
    return reached


@cache
def _installed_version(module_name: str | None) -> str | None:
    """What identifies a library's code; None for the user's own, which must be read."""
    top = (module_name or "__main__").partition(".")[0]
    package = sys.modules.get(top)
    file = getattr(package, "__file__", None)
    in_stdlib = file is None or file.startswith(sysconfig.get_path("stdlib"))
    if top in sys.stdlib_module_names and top != "__main__" and in_stdlib:
        return sys.version
    if top in VERSIONED:
        return str(getattr(package, "__version__", ""))
    if top == "fitdoctor":
        return _digest(path.read_bytes() for path in sorted(Path(str(file)).parent.rglob("*.py")))
    if file is None or top == "__main__" or not INSTALLED_UNDER & {*Path(file).parts}:
        return None
    # Reinstalling rewrites the files, also where the version number stays the same.
    own = getattr(sys.modules.get(module_name or ""), "__file__", None) or file
    stamps = [Path(path).stat().st_mtime_ns for path in (file, own)]
    return f"{getattr(package, '__version__', '')} {stamps}"


def environment() -> list[str | None]:
    return [_installed_version(name) for name in ("fitdoctor", *VERSIONED)]
