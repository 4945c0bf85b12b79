"""Columns that the user has but does not use: each is tried beside the given ones."""

from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd
from sklearn.compose import ColumnTransformer

from fitdoctor.arrays import as_pandas, column_names, count_rows
from fitdoctor.audit.table import Table
from fitdoctor.engine.trials import Trial
from fitdoctor.errors import InputError
from fitdoctor.models.given.preparation import chain, column_steps, cut_preparation, prepare
from fitdoctor.problem.holdout import is_reordered
from fitdoctor.remedies.change import Change
from fitdoctor.remedies.search import Pick, Start
from fitdoctor.results.finding import Finding
from fitdoctor.study import Study


def check_candidates(candidates: Any, study: Study, appended: int) -> pd.DataFrame | None:
    """`appended` rows of X are a test table's, which has no candidates."""
    if candidates is None:
        return None
    if isinstance(candidates, pd.Series | dict):
        candidates = pd.DataFrame(candidates)
    if not nw.dependencies.is_into_dataframe(candidates):
        raise InputError("candidates must be a frame with a row for each row of X.")
    frame, X = as_pandas(candidates).rename(columns=str), study.problem.X
    if len(frame) != (rows := count_rows(X) - appended):
        raise InputError(f"candidates has {len(frame):,} rows and X has {rows:,}.")
    if study.table.frame.empty:
        raise InputError("candidates can only be tried beside a frame or a dense array.")
    if is_reordered(X, frame):
        raise InputError("candidates lists X's rows in another order. Use candidates.loc[X.index].")
    if used := set(frame.columns) & set(column_names(X)):
        raise InputError(f"The candidate {min(used)!r} is a column of X already.")
    if len(column_steps(study.model)) > len(cut_preparation(study.model)[0]):
        raise InputError("candidates need a model that prepares its columns outside any wrapper.")
    return frame.reset_index(drop=True).reindex(range(rows + appended))


def try_candidates(start: Start, candidates: pd.DataFrame) -> tuple[list[Pick], list[Finding]]:
    """Each column, and all together; and the findings about those that leak, which are not tried.

    Their models take X with these columns beside it.
    """
    study, problem = start.study, start.study.problem
    own = column_names(problem.X)
    frame = as_pandas(problem.X).reset_index(drop=True).set_axis(own, axis=1)
    widened = replace(problem, X=pd.concat([frame, candidates], axis=1))
    unused = [study.table.name(name) for name in study.unused]
    audit = replace(
        study.audit(),
        table=Table(widened, study.table.keep),
        problem=widened,
        unused=unused,
        wild=(),
    )
    leaks = [one for one in audit.leaks().values() if candidates.columns.isin(one.columns).any()]
    sound = [name for name in candidates.columns if all(name not in one.columns for one in leaks)]
    steps, picks = study.preparation.steps, []
    for added in [[name] for name in sound] + [sound] * (len(sound) > 1):
        encoding = prepare(candidates[added], classify=problem.classifies).steps
        sides = [("given", steps, own), ("added", encoding, added)]
        both = ColumnTransformer([(n, chain(*s) if s else "passthrough", c) for n, s, c in sides])
        model = chain(both, *cut_preparation(start.model)[1])
        what = f"the column{'s' * (len(added) > 1)} {', '.join(map(repr, added))}"
        trial = Trial(f"adding {what}", model, start.trial.size, takes_params=False)
        picks.append(Pick(Change("more_features", f"Use {what}", brief=what), trial))
    order = [pick.trial for pick in picks], start.trials.layout.repeated
    start.trials.on(widened).run("Trying the candidates", order, share=0.3)
    return [pick for pick in picks if start.trials.is_sound(pick.trial)], leaks
