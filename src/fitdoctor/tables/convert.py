"""Surveyed columns turned into pandas values, with a note for each doubt or loss."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fitdoctor.errors import InputError
from fitdoctor.phrases import count
from fitdoctor.tables.columns import Ready, Role, Written
from fitdoctor.tables.conventions import date_order, decimal_mark, likely_marks
from fitdoctor.tables.grid import Grid
from fitdoctor.tables.notes import Note, about, quote, some
from fitdoctor.tables.numbers import UNIT
from fitdoctor.tables.options import ReadOptions
from fitdoctor.tables.readings import Readings
from fitdoctor.tables.words import tidy_labels


class Converter:
    """Converts each column in the light of the conventions that all of them show."""

    def __init__(
        self, grid: Grid, columns: Collection[Ready | Written], options: ReadOptions
    ) -> None:
        self.grid, self.options = grid, options
        self.notes: list[Note] = []
        parsed = [one.parsed for one in columns if isinstance(one, Written) and one.parsed]
        numbers = [one for one in parsed if one.kind == "number"]
        self.marks = {mark for one in columns if isinstance(one, Ready) for mark in one.proven}
        self.marks |= {mark for one in numbers for mark in one.proven}
        self.likely = {mark for one in numbers for mark in likely_marks(one)}
        self.orders = {order for one in parsed if one.kind == "date" for order in one.proven}

    def convert(self, column: Ready | Written, role: Role) -> pd.Series:
        if isinstance(column, Ready):
            return pd.Series(column.values, copy=not column.values.flags.writeable)
        if column.parsed is None:
            exact = role.kind == "category"
            labels = tidy_labels(role.name, column.texts, column.counts, exact, self.notes)
            # Before pandas 3, "str" makes objects, and None would be the gap among them.
            words = pd.Series(labels, dtype="str").where(pd.notna).array.take(column.codes)
            return pd.Series(words, dtype="category" if exact else None, copy=False)
        if column.strays.any():
            self._tell_strays(column, column.parsed.kind, role)
        settle = self._decimal_mark if column.parsed.kind == "number" else self._date_order
        return pd.Series(column.parsed.under(settle(column, column.parsed, role))[column.codes])

    def _decimal_mark(self, column: Written, numbers: Readings, role: Role) -> str:
        mark, guessed, harmless = decimal_mark(
            numbers, self.options.decimal, self.marks, self.likely, self.grid.separator
        )
        if guessed:
            read = {way: f"{numbers.values[way][numbers.two_ways][0]:g}" for way in ".,"}
            ways = f"{read['.']} with --decimal . and {read[',']} with --decimal ,"
            doubt = f"{self._example(column, numbers)} is {ways}"
            if not harmless:
                role.refuse(f"{doubt} and the file cannot tell which.")
            remark = f"{doubt} (read as {read[mark]}). The choice only rescales the column."
            self.notes.append(about("ambiguous_number", role.name, remark, serious=True))
        if not numbers.texts.equals(column.texts):
            self._tell_units(column, numbers, role.name)
        return mark

    def _date_order(self, column: Written, dates: Readings, role: Role) -> str:
        order, guessed, harmless = date_order(dates, self.options.date_order, self.orders)
        if guessed:
            ways = "the day first (--date-order dmy) or the month (--date-order mdy)"
            doubt = f"{self._example(column, dates)} may have {ways}."
            if role.needed or not harmless:
                role.refuse(f"{doubt} Say which.")
            remark = f"{doubt} Read as day first; the rows sort alike either way."
            self.notes.append(about("ambiguous_date", role.name, remark, serious=True))
        elif len(dates.proven) > 1:
            remark = "some dates have the day first and some the month. Check their source."
            self.notes.append(about("mixed_dates", role.name, remark, serious=True))
        return order

    def _tell_strays(self, column: Written, kind: str, role: Role) -> None:
        rows = column.strays[column.codes]
        texts = some(column.texts.filter(column.strays).to_pylist())
        strays = f"{count(rows.sum(), 'cell')} with no {kind} ({texts}; {self.grid.where(rows)})"
        if role.needed and role.kind is None:
            fixes = f"--{kind} to read them as gaps, or --category to read the column as labels"
            raise InputError(f"Column {quote(role.name)} has {strays}. Use {fixes}.")
        remark = f"{strays} left empty. --missing confirms a gap; --category reads labels."
        self.notes.append(about("stray_words", role.name, remark, serious=True))

    def _tell_units(self, column: Written, numbers: Readings, name: str) -> None:
        found = pc.extract_regex(column.texts.filter(numbers.readable), f"(?P<unit>{UNIT})")
        units = sorted(found.drop_null().field("unit").unique().to_pylist())
        if len(units) > 1 or (units == ["%"] and found.null_count):
            shown = some(units) + (" or none" if found.null_count else "")
            remark = f"its values do not share one unit ({shown}), and were not converted."
            self.notes.append(about("mixed_units", name, remark, serious=True))
        elif units:
            self.notes.append(about("unit", name, f"read as numbers without the {units[0]} sign."))

    def _example(self, column: Written, readings: Readings) -> str:
        place = readings.two_ways.argmax()
        first_row = np.flatnonzero(column.codes == place)[:1]
        return f"{quote(column.texts[place].as_py())} ({self.grid.where(first_row)})"
