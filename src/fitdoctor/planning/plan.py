"""`plan`: spend a budget on rows and on measurements per row."""

import os
from collections.abc import Collection, Hashable, Mapping
from typing import Any

from fitdoctor.arrays import column_names
from fitdoctor.assumed import describe_data
from fitdoctor.engine import record
from fitdoctor.errors import InputError
from fitdoctor.models.given.preparation import without_columns
from fitdoctor.models.given.traits import describe_model
from fitdoctor.planning.designs import LEAST_ROWS, Designs
from fitdoctor.planning.growing import grow_curves
from fitdoctor.planning.prices import Choice, Prices, amount
from fitdoctor.planning.result import Design, Plan
from fitdoctor.planning.shortlist import FeatureSets
from fitdoctor.problem.data import check_features
from fitdoctor.report.formats import Units
from fitdoctor.results.call import describe_call, scripted
from fitdoctor.study import open_study

LEAST_PILOT_ROWS = 50
MOST_PILOT_ROWS = 10_000  # on each side of a fold


@scripted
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
    keep: Collection[Hashable] = (),
    time_budget: float | None = None,
    cache: str | os.PathLike[str] | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Plan:
    """From a pilot table, the rows and columns that give the least error for a budget.

    Parameters
    ----------
    estimator : estimator, str or Request
        A scikit-learn estimator or pipeline, which is cloned; or a catalogue name such as "auto".
    X, y : array-like
        The pilot, with every column that could be bought, and its target.
    budget : float, optional
        What can be spent.
    row_cost : float
        The cost of a row, without its priced columns.
    feature_costs : mapping
        From a column, or a tuple of columns that come from one measurement, to its cost per row.
        Other columns are free.
    target_error : float, optional
        The plan is then the cheapest design that reaches it. For a score, it is 1 - score.
    rows_in_hand : int, default 0
        Top up this many rows, instead of starting anew.
    features_in_hand : collection of columns, optional
        The priced columns that those rows have. Any other must be bought for them too.
    scoring, cv, groups, time, sample_weight, keep : optional
        As in `diagnose`.
    time_budget, cache, n_jobs, random_state : optional
        As in `diagnose`.

    Returns
    -------
    Plan
        The `best` design, and the other `options`. `best` is None if none reaches the target.

    Notes
    -----
    A design costs rows x (`row_cost` + the costs of its features). Feature sets are
    cross-validated on the pilot: all subsets of up to six priced items, and else greedily by gain
    for the price. The promising ones get a learning curve, whose forecast is read at the rows that
    the budget buys.

    Examples
    --------
    >>> from fitdoctor import datasets
    >>> X, y = datasets.plane(2).sample(300)
    >>> plan("linear", X, y, budget=3000, row_cost=1, feature_costs={0: 1, 1: 1}).best.rows
    1000
    """
    reproduce = describe_call(plan, locals())
    if budget is None and target_error is None:
        raise InputError("Give a budget or a target: `budget`, `target_error`, or both.")
    budget = None if budget is None else amount("budget", budget)
    names, costs = (
        column_names(check_features(X)),
        (row_cost, feature_costs, rows_in_hand, features_in_hand),
    )
    prices = Prices.check(names, (), *costs)
    if budget is not None and (rows := prices.rows_for(prices.cheapest, budget)) < LEAST_ROWS:
        raise InputError(
            f"A budget of {budget:,.10g} buys too few rows: {rows} of the cheapest design. "
            f"{LEAST_ROWS} rows would cost {prices.cost(prices.cheapest, LEAST_ROWS):,.10g}."
        )
    # Whoever prices a column wants it considered.
    priced = [names[at] for item in prices.items for at in item.places]
    keep = [*([keep] if isinstance(keep, str) else keep), *priced]
    with open_study(
        estimator, X, y, care="clean", least_rows=LEAST_PILOT_ROWS, keep=keep,
        most_rows=MOST_PILOT_ROWS,
        scoring=scoring, cv=cv, groups=groups, time=time, sample_weight=sample_weight,
        random_state=random_state, n_jobs=n_jobs, time_budget=time_budget, cache=cache,
    ) as study:  # fmt: skip
        if (frame := study.table.frame).empty:
            raise InputError("A plan chooses among columns, so X must be a frame or a dense array.")
        trials, unused = study.trials, [study.table.name(column) for column in study.unused]
        prices = Prices.check(names, unused, *costs)

        def model_for(places: list[int]) -> Any:
            unwanted = [name for at, name in enumerate(frame) if at not in places]
            return without_columns(study.model, study.problem.X, unwanted)

        sets = FeatureSets(trials, prices, model_for)
        forecasts = grow_curves(sets, budget, target_error)
        market = Designs(
            prices, names, forecasts, {one: trials.error(sets.trial(one)) for one in forecasts}
        )
        designs = _designs(market, budget, target_error)
        if (best := next(iter(designs.values()), None)) is not None:
            headline = _collect(best, prices.rows_in_hand)
        else:
            designs = market.farthest() if budget is None else market.affordable(budget)
            headline = _out_of_reach(designs, Units.of(vars(trials.scale)), target_error, budget)
        pilot_cost = prices.per_row(prices.everything) * len(study.problem.rows)
        result = Plan(
            headline=headline,
            best=best,
            options=tuple(designs.values()),
            all_features=designs.get(prices.everything),
            cheapest=designs.get(prices.cheapest),
            budget=budget,
            target_error=target_error,
            top_up=prices.rows_in_hand > 0,
            metric=trials.scale.name,
            scale=trials.scale,
            model=describe_model(study.model),
            frontier=market.frontier(budget or (best and best.cost) or pilot_cost),
            findings=tuple(study.findings(study.engine)),
            data=describe_data(study),
            reproduce=reproduce,
            run=record.record(trials.results),
        )
        return study.engine.finish(result)


def _designs(market: Designs, budget: float | None, target: float | None) -> dict[Choice, Design]:
    """Those within the budget, the best first."""
    designs = market.affordable(budget or 0) if target is None else market.reaching(target)
    if not designs and target is None:
        prices = market.prices
        least = prices.cost(prices.cheapest, min(map(market.least_rows, market.forecasts)))
        raise InputError(
            f"A budget of {budget:,.10g} buys too few rows for this model. It takes {least:,.10g}."
        )
    within = {c: d for c, d in designs.items() if budget is None or d.cost <= budget + 1e-6}
    return market.with_ties(within, budget if target is None else None)


def _collect(best: Design, rows_in_hand: int) -> str:
    rows, new = f"Collect {best.rows:,} rows", best.rows - rows_in_hand
    if rows_in_hand and new > 0:
        rows = f"Collect {new:,} more rows ({best.rows:,} in all)"
    elif rows_in_hand:
        rows = f"Use {best.rows:,} of the rows in hand"
    what = ", ".join(best.bought) if best.bought else "only the free columns"
    doubt = " That is more rows than a pilot of this size can vouch for." if best.far else ""
    return f"{rows} with {what}, for a cost of {round(best.cost, 2):,.10g}.{doubt}"


def _out_of_reach(
    designs: dict[Choice, Design], units: Units, target: float | None, budget: float | None
) -> str:
    within = "" if budget is None else f" within a budget of {budget:,.10g}"
    said = f"No design reaches {units.name} {units.quoted(target):g} with this model{within}."
    if (best := next(iter(designs.values()), None)) is None:
        return said
    cost = f"{round(best.cost, 2):,.10g}"
    nearest = f"{units.figure(best.error.value)}, with {best.rows:,} rows, for a cost of {cost}"
    return f"{said} The nearest has about {nearest}."
