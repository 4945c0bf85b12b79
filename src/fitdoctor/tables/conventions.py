"""Settling 1.234 and 03/04/2020: by the column, then the user, then the rest of the file."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from fitdoctor.tables.columns import Ready, Written
from fitdoctor.tables.dates import Dates
from fitdoctor.tables.numbers import OTHER_MARK, Numbers
from fitdoctor.tables.options import ReadOptions


@dataclass(frozen=True)
class Choice:
    """A convention. A guess is `harmless` if the other reading would rank the rows alike."""

    value: str
    guessed: bool = False
    harmless: bool = True


@dataclass(frozen=True)
class Conventions:
    options: ReadOptions
    separator: str | None
    marks: set[str]  # the decimal marks that the file's values prove
    likely_marks: set[str]
    orders: set[str]

    @classmethod
    def of(
        cls, columns: Collection[Ready | Written], options: ReadOptions, separator: str | None
    ) -> Self:
        found = cls(options, separator, set(), set(), set())
        for column in columns:
            if isinstance(column, Ready):
                found.marks.update(column.marks)
            elif isinstance(column.parsed, Numbers):
                found.marks.update(column.parsed.marks)
                found.likely_marks.update(_likely_marks(column.parsed))
            elif isinstance(column.parsed, Dates):
                found.orders.update(column.parsed.orders)
        return found

    def decimal(self, numbers: Numbers) -> Choice:
        own, two_ways = numbers.marks, numbers.two_ways
        if len(own) == 1 or not two_ways.any():
            return Choice(max(own, default="."))
        if self.options.decimal:
            return Choice(self.options.decimal)
        written = _written_marks(numbers)
        rescales = len(written) == 1 and not numbers.under(".")[numbers.readable & ~two_ways].any()
        evidence = (self.marks | _likely_marks(numbers)) or self.likely_marks
        if not own and len(evidence) == 1:
            (mark,) = evidence
            # Decimal commas in a comma-separated file were often pasted in from elsewhere.
            pasted = self.separator == "," == mark and written == {"."}
            if not pasted or _likely_marks(numbers):
                return Choice(mark)
            return Choice(mark, guessed=True, harmless=rescales)
        if (
            not own
            and not evidence
            and self.separator == ","
            and (written == {"."} or not rescales)
        ):
            return Choice(".")
        guess = "," if self.separator == ";" and written == {","} else "."
        return Choice(guess, guessed=True, harmless=rescales)

    def date_order(self, dates: Dates) -> Choice:
        own = dates.orders
        if len(own) == 1 or not dates.two_ways.any():
            return Choice(max(own, default="dmy"))
        if self.options.date_order:
            return Choice(self.options.date_order)
        if len(self.orders) == 1:
            return Choice(min(self.orders))
        readings = {order: dates.under(order)[dates.readable] for order in ("dmy", "mdy")}
        for order, moments in readings.items():
            # The first of every month for over a year, not twelve days of each January.
            if len(moments) > 12 and (moments == moments.astype("datetime64[M]")).all():
                return Choice(order)
        ranks = [np.argsort(moments, kind="stable") for moments in readings.values()]
        return Choice("dmy", guessed=True, harmless=not own and np.array_equal(ranks[0], ranks[1]))


def _written_marks(numbers: Numbers) -> set[str]:
    return {mark for mark in OTHER_MARK if (numbers.matches(f"[{mark}]") & numbers.two_ways).any()}


def _likely_marks(numbers: Numbers) -> set[str]:
    """The decimal mark suggested by the whole numbers among values such as 1,234."""
    two_ways = numbers.two_ways
    if numbers.marks or not two_ways.any() or len(written := _written_marks(numbers)) != 1:
        return set()
    (mark,) = written
    sizes = np.abs(numbers.under(mark))
    bare = sizes[numbers.readable & ~two_ways & (sizes > 0)]
    if not len(bare):
        return set()
    if bare.max() >= 1000:  # would have had the mark, if it grouped thousands
        return {mark}
    # 870, 950, 1,020 runs on as thousands. As fractions, only the large values would be whole.
    runs_on = bare.max() >= 100 and np.median(bare) > 2 * sizes[two_ways].min()
    return {OTHER_MARK[mark]} if runs_on else set()
