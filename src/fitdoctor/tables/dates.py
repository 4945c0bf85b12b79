"""Dates as people write them, under either order of day and month."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitdoctor.tables.grid import sample
from fitdoctor.tables.notes import Role
from fitdoctor.tables.readings import Readings

ORDERS = ("dmy", "mdy")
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


def parse_dates(texts: pa.Array, forced: bool, role: Role) -> Readings:
    """If `forced`, also 20200131, a bare year and a spreadsheet's day count."""
    # Days and times of day each repeat far more than their combinations.
    parts = pc.extract_regex(texts, _DAY_AND_CLOCK)
    days, clocks = (parts.field(part).dictionary_encode() for part in ("day", "clock"))
    times = np.array(list(map(_clock, clocks.dictionary.to_pylist())), "timedelta64[us]")
    written = days.dictionary.to_pylist()
    short = [text for text in written if not re.search(r"\d{4}", text)]
    years = {day.year % 100 for text in short for order in ORDERS if (day := _day(text, order))}
    last = _last_year(years, now := date.today().year)
    if last > now or {now % 100, now % 100 + 1} <= years:
        remark = f"two-digit years read as {last - 99} to {last}. Write them in full if not so."
        role.tell("short_years", remark, serious=True)

    def read(text: str, order: str) -> datetime | None:
        day = _day(text, order)
        if day and not re.search(r"\d{4}", text):
            return day.replace(year=last - (last - day.year) % 100)
        return day or (_day_from_digits(text) if forced else None)

    def moments(order: str) -> NDArray[np.datetime64]:
        midnights = np.array([read(text, order) for text in written], "datetime64[us]")
        return np.asarray(midnights[np.asarray(days.indices)] + times[np.asarray(clocks.indices)])

    return Readings("date", texts, {order: moments(order) for order in ORDERS})


def _last_year(years: set[int], now: int) -> int:
    """The end of the century for two-digit years: now, unless they run on into the future."""
    past, ahead = ([end - (end - year) % 100 for year in years] for end in (now, now + 35))
    runs_on = any(now < year <= now + 5 for year in ahead) and np.ptp(ahead) <= np.ptp(past)
    return max(ahead) if runs_on else now


def plain_dates(cells: pa.ChunkedArray) -> NDArray[np.datetime64] | None:
    """The fast way for a column of stored moments, or of ISO 8601 throughout."""
    if cells.type != pa.string():
        return np.asarray(cells) if pa.types.is_timestamp(cells.type) else None
    glance = sample(cells)
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):  # a cast fails slowly, so try it on a few
            if glance and glance[0][:4].isdigit() and pa.array(glance).cast(kind):
                return np.asarray(cells.cast(kind))
    return None


def looks_like_date(text: str) -> bool:
    parts = re.match(_DAY_AND_CLOCK, text)
    return parts is not None and any(_day(parts["day"], order) for order in ORDERS)


def are_stamps(name: str, cells: list[object]) -> bool:
    """20200131, or a spreadsheet's day 43861, is a date only where the column's name says so."""
    if not re.search(r"(?i:(?<![a-z])(date|datum|fecha)(?![a-z]))|[a-z]Date", name):
        return False
    stamp = re.compile(r"(19|20)\d\d[01]\d[0-3]\d|[34]\d{4}(\.\d+)?")
    found = [bool(stamp.fullmatch(str(cell))) for cell in cells if cell]
    return sum(found) > 0.9 * len(found)


@lru_cache(maxsize=4096)
def _day(text: str, order: str) -> datetime | None:
    if not 6 <= len(text) <= 40 or not re.search(r"\d\d", text):
        return None
    text = _FILLER.sub("", text.lower())
    if _YEAR_LAST.fullmatch(text):
        # Nobody who writes dots puts the month first.
        start = "%d %m" if order == "dmy" or "." in text else "%m %d"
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
