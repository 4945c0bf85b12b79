"""Changes of the columns that the model sees: derived ones, fewer, or scaled ones."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from fitdoctor.arrays import as_pandas, column_names
from fitdoctor.engine.trials import Trial
from fitdoctor.models.columns import OnlyColumns
from fitdoctor.models.derived import Derivation, DerivedFeatures
from fitdoctor.models.encoding import TableEncoder
from fitdoctor.models.formula import Formula
from fitdoctor.models.given import traits
from fitdoctor.models.given.knobs import Knob
from fitdoctor.models.given.preparation import (
    chain,
    column_steps,
    cut_preparation,
    has_mixed_names,
    output_of,
    prepare,
)
from fitdoctor.models.scaling import as_matrix, is_measured
from fitdoctor.models.strength import as_targets, forward_selection, strength_for
from fitdoctor.phrases import listing
from fitdoctor.remedies.change import Change
from fitdoctor.remedies.knobs import AS_IT_IS
from fitdoctor.remedies.search import Contest, Start

MOST_NAMED = 3
MOST_DERIVED = 8
FEW_COLUMNS = (4, 12, 40)  # in a wide table, even a tenth is many
UNEQUAL = 10  # the widest column's spread over the narrowest's
PROBE_ROWS = 100

# From X and y to a step without state, and the names of what it chose.
Choice = Callable[[Any, Any], tuple[Any, list[str]]]


class InFold(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Makes a choice anew in each fit, so that no validation row has a say in it."""

    def __init__(self, choose: Choice) -> None:
        self.choose = choose

    def fit(self, X: Any, y: Any) -> Self:
        self.step_ = self.choose(X, y)[0].fit(X, y)
        return self

    def transform(self, X: Any) -> Any:
        return self.step_.transform(X)


@dataclass(frozen=True)
class Terms:
    """Chooses a few expressions in the user's own columns."""

    columns: tuple[int, ...]
    kinds: tuple[Derivation, ...]
    classify: bool
    assigns: bool  # to the frame; else they come as a matrix of their own

    def __call__(self, X: Any, y: Any) -> tuple[Any, list[str]]:
        frame = as_pandas(X).iloc[:, list(self.columns)].astype(float)
        values = (
            frame.replace([np.inf, -np.inf], np.nan).fillna(frame.median()).fillna(0).to_numpy()
        )
        derived = DerivedFeatures(self.kinds, self.classify).fit(values, y)
        made, places = derived.transform(values)[:, values.shape[1] :], []
        if made.size and self.kinds == ("contrasts",):  # no line gains from a difference
            places = np.argsort(-strength_for(self.classify)(made, y))[:MOST_DERIVED].tolist()
        elif made.size:
            places = forward_selection(made, as_targets(y, self.classify), MOST_DERIVED, values)
        names, by_name = column_names(X), hasattr(X, "columns")
        codes = [f"X[{name!r}]" if by_name else f"X[:, {name}]" for name in frame.columns]
        terms = derived.terms([names[at] for at in self.columns], codes)
        words, sources = [terms[at][0] for at in places], [terms[at][1] for at in places]
        if self.assigns:
            lines = "".join(f"    derived_{at}={one},\n" for at, one in enumerate(sources, start=1))
            source = f"lambda X: X.assign(\n{lines})"
        else:
            lines = "".join(f"    {one},\n" for one in sources or ["np.zeros(len(X))"])
            source = f"lambda X: np.column_stack([\n{lines}])"
        return FunctionTransformer(Formula(source)), list(dict.fromkeys(words))


@dataclass(frozen=True)
class Strongest:
    """Chooses the columns that say most about the target alone."""

    columns: tuple[int, ...]
    count: int
    classify: bool
    blank: bool
    encoder: Any

    def __call__(self, X: Any, y: Any) -> tuple[Any, list[str]]:
        frame = as_pandas(X)
        encoder = TableEncoder(**self.encoder.get_params())
        strength = strength_for(self.classify)(
            encoder.fit_transform(frame.iloc[:, list(self.columns)], y), y
        )
        sources = encoder.sources()
        ranked = dict.fromkeys(sources[at] for at in np.argsort(-strength, kind="stable"))
        chosen: list[Hashable] = list(ranked)[: self.count]
        places = sorted(frame.columns.get_indexer(pd.Index(chosen)).tolist())
        names: dict[Hashable, str] = dict(zip(frame.columns, column_names(X), strict=True))
        source = (
            f"X[{frame.columns[places].tolist()!r}]" if hasattr(X, "columns") else f"X[:, {places}]"
        )
        step = (
            OnlyColumns(places, blank=True)
            if self.blank
            else FunctionTransformer(Formula(f"lambda X: {source}"))
        )
        return step, [names[name] for name in chosen]


