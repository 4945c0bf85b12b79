"""Saved JSON back into results."""

import json
import os
from collections.abc import Mapping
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

    It can be plotted and reported. It holds no data and no estimators: remedies keep their code.
    """
    name = "The summary" if isinstance(source, Mapping) else os.fspath(source)
    try:
        data = source if isinstance(source, Mapping) else json.loads(Path(source).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{name} is not JSON ({error}).") from None
    if not isinstance(data, Mapping) or "format" not in data:
        raise InputError(f"{name} has no format, so it is not a result that fitdoctor saved.")
    if data["format"] != FORMAT:
        raise InputError(
            f"{name} has format {data['format']!r}, and this release reads format {FORMAT}. "
            "Upgrade fitdoctor."
        )
    try:
        result = from_plain(data, {result.KIND: result for result in RESULTS}[data["kind"]])
        vars(result)["loaded_from"] = dict(data)
        str(result)  # fields of the right types may still not fit together
    except Exception as error:
        cause = transform_error(error)[0] if isinstance(error, ExceptionGroup) else repr(error)
        raise InputError(f"{name} is damaged or incomplete ({cause}).") from None
    return result
