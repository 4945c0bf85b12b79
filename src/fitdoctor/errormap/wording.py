"""A segment's rule and its remedy, in words."""

from collections.abc import Hashable
from typing import Any

from fitdoctor.arrays import Index
from fitdoctor.audit.table import Table
from fitdoctor.errormap.result import Segment
from fitdoctor.models.cleaning import Rule
from fitdoctor.phrases import joined


def words_for(rule: Rule, table: Table, rows: Index) -> str:
    return " and ".join(_condition(name, one, table, rows) for name, one in rule.items())


def _condition(column: Hashable, condition: Any, table: Table, rows: Index) -> str:
    name = table.name(column)
    if isinstance(condition, list):
        return f"{name} is {joined(('missing' if one is None else one for one in condition), 'or')}"
    dated = any(isinstance(end, str) for end in condition)
    if not dated and (values := table.frame[column].iloc[rows]).nunique() == 1:
        return f"{name} is {_text(values.iloc[0])}"
    above, up_to = map(_text, condition)
    over = f"{'after' if dated else 'above'} {above}"
    return f"{name} {', '.join([over] * bool(above) + [f'up to {up_to}'] * bool(up_to))}"


def _text(end: Any) -> str:
    if end is None or isinstance(end, str):
        return end or ""
    return f"{end:,.10g}" if abs(end) >= 10_000 else f"{end:.6g}"


def remedy_for(segment: Segment) -> str:
    if segment.cause == "missed_pattern":
        using = f", using {joined(segment.columns)}" if segment.columns else ""
        return f"A stronger model does better here{using}. Let the model learn that pattern."
    if segment.cause == "few_rows" and segment.rows_gain and segment.random_rows_gain:
        here, anywhere = segment.rows_gain.value, max(segment.random_rows_gain.value, 0)
        return (
            f"The model has too few rows here. {segment.more_rows:,} more from here would cut the "
            f"whole loss by about {here:.0%}; as many drawn at random, by {anywhere:.0%}."
        )
    if segment.cause == "noise":
        return (
            "No model does much better here, nor would more rows. Check how these rows were "
            "measured, or measure more about them."
        )
    return "There are too few of these rows to tell why. Look at some of them."