def derived_columns(start: Start) -> Iterator[Contest]:
    study, frame = start.study, start.study.table.frame
    columns = tuple(at for at in _used(start) if frame.dtypes.iloc[at].kind in "if")
    before = cut_preparation(start.model)[0]
    by_names = isinstance(study.problem.X, pd.DataFrame) and all(isinstance(n, str) for n in frame)
    assigns = by_names and all(isinstance(step, TableEncoder) for step in column_steps(start.model))
    inner_steps = len(column_steps(start.model)) > len(before)
    # A polynomial has the products already, and more columns would multiply them.
    if not columns or traits.has_products(start.model) or (inner_steps and not assigns):
        return
    if not assigns and not before and not all(kind.kind in "biuf" for kind in frame.dtypes):
        return
    gaps = [SimpleImputer(keep_empty_features=True)] * bool(
        frame.iloc[:, list(columns)].isna().any(axis=None)
    )

    def wrap(choose: Choice, plain: Any, model: Any, in_fold: bool) -> Any:
        step = InFold(choose) if in_fold else plain
        if assigns:
            return chain(step, model)
        before, rest = cut_preparation(model)
        own = chain(*before) if before else FunctionTransformer(Formula("lambda X: np.asarray(X)"))
        return chain(make_union(own, chain(step, *gaps)), *rest)

    linear: list[tuple[Derivation, ...]] = [("contrasts", "splines", "interactions")]
    other: list[tuple[Derivation, ...]] = [("contrasts",), ("interactions",)]
    changes = []
    for kinds in linear if traits.family_of(start.model) == "linear" else other:
        choose = Terms(columns, kinds, study.problem.classifies, assigns)
        plain, words = choose(*study.problem.sample())
        added = f"Add derived columns: {listing(words, MOST_DERIVED)}"
        change = Change(
            "more_features", added, wrap=partial(wrap, choose, plain), layer="more columns"
        )
        changes += [[change]] * bool(words)
    if changes and _suits(start, changes[0][0]):
        yield Contest(changes)


def fewer_columns(start: Start) -> Iterator[Contest]:
    """The columns are ranked inside each fold, and each removal is tried as a whole."""
    study, columns = start.study, _used(start)
    if (width := len(columns)) < 2:
        return
    shares = (0.25, 0.6) if traits.is_slow(start.model) else (0.1, 0.25, 0.5, 0.75)
    counts = {max(round(width * share), 1) for share in shares}
    counts |= {count for count in FEW_COLUMNS if 2 * count < min(counts) and len(shares) > 2}
    X, y = study.problem.sample()
    first = next(iter(column_steps(start.model)), None)
    encodes = isinstance(first, TableEncoder) and not hasattr(X, "columns")
    blank = encodes or traits.names_columns(start.model)
    encoder = (
        prepare(X, classify=study.problem.classifies, gaps=True).steps[-1].set_params(compact=True)
    )

    def wrap(choose: Choice, plain: Any, model: Any, in_fold: bool) -> Any:
        return chain(InFold(choose) if in_fold else plain, model)

    ladder, sizes = [], (*sorted(counts - {width}), width)
    for count in sizes[:-1]:
        choose = Strongest(columns, count, study.problem.classifies, blank, encoder)
        plain, names = choose(X, y)
        words = f"Keep the strongest {count:,} of {width:,} columns: {listing(names, MOST_NAMED)}"
        change = Change(
            "fewer_features", words, wrap=partial(wrap, choose, plain), layer="fewer columns"
        )
        ladder.append(replace(change, is_plain=not blank, flexibility=count))
    while ladder and not _suits(start, ladder[0]):
        ladder, sizes = ladder[1:], sizes[1:]
    if ladder:
        curve = None if traits.is_slow(start.model) else Knob("columns", sizes, sizes)
        yield Contest([[*ladder, *[AS_IT_IS] * bool(curve)]], curve=curve)


def one_scale(start: Start) -> Iterator[Contest]:
    """Distances, penalties and gradient steps all take the columns to be on one scale."""
    before, study = cut_preparation(start.model)[0], start.study
    if study.table.frame.empty or not traits.needs_one_scale(start.model):
        return
    if len(study.preparation.steps) != len(before) or study.preparation.is_sparse:
        return  # what reaches the model is no dense matrix of numbers
    X = as_matrix(output_of(before, *study.problem.sample()))
    spreads = np.nanstd(X, axis=0)[is_measured(X)]

    def wrap(model: Any, in_fold: bool) -> Any:
        before, rest = cut_preparation(model)
        return chain(*before, StandardScaler(), *rest)

    words = "Standardise the columns, whose scales differ widely"
    change = Change("scaling", words, wrap=wrap, layer="scaling", brief="scaled columns")
    if spreads.size and spreads.max() > UNEQUAL * spreads.min() and _suits(start, change):
        yield Contest([[change]])


def _used(start: Start) -> tuple[int, ...]:
    table, skipped = start.study.table, {*start.study.unused, *start.study.structure.subject}
    return tuple(
        at for at, name in enumerate(table.frame) if name not in (*skipped, *table.identifiers)
    )


def _suits(start: Start, change: Change) -> bool:
    """A model that may refuse other columns is asked, with one small fit."""
    model, trials = start.model, start.trials
    is_safe = traits.takes_any_columns(model) and not has_mixed_names(start.study.table.frame)
    if is_safe or not start.allows(change):
        return start.allows(change)
    trial = start.trial_of(change)
    probe = Trial(
        "asking the model", trial.estimator, min(trial.size, max(PROBE_ROWS, trial.size // 4))
    )
    trials.run("Trying remedies", ([probe], [0]), share=0.1)
    suits = trials.is_sound(probe)
    trials.excuse(probe)
    return suits
