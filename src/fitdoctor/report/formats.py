"""Numbers and names, as every output writes them."""

import math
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


def setting(value: Any) -> str:
    """A parameter's value."""
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def parameter(summary: Summary) -> str:
    """The parameter's own name, without the pipeline's steps before it."""
    return str(summary["param_name"]).rpartition("__")[2]
