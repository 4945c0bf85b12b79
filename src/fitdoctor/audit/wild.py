"""Cells that cannot be measurements: slips of the pen, and codes that stand for gaps."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from fitdoctor.arrays import Floats, Index
from fitdoctor.problem.data import Problem

MOST_VALUES = 5  # at one end of a column
SPACINGS = 20  # below a gap, from which the tail's own scale is taken
FAR, FAR_FOR_A_CODE = 2, 8  # times the range of the other values
FALSE_ALARMS = 0.01  # for a whole table
RARE = 0.01  # of the rows


@dataclass(frozen=True)
class Wild:
    column: Hashable | None  # None is the target
    rows: Index
    values: tuple[float, ...]
    usual: tuple[float, float]  # the range of the others

    @property
    def is_code(self) -> bool:
        return len(self.rows) >= 3 * len(self.values)

    def spoils_rows(self, problem: Problem) -> bool:
        """Whether its rows are better left out. A feature's common code spoils only its cells."""
        return self.column is None or len(self.rows) <= max(RARE * len(problem.rows), 2)


def find_wild(frame: pd.DataFrame, problem: Problem) -> list[Wild]:
    """Among the problem's own rows."""
    numbers = frame.select_dtypes("number", exclude="timedelta")
    columns: dict[Hashable | None, Floats] = {None: problem.truth} if not problem.classifies else {}
    columns |= {name: one.to_numpy(np.float64, na_value=np.nan) for name, one in numbers.items()}
    found = []
    for name, column in columns.items():
        values = column[problem.rows]
        distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        level = FALSE_ALARMS / (2 * len(columns) if name is not None else 4)
        high = _beyond(distinct, counts, level)
        low = _beyond(-distinct[::-1], counts[::-1], level) or _is_negative_code(distinct, counts)
        if high or low:
            usual = distinct[low : len(distinct) - high]
            wild = np.setdiff1d(distinct, usual)
            rows = problem.rows[np.isin(values, wild)]
            found.append(Wild(name, rows, tuple(wild.tolist()), (usual[0], usual[-1])))
    return found


def _beyond(distinct: Floats, counts: Index, level: float) -> int:
    """How many of the largest values lie past a gap that no tail, however heavy, explains.

    In a Pareto tail, the k-th spacing of the logs times k is exponential; the test is that of
    Burridge and Taylor 2006.
    """
    for many in range(min(MOST_VALUES, len(distinct) - 3), 0, -1):
        others, first = distinct[:-many], distinct[-many]
        gap = (first - others[-1]) / np.ptp(others)
        if gap < FAR or first == 0 or counts[-many:].sum() > counts.sum() / 2:
            continue
        if gap >= FAR_FOR_A_CODE and many == 1 and counts[-1] >= 3:
            return 1
        origin = 2 * others[0] - np.median(others)  # below all values, so that each has a log
        heights = distinct[-many - SPACINGS - 1 : len(distinct) - many + 1] - origin
        spacings = np.diff(np.log(heights))[::-1]
        spacings *= many + np.arange(len(spacings))
        if stats.f.sf(spacings[0] / spacings[1:].mean(), 2, 2 * len(spacings) - 2) < level:
            return many
    return 0


def _is_negative_code(distinct: Floats, counts: Index) -> int:
    """Such as -200 or -999, again and again, in a column that is otherwise never negative."""
    return int(len(distinct) > 3 and distinct[0] <= -9 and distinct[1] >= 0 and counts[0] >= 3)
