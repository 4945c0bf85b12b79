"""The forecast of a learning curve, as a result."""

from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from fitdoctor.forecasting import Outlook, extrapolate
from fitdoctor.results.base import Result

SHOWN_REACH = 16  # times the last size
SHOWN_POINTS = 65


@dataclass(frozen=True, eq=False)
class Forecast(Outlook, Result):
    """The error at any number of rows: `at(rows)`, `gain(rows)` and `rows_for(error)`."""

    KIND = "forecast"
    label: str = "error"
    answers: tuple[str, ...] = ()  # to the questions that the command line was asked

    def _for_readers(self) -> dict[str, Any]:
        last = self.sizes[-1]
        rows = np.geomspace(last, min(SHOWN_REACH * last, self.validated_rows), SHOWN_POINTS)
        band = dict(zip(("value", "low", "high"), self.band(rows), strict=True))
        steps = [
            {"rows": round(size), "error": self.at(size), "gain": self.gain(size)}
            for size in last * np.array([2, 4, 8])
        ]
        return {"ahead": {"rows": rows, **band}, "steps": steps}


def forecast(
    sizes: Any,
    train_errors: Any,
    validation_errors: Any,
    *,
    bounds: tuple[float, float] = (0, inf),
    label: str = "error",
) -> Forecast:
    """Forecast a learning curve from anywhere.

    The errors are lower-is-better and shaped [size] or [size, repeat]; `train_errors` may be None.
    `bounds` are the least and the most that the error can be.

    >>> sizes = np.geomspace(50, 3200, 7)
    >>> ahead = forecast(sizes, None, 1 + 10 / np.sqrt(sizes))
    >>> bool(ahead.at(12800).value < ahead.at(3200).value)
    True
    """
    outlook = extrapolate(sizes, train_errors, validation_errors, bounds=bounds)
    return Forecast(**vars(outlook), label=label)
