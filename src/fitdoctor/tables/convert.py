"""Settling 1.234 and 03/04/2020: by the column, then the user, then the rest of the file."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from fitdoctor.errors import InputError
from fitdoctor.phrases import count
from fitdoctor.tables.columns import Parsed, survey
from fitdoctor.tables.dates import ORDERS, are_stamps, looks_like_date
from fitdoctor.tables.gaps import is_gap
from fitdoctor.tables.grid import Grid, Values
from fitdoctor.tables.notes import Role, quote, some
from fitdoctor.tables.numbers import likely_marks, written_marks
from fitdoctor.tables.options import ReadOptions


class Converter:
    """Turns each column into values, in the light of the conventions that all of them show."""

    def __init__(
        self, grid: Grid, columns: Sequence[object], proven: set[str], options: ReadOptions
    ) -> None:
        self.grid, self.proven, self.options = grid, proven, options
        parsed = [one.readings for one in columns if isinstance(one, Parsed)]
        self.likely = {mark for one in parsed if one.kind == "number" for mark in likely_marks(one)}

    def convert(self, column: Values | Parsed, role: Role) -> Values:
        if not isinstance(column, Parsed):
            return column
        readings, kind = column.readings, column.readings.kind
        if (rows := column.strays[column.codes]).any():
            texts = some(column.texts.filter(column.strays).to_pylist())
            lost = f"{count(rows.sum(), 'cell')} with no {kind} ({texts}; {self.grid.where(rows)})"
            if role.needed and role.kind is None:
                fixes = f"--{kind} to read them as gaps, or --category to read the column as labels"
                raise InputError(f"Column {quote(role.name)} has {lost}. Use {fixes}.")
            remark = f"{lost} left empty. --missing confirms a gap; --category reads labels."
            role.tell("stray_words", remark, serious=True)
        if kind == "date" and len(readings.proven) > 1:
            remark = "some dates have the day first and some the month. Check their source."
            role.tell("mixed_dates", remark, serious=True)
        way = min(readings.proven or readings.values)
        if len(readings.proven) != 1 and readings.two_ways.any():
            way = self._mark(column, role) if kind == "number" else self._order(column, role)
        return readings.under(way)[column.codes]  # type: ignore[no-any-return]

    def _mark(self, column: Parsed, role: Role) -> str:
        numbers, separator = column.readings, self.grid.separator
        written, likely = written_marks(numbers), likely_marks(numbers)
        others = numbers.under(".")[numbers.readable & ~numbers.two_ways]
        only_rescales = len(written) == 1 and not others.any()
        evidence = (self.proven - {*ORDERS}) | likely or self.likely
        # Decimal commas in a comma-separated file were often pasted in from elsewhere.
        pasted = separator == "," and evidence == {","} and written == {"."} and not likely
        if self.options.decimal or (len(evidence) == 1 and not pasted):
            return self.options.decimal or min(evidence)
        if not evidence and separator == "," and (written == {"."} or not only_rescales):
            return "."
        mark = "," if pasted or (separator == ";" and written == {","}) else "."
        read = {way: f"{numbers.values[way][numbers.two_ways][0]:g}" for way in ".,"}
        ways = f"{read['.']} with --decimal . and {read[',']} with --decimal ,"
        doubt = f"{self._example(column)} is {ways}"
        if not only_rescales and not role.ignored:
            raise InputError(f"In column {quote(role.name)}, {doubt} so say which.")
        remark = f"{doubt} (read as {read[mark]}). The choice only rescales the column."
        role.tell("ambiguous_number", remark, serious=True)
        return mark

    def _order(self, column: Parsed, role: Role) -> str:
        dates, evidence = column.readings, self.proven & {*ORDERS}
        if self.options.date_order or len(evidence) == 1:
            return self.options.date_order or min(evidence)
        read = {order: dates.under(order)[dates.readable] for order in ORDERS}
        for order, moments in read.items():
            # The first of every month for over a year, not twelve days of each January.
            if len(moments) > 12 and (moments == moments.astype("datetime64[M]")).all():
                return order
        sort_alike = (
            read["dmy"].argsort(kind="stable") == read["mdy"].argsort(kind="stable")
        ).all()
        ways = "the day first (--date-order dmy) or the month (--date-order mdy)"
        doubt = f"{self._example(column)} may have {ways}."
        if (role.needed or dates.proven or not sort_alike) and not role.ignored:
            raise InputError(f"In column {quote(role.name)}, {doubt} Say which.")
        remark = f"{doubt} Read as day first; the rows sort alike either way."
        role.tell("ambiguous_date", remark, serious=True)
        return "dmy"

    def _example(self, column: Parsed) -> str:
        place = column.readings.two_ways.argmax()
        first_row = np.flatnonzero(column.codes == place)[:1]
        return f"{quote(column.texts[place].as_py())} ({self.grid.where(first_row)})"


def text_as_dates(column: pd.Series) -> pd.Series | None:
    """A frame's column of text as the reader's dates; None if not, or if their order is unsure."""
    role, glance = Role(str(column.name)), column.iloc[:: len(column) // 100 + 1].dropna().tolist()
    if column.dtype.kind not in "OU" or not all(isinstance(cell, str) for cell in glance):
        return None
    glance = [text for text in map(str.strip, glance) if not is_gap(text)]
    if glance and not any(map(looks_like_date, glance)) and not are_stamps(role.name, glance):
        return None
    try:
        cells = pa.table({role.name: pa.array(column.astype(object), pa.string())})
        grid, found = Grid(cells, np.arange(len(cells))), survey(cells[0], role, ())
        values = Converter(grid, [found], role.proven, ReadOptions()).convert(found, role)
    except (pa.ArrowException, ValueError):  # not text throughout, or a doubt that stops a read
        return None
    sure = values.dtype.kind == "M" and not role.remarks.keys() & {"ambiguous_date", "mixed_dates"}
    return pd.Series(values, column.index, name=column.name, copy=True) if sure else None
