"""What fitdoctor must know about a library's models."""

import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.base import clone

from fitdoctor.arrays import Index
from fitdoctor.models.given.rows import Rows
from fitdoctor.models.objective import Objective

Setting = Mapping[str, Any]  # parameters by their full names; the name "" is the model itself
Prefixes = Callable[[Any, str, Any, list[int]], Any]  # fitted, method, X, sizes -> [size, row]
Unit = Literal[
    "plain", "rounds", "depth", "leaf rows", "neighbours", "columns", "components", "degree",
    "gamma", "penalty", "penalty per row",
]  # fmt: skip


@dataclass(frozen=True)
class Range:
    """A parameter's sensible values, from the simplest model to the most flexible."""

    name: str
    kind: Literal["complexity", "regularization"]
    values: tuple[Any, ...]
    unit: Unit = "plain"
    default: Any = None  # what the library uses where the parameter is not set
    rows_each: float = 0.0  # a value needs this many rows for each of its units, to matter


def complexity(
    name: str, values: Iterable[Any], unit: Unit = "plain", default: Any = None
) -> Range:
    return Range(name, "complexity", tuple(values), unit, default)


def penalty(name: str, values: Iterable[Any], unit: Unit = "plain", default: Any = None) -> Range:
    return Range(name, "regularization", tuple(values), unit, default)


def leaves(name: str, leaf_rows: int, unit: Unit = "plain") -> Range:
    """Up to the first number that the rows cannot fill; all beyond it give the same model."""
    return Range(name, "complexity", LEAVES, unit, rows_each=leaf_rows / 2)


def half_decades(first: int, last: int) -> tuple[float, ...]:
    """From 10**first to 10**last."""
    exponents = np.linspace(first, last, 2 * abs(last - first) + 1)
    return tuple(float(f"{10.0**exponent:.1g}") for exponent in exponents)


ROUNDS = (3, 5, 10, 20, 35, 50, 75, 100, 150, 250, 400, 700, 1000, 2000)
LEAVES = (2, 4, 8, 16, 31, 63, 127, 255)
LEAF_ROWS = (500, 200, 100, 50, 20, 10, 5, 2, 1)
DEPTHS = (1, 2, 3, 4, 6, 8, 10, 12)
PENALTIES = (1000.0, 100.0, 10.0, 1.0, 0.0)


@dataclass(frozen=True)
class Boosting:
    """A booster's knobs, set together. Each library says them in its own words."""

    rate: float
    leaves: int
    leaf_rows: int
    columns: float  # the share that each tree or split sees
    rows: float
    l2: float
    random_cuts: bool = False

    @property
    def depth(self) -> int:
        return round(float(np.log2(self.leaves)) * 1.2)


class Library:
    """The defaults suit a model that follows scikit-learn's conventions and nothing more.

    Methods take one model without wrappers, and name its parameters without a prefix.
    """

    module: ClassVar[str] = ""
    root: ClassVar[str] = ""  # the class from which its models derive

    def owns(self, model: Any) -> bool:
        """Looked up only once the user has imported the library."""
        root = getattr(sys.modules.get(self.module), self.root, None)
        return root is not None and isinstance(model, root)

    def copy(self, model: Any) -> Any:
        return clone(model)

    def is_clonable(self, model: Any) -> bool:
        """Whether `clone` surely takes the model that this one is a copy of."""
        return True

    def aliases(self, name: str) -> tuple[str, ...]:
        """Every name of a parameter, the one that prevails first."""
        return (name,)

    def spelling(self, model: Any, name: str) -> str:
        """The name under which this parameter takes effect in this model."""
        return self._spelling(model.get_params(deep=False), name)

    def _spelling(self, params: Setting, name: str) -> str:
        return next((one for one in self.aliases(name) if params.get(one) is not None), name)

    def value(self, model: Any, name: str, default: Any = None) -> Any:
        params = model.get_params(deep=False)
        value = params.get(self._spelling(params, name))
        return default if value is None else value

    def spelled(self, model: Any, **setting: Any) -> Setting:
        params = model.get_params(deep=False)
        return {self._spelling(params, name): value for name, value in setting.items()}

    def tuned_by(self, model: Any, names: Collection[str]) -> Any:
        """The same model, with its knobs under these names, where it may have them under others."""
        return model

    def ranges(self, model: Any) -> tuple[Range, ...]:
        """The first is the one that a validation curve shows."""
        return ()

    def brakes(self, model: Any, *names: str) -> tuple[Range, ...]:
        """Penalties that are off by default. Those that the user has set are knobs too."""
        return tuple(
            penalty(name, (float(f"{own * factor:.2g}") for factor in (3, 0.3, 0.1, 0.03, 0)))
            for name in names
            if isinstance(own := self.value(model, name), Real) and own
        )

    def boosting(self, model: Any, knobs: Boosting) -> Setting | None:
        return None

    def prefixes(self, model: Any) -> tuple[str, Prefixes] | None:
        """The parameter whose smaller values are prefixes of one fit, and how to read them."""
        return None

    def encoding(self, model: Any, X: Any) -> tuple[Callable[[Any], Any], Setting] | None:
        """What the model would do to X in every call, and the setting for an X that is so."""
        return None

    def objective(self, model: Any) -> Objective | None:
        return None

    def training_on(self, model: Any, objective: Objective) -> Setting | None:
        return None

    def balanced(self, model: Any, counts: Index) -> Setting | None:
        """The setting with which every class weighs alike, if the model has none yet."""
        unweighted = model.get_params(deep=False).get("class_weight", "absent") is None
        return {"class_weight": "balanced"} if unweighted else None

    def weighs_classes(self, model: Any) -> bool:
        return model.get_params(deep=False).get("class_weight") is not None

    def names_columns(self, model: Any) -> bool:
        """Whether some parameter refers to columns by their names or places."""
        return False

    def one_thread(self, model: Any) -> Setting:
        """What keeps a model that would take every core to one."""
        return {"n_jobs": 1} if model.get_params(deep=False).get("n_jobs") == -1 else {}

    def stops_early(self, model: Any, rows: Rows) -> bool:
        """Whether it needs a stopping set from outside."""
        return False

    def stopping_set(self, model: Any, X: Any, y: Any, weights: Any) -> dict[str, Any]:
        """The arguments of `fit` that hand these rows over."""
        raise NotImplementedError

    def stopped_at(self, fitted: Any) -> int:
        raise NotImplementedError

    def fixed_rounds(self, model: Any, rounds: int) -> Setting:
        """The setting with which it runs this many rounds, and needs no stopping set."""
        raise NotImplementedError


class Unknown(Library):
    def owns(self, model: Any) -> bool:
        return True
