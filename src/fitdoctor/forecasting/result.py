"""The forecast of a learning curve, as a result."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Self

import numpy as np

from fitdoctor.forecasting import Outlook, extrapolate
from fitdoctor.forecasting.outlook import BeyondValidated
from fitdoctor.results.base import Result
from fitdoctor.results.call import PRINT, scripted

SHOWN_REACH = 16  # times the last size
SHOWN_POINTS = 65
SLIDER_POINTS = 25


@dataclass(frozen=True, eq=False)
class Forecast(Outlook, Result):
    """The error at any number of rows: `at(rows)`, `gain(rows)` and `rows_for(error)`."""

    KIND = "forecast"
    label: str = "error"
    answers: tuple[str, ...] = ()  # to the command line's questions, in terms of the error
    in_hand: int = 0  # rows, where a diagnosis has more than its folds trained on
    asked_rows: tuple[int, ...] = ()
    target_error: float | None = None
    perfect: float = 0.0  # if the errors are this less a score

    def asked(
        self, rows: Sequence[int] = (), target_error: float | None = None, perfect: float = 0.0
    ) -> Self:
        """The same forecast, whose outputs lead with the answers to these questions.

        With `perfect`, they speak of the score `perfect` - error.
        """
        given = f"rows={list(rows)}, target_error={target_error}, perfect={perfect}"
        code = self.origin.code.replace(PRINT, f"print(result.asked({given}))")
        origin = replace(self.origin, code=code)
        return replace(
            self, asked_rows=tuple(rows), target_error=target_error, perfect=perfect, origin=origin
        )

    def _for_readers(self) -> dict[str, Any]:
        last, goal = self.sizes[-1], self._goal()
        start = max(last, self.in_hand)
        needed = goal["rows"].value if goal and goal["rows"] else 0
        usual = min(SHOWN_REACH * last, self.validated_rows)
        reach = max(usual, 4 * start, 1.2 * max([needed, *self.asked_rows]))
        rows = np.geomspace(last, reach, SHOWN_POINTS)
        stops = [start, *(float(f"{n:.3g}") for n in np.geomspace(start, reach, SLIDER_POINTS)[1:])]
        with warnings.catch_warnings(action="ignore", category=BeyondValidated):  # `far` says so
            return {
                "ahead": {"rows": rows}
                | dict(zip(("value", "low", "high"), self.band(rows), strict=True)),
                "steps": [self._point(size, last) for size in last * np.array([2, 4, 8])],
                "slider": [self._point(size, start) for size in stops],
                "at_asked": [self._point(size, last) for size in self.asked_rows],
                "goal": goal,
            }

    def _point(self, rows: float, start: float) -> dict[str, Any]:
        rows, far = round(rows), bool(rows > self.validated_rows)
        return {"rows": rows, "error": self.at(rows), "gain": self.gain(rows, start), "far": far}

    def _goal(self) -> dict[str, Any] | None:
        if self.target_error is None:
            return None
        rows = self.rows_for(self.target_error)
        return {
            "rows": rows,
            "with_luck": bool(self.band(self.validated_rows)[1] <= self.target_error),
            "from_start": bool(rows and rows.value < self.sizes[0]),
            "far": bool(rows and rows.value > self.validated_rows),
        }


@scripted
def forecast(
    sizes: Any,
    train_errors: Any,
    validation_errors: Any,
    *,
    bounds: tuple[float, float] = (0, inf),
    label: str = "error",
) -> Forecast:
    """Forecast a learning curve from anywhere.

    Parameters
    ----------
    sizes : array-like
        Numbers of training rows: three or more, in any order.
    train_errors, validation_errors : array-like
        Lower is better, shaped [size] or [size, repeat]. The first may be None.
    bounds : pair of floats, default (0, inf)
        The least and the most that the error can be.
    label : str, default "error"
        Its name in the outputs.

    Returns
    -------
    Forecast
        Ask it for the error `at` some rows, their `gain`, or the `rows_for` an error.

    Notes
    -----
    Small networks, trained on thousands of real curves, read the curve's log slopes and give those
    ahead. Others, trained on their misses by the pinball loss, give the 90% intervals.

    Examples
    --------
    >>> sizes = np.geomspace(50, 3200, 7)
    >>> ahead = forecast(sizes, None, 1 + 10 / np.sqrt(sizes))
    >>> bool(ahead.at(12800).value < ahead.at(3200).value)
    True
    """
    outlook = extrapolate(sizes, train_errors, validation_errors, bounds=bounds)
    return Forecast(**vars(outlook), label=label)
