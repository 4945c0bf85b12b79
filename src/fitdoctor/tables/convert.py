"""Surveyed columns turned into pandas values, with a note for each doubt or loss."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fitdoctor.errors import InputError
from fitdoctor.phrases import count
from fitdoctor.tables.columns import Kind, Ready, Written
from fitdoctor.tables.conventions import Conventions
from fitdoctor.tables.dates import Dates
from fitdoctor.tables.grid import Grid, Mask
from fitdoctor.tables.notes import Note, about, quote, some
from fitdoctor.tables.numbers import EXACT, UNIT, Floats, Numbers
from fitdoctor.tables.words import tidy_labels


@dataclass(frozen=True)
class Role:
    """What the caller said about a column."""

    kind: Kind | None = None
    needed: bool = False
    ignored: bool = False


@dataclass(frozen=True)
class Converter:
    grid: Grid
    conventions: Conventions
    notes: list[Note]

    def convert(self, name: str, column: Ready | Written, role: Role) -> pd.Series:
        if isinstance(column, Ready):
            return pd.Series(column.values, copy=not column.values.flags.writeable)
        if column.parsed is None:
            exact = role.kind == "category"
            labels = tidy_labels(name, column.texts, column.counts, exact, self.notes)
            words = pd.Series(labels.take(column.codes), dtype="str")
            return words.astype("category") if exact else words
        if column.strays.any():
            self._tell_strays(name, column, role)
        if isinstance(column.parsed, Numbers):
            return self._numbers(name, column, column.parsed, role)
        return self._dates(name, column, column.parsed, role)

    def _numbers(self, name: str, column: Written, numbers: Numbers, role: Role) -> pd.Series:
        choice = self.conventions.decimal(numbers)
        values = numbers.under(choice.value)
        if choice.guessed:
            place = numbers.two_ways.argmax()
            doubt = (
                f"{self._example(column, numbers.two_ways)} is {numbers.readings['.'][place]:g} "
                f"with --decimal . and {numbers.readings[','][place]:g} with --decimal ,"
            )
            if not choice.harmless and not role.ignored:
                raise InputError(
                    f"In column {quote(name)}, {doubt} and the file cannot tell which."
                )
            remark = f"{doubt} (read as {values[place]:g}). The choice only rescales the column."
            self.notes.append(about("ambiguous_number", name, remark, serious=True))
        if not numbers.texts.equals(column.texts):
            self._tell_units(name, column, numbers)
        return pd.Series(values[column.codes])

    def _dates(self, name: str, column: Written, dates: Dates, role: Role) -> pd.Series:
        choice = self.conventions.date_order(dates)
        if choice.guessed:
            doubt = (
                f"{self._example(column, dates.two_ways)} may have the day first "
                "(--date-order dmy) or the month (--date-order mdy)"
            )
            if (role.needed or not choice.harmless) and not role.ignored:
                raise InputError(f"In column {quote(name)}, {doubt}. Say which.")
            remark = f"{doubt}. Read as day first; the rows sort alike either way."
            self.notes.append(about("ambiguous_date", name, remark, serious=True))
        elif len(dates.orders) > 1:
            remark = "some dates have the day first and some the month. Check their source."
            self.notes.append(about("mixed_dates", name, remark, serious=True))
        return pd.Series(dates.under(choice.value)[column.codes])

    def _tell_strays(self, name: str, column: Written, role: Role) -> None:
        rows = column.strays[column.codes]
        kind = "number" if isinstance(column.parsed, Numbers) else "date"
        strays = (
            f"{count(rows.sum(), 'cell')} with no {kind} "
            f"({some(column.texts.filter(column.strays).to_pylist())}; {self.grid.where(rows)})"
        )
        if role.needed and role.kind is None:
            raise InputError(
                f"Column {quote(name)} has {strays}. Use --{kind} to read them as gaps, "
                "or --category to read the column as labels."
            )
        remark = f"{strays} left empty. --missing confirms a gap; --category reads labels."
        self.notes.append(about("stray_words", name, remark, serious=True))

    def _tell_units(self, name: str, column: Written, numbers: Numbers) -> None:
        found = pc.extract_regex(column.texts.filter(numbers.readable), f"(?P<unit>{UNIT})")
        units = sorted(found.drop_null().field("unit").unique().to_pylist())
        if len(units) > 1 or (units == ["%"] and found.null_count):
            shown = some(units) + (" or none" if found.null_count else "")
            remark = f"its values do not share one unit ({shown}), and were not converted."
            self.notes.append(about("mixed_units", name, remark, serious=True))
        elif units:
            self.notes.append(about("unit", name, f"read as numbers without the {units[0]} sign."))

    def _example(self, column: Written, texts: Mask) -> str:
        place = texts.argmax()
        first_row = np.flatnonzero(column.codes == place)[:1]
        return f"{quote(column.texts[place].as_py())} ({self.grid.where(first_row)})"


def with_integers(frame: pd.DataFrame) -> pd.DataFrame:
    """Whole numbers as int64, so that the type does not hang on 12 being saved as 12.0."""

    def whole(values: Floats) -> bool:
        return bool(((values == values.round()) & (np.abs(values) < EXACT)).all())

    floats = {name: column.to_numpy() for name, column in frame.items() if column.dtype == float}
    names = [name for name, values in floats.items() if whole(values[:100]) and whole(values)]
    return frame.astype(dict.fromkeys(names, "int64")) if names else frame
