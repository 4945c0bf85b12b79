"""Situations that mislead other tools. The right behaviour is the default."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_classification
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import average_precision_score, f1_score, mean_squared_error
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor
from spies import Line, Witness, logged

import fitdoctor as fd
from fitdoctor.datasets import FRIEDMAN, HOUSES, NOISE, RINGS, plane
from fitdoctor.models import fit_model


def diagnose(*arguments, **options):
    return fd.diagnose(*arguments, n_jobs=1, **options)


def kinds(result):
    return {finding.kind for finding in result.findings}


def witnessed(analysis, y, **options):
    """The training rows, the predicted rows and the weights of every fit."""
    Witness.seen = []
    X = np.arange(len(y)) + 0.5
    return analysis(Witness(), X, y, n_jobs=1, **options), Witness.seen


def test_rows_sorted_by_class():
    X, y = load_iris(return_X_y=True)
    mixed = np.random.default_rng(0).permutation(150)
    model = LogisticRegression(max_iter=500)
    first, second = (fd.learning_curve(model, X[rows], y[rows]) for rows in (np.arange(150), mixed))
    assert np.isfinite(first.validation_scores).all()
    assert first.validation_errors.mean(axis=1) == pytest.approx(
        second.validation_errors.mean(axis=1), abs=0.05
    )


def test_rows_sorted_by_the_target():
    X, y = plane(3, noise_sd=0.4).sample(300)
    curve = fd.learning_curve(KNeighborsRegressor(), X[y.argsort()], np.sort(y), scoring="r2")
    assert curve.validation_scores[-1].mean() > 0.85
    assert "row_order" in kinds(curve)
    assert not fd.learning_curve(KNeighborsRegressor(), X, y).findings


def test_a_rare_class():
    X, y = make_classification(600, weights=[0.98], flip_y=0, random_state=0)
    curve = fd.learning_curve(LogisticRegression(), X, y, scoring="roc_auc")
    assert np.isfinite([curve.train_scores, curve.validation_scores]).all()
    assert "rare_class" in kinds(curve)


@pytest.mark.parametrize("analysis", [fd.learning_curve, fd.bias_variance, fd.diagnose])
def test_a_time_series(analysis):
    rng = np.random.default_rng(0)
    time = rng.permutation(300) // 2
    result, fits = witnessed(analysis, rng.normal(size=300), time=time)
    assert all(time[train].max() < time[held].min() for train, held, _ in fits)
    assert max(len(train) for train, _, _ in fits) > 150
    if analysis is fd.learning_curve:
        assert all(time[train].max() + 1 == time[held].min() for train, held, _ in fits)
    if analysis is fd.diagnose:
        assert set(result.test_rows) == set(np.flatnonzero(time >= 120))


def test_a_time_series_splitter_gets_late_windows_and_a_late_test():
    y = np.random.default_rng(0).normal(size=300)
    curve, _ = witnessed(fd.learning_curve, y, cv=TimeSeriesSplit(5))
    assert curve.sizes[-1] == 150
    diagnosis, fits = witnessed(fd.diagnose, y, cv=TimeSeriesSplit(5))
    assert diagnosis.test_rows.tolist() == list(range(240, 300))
    assert all(train.max() < held.min() for train, held, _ in fits)


@pytest.mark.parametrize(
    ("analysis", "options"),
    [(fd.learning_curve, {"cv": 3}), (fd.bias_variance, {}), (fd.diagnose, {"cv": 3})],
)
def test_groups_stay_whole_and_apart(analysis, options):
    rng = np.random.default_rng(0)
    groups = rng.integers(40, size=240)
    result, fits = witnessed(analysis, rng.normal(size=240), groups=groups, **options)
    assert len(fits) > 10
    for train, held, _ in fits:
        assert not set(groups[train]) & set(groups[held])
        assert np.isin(groups, groups[train]).sum() == len(train)
    if analysis is fd.diagnose:
        assert "groups" in next(r for r in result.remedies if r.kind == "more_rows").words


def test_intervals_count_groups_not_rows():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 20)
    X, y = rng.normal(size=(600, 2)), rng.normal(size=30)[groups] + 0.1 * rng.normal(size=600)
    by_group, by_row = (
        fd.bias_variance(Ridge(), X, y, groups=g, noise=0.01).total for g in (groups, None)
    )
    assert by_group.high - by_group.low > 2.5 * (by_row.high - by_row.low)


def test_groups_reach_an_inner_search():
    Witness.seen = []
    groups = np.arange(120) % 20
    X, y = np.arange(120.0)[:, None], np.random.default_rng(0).normal(size=120)
    fd.learning_curve(
        GridSearchCV(Witness(), {}, cv=3), X, y, groups=groups, train_sizes=[1.0], n_jobs=1
    )
    assert len(Witness.seen) == 5 * (3 + 1)
    assert not any(set(groups[train]) & set(groups[held]) for train, held, _ in Witness.seen)


def test_weights_reach_the_fit_and_the_score():
    X, y = FRIEDMAN.sample(120)
    weights = np.random.default_rng(0).exponential(size=120)
    model, splits = make_pipeline(StandardScaler(), Ridge()), list(KFold(3).split(X))
    curve = fd.learning_curve(
        model, X, y, sample_weight=weights, cv=splits, train_sizes=[80], scoring="mse"
    )
    for (train, held), found in zip(splits, curve.validation_errors[0], strict=True):
        model.fit(X[train], y[train], ridge__sample_weight=weights[train])
        assert found == pytest.approx(
            mean_squared_error(y[held], model.predict(X[held]), sample_weight=weights[held])
        )
    for analysis in (fd.bias_variance, fd.diagnose):
        _, fits = witnessed(analysis, y, sample_weight=weights)
        assert all(np.array_equal(given, weights[train]) for train, _, given in fits)


def test_copied_rows():
    X, y = RINGS.sample(200)
    thrice = np.tile(np.arange(200), 3)
    once, copied = (
        diagnose(KNeighborsClassifier(3), X[rows], y[rows]) for rows in (np.arange(200), thrice)
    )
    assert (copied.verdict, copied.error) == (once.verdict, once.error)
    assert "copies" in kinds(copied) - kinds(once)
    curve = fd.learning_curve(DecisionTreeClassifier(), X[thrice], y[thrice], scoring="accuracy")
    assert curve.validation_scores[-1].mean() < 0.9
    assert "copies" in kinds(curve)


def test_rows_that_repeat_by_nature():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((400, 1)) < 0.3, 0, rng.normal(size=(400, 6)))
    few_values = rng.integers(3, size=(400, 3))
    for table in (X, few_values):
        curve = fd.learning_curve(DecisionTreeClassifier(), table, table[:, 0] > 0.5)
        assert "copies" not in kinds(curve)
        assert curve.sizes[-1] == 320


def test_some_fits_fail():
    X, y = HOUSES.sample(100)
    with pytest.warns(FitFailedWarning, match="5 fits failed out of a total of 10") as heard:
        curve = fd.learning_curve(Line(bad_size=20), X, y, train_sizes=[20, 80])
    assert len(heard) == 1
    assert [(f.message, f.cells) for f in curve.run.failures] == [("ArithmeticError: planted", 5)]
    assert np.isnan(curve.validation_scores).all(axis=1).tolist() == [True, False]
    with pytest.raises(ValueError, match=r"All the 5 fits failed.*planted"):
        fd.learning_curve(Line(bad_size=20), X, y, train_sizes=[20])


@pytest.mark.parametrize(
    ("name", "values"), [("max_depth", [2, 5, None]), ("splitter", ["best", "random"])]
)
def test_values_that_are_not_numbers(name, values):
    curve = fd.validation_curve(
        DecisionTreeRegressor(), *HOUSES.sample(100), param_name=name, param_range=values
    )
    assert [label.get_text() for label in curve.plot().get_xticklabels()] == list(map(str, values))
    assert curve.to_frame()["value"].tolist()[::5] == values


def test_a_short_parameter_name():
    X, y = RINGS.sample(80)
    model = make_pipeline(StandardScaler(), SVC())
    assert (
        fd.validation_curve(model, X, y, param_name="C", param_range=[1, 2]).param_name == "svc__C"
    )
    with pytest.raises(fd.InputError, match="Did you mean 'gamma'"):
        fd.validation_curve(model, X, y, param_name="gama", param_range=[1, 2])
    twice = make_pipeline(StandardScaler(), StandardScaler(), SVC())
    with pytest.raises(fd.InputError, match=r"ambiguous.*standardscaler-1__with_mean"):
        fd.validation_curve(twice, X, y, param_name="with_mean", param_range=[True])


def test_several_metrics_share_one_fit(tmp_path):
    X, y = HOUSES.sample(100)
    curve = fd.learning_curve(
        Line(log=tmp_path / "log"), X, y, train_sizes=[40], scoring=["rmse", "mae", "r2"]
    )
    assert len(logged(tmp_path / "log")) == 5
    alone = fd.learning_curve(Line(), X, y, train_sizes=[40], scoring="r2")
    np.testing.assert_array_equal(curve.other["r2"].validation_scores, alone.validation_scores)


def test_a_model_that_takes_no_weights_is_still_scored_with_them():
    X, y = RINGS.sample(120)
    model = OneVsRestClassifier(KNeighborsClassifier())
    curve = fd.learning_curve(model, X, y, sample_weight=1 + y, train_sizes=[80])
    assert np.isfinite(curve.validation_scores).all()
    assert "weights" in [finding.kind for finding in curve.findings]


def test_weights_reach_a_forest_inside_a_search():
    (X, y), weights = HOUSES.sample(60), np.arange(60.0) % 5 + 1
    model = GridSearchCV(RandomForestRegressor(3, random_state=0), {"max_depth": [2]}, cv=2)
    same = {"cv": [(np.arange(40), np.arange(40, 60))], "train_sizes": [40], "shuffle": False}
    curve = fd.learning_curve(model, X, y, sample_weight=weights, scoring="mse", **same)
    predicted = model.fit(X[:40], y[:40], sample_weight=weights[:40]).predict(X[40:])
    expected = mean_squared_error(y[40:], predicted, sample_weight=weights[40:])
    assert curve.validation_errors.item() == pytest.approx(expected)


def test_a_ranking_from_one_class_costs_only_its_own_cell():
    X, y = np.arange(60.0)[:, None] % 40, np.arange(60) % 40 >= 10
    options = {"cv": [(np.arange(40), np.arange(40, 60))], "train_sizes": [5, 40], "shuffle": False}
    with pytest.warns(UserWarning, match="only one"):
        curve = fd.learning_curve(AdaBoostClassifier(), X, y, scoring="auc", **options)
    np.testing.assert_array_equal(curve.validation_scores, [[np.nan], [1]])


@pytest.mark.parametrize(("labels", "positive"), [(["no", "yes"], "yes"), ([-1, 1], "1")])
def test_f1_with_any_labels(labels, positive):
    X, y = RINGS.sample(200)
    split = np.arange(150), np.arange(150, 200)
    curve = fd.learning_curve(
        KNeighborsClassifier(), X, np.array(labels)[y], scoring="f1", cv=[split], train_sizes=[150]
    )
    predicted = KNeighborsClassifier().fit(X[:150], y[:150]).predict(X[150:])
    assert curve.validation_scores.item() == pytest.approx(f1_score(y[150:], predicted))
    assert curve.scale.positive_class == positive


@pytest.mark.parametrize("labels", [["well", "ill"], ["no", "yes"]])
@pytest.mark.parametrize("model", [KNeighborsClassifier(), LogisticRegression()])
def test_average_precision_is_that_of_the_rare_class(model, labels):
    X, amount = plane(2).sample(300)
    rare, weights = (amount > np.quantile(amount, 0.8)).astype(int), np.arange(300) % 3 + 1
    same = {"cv": [(np.arange(200), np.arange(200, 300))], "train_sizes": [200], "shuffle": False}
    y = np.array(labels)[rare]
    curve = fd.learning_curve(model, X, y, scoring="ap", sample_weight=weights, **same)
    fitted = fit_model(clone(model), X[:200], rare[:200], weights[:200])
    expected = average_precision_score(
        rare[200:], fitted.predict_proba(X[200:])[:, 1], sample_weight=weights[200:]
    )
    assert curve.validation_scores.item() == pytest.approx(expected)


def test_a_pipeline_that_selects_columns_by_name():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"size": rng.random(200), "town": rng.choice(list("abc"), 200)})
    y = fd.datasets.house_price(table["size"]) + (table["town"] == "a") + rng.normal(size=200)
    table["answer"] = y
    columns = make_column_transformer(
        (StandardScaler(), ["size"]), (OneHotEncoder(handle_unknown="ignore"), ["town"])
    )
    diagnosis = diagnose(make_pipeline(columns, Ridge()), table, y)
    assert not diagnosis.run.failures
    assert diagnosis.data.features == ("size", "town")
    assert diagnosis.test.value > 0.7  # no rival reads the column that the pipeline leaves out


@pytest.mark.parametrize(("scoring", "loss"), [("accuracy", "0-1 loss"), (None, "Brier score")])
def test_the_parts_of_a_classifiers_loss_add_up(scoring, loss):
    X, y = RINGS.sample(400)
    parts = fd.bias_variance(KNeighborsClassifier(), X, y, scoring=scoring, rounds=45, n_jobs=1)
    assert parts.loss == loss
    assert parts.bias.value + parts.variance.value + parts.noise.value == pytest.approx(
        parts.total.value
    )
    measured = (
        fd.learning_curve(KNeighborsClassifier(), X, y, scoring=scoring)
        .validation_errors[-1]
        .mean()
    )
    assert parts.total.value == pytest.approx(measured, rel=0.2)


@pytest.mark.parametrize("model", [LinearRegression(), Line(alpha=0.0)])
def test_noise_is_not_called_bias(model):
    parts = fd.bias_variance(model, *plane(3, noise_sd=2).sample(1000), n_jobs=1)
    assert parts.bias.value < 0.1
    assert parts.noise.value == pytest.approx(4, rel=0.1)


def test_a_forest_is_not_told_to_simplify():
    diagnosis = diagnose(RandomForestRegressor(20), *FRIEDMAN.sample(600))
    curve = diagnosis.learning_curve
    assert curve.train_errors[-1].mean() < 0.5 * curve.validation_errors[-1].mean()
    assert not next(remedy for remedy in diagnosis.remedies if remedy.kind == "simpler").recommended


def test_units_change_nothing():
    X, y = HOUSES.sample(200)
    dollars, millions = (diagnose(Ridge(), X, y * unit) for unit in (2.0**20, 1))
    assert dollars.verdict == millions.verdict
    for large, small in zip(dollars.remedies, millions.remedies, strict=True):
        assert (large.kind, large.recommended) == (small.kind, small.recommended)
        assert large.gain.value / 2**20 == pytest.approx(small.gain.value, abs=1e-4)


def test_correlated_features_are_not_all_dropped():
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(800, 1))
    X, y = hidden + 1.5 * rng.normal(size=(800, 12)), hidden[:, 0] > 0
    diagnosis = diagnose(LogisticRegression(), X, y, scoring="roc_auc")
    assert not next(r for r in diagnosis.remedies if r.kind == "fewer_features").recommended
    errors = diagnosis.feature_curve.validation_errors.mean(axis=1)
    assert errors[0] > 2 * errors[-1]


@pytest.mark.parametrize("analysis", [fd.diagnose, fd.learning_curve, fd.bias_variance])
def test_several_target_columns_are_refused(analysis):
    X, y = HOUSES.sample(100)
    with pytest.raises(fd.InputError, match="2 target columns"):
        analysis(Ridge(), X, np.c_[y, y])


def test_an_unseeded_estimator_gives_one_result():
    X, y = FRIEDMAN.sample(150)
    model = make_pipeline(StandardScaler(), ExtraTreeRegressor())
    assert diagnose(model, X, y).to_dict() == diagnose(model, X, y).to_dict()
    assert model[-1].random_state is None
    first, second = (
        fd.learning_curve(model, X, y, cv=KFold(), shuffle=False, random_state=s) for s in (0, 1)
    )
    assert not np.array_equal(first.validation_scores, second.validation_scores)


@pytest.mark.parametrize("model", [DecisionTreeRegressor(), ExtraTreesClassifier(10)])
def test_a_target_that_nothing_predicts(model):
    X, y = NOISE.sample(450)
    diagnosis = diagnose(model, X, y > 0 if hasattr(model, "predict_proba") else y)
    assert diagnosis.verdict == "no_signal"
    assert "none found" in diagnosis.headline
    # What is advised can only mend the overfitting: nothing gets past the constant.
    best = diagnosis.error.value - max(remedy.gain.value for remedy in diagnosis.remedies)
    assert best > 0.9 * diagnosis.baseline
    assert not any(r.recommended for r in diagnosis.remedies if r.kind == "more_rows")
