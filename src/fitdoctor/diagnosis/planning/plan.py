"""`plan`: spend a budget on rows and on measurements per row."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from scipy import sparse

from fitdoctor.curves import record
from fitdoctor.curves.audit import Audit
from fitdoctor.curves.checkup import Checkup
from fitdoctor.curves.choice import resolve_model
from fitdoctor.curves.compatibility import as_seed
from fitdoctor.diagnosis.assumed import describe_data
from fitdoctor.diagnosis.bench import Bench
from fitdoctor.diagnosis.call import describe_call
from fitdoctor.diagnosis.planning.designs import LEAST_ROWS, Market
from fitdoctor.diagnosis.planning.growing import grow_curves, model_for
from fitdoctor.diagnosis.planning.prices import Choice, Prices, amount
from fitdoctor.diagnosis.planning.result import Design, Plan
from fitdoctor.diagnosis.planning.shortlist import Screen
from fitdoctor.engine.runner import Engine
from fitdoctor.errors import InputError
from fitdoctor.models.code import describe_model
from fitdoctor.models.frames import as_pandas, column_names
from fitdoctor.models.settings import is_slow
from fitdoctor.phrases import rough
from fitdoctor.problem.data import Problem, require_target
from fitdoctor.problem.metrics import resolve_metrics
from fitdoctor.problem.splits import in_unrelated_orders, is_fold_count, make_folds

FOLDS = 5
LEAST_PILOT_ROWS = 50
MOST_PILOT_ROWS = 10_000  # on each side of a fold
FEW_ROWS = 2000  # below this, the folds of a quick model are repeated
REPEATS = 3


def plan(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    budget: float | None = None,
    row_cost: float,
    feature_costs: Mapping[Any, float],
    target_error: float | None = None,
    rows_in_hand: int = 0,
    features_in_hand: Collection[Any] = (),
    scoring: Any = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    time_budget: float | None = None,
    cache: str | os.PathLike[str] | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Plan:
    """From a pilot table, the rows and columns that give the least error for a budget.

    A design costs rows x (`row_cost` + the costs of its features). `feature_costs` maps a column,
    or a tuple of columns that come from one measurement, to its cost per row; other columns are
    free. With `target_error`, the plan is the cheapest design that reaches it.

    To top up a collection, give `rows_in_hand` and the priced columns that those rows have,
    `features_in_hand`. Any other feature must then be bought for the old rows too.

    >>> from fitdoctor import datasets
    >>> X, y = datasets.plane(2).sample(300)
    >>> plan("linear", X, y, budget=3000, row_cost=1, feature_costs={0: 1, 1: 1}).best.rows
    1000
    """
    reproduce = describe_call(plan, locals())
    if budget is None and target_error is None:
        raise InputError("Give a budget, a target_error, or both.")
    budget = None if budget is None else amount("budget", budget)
    checkup = Checkup.start(estimator, X, y, groups, time, sample_weight, cv)
    seed = as_seed(random_state)
    require_target(checkup.problem, LEAST_PILOT_ROWS)
    if sparse.issparse(checkup.problem.X) or len(getattr(checkup.problem.X, "shape", ())) != 2:
        raise InputError("A plan chooses among columns, so X must be a frame or a dense array.")
    names = column_names(checkup.problem.X)
    prices = Prices.check(names, (), row_cost, feature_costs, rows_in_hand, features_in_hand)
    if budget is not None and (rows := prices.rows_for(prices.cheapest, budget)) < LEAST_ROWS:
        raise InputError(
            f"A budget of {budget:,.10g} buys too few rows: {rows} of the cheapest design. "
            f"{LEAST_ROWS} rows would cost {prices.cost(prices.cheapest, LEAST_ROWS):,.10g}."
        )
    with Engine(n_jobs=n_jobs, time_budget=time_budget, cache=cache) as engine:
        problem = checkup.with_hidden_structure(engine, checkup.without_copies(checkup.problem))
        if checkup.request is not None:  # whoever prices a column wants it considered
            priced = [checkup.frame.columns[at] for item in prices.items for at in item.places]
            checkup.request = replace(checkup.request, keep=[*checkup.request.keep, *priced])
        unused = [checkup.name(column) for column in checkup.left_out]
        prices = Prices.check(
            names, unused, row_cost, feature_costs, rows_in_hand, features_in_hand
        )
        model = resolve_model(engine, estimator, checkup, problem, scoring, seed)
        bench = _bench(engine, problem, model, scoring, cv, seed)
        screen = Screen(bench, prices, partial(model_for, model, list(as_pandas(problem.X))))
        market = Market(prices, names, grow_curves(screen, budget, target_error))
        findings = Audit(checkup, problem, model, bench.metrics[0], engine).findings()

        designs = _designs(market, budget, target_error)
        best = next(iter(designs.values()), None)
        pilot_cost = prices.per_row(prices.everything) * len(problem.rows)
        scale = next(iter(market.growths.values())).curve.scale
        if best is None:
            headline = _out_of_reach(market, scale.label, target_error, budget)
        else:
            headline = _collect(best, prices.rows_in_hand)
        result = Plan(
            headline=headline,
            best=best,
            options=tuple(designs.values()),
            all_features=designs.get(prices.everything),
            cheapest=designs.get(prices.cheapest),
            budget=budget,
            target_error=target_error,
            top_up=prices.rows_in_hand > 0,
            metric=scale.name,
            scale=scale,
            model=describe_model(model),
            frontier=market.frontier(budget or (best and best.cost) or pilot_cost),
            findings=tuple(findings),
            data=describe_data(checkup, bench, model, 0, cv),
            reproduce=reproduce,
            run=record.record(bench.results),
        )
        return engine.finish(result)


def _bench(engine: Engine, problem: Problem, model: Any, scoring: Any, cv: Any, seed: int) -> Bench:
    metrics, cv = resolve_metrics(scoring, model, problem)[:1], FOLDS if cv is None else cv
    repeatable = is_fold_count(cv) and problem.time is None and len(problem.rows) < FEW_ROWS
    repeats = REPEATS if repeatable and not is_slow(model) else 1
    folds = make_folds(problem, cv, seed, repeats=repeats).thinned(MOST_PILOT_ROWS, MOST_PILOT_ROWS)
    folds = in_unrelated_orders(problem, folds, seed)
    return Bench(engine, problem, folds, metrics, len(folds) // repeats, repeats)


def _designs(market: Market, budget: float | None, target: float | None) -> dict[Choice, Design]:
    """Those within the budget, the best first."""
    designs = market.affordable(budget or 0) if target is None else market.reaching(target)
    if not designs and target is None:
        prices = market.prices
        least = prices.cost(prices.cheapest, min(map(market.least_rows, market.growths)))
        raise InputError(
            f"A budget of {budget:,.10g} buys too few rows for this model. It takes {least:,.10g}."
        )
    within = {c: d for c, d in designs.items() if budget is None or d.cost <= budget + 1e-6}
    return market.with_ties(within)


def _collect(best: Design, rows_in_hand: int) -> str:
    rows, new = f"Collect {best.rows:,} rows", best.rows - rows_in_hand
    if rows_in_hand and new > 0:
        rows = f"Collect {new:,} more rows ({best.rows:,} in all)"
    elif rows_in_hand:
        rows = f"Use {best.rows:,} of the rows in hand"
    what = ", ".join(best.bought) if best.bought else "only the free columns"
    doubt = " That is more rows than a pilot of this size can vouch for." if best.far else ""
    return f"{rows} with {what}, for a cost of {round(best.cost, 2):,.10g}.{doubt}"


def _out_of_reach(market: Market, label: str, target: float | None, budget: float | None) -> str:
    within = "" if budget is None else f" within a budget of {budget:,.10g}"
    designs = market.farthest() if budget is None else market.affordable(budget).values()
    said = f"No design reaches {label} {target:g} with this model{within}."
    if (best := min(designs, key=lambda design: design.error.value, default=None)) is None:
        return said
    return f"{said} The best has about {rough(best.error.value)}, with {best.rows:,} rows."
