"""The one set-up: from any analysis's arguments to checked data, a model, a metric and folds."""

from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from fitdoctor.arrays import Index, count_rows
from fitdoctor.audit.findings import Audit
from fitdoctor.audit.structure import Structure, find_structure
from fitdoctor.audit.table import Table
from fitdoctor.audit.wild import Wild, find_wild
from fitdoctor.engine.race import Heat, race
from fitdoctor.engine.runner import Engine
from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.errors import InputError
from fitdoctor.models import catalogue
from fitdoctor.models.catalogue import Request
from fitdoctor.models.given import traits
from fitdoctor.models.given.fitting import WEIGHTS, takes_weights
from fitdoctor.models.given.preparation import Preparation, preparation_of, prepare, unused_columns
from fitdoctor.models.given.structure import resolve_parameter, seeded, with_setting
from fitdoctor.problem import holdout
from fitdoctor.problem.data import Problem, check_problem, require_target
from fitdoctor.problem.layout import lay_out
from fitdoctor.problem.metric import Metric
from fitdoctor.problem.replay import identified
from fitdoctor.problem.routing import check_params, is_routing, route
from fitdoctor.problem.scoring import own_objective, resolve_metrics, with_familiar
from fitdoctor.problem.splits import as_seed, is_fold_count
from fitdoctor.results.finding import Finding

RACE_ROWS = 4000  # on which `auto` chooses

# What becomes of flawed rows. "related": copies stay together, and hidden subjects and dates are
# respected. "clean": copies also count once, and rows with wild cells are set aside.
Care = Literal["as given", "related", "clean"]


@dataclass(frozen=True)
class Study:
    engine: Engine
    table: Table
    problem: Problem
    model: Any
    metrics: tuple[Metric, ...]
    cv: Any
    seed: int
    model_seed: int | None
    is_ours: bool  # from the catalogue, so the user has no `model` for code to cite
    held: Index  # the test rows
    structure: Structure
    wild: list[Wild] | None
    notes: tuple[Finding, ...] = ()
    split_params: dict[str, Any] | None = None
    most_rows: int | None = None  # on each side of a fold
    every_row: bool = False  # is validated, however many there are
    dropped: tuple[Hashable, ...] = ()
    raced: tuple[Trials, Trial] | None = None  # by `auto`, and the winner

    @cached_property
    def trials(self) -> Trials:
        """The folds on which models are compared."""
        if self.raced:
            return self.raced[0]
        limits = self.engine.budget, self.most_rows
        layout = lay_out(self.problem, self.cv, self.seed, *limits, every_row=self.every_row)
        first = identified(self.metrics[0], self.problem)
        return Trials(
            self.engine, self.problem, layout, with_familiar((first,), self.model, self.problem)
        )

    @cached_property
    def usable_rows(self) -> Index:
        """All but the test rows, with the copies and the wild rows that were set aside."""
        return np.setdiff1d(self.table.problem.rows, self.held)

    @cached_property
    def unused(self) -> list[Hashable]:
        """The columns that the model leaves out."""
        if self.table.frame.empty:
            return []
        return list(dict.fromkeys([*unused_columns(self.model, self.problem.X), *self.dropped]))

    @cached_property
    def preparation(self) -> Preparation:
        """What any other model needs, in order to see the columns that this one sees."""
        problem, drop = self.problem, _left_out(self.table, self.structure, needed=False)
        sample = problem.sample(RACE_ROWS)
        return preparation_of(self.model, problem.X, sample, classify=problem.classifies, drop=drop)

    def without(self, columns: Collection[Hashable], model: Any) -> "Study":
        """With a model that leaves these columns out. Other models then do, too."""
        return replace(self, model=model, dropped=tuple(columns), raced=None)

    def audit(self, engine: Engine | None = None) -> Audit:
        engine = engine or self.engine
        return Audit(engine, self.table, self.problem, self.metrics[0], self.unused, self.wild)

    def findings(self, engine: Engine | None = None) -> list[Finding]:
        """Without an engine, on one of their own: a curve's audit is made after its run."""
        found = self.audit(engine or Engine(n_jobs=1)).findings()
        leaks = [finding for finding in found if finding.kind == "leak"]
        return [*leaks, *self.structure.findings, *found[len(leaks) :], *self.notes]


