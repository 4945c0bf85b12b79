"""What a result says, in a form that the terminal and the page both lay out."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Fact:
    """One headline number."""

    label: str
    value: str
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Table:
    """The first column says what a row is about; the others hold its numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    tone: str = "plain"  # or a remedy's advice


@dataclass(frozen=True)
class Remark:
    label: str
    text: str
    tone: str = "plain"


@dataclass(frozen=True, kw_only=True)
class Answer:
    title: str
    headline: str
    verdict: str = ""
    warnings: Sequence[str] = ()
    assumed: Sequence[Remark] = ()
    facts: Sequence[Fact] = ()
    tables: Sequence[Table] = ()
    remarks: Sequence[Remark] = ()
