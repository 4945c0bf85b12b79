"""A call of the library, written down so that it can be made again."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from fitdoctor.models.catalogue import Request
from fitdoctor.models.given.code import LINE, Writer
from fitdoctor.results.origin import Origin

OF_NO_EFFECT = ("cache", "n_jobs")
LITERALS = (str, int, float, bool, type(None))
# These hold the user's data, which stays out of a page.
DATA = ("X", "y", "groups", "time", "sample_weight", "params", "candidates", "test", "cv")
LOGGED = ("sizes", "train_errors", "validation_errors")
NAMES = {"estimator": "model", "sample_weight": "weights"}  # as a remedy's code has them
LONGEST = 20_000  # characters of one argument
PRINT = "print(result)"

Arguments = ParamSpec("Arguments")
Found = TypeVar("Found")


def scripted(function: Callable[Arguments, Found]) -> Callable[Arguments, Found]:
    """Give each result of this function the script that prints it again."""
    signature = inspect.signature(function)

    @wraps(function)
    def run(*values: Arguments.args, **named: Arguments.kwargs) -> Found:
        result = function(*values, **named)
        call = Call(signature.bind(*values, **named).arguments)
        code = f"import fitdoctor as fd\nresult = {call.of(function, 'fd.')}\n{PRINT}"
        vars(result)["origin"] = call.origin(code)
        return result

    return run


class Call:
    """Writes what code can rebuild. The rest stands under a name, which the script then needs."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self.arguments = arguments
        self.needs: dict[str, None] = {}
        self.definitions: dict[str, None] = {}

    def of(self, function: Callable[..., Any], module: str = "") -> str:
        """The call, with those of the arguments that the function takes."""
        items = [
            f"{name}=" * is_keyword + self._written(name, value)
            for name, value, is_keyword in _given(function, self.arguments)
        ]
        listed = ", ".join(items)
        if len(listed) > LINE - 30:
            listed = "\n" + "".join(f"    {item},\n" for item in items)
        return f"{module}{function.__name__}({listed})"

    def origin(self, code: str) -> Origin:
        return Origin("\n\n".join([*self.definitions, code]), tuple(self.needs))

    def _written(self, name: str, value: Any) -> str:
        if isinstance(value, Request) and value == Request(value.model):
            value = value.model if isinstance(value.model, str) else value
        if type(value) in (str, int, bool, range, type(None)):
            return repr(value)
        variable, writer = NAMES.get(name, name), Writer()
        is_data = name in (*DATA, *LOGGED) and not hasattr(value, "get_n_splits")
        if is_data or not (code := _code(value, writer)):
            self.needs[variable] = None
            return variable
        stands_alone = name == "estimator" or "\n" in code
        self.definitions[writer.imports() + f"\n{variable} = {code}" * stands_alone] = None
        return variable if stands_alone else code


def _code(value: Any, writer: Writer) -> str:
    try:
        if isinstance(value, Request):
            more = {name: one for name, one in vars(value).items() if name != "model" and one}
            code = writer.call(writer.name(Request), [value.model], more, 0)
        else:
            code = writer.write(value, 0)
    except Exception:  # whatever an odd estimator does, its result must not be lost over a script
        return ""
    return code if len(code) <= LONGEST else ""


def describe_call(function: Callable[..., Any], arguments: Mapping[str, Any]) -> str:
    """One expression. Short literals are written out; anything else stands under its name."""
    items = []
    for name, value, is_keyword in _given(function, arguments):
        if is_keyword:
            written = _is_literal(value) and len(repr(value)) <= LINE
            items.append(f"{name}={value!r}" if written else f"{name}={name}")
        else:
            items.append(repr(value) if isinstance(value, str) else NAMES.get(name, name))
    return f"fitdoctor.{function.__name__}({', '.join(items)})"


def _given(
    function: Callable[..., Any], arguments: Mapping[str, Any]
) -> list[tuple[str, Any, bool]]:
    """Each argument that matters and is not the default, and whether it goes by keyword."""
    found = []
    for name, parameter in inspect.signature(function).parameters.items():
        value, default = arguments.get(name, parameter.default), parameter.default
        is_default = value is default or (
            type(value) is type(default) and _is_literal(value) and value == default
        )
        if not is_default and name not in OF_NO_EFFECT:
            found.append((name, value, parameter.kind is parameter.KEYWORD_ONLY))
    return found


def _is_literal(value: Any) -> bool:
    if type(value) is dict:
        value = [*value.items()]
    if type(value) in (list, tuple):
        return len(value) <= LINE and all(map(_is_literal, value))
    return type(value) in LITERALS
