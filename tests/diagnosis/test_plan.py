"""On a linear truth, a design's expected error is known in closed form."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import fitdoctor as fd

SLOPES = {"free": 1.0, "strong": 2.0, "dear": 0.5, "useless": 0.0}
COSTS = {"strong": 2, "dear": 60, "useless": 10}


def pilot(slopes=SLOPES):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, len(slopes))), columns=list(slopes))
    return X, X @ pd.Series(slopes) + rng.normal(size=600)


def plan(model=None, **options):
    options = {"row_cost": 1, "feature_costs": COSTS, "n_jobs": 1} | options
    return fd.plan(model or LinearRegression(), *pilot(), **options)


def true_error(features, rows):
    unexplained = 1 + sum(slope**2 for name, slope in SLOPES.items() if name not in features)
    return np.sqrt(unexplained * (1 + 1 / rows) * (rows - 2) / (rows - len(features) - 2))


@pytest.mark.parametrize(("budget", "bought"), [(600, ("strong",)), (30_000, ("strong", "dear"))])
def test_the_best_design_changes_with_the_budget(budget, bought):
    found = plan(budget=budget)
    best, per_row = found.best, 1 + sum(COSTS[name] for name in bought)
    assert (best.bought, best.rows, best.cost) == (
        bought,
        budget // per_row,
        budget // per_row * per_row,
    )
    assert best.error.low < true_error(best.features, best.rows) < best.error.high
    assert found.cheapest.features == ("free",)
    assert not found.cheapest.tied
    assert fd.load(found.to_dict()).to_dict() == found.to_dict()


def test_the_frontier_and_the_ties():
    found = plan(budget=6000)
    assert found.frontier[0].design.bought == ("strong",)
    assert "dear" in found.frontier[-1].design.bought
    assert plan(budget=30_000).all_features.tied


def test_the_cheapest_design_for_a_target():
    assert plan(target_error=1.3).best.bought == ("strong",)
    assert plan(target_error=1.07).best.bought == ("strong", "dear")
    beyond = plan(target_error=0.5)
    assert beyond.best is None
    assert "No design reaches" in str(beyond)
    assert float(beyond.headline.split("about ")[1].split(",")[0]) == pytest.approx(1, abs=0.15)


def test_topping_up_buys_new_features_for_the_old_rows_too():
    found = plan(budget=6630, rows_in_hand=100, features_in_hand=["strong"])
    assert (found.best.bought, found.best.rows, found.best.cost) == (("strong", "dear"), 110, 6630)
    assert found.headline.startswith("Collect 10 more rows (110 in all)")
    assert next(d for d in found.options if d.bought == ("strong",)).rows == 100 + 6630 // 3


def test_bundles_and_pipelines_that_name_their_columns():
    model = make_pipeline(
        make_column_transformer(("passthrough", list(SLOPES))), LinearRegression()
    )
    found = plan(model, budget=3000, feature_costs={("strong", "useless"): 2, "dear": 500})
    assert (found.best.features, found.best.rows) == (("free", "strong", "useless"), 1000)


def test_many_priced_features_are_searched_greedily():
    slopes = {f"x{n}": 1.5 * (n in (3, 11, 17)) for n in range(20)}
    found = fd.plan(
        LinearRegression(),
        *pilot(slopes),
        budget=1500,
        row_cost=1,
        feature_costs=dict.fromkeys(slopes, 5),
        n_jobs=1,
    )
    assert found.best.features == ("x3", "x11", "x17")
    assert sum(found.run.sweeps.values()) < 2500


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 1000, "feature_costs": {"strong": -1}}, "'strong' must be .* not negative"),
        ({"budget": 1000, "feature_costs": {"storng": 1}}, "Did you mean 'strong'"),
        ({"budget": 1000, "feature_costs": {"dear": 1, ("dear", "free"): 2}}, "priced twice"),
        ({"budget": 1000, "row_cost": 0}, "costs nothing per row"),
        ({"budget": 5}, "too few rows"),
        ({}, "Give a budget"),
    ],
)
def test_bad_prices(options, message):
    with pytest.raises(fd.InputError, match=message):
        plan(**options)
