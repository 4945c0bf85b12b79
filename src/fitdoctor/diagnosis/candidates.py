"""Columns that the user has but does not use: each is tried beside the given ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from fitdoctor.curves.audit import Audit
from fitdoctor.curves.checkup import Checkup
from fitdoctor.diagnosis.bench import Bench, Trial
from fitdoctor.diagnosis.search import Patient, Proposal
from fitdoctor.errors import InputError
from fitdoctor.models.frames import as_pandas, column_names
from fitdoctor.models.preparation import cut_preparation, prepare
from fitdoctor.problem.arrays import count_rows
from fitdoctor.problem.data import Problem
from fitdoctor.problem.finding import Finding


def check_candidates(candidates: Any, problem: Problem, appended: int) -> pd.DataFrame | None:
    if candidates is None:
        return None
    if isinstance(candidates, pd.Series | dict):
        candidates = pd.DataFrame(candidates)
    if not nw.dependencies.is_into_dataframe(candidates):
        raise InputError("candidates must be a frame with a row for each row of X.")
    frame, X = as_pandas(candidates).rename(columns=str), problem.X
    if len(frame) != (rows := count_rows(X) - appended):
        raise InputError(f"candidates has {len(frame):,} rows and X has {rows:,}.")
    if sparse.issparse(X) or len(getattr(X, "shape", ())) != 2:
        raise InputError("candidates can only be tried beside a frame or a dense array.")
    index = X.index if isinstance(X, pd.DataFrame) else frame.index
    if not frame.index.equals(index) and set(frame.index) == set(index):
        raise InputError("candidates lists X's rows in another order. Use candidates.loc[X.index].")
    if used := set(frame.columns) & set(column_names(X)):
        raise InputError(f"The candidate {min(used)!r} is a column of X already.")
    return frame.reset_index(drop=True).reindex(range(rows + appended))


def leaking_candidates(patient: Patient, candidates: pd.DataFrame) -> list[Finding]:
    """A candidate that gives the target away would otherwise pass for the best remedy."""
    bench = patient.bench
    widened = _widened(bench.problem, candidates)
    audit = Audit(Checkup(widened, None, ()), widened, patient.model, engine=bench.engine)
    return [leak for leak in audit.leaks() if candidates.columns.isin(leak.columns).any()]


def try_candidates(
    patient: Patient, given: Trial, candidates: pd.DataFrame, leaks: Sequence[Finding]
) -> list[Proposal]:
    """A proposal for each column, and one for all but the leaks. Their models take a wider X."""
    bench, modelling = patient.bench, cut_preparation(patient.model)[1]
    if not modelling:
        raise InputError(
            "candidates need a model whose last step takes the columns, not a wrapper around one."
        )
    problem, steps = bench.problem, patient.preparation.steps
    widened, own = _widened(problem, candidates), column_names(problem.X)
    sound = [name for name in candidates.columns if all(name not in one.columns for one in leaks)]
    trials = []
    for added in [[name] for name in candidates.columns] + [sound] * (len(sound) > 1):
        encoding = prepare(candidates[added], classify=problem.task == "classification").steps
        parts = [("given", _chain(steps), own), ("added", _chain(encoding), added)]
        model = make_pipeline(ColumnTransformer(parts), *map(clone, modelling))
        trials.append((added, Trial(f"adding {', '.join(added)}", model, given.size)))
    wide_bench = Bench(bench.engine, widened, bench.folds, bench.metrics, len(bench.every_fold), 1)
    wide_bench.run(
        "Trying the candidates", ([trial for _, trial in trials], bench.every_fold), share=0.3
    )
    bench.results += wide_bench.results
    proposals = []
    for added, trial in trials:
        what = f"the column{'s' * (len(added) > 1)} {', '.join(map(repr, added))}"
        proposal = Proposal("more_features", trial, f"Use {what}", takes_same_X=False, brief=what)
        proposals += [proposal] if bench.is_sound(trial) else []
    return proposals


def _widened(problem: Problem, candidates: pd.DataFrame) -> Problem:
    own = as_pandas(problem.X).reset_index(drop=True).set_axis(column_names(problem.X), axis=1)
    return replace(problem, X=pd.concat([own, candidates], axis=1))


def _chain(steps: tuple[Any, ...]) -> Any:
    return make_pipeline(*map(clone, steps)) if steps else "passthrough"
