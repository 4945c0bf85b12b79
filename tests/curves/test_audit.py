"""Planted flaws are found, and clean tables are left alone."""

import numpy as np
import pandas as pd
import pytest

import fitdoctor as fd


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 3, (300, 3)), columns=list("abc"))
    return table, table["a"] + rng.normal(0, 0.3, 300), rng


def audit(X, y, model="tree", **options):
    curve = fd.learning_curve(model, X, y, train_sizes=[1.0], n_jobs=1, **options)
    return curve, {finding.kind: finding for finding in curve.findings}


def test_a_clean_table_has_no_findings(table):
    X, y, rng = table
    X = X.assign(
        year=rng.integers(1990, 2020, 300), town=rng.choice([f"t{n}" for n in range(25)], 300)
    )
    assert audit(X.assign(income=rng.integers(10**7, size=300)), y)[1] == {}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("No", np.arange(1, 301)),
        ("order_id", np.arange(300) ** 2),
        ("code", [f"x{n}" for n in range(300)]),
    ],
)
def test_an_identifier_is_left_out(table, name, values):
    X, y, _ = table
    curve, found = audit(X.assign(**{name: values}, fixed=1), y)
    assert (found["identifier"].columns, found["constant"].columns) == ((name,), ("fixed",))
    np.testing.assert_allclose(curve.validation_scores, audit(X, y)[0].validation_scores)
    kept, _ = audit(X.assign(**{name: values}), y, fd.Request("tree", keep=[name]))
    assert not np.allclose(kept.validation_scores, curve.validation_scores)


@pytest.mark.parametrize(
    ("target", "columns"),
    [
        (lambda X: np.exp(X["b"]), ("b",)),
        (lambda X: X["b"] > 2, ("b",)),
        (lambda X: X["a"] + X["c"], ("a", "c")),
        (lambda X: 15 * X["a"] + X["c"], ("a", "c")),
        (lambda X: X["a"] / X["b"], ("a", "b")),
        (lambda X: X["a"] > X["b"], ("a", "b")),
    ],
)
def test_a_leak_is_named_with_its_effect(table, target, columns):
    leak = audit(table[0], target(table[0]))[1]["leak"]
    assert leak.columns == columns
    assert " without" in leak.message


def test_a_date_turns_validation_forward_only_where_it_matters(table):
    X, y, rng = table
    X = X.assign(day=pd.date_range("2020", periods=300))
    steady, found = audit(X, y)
    assert "They agree" in found["time"].message
    assert steady.sizes[-1] == 240
    drifting = y + rng.normal(size=300).cumsum()
    curve, found = audit(X, drifting)
    assert "run forward in time" in found["time"].message
    np.testing.assert_array_equal(
        curve.validation_scores, audit(X, drifting, time=X["day"])[0].validation_scores
    )
    assert (
        audit(X, drifting, time=False)[0].validation_errors.mean()
        < 0.7 * curve.validation_errors.mean()
    )


@pytest.mark.parametrize("column", ["patient_id", "name"])
def test_subjects_are_kept_apart(column):
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(40), 6)
    X = pd.DataFrame(rng.normal(size=(40, 4))[subject] + rng.normal(0, 0.05, (240, 4))).add_prefix(
        "x"
    )
    X[column] = (
        subject
        if column == "patient_id"
        else [f"S{s}_{turn % 6}" for turn, s in enumerate(subject)]
    )
    y = subject % 2
    curve, found = audit(X, y, scoring="accuracy")
    assert found["subject"].columns == (column,)
    assert curve.validation_scores.mean() < 0.7
    assert audit(X, y, scoring="accuracy", groups=False)[0].validation_scores.mean() > 0.85


def test_a_target_in_another_order_than_its_rows_is_a_finding(table):
    X, y, _ = table
    assert list(audit(X, y.sample(frac=1, random_state=0))[1]) == ["index_order"]


def test_a_date_may_be_a_number(table):
    X, y, rng = table
    drift = rng.normal(size=300).cumsum()
    _, found = audit(X.assign(date=2000 + np.arange(300) / 12), y + drift)
    assert "forward in time" in found["time"].message
    assert not found["time"].harmless


def test_a_trend_in_time_is_no_leak(table):
    X = table[0]
    day = np.arange(300)
    y = day + 30 * np.sin(day / 25)
    curve, _ = audit(X.assign(people=1000.5 + 3 * day, bill=1.2 * y), y, time=day)
    assert [one.columns for one in curve.findings if one.kind == "leak"] == [("bill",)]
