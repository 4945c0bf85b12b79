"""The user's table as the audit reads it, before any target is looked at."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fitdoctor.arrays import Index, as_pandas, column_names
from fitdoctor.audit import columns
from fitdoctor.audit.copies import find_copies, first_of_each
from fitdoctor.audit.oversampling import find_made_up
from fitdoctor.errors import InputError
from fitdoctor.phrases import listing
from fitdoctor.problem.data import Problem

MOST_AUDITED_COLUMNS = 2000


@dataclass(frozen=True)
class Table:
    problem: Problem  # as it was given
    keep: Collection[Hashable] = ()  # columns to take as they are, whatever they look like
    is_kernel: bool = False  # its columns are the rows again

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The columns to audit; none for texts, kernels, sparse or very wide data."""
        X = self.problem.X
        shape: tuple[int, ...] = getattr(X, "shape", ())
        if (
            sparse.issparse(X)
            or len(shape) != 2
            or shape[1] > MOST_AUDITED_COLUMNS
            or self.is_kernel
        ):
            return pd.DataFrame()
        frame = as_pandas(X)
        if not frame.columns.is_unique:
            twice = frame.columns[frame.columns.duplicated()][0]
            raise InputError(f"X has two columns named {twice!r}. Give each its own name.")
        return frame

    @cached_property
    def identifiers(self) -> list[Hashable]:
        return self.unkept(columns.identifiers(self.frame))

    @cached_property
    def constants(self) -> list[Hashable]:
        return columns.constants(self.frame)

    @cached_property
    def copies(self) -> Index | None:
        return None if self.is_kernel else find_copies(self.problem)

    @cached_property
    def made_up(self) -> Index:
        """The rows that oversampling made."""
        return self.problem.rows[:0] if self.is_kernel else find_made_up(self.problem)

    def unkept(self, names: Collection[Hashable]) -> list[Hashable]:
        return [one for one in names if not (self.keep and {one, self.name(one)} & {*self.keep})]

    def checked(self, unused: Collection[Hashable]) -> list[Hashable]:
        """The columns in which wild cells are sought."""
        return self.unkept(
            [name for name in self.frame if name not in (*self.identifiers, *unused)]
        )

    @property
    def keeps_target(self) -> bool:
        return (self.problem.target_name or "target") in self.keep

    def name(self, column: Hashable) -> str:
        return column_names(self.problem.X)[list[Hashable](self.frame.columns).index(column)]

    @property
    def index(self) -> Any:
        """The rows' labels: the frame's own, where it has any."""
        index = getattr(self.problem.X, "index", None)
        return index if isinstance(index, pd.Index) else pd.RangeIndex(len(self.problem.truth))

    def name_rows(self, rows: Index) -> str:
        noun = "line" if self.index.name == "line" else "row"
        return f"{noun}{'s' * (len(rows) > 1)} {listing(map(str, self.index[rows]))}"

    def with_copies_together(self, problem: Problem) -> Problem:
        """Copied rows stay on one side of every split, and made-up rows take no part."""
        if self.copies is None and not len(self.made_up):
            return problem
        return replace(problem, copies=self.copies, rows=self._real(problem.rows))

    def with_each_row_once(self, problem: Problem) -> Problem:
        rows = self._real(problem.rows)
        return problem.only(rows if self.copies is None else first_of_each(self.copies, rows))

    def _real(self, rows: Index) -> Any:
        return rows[~np.isin(rows, self.made_up)]
