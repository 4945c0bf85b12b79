"""Saved JSON back into results."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cattrs import transform_error

from fitdoctor.curves.learning import LearningCurve
from fitdoctor.curves.surface import Surface
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.decomposition.fan import Fan
from fitdoctor.decomposition.parts import Decomposition, Tradeoff
from fitdoctor.diagnosis.result import Diagnosis
from fitdoctor.errormap.result import ErrorMap
from fitdoctor.errors import InputError
from fitdoctor.forecasting.result import Forecast
from fitdoctor.planning.result import Plan
from fitdoctor.results.base import FORMAT
from fitdoctor.results.origin import Origin
from fitdoctor.results.summary import from_plain

RESULTS = (
    Diagnosis,
    Plan,
    ErrorMap,
    LearningCurve,
    ValidationCurve,
    Surface,
    Decomposition,
    Tradeoff,
    Fan,
    Forecast,
)


def load(source: str | os.PathLike[str] | Mapping[str, Any]) -> Any:
    """The result in a JSON file, or in what `to_dict` gave.

    Parameters
    ----------
    source : path or mapping
        A file that `save` or `--json` wrote, or the summary itself.

    Returns
    -------
    Result
        Of the kind that was saved. It can be printed, plotted and reported, and its forecast gives
        the same answers. It holds no data and no estimators: remedies keep their code.

    Raises
    ------
    InputError
        If the file cannot be read, is damaged, or has a later format.

    Notes
    -----
    Only JSON is read, and nothing in it is run. Every stored value is kept as it is; a field that
    an earlier release did not write gets its default.
    """
    name = "The summary" if isinstance(source, Mapping) else os.fspath(source)
    try:
        data = source if isinstance(source, Mapping) else _parsed(Path(source).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON ({error}).") from None
    if not isinstance(data, Mapping) or "format" not in data:
        raise InputError(f"{name} has no format, so it is not a result that fitdoctor saved.")
    if data["format"] != FORMAT:
        raise InputError(
            f"{name} has format {data['format']!r}, and this release reads format {FORMAT}. "
            "Upgrade fitdoctor."
        )
    with blaming(name):
        result = from_plain(data, {result.KIND: result for result in RESULTS}[data["kind"]])
        vars(result).update(
            loaded_from=dict(data), origin=from_plain(data.get("origin", {}), Origin)
        )
        str(result)  # fields of the right types may still not fit together
    return result


def _parsed(text: bytes) -> Any:
    """Bare NaN and Infinity become what a summary has for them."""
    constants = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}
    return json.loads(text, parse_constant=constants.get)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """While a loaded result is read or drawn, a fault is taken to be the file's."""
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            yield
    except (InputError, OSError):
        raise
    except Exception as error:
        cause = transform_error(error)[0] if isinstance(error, ExceptionGroup) else repr(error)
        raise InputError(f"{name} is damaged or incomplete ({cause}). Save it again.") from None
