"""Settling 1.234 and 03/04/2020: by the column, then the user, then the rest of the file."""

from typing import NamedTuple

import numpy as np

from fitdoctor.tables.readings import OTHER, Readings


class Choice(NamedTuple):
    """A convention. A guess is `harmless` if the other reading would rank the rows alike."""

    way: str
    guessed: bool = False
    harmless: bool = True


def decimal_mark(
    numbers: Readings, given: str | None, proven: set[str], likely: set[str], separator: str | None
) -> Choice:
    """`proven` and `likely` are the marks of all the file's columns."""
    if len(numbers.proven) == 1 or not numbers.two_ways.any():
        return Choice(max(numbers.proven, default="."))
    if given:
        return Choice(given)
    written = _written_marks(numbers)
    others = numbers.under(".")[numbers.readable & ~numbers.two_ways]
    rescales = len(written) == 1 and not others.any()
    evidence = (proven | likely_marks(numbers)) or likely
    if len(evidence) == 1:
        (mark,) = evidence
        # Decimal commas in a comma-separated file were often pasted in from elsewhere.
        pasted = separator == "," == mark and written == {"."}
        return Choice(mark, pasted and not likely_marks(numbers), rescales)
    if not evidence and separator == "," and (written == {"."} or not rescales):
        return Choice(".")
    return Choice("," if separator == ";" and written == {","} else ".", True, rescales)


def date_order(dates: Readings, given: str | None, proven: set[str]) -> Choice:
    """`proven` are the orders of all the file's columns."""
    if len(dates.proven) == 1 or not dates.two_ways.any():
        return Choice(max(dates.proven, default="dmy"))
    if given or len(proven) == 1:
        return Choice(given or min(proven))
    readings = {order: dates.under(order)[dates.readable] for order in dates.values}
    for order, moments in readings.items():
        # The first of every month for over a year, not twelve days of each January.
        if len(moments) > 12 and (moments == moments.astype("datetime64[M]")).all():
            return Choice(order)
    ranks = [np.argsort(moments, kind="stable") for moments in readings.values()]
    return Choice("dmy", True, not dates.proven and np.array_equal(ranks[0], ranks[1]))


def likely_marks(numbers: Readings) -> set[str]:
    """The decimal mark suggested by the whole numbers among values such as 1,234."""
    two_ways = numbers.two_ways
    if numbers.proven or not two_ways.any() or len(written := _written_marks(numbers)) != 1:
        return set()
    (mark,) = written
    sizes = np.abs(numbers.under(mark))
    bare = sizes[numbers.readable & ~two_ways & (sizes > 0)]
    if bare.max(initial=0) >= 1000:  # would have had the mark, if it grouped thousands
        return {mark}
    # 870, 950, 1,020 runs on as thousands. As fractions, only the large values would be whole.
    runs_on = bare.max(initial=0) >= 100 and np.median(bare) > 2 * sizes[two_ways].min()
    return {OTHER[mark]} if runs_on else set()


def _written_marks(numbers: Readings) -> set[str]:
    return {mark for mark in ".," if (numbers.matches(f"[{mark}]") & numbers.two_ways).any()}
