"""Numbers and names, as every output writes them."""

import math
from dataclasses import dataclass
from typing import Any

Summary = dict[str, Any]  # a result's `to_dict()`, or a part of one

MISSING = "n/a"


def real(value: Any) -> float:
    """A summary's number: null is NaN, and the infinities are strings."""
    return math.nan if value is None else float(value)


def number(value: Any) -> str:
    """Three significant digits.

    >>> [number(x) for x in (24_512.3, 1.0, 0.00142, 8.2e12, 0.99962, None)]
    ['24,500', '1.00', '0.00142', '8.20e+12', '0.9996', 'n/a']
    """
    value = real(value)
    if math.isnan(value):
        return MISSING
    if value == 0:
        return "0"
    if not 1e-5 <= abs(value) < 1e10:
        return f"{value:.2e}"
    rounded = float(f"{value:.3g}")
    if rounded == 1 and value < 0.99995:  # a score that is not perfect must not look it
        return f"{value:.4f}"
    return f"{rounded:,.{max(2 - math.floor(math.log10(abs(rounded))), 0)}f}"


def amount(value: Any) -> str:
    """A count or a cost, in full."""
    value = real(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.4g}"


def interval(estimate: Summary) -> str:
    return f"{number(estimate['low'])} to {number(estimate['high'])}"


def with_interval(estimate: Summary) -> str:
    return f"{number(estimate['value'])} ({interval(estimate)})"


def share(part: Any, whole: Any) -> str:
    """A whole percentage; empty where there is nothing to take a share of."""
    ratio = real(part) / real(whole) if real(whole) > 0 else math.nan
    return f"{round(100 * ratio):,}%" if math.isfinite(ratio) else ""


def percent(fraction: Any) -> str:
    """A small share must not look like none.

    >>> percent(0.254), percent(0.0017), percent(0.9983)
    ('25%', '0.17%', '99.8%')
    """
    value = 100 * real(fraction)
    return f"{value:.2g}%" if 0 < value < 1 else f"{value:.{int(99 < value < 100)}f}%"


def setting(value: Any) -> str:
    """A parameter's value."""
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def parameter(summary: Summary) -> str:
    """The parameter's own name, without the pipeline's steps before it."""
    return str(summary["param_name"]).rpartition("__")[2]


@dataclass(frozen=True)
class Units:
    """Writes errors as people quote them: RMSE as it is, and 1 - AUC as AUC.

    >>> Units("AUC", 1.0).with_interval({"value": 0.2, "low": 0.1, "high": 0.4})
    '0.800 (0.600 to 0.900)'
    """

    name: str
    perfect: float = 0.0  # the best score, if higher is better
    gloss: str = ""

    @classmethod
    def of(cls, scale: Summary) -> "Units":
        name = scale["familiar"] if scale["perfect"] else scale["label"]
        return cls(name, scale["perfect"], scale.get("gloss", ""))

    @classmethod
    def of_result(cls, summary: Summary) -> "Units":
        """A forecast has no scale, only the label of its errors."""
        if "scale" in summary:
            return cls.of(summary["scale"])
        perfect = summary["perfect"]
        return cls(summary["label"].removeprefix(f"{perfect:g} - "), perfect)

    @property
    def better(self) -> str:
        return f"{'higher' if self.perfect else 'lower'} is better"

    def quoted(self, error: Any) -> float:
        return self.perfect - real(error) if self.perfect else real(error)

    def figure(self, error: Any) -> str:
        return number(self.quoted(error))

    def pair(self, first: Any, second: Any) -> tuple[str, str]:
        """With enough digits to tell them apart."""
        one, other = self.figure(first), self.figure(second)
        for digits in (4, 5, 6):
            if one == other and real(first) != real(second):
                one, other = (f"{self.quoted(error):#,.{digits}g}" for error in (first, second))
        return one, other

    def interval(self, error: Summary) -> str:
        ends = self.figure(error["low"]), self.figure(error["high"])
        return " to ".join(ends[::-1] if self.perfect else ends)

    def with_interval(self, error: Summary) -> str:
        return f"{self.figure(error['value'])} ({self.interval(error)})"
