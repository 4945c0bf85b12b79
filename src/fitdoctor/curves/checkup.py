"""Take in the user's data, and protect the splits from its copies, subjects and dates."""

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import TimeSeriesSplit

from fitdoctor.curves.probe import Probe
from fitdoctor.curves.structure import Suspect, try_suspect
from fitdoctor.engine.runner import Engine
from fitdoctor.errors import InputError
from fitdoctor.models.catalogue import Request
from fitdoctor.models.frames import as_pandas, column_names
from fitdoctor.problem.arrays import Index
from fitdoctor.problem.audit import columns
from fitdoctor.problem.copies import find_copies, first_of_each
from fitdoctor.problem.data import Problem, check_problem, time_ranks
from fitdoctor.problem.finding import Finding
from fitdoctor.problem.splits import is_fold_count

LEAST_ROWS = 30  # below this, a probe measures nothing
MOST_AUDITED_COLUMNS = 2000


@dataclass
class Checkup:
    problem: Problem  # as it was given
    request: Request | None  # if the model is ours to build, and its columns ours to choose
    seeks: Collection[str]  # "time", "groups": what the user neither gave nor ruled out
    structure: list[Finding] = field(default_factory=list)
    subject_column: Hashable | None = None  # one that the folds are grouped by

    @classmethod
    def start(
        cls, estimator: Any, X: Any, y: Any, groups: Any, time: Any, weights: Any, cv: Any = None
    ) -> "Checkup":
        """`groups=False` and `time=False` rule out looking for them, as a splitter does."""
        request = Request.of(estimator)
        problem = check_problem(
            estimator if request is None else request.model,
            X,
            y,
            groups=None if groups is False else groups,
            time=None if time is False else time,
            sample_weight=weights,
            task=None if request is None else request.task,
        )
        if isinstance(cv, TimeSeriesSplit) and problem.time is None:
            problem = replace(problem, time=problem.rows)  # it says that the rows are in order
        seeks = [role for role, given in (("time", time), ("groups", groups)) if given is None]
        seeks = seeks if cv is None or is_fold_count(cv) else []
        return cls(problem, request, seeks, list(_misaligned(X, y)))

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The columns to audit; none for texts, sparse or very wide data."""
        X = self.problem.X
        shape: tuple[int, ...] = getattr(X, "shape", ())
        if sparse.issparse(X) or len(shape) != 2 or shape[1] > MOST_AUDITED_COLUMNS:
            return pd.DataFrame()
        frame = as_pandas(X)
        if not frame.columns.is_unique:
            twice = frame.columns[frame.columns.duplicated()][0]
            raise InputError(f"X has two columns named {twice!r}. Give each its own name.")
        return frame

    @cached_property
    def identifiers(self) -> list[Hashable]:
        return columns.identifiers(self.frame)

    @cached_property
    def constants(self) -> list[Hashable]:
        return columns.constants(self.frame)

    @cached_property
    def copies(self) -> Index | None:
        return find_copies(self.problem)

    @property
    def left_out(self) -> list[Hashable]:
        """The columns that a model of ours does not use."""
        if self.request is None:
            return []
        unused = [*self.identifiers, *self.constants, *filter(None, [self.subject_column])]
        unused = [name for name in dict.fromkeys(unused) if name not in self.request.keep]
        if len(unused) == self.frame.shape[1] > 0:
            raise InputError(
                "No column is left to predict from: each is constant or an identifier."
            )
        return unused

    def name(self, column: Hashable) -> str:
        return column_names(self.problem.X)[list[Hashable](self.frame.columns).index(column)]

    def with_copies(self) -> Problem:
        """The problem with copied rows kept on one side of every split."""
        return self.problem if self.copies is None else replace(self.problem, copies=self.copies)

    def without_copies(self, problem: Problem) -> Problem:
        """The problem with each copied row counted once."""
        if self.copies is None:
            return problem
        return problem.only(first_of_each(self.copies, problem.rows))

    def with_hidden_structure(
        self, engine: Engine, problem: Problem, set_aside: Callable[[Problem], Index] | None = None
    ) -> Problem:
        """The problem with a time or groups from its own columns, where random folds would leak.

        `set_aside` gives a problem's test rows. No target is read that any outcome would test on.
        """
        if not hasattr(problem.X, "columns") or len(problem.rows) < LEAST_ROWS:
            return problem
        outcomes, safe = [problem], problem.rows
        suspects: list[Suspect] = []
        for suspect in self._suspects():
            try:
                more = [suspect.applied(outcome) for outcome in outcomes]
                hidden = [set_aside(one) for one in outcomes + more] if set_aside else []
            except InputError:  # too few groups or times to test on
                continue
            outcomes, suspects = outcomes + more, [*suspects, suspect]
            safe = np.setdiff1d(problem.rows, np.concatenate(hidden)) if hidden else safe
        for suspect in suspects:
            probe = Probe(engine, problem.only(safe), self.unused_by_probe())
            used, finding = try_suspect(probe, suspect)
            self.structure += [finding] if finding else []
            if used:
                problem = suspect.applied(problem)
            if used and suspect.role == "groups":
                self.subject_column = suspect.column
        return problem

    def _suspects(self) -> Iterator[Suspect]:
        frame = self.frame
        if "groups" in self.seeks and (found := columns.subjects(frame)):
            start = "The start of " if found.is_prefix else ""
            count = found.codes.max() + 1
            what = (
                f"{start}{str(found.column)!r} looks like a subject id: {count:,} subjects with "
                f"{len(frame) / count:.0f} rows each"
            )
            yield Suspect("groups", found.column, found.codes, what, found.sure)
        if "time" in self.seeks and (date := columns.date_column(frame)) is not None:
            # Undated rows count as the earliest, so they are never tested on.
            times = frame[date].fillna(frame[date].dropna().min())
            yield Suspect("time", date, time_ranks(times), f"{str(date)!r} is a date")

    def unused_by_probe(self) -> list[Hashable]:
        kept = () if self.request is None else self.request.keep
        return [name for name in self.identifiers if name not in kept]


def is_reordered(X: Any, y: Any) -> bool:
    if not (isinstance(X, pd.DataFrame) and isinstance(y, pd.Series)) or X.index.equals(y.index):
        return False
    return bool(X.index.is_unique and y.index.is_unique and X.index.isin(y.index).all())


def _misaligned(X: Any, y: Any) -> Iterator[Finding]:
    if is_reordered(X, y):
        message = (
            "X and y have the same index in different orders, and rows are paired by position. "
            "If the index is what pairs them, pass y.loc[X.index]."
        )
        yield Finding("index_order", (), message)
