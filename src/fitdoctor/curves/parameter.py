"""The parameter that a curve varies."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fitdoctor.errors import ArgumentError, InputError
from fitdoctor.models.knobs import find_knobs, flexibility_of
from fitdoctor.models.preparation import input_width
from fitdoctor.models.settings import Setting, resolve_parameter, seeded


@dataclass(frozen=True)
class Parameter:
    name: str
    values: tuple[Any, ...]
    flexibility: tuple[float, ...] | None
    seed: int = 0

    @classmethod
    def given(cls, estimator: Any, name: str, param_range: Any, seed: int) -> "Parameter":
        is_list = hasattr(param_range, "__len__") and not isinstance(param_range, str)
        if not is_list or not len(param_range):
            raise ArgumentError(f"param_range must be a list of values; got {param_range!r}.")
        values = [value.item() if isinstance(value, np.generic) else value for value in param_range]
        return cls(name, tuple(values), flexibility_of(estimator, name, values), seed)

    @property
    def settings(self) -> list[Setting]:
        """A value may be a model itself, which then needs the seed too."""
        return [
            {self.name: seeded(value, self.seed) if hasattr(value, "fit") else value}
            for value in self.values
        ]

    @property
    def titles(self) -> list[str]:
        return [f"{self.name.rpartition('__')[2]} = {value}" for value in self.values]

    def as_fields(self) -> dict[str, Any]:
        return {
            "param_name": self.name,
            "param_range": self.values,
            "flexibility": self.flexibility,
        }


def choose_parameter(
    estimator: Any, X: Any, rows: int, param_name: str | None, param_range: Any, seed: int
) -> Parameter:
    """What the user named, with the family's main knob and its range filling any gap."""
    name = None if param_name is None else resolve_parameter(estimator, param_name)
    if name is None or param_range is None:
        knobs = find_knobs(estimator, rows, input_width(estimator, X))
        knob = next((knob for knob in knobs if name in (None, knob.name)), None)
        if knob is None:
            raise InputError(
                "fitdoctor knows no parameter of this model. Name one and give its values "
                "(param_name and param_range; --param and --values)."
                if name is None
                else f"fitdoctor knows no range for {name!r}. Give one (param_range; --values)."
            )
        name = knob.name
        param_range = knob.for_a_curve() if param_range is None else param_range
    return Parameter.given(estimator, name, param_range, seed)
