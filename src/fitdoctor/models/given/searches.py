"""Models that search their own parameters: their ranges, their picks, and wider ranges."""

import re
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from fitdoctor.models.given.libraries.base import Setting

GRIDS = ("param_grid", "param_distributions")
PATHS = {"alphas": ("alpha_", "alpha"), "Cs": ("C_", "C")}  # as in RidgeCV: its pick, its knob
QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)  # that stand for a distribution
FURTHER = 3  # values beyond an edge
SIMPLER_IF_LARGER = re.compile(r"(^|_)(alpha|lambda|l2|min|neighbors)(_|$)")


@dataclass(frozen=True)
class Searched:
    """One numeric parameter that a search tries."""

    holder: str  # the search's own parameter that lists it
    name: str
    values: tuple[Any, ...]  # ascending

    def beyond(self, upper: bool) -> list[Any]:
        """Values past an edge, at growing distances."""
        edge, next_in = self.values[::-1][:2] if upper else self.values[:2]
        whole = all(isinstance(value, Integral) for value in self.values)
        if min(edge, next_in) <= 0:
            return [edge * 2**step for step in range(1, FURTHER + 1)] if edge > 0 else []
        ratio = np.clip(edge / next_in, *((1.5, 2) if whole else (3, 10)))
        if not upper:
            ratio = 1 / np.clip(next_in / edge, *((1.5, 2) if whole else (3, 10)))
        far = edge * ratio ** np.array([1, 2, 3 if whole else 4])
        found = {round(one) if whole else float(f"{one:.2g}") for one in far}
        return sorted(one for one in found if one > 0 and one not in self.values)

    def widened(self, search: Any, more: list[Any]) -> Setting:
        values, held = sorted([*self.values, *more]), getattr(search, self.holder)
        if self.holder in PATHS:
            return {self.holder: values}

        def wider(grid: Any) -> Any:
            return {**grid, self.name: values} if self.name in grid else grid

        # A value past an edge may be one that the model refuses, and must then only lose.
        lenient = {"error_score": np.nan} if getattr(search, "error_score", 0) == "raise" else {}
        grids = wider(held) if isinstance(held, dict) else list(map(wider, held))
        return {self.holder: grids, **lenient}


def is_search(part: Any) -> bool:
    return any(hasattr(part, name) for name in GRIDS) or bool(searched_by(part))


def searched_names(part: Any) -> set[str]:
    return {name for _, grid in _grids(part) for name in grid}


def searched_by(part: Any) -> list[Searched]:
    listed: dict[tuple[str, str], list[Any]] = {}
    for holder, grid in _grids(part):
        for name, values in grid.items():
            if hasattr(values, "ppf"):
                whole = hasattr(values, "pmf")
                values = [int(one) if whole else one for one in values.ppf(QUANTILES)]
            listed.setdefault((holder, name), []).extend(values)
    for holder, (_, name) in PATHS.items():
        if np.ndim(values := getattr(part, holder, 0)) == 1 and hasattr(part, "cv"):
            listed[holder, name] = list(np.asarray(values, dtype=float))
    return [
        Searched(holder, name, tuple(distinct))
        for (holder, name), values in listed.items()
        if all(isinstance(one, Real) and not isinstance(one, bool) for one in values)
        and len(distinct := sorted({np.asarray(one).item() for one in values})) > 1
    ]


def picked_by(fitted: Any, X: Any) -> dict[str, float]:
    """The value that a fitted search chose for each numeric parameter.

    The outermost value that it tried counts as the end of the range, since a draw seldom hits that.
    """
    picks = {}
    for searched in searched_by(fitted):
        name, ends = searched.name, searched.values
        if searched.holder in PATHS:
            pick, tried = np.median(getattr(fitted, PATHS[searched.holder][0], np.nan)), {*ends}
        elif name in getattr(fitted, "best_params_", ()):
            pick = fitted.best_params_[name]
            tried = {one[name] for one in fitted.cv_results_["params"] if name in one}
        else:
            continue
        if _learned_nothing(fitted, X):
            pick = min(tried) if SIMPLER_IF_LARGER.search(name) else max(tried)
        edges = {min(tried): ends[0], max(tried): ends[-1]} if len(tried) > 1 else {}
        picks[name] = float(edges.get(pick, pick))
    return picks


def _learned_nothing(search: Any, X: Any) -> bool:
    """Then its candidates tie and it takes any, but its way out is past the most flexible."""
    ranks = getattr(search, "cv_results_", None) if hasattr(search, "best_params_") else None
    if ranks and np.sum(ranks.get("rank_test_score", 0) == 1) < 2:
        return False
    return hasattr(search, "predict") and len(np.unique(search.predict(X))) == 1


def _grids(part: Any) -> list[tuple[str, Any]]:
    held = [(name, getattr(part, name)) for name in GRIDS if hasattr(part, name)]
    return [
        (name, grid)
        for name, grids in held
        for grid in ([grids] if isinstance(grids, dict) else grids)
    ]
