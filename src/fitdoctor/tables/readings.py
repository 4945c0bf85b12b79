"""Texts that are numbers or dates, read under both of the conventions that people use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fitdoctor.tables.grid import Mask, matches

OTHER = {".": ",", ",": ".", "dmy": "mdy", "mdy": "dmy"}


@dataclass(frozen=True)
class Readings:
    """The values by decimal mark or by order of day and month; NaN or NaT for no reading."""

    kind: Literal["number", "date"]
    texts: pa.Array  # without units
    values: dict[str, NDArray[Any]]

    @cached_property
    def readable(self) -> Mask:
        return np.asarray(~np.isnan(self.under(min(self.values))))

    @cached_property
    def two_ways(self) -> Mask:
        one, other = self.values.values()
        return np.asarray((one < other) | (one > other))

    @cached_property
    def proven(self) -> set[str]:
        """The conventions that some value cannot do without."""
        lost = {way: np.isnan(values) & self.readable for way, values in self.values.items()}
        return {OTHER[way] for way in lost if lost[way].any()}

    def under(self, way: str) -> NDArray[Any]:
        """A value with a single reading keeps it, whatever the convention."""
        return np.where(np.isnan(self.values[way]), self.values[OTHER[way]], self.values[way])

    def matches(self, pattern: str) -> Mask:
        return matches(self.texts, pattern) & self.readable