@contextmanager
def open_study(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    care: Care,
    least_rows: int = 2,
    most_rows: int | None = None,
    every_row: bool = False,
    scoring: Any = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    params: dict[str, Any] | None = None,
    keep: Collection[Hashable] = (),
    random_state: Any = 0,
    test: holdout.Holdout | None = None,
    may_order: bool = True,
    follows_model: bool = True,
    curve: str | None = None,
    method: str = "fit",
    **running: Any,
) -> Iterator[Study]:
    """`groups=False` and `time=False` rule out looking for them, as a splitter does.

    With `may_order`, a TimeSeriesSplit counts as a time. With `follows_model`, the model's own
    loss is the default metric.
    A `curve` routes `params` as scikit-learn's does, to this `method`. `running` is the engine's.
    """
    params = check_params(params)
    if is_routing() and not curve:  # these two concern every model and every split
        groups, sample_weight = params.pop("groups", groups), params.pop(WEIGHTS, sample_weight)
    request, seed = Request.of(estimator), as_seed(random_state)
    model_seed = None if random_state is None else seed
    given = estimator if request is None else request.model
    roles = {"groups": groups, "time": time}
    named = {role: values for role, values in roles.items() if values is not False}
    problem = check_problem(
        given, X, y, sample_weight=sample_weight, task=request.task if request else None, **named
    )
    if may_order and isinstance(cv, TimeSeriesSplit) and problem.time is None:
        problem = replace(problem, time=problem.rows)  # it says that the rows are in order
    keep = [*([keep] if isinstance(keep, str) else keep), *(request.keep if request else ())]
    table = Table(problem, keep, not isinstance(given, str) and traits.takes_kernel(given))
    seeks = [role for role in roles if roles[role] is None and (cv is None or is_fold_count(cv))]
    with Engine(**running) as engine:
        structure, held, wild = Structure(problem), problem.rows[:0], None
        if care == "clean" or (care == "related" and problem.task != "other"):
            require_target(problem, least_rows)
            structure, held = _set_aside(engine, table, care, seeks, test, seed)
            require_target(problem := structure.problem, least_rows // (2 if test else 1))
        if care == "clean":
            problem, wild = _without_wild(table, problem, given)
        models = [seeded(one, model_seed) for one in _models(estimator, table, structure, problem)]
        split_params = None
        if params:
            params = test.padded(params, count_rows(problem.X)) if test else params
            scoring = "score" if scoring is None and curve and is_routing() else scoring
            problem, split_params = route(curve, problem, models[0], cv, scoring, params, method)
        if scoring is None and not follows_model and problem.task == "regression":
            scoring = "rmse"
        metrics = resolve_metrics(scoring, models[0], problem)
        notes = tuple(_notes(X, y, problem, models[0], metrics[0], scoring))
        study = Study(
            engine, table, problem, models[0], metrics, cv, seed, model_seed, request is not None,
            held, structure, wild, notes, split_params, most_rows, every_row,
        )  # fmt: skip
        yield study if len(models) == 1 else _with_winner(study, models)


def _set_aside(
    engine: Engine,
    table: Table,
    care: Care,
    seeks: list[str],
    test: holdout.Holdout | None,
    seed: int,
) -> tuple[Structure, Index]:
    """The rows that may be used, with any hidden structure; and the test rows."""
    problem = table.problem
    if test is None:
        tidy = table.with_each_row_once if care == "clean" else table.with_copies_together
        return find_structure(engine, table, tidy(problem), seeks), problem.rows[:0]
    if test.rows is None:
        problem = table.with_each_row_once(problem)
        found = find_structure(engine, table, problem, seeks, lambda one: test.drawn(one, seed)[1])
        work, held = test.drawn(found.problem, seed)
    else:
        # With the test rows last, a row that both sides share stays on the training side only.
        rows = table.with_each_row_once(problem.only(test.last(problem.rows))).rows
        work, held = test.divide(rows, problem.rows)
        found = find_structure(engine, table, problem.only(work), seeks)
        work = holdout.apart_from(held, found.problem)
    return replace(found, problem=found.problem.only(work)), held


def _without_wild(table: Table, problem: Problem, given: Any) -> tuple[Problem, list[Wild]]:
    unused = [] if isinstance(given, str) or table.frame.empty else unused_columns(given, problem.X)
    wild = find_wild(table.frame[table.checked(unused)], problem)
    wild = [one for one in wild if one.column is not None or not table.keeps_target]
    spoiled = [one.rows for one in wild if one.spoils_rows(problem)]
    rows = np.setdiff1d(problem.rows, np.concatenate(spoiled)) if spoiled else problem.rows
    return problem.only(rows), wild


def _left_out(table: Table, structure: Structure, *, needed: bool) -> list[Hashable]:
    """The columns that a model of ours does not use."""
    unused = table.unkept(dict.fromkeys([*table.identifiers, *table.constants, *structure.subject]))
    if needed and len(unused) == table.frame.shape[1] > 0:
        raise InputError("No column is left to predict from: each is constant or an identifier.")
    return unused if len(unused) < table.frame.shape[1] else []


def _models(estimator: Any, table: Table, structure: Structure, problem: Problem) -> list[Any]:
    """The given model, or those among which `auto` chooses."""
    if (request := Request.of(estimator)) is None:
        return [estimator]
    require_target(problem, 2)
    drop, classes = _left_out(table, structure, needed=True), len(problem.classes)
    preparation = prepare(problem.X, classify=problem.classifies, drop=drop)
    if request.model == catalogue.AUTO:
        return catalogue.for_auto(preparation, classes, len(problem.rows))
    is_name = isinstance(request.model, str)
    model = (
        catalogue.build(request.model, preparation, classes)
        if is_name
        else preparation.before(request.model)
    )
    return [
        with_setting(model, {resolve_parameter(model, n): v for n, v in request.settings.items()})
    ]


def _with_winner(study: Study, models: list[Any]) -> Study:
    trials = study.trials
    size, folds = min(trials.layout.size, RACE_ROWS), trials.layout.first_repeat
    # With all that a learning curve needs, which can then take the winner's fits over.
    entrants = [
        Trial("choosing a model", one, size, train_scores=True, every_metric=True) for one in models
    ]
    heat = Heat([[one] for one in entrants], folds[:2], keep=2)
    race(trials, [heat], "Choosing a model", share=0.1)
    winner = next(iter(trials.ranked(entrants)), entrants[0])
    return replace(study, model=winner.base, raced=(trials, winner))


def _notes(
    X: Any, y: Any, problem: Problem, model: Any, metric: Metric, scoring: Any
) -> Iterator[Finding]:
    if holdout.is_reordered(X, y):
        message = (
            "X and y have the same index in different orders, and rows are paired by position. "
            "If the index is what pairs them, pass y.loc[X.index]."
        )
        yield Finding("index_order", (), message)
    if scoring is None and (objective := own_objective(model, problem)):
        message = f"The model is trained on the {objective.words}, so it is judged by it."
        yield Finding("metric", (), f"{message} `scoring` overrules.", harmless=True)
    if problem.weights is not None and not takes_weights(model):
        yield Finding(
            "weights", (), "This model takes no weights, so they count in its scores only."
        )
    if problem.weights is not None and not metric.takes_weights:
        yield Finding(
            "weights", (), "This scorer takes no sample_weight, so only the fits are weighted."
        )
