"""A function that is its own source, so that pasted code does exactly what was measured."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

MODULES = {"np": np, "pd": pd}


@dataclass(frozen=True)
class Formula:
    """A lambda that fitdoctor wrote. Users' names enter it only as literals.

    >>> Formula("lambda y: 2 * np.exp(y)")(0.0).item()
    2.0
    """

    source: str

    def __call__(self, values: Any) -> Any:
        return eval(self.source, dict(MODULES))(values)

    def __repr__(self) -> str:
        return self.source
