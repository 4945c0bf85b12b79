"""What a result says, in a form that the terminal and the page both lay out."""

from collections.abc import Sequence
from dataclasses import dataclass

NARROW = 34  # characters of figures that fit side by side on a phone


@dataclass(frozen=True)
class Table:
    """The first column says what a row is about; the others hold its numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    tone: str = "plain"  # or a remedy's advice

    @property
    def is_wide(self) -> bool:
        return (
            sum(max(map(len, column)) for column in list(zip(*self.rows, strict=True))[1:]) > NARROW
        )


@dataclass(frozen=True)
class Remark:
    label: str
    text: str
    tone: str = "plain"


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    tone: str = "plain"


@dataclass(frozen=True)
class Section:
    title: str  # on the page
    tables: Sequence[Table] = ()
    remarks: Sequence[Remark] = ()
    on_page_only: bool = False


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The fields come in the order of reading. The first screen ends with the bars."""

    title: str
    about: str = ""  # the classes
    alerts: Sequence[str] = ()  # what voids the answer
    cautions: Sequence[str] = ()  # how to read the rest
    verdict: str = ""  # a term, which the gloss explains
    headline: str
    gloss: str = ""
    outcome: str = ""
    steps: Sequence[str] = ()
    code: str = ""  # of the steps, if it is one line after its imports
    where_code_is: str = ""  # for a terminal, if it is longer
    tables: Sequence[Table] = ()
    remarks: Sequence[Remark] = ()
    bars: Sequence[Bar] = ()
    bars_label: str = ""

    warnings: Sequence[str] = ()
    sections: Sequence[Section] = ()
    assumed: Sequence[Remark] = ()
