"""Dates as people write them, under either order of day and month."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitdoctor.tables.grid import Mask, sample, to_numpy

Moments = NDArray[np.datetime64]

OTHER_ORDER = {"dmy": "mdy", "mdy": "dmy"}
_DAY_AND_CLOCK = r"(?s)^(?P<day>.*?)(?:(?:T|,? +|,? at )(?P<clock>\d\d?:\d\d.*))?$"
_CLOCK = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?"
    r"(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?",
    re.IGNORECASE,
)
_FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b")
_YEAR_LAST = re.compile(r"\d\d?([-/])\d\d?\1(\d\d|\d{4})|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d")
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d{4}[-/]\d\d|\d\d/\d{4}")
_WITH_MONTH_NAME = [
    layout.replace("M", month)
    for layout in ("%d M %Y", "M %d %Y", "%Y M %d", "M %Y", "%d M %y", "M %d %y")
    for month in ("%b", "%B")
]


@dataclass(frozen=True)
class Dates:
    """A column's distinct texts under each order; NaT where a text is no date."""

    readings: dict[str, Moments]

    @property
    def readable(self) -> Mask:
        return ~(np.isnat(self.readings["dmy"]) & np.isnat(self.readings["mdy"]))

    @property
    def two_ways(self) -> Mask:
        return np.abs(self.readings["dmy"] - self.readings["mdy"]) > np.timedelta64(0, "us")

    @property
    def orders(self) -> set[str]:
        """The orders that some value cannot do without."""
        return {
            order
            for order, other in OTHER_ORDER.items()
            if (np.isnat(self.readings[other]) & ~np.isnat(self.readings[order])).any()
        }

    def under(self, order: str) -> Moments:
        """A value with a single reading keeps it, whatever the order."""
        chosen = self.readings[order]
        return np.where(np.isnat(chosen), self.readings[OTHER_ORDER[order]], chosen)


def parse_dates(texts: pa.Array, digits: bool = False) -> Dates:
    """With `digits`, also 20200131, a bare year and a spreadsheet's day count."""
    # Days and times of day each repeat far more than their combinations.
    parts = pc.extract_regex(texts, _DAY_AND_CLOCK)
    clocks = _each(parts.field("clock"), _clock, "timedelta64[us]")

    def moments(order: str) -> Moments:
        def read(text: str) -> datetime | None:
            return _day(text, order) or (_day_from_digits(text) if digits else None)

        return np.asarray(_each(parts.field("day"), read, "datetime64[us]") + clocks)

    return Dates({order: moments(order) for order in OTHER_ORDER})


def plain_dates(cells: pa.ChunkedArray) -> Moments | None:
    """The fast way for a column that is ISO 8601 throughout."""
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            if sample(cells).cast(kind).drop_null():  # a cast fails slowly, so try it on a few
                return to_numpy(cells.cast(kind))
    return None


def looks_like_date(text: str) -> bool:
    parts = re.match(_DAY_AND_CLOCK, text)
    return parts is not None and any(_day(parts["day"], order) for order in OTHER_ORDER)


def _each(texts: pa.Array, read: Callable[[str], object], dtype: str) -> NDArray[Any]:
    distinct = texts.dictionary_encode()
    values = np.array([read(text) for text in distinct.dictionary.to_pylist()], dtype)
    return np.take(values, to_numpy(distinct.indices))


@lru_cache(maxsize=4096)
def _day(text: str, order: str) -> datetime | None:
    if not 6 <= len(text) <= 40 or not re.search(r"\d\d", text):
        return None
    text = _FILLER.sub("", text.lower())
    if _YEAR_LAST.fullmatch(text):
        if "." in text:  # nobody who writes dots puts the month first
            order = "dmy"
        start = "%d %m" if order == "dmy" else "%m %d"
        layouts = [f"{start} %Y", f"{start} %y"]
    elif _YEAR_FIRST.fullmatch(text):
        layouts = ["%Y %m %d", "%Y %m", "%m %Y"]
    elif re.search("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", text):
        layouts = _WITH_MONTH_NAME if re.search(r"\d{4}|\d\D+\d", text) else []
    else:
        return None
    return _first_fit(" ".join(re.findall(r"\d+|[a-z]+", text)), layouts)


def _day_from_digits(text: str) -> datetime | None:
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return datetime(1899, 12, 30) + timedelta(days=float(text))
    layout = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}.get(len(text))
    return _first_fit(text, [layout]) if layout else None


def _first_fit(text: str, layouts: list[str]) -> datetime | None:
    for layout in layouts:
        with suppress(ValueError):
            return datetime.strptime(text, layout)
    return None


def _clock(text: str) -> timedelta | None:
    """The time since midnight, in UTC if the text has an offset."""
    match = _CLOCK.fullmatch(text or "0:00")
    if match is None or int(match[1]) > 24:
        return None
    hour, minute, second, half, sign, zone_hours, zone_minutes = match.groups("")
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    offset = int(f"{sign}1") * (60 * int(zone_hours or 0) + int(zone_minutes or 0))
    seconds = float(second.replace(",", ".") or 0)
    return timedelta(hours=hours, minutes=int(minute) - offset, seconds=seconds)
