"""What was assumed about the table, for the reader of a result."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Data:
    rows: int  # test rows included
    task: str
    features: tuple[str, ...]  # the source columns that are used
    width: int = 0  # their number; of very many, only the first are listed
    test_rows: int = 0
    target: str = ""
    classes: tuple[str, ...] = ()
    class_shares: tuple[float, ...] = ()
    positive_class: str | None = None  # of two
    roles: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the columns of each role
    left_out: dict[str, str] = field(default_factory=dict)  # the reason for each column
    validation: str = ""  # how the folds were made
    notes: tuple[str, ...] = ()  # from reading the file
    code: str = ""  # that reads the file into the same X and y
