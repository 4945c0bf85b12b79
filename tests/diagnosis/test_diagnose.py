import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from scipy.stats import norm
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import (
    balanced_accuracy_score,
    make_scorer,
    median_absolute_error,
    root_mean_squared_error,
)
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from spies import HERE, Line

import fitdoctor as fd
from fitdoctor.datasets import HOUSES, RINGS, WAVES, plane


def diagnose(*arguments, **options):
    return fd.diagnose(*arguments, n_jobs=1, **options)


def of_kind(diagnosis, kind):
    return next(remedy for remedy in diagnosis.remedies if remedy.kind == kind)


@pytest.fixture(scope="module")
def tree():
    model = make_pipeline(StandardScaler(), DecisionTreeRegressor(random_state=0))
    return model, diagnose(model, *WAVES.sample(520))


@pytest.mark.parametrize("classify", [False, True])
def test_the_test_rows_influence_no_choice(classify):
    X, y = (RINGS if classify else WAVES).sample(520)
    table = pd.DataFrame(X).add_prefix("x").assign(day=pd.date_range("2020", periods=520))
    model = "knn" if classify else "auto"
    before = diagnose(model, table, y, test=np.arange(0, 520, 5) if classify else None)
    y[before.test_rows] = 1 - y[before.test_rows]
    after = diagnose(model, table, y, test=before.test_rows if classify else None)
    before, after = before.to_dict(), after.to_dict()
    differing = {key for key in before if before[key] != after[key]} - {"test_gain"}
    assert differing == {"test", "test_familiar", "optimism", "findings", "headline"}
    added = [finding for finding in after["findings"] if finding not in before["findings"]]
    assert {finding["kind"] for finding in added} <= {"harder_test", "test_contradicts"}
    assert after["headline"] == " ".join([*(one["message"] for one in added), before["headline"]])


def test_the_test_error_is_that_of_the_chosen_model_refitted():
    (X, y), (X_test, y_test) = HOUSES.sample(200), HOUSES.sample(500, 1)
    diagnosis = diagnose(fd.PolynomialRegressor(1), X, y, test=(X_test, y_test))
    assert diagnosis.estimator is diagnosis.remedies[0].estimator
    expected = root_mean_squared_error(y_test, clone(diagnosis.estimator).fit(X, y).predict(X_test))
    assert diagnosis.test.value == pytest.approx(expected, rel=0.01)
    given = root_mean_squared_error(y_test, fd.PolynomialRegressor(1).fit(X, y).predict(X_test))
    assert diagnosis.test.value + diagnosis.test_gain.value == pytest.approx(given)
    assert (diagnosis.data.rows, diagnosis.data.test_rows) == (700, 500)


def test_recommended_changes_gain_on_new_rows(tree):
    model, diagnosis = tree
    (X, y), new = WAVES.sample(520), WAVES.sample(5000, 1)

    def error(estimator):
        return root_mean_squared_error(new[1], clone(estimator).fit(X, y).predict(new[0]))

    assert diagnosis.error.low < error(model) < diagnosis.error.high
    changes = [r for r in diagnosis.remedies if r.recommended and r.rows is None]
    assert {"other_model", "more_regularization"} <= {remedy.kind for remedy in changes}
    assert all(error(remedy.estimator) < error(model) for remedy in changes)
    assert changes[0].gain.low < error(model) - error(changes[0].estimator) < changes[0].gain.high


def test_the_code_rebuilds_each_estimator(tree):
    model, diagnosis = tree
    X, y = WAVES.sample(100)
    for remedy in diagnosis.remedies:
        if remedy.estimator is not None:
            pasted = {"model": model}
            exec(remedy.code, pasted)
            expected = clone(remedy.estimator).fit(X, y).predict(X)
            np.testing.assert_allclose(pasted["improved"].fit(X, y).predict(X), expected)
    assert not hasattr(model[-1], "tree_")


def test_column_names_stay_text_in_code():
    X, y = HOUSES.sample(60)
    name = "id'); raise SystemExit #\n\""
    table = pd.DataFrame({name: np.arange(60), "size": X[:, 0]})
    remedy = of_kind(diagnose("tree", table, y), "simpler")
    pasted = {}
    exec(remedy.code, pasted)
    assert pasted["improved"][0].drop == (name,)


def test_a_full_tree_has_no_bias_to_lose(tree):
    assert WAVES.decompose(tree[0], 520, samples=20).bias < 0.01
    assert tree[1].verdict == "high_variance"


def test_the_rows_remedies(tree):
    given, improved = sorted(
        (r for r in tree[1].remedies if r.kind == "more_rows"),
        key=lambda r: r.estimator is not None,
    )
    assert (given.rows, given.estimator, given.basis) == (2080, None, "forecast")
    assert improved.estimator is tree[1].estimator
    assert all((r.rows is not None) == r.kind.endswith("_rows") for r in tree[1].remedies)


def test_a_summary_is_strict_json_and_loads_back(tree, tmp_path):
    diagnosis = tree[1].with_surface()
    diagnosis.save(tmp_path / "saved.json")
    summary = json.loads((tmp_path / "saved.json").read_text(), parse_constant=pytest.fail)
    loaded = fd.load(tmp_path / "saved.json")
    assert loaded.to_dict() == summary == pickle.loads(pickle.dumps(diagnosis)).to_dict()
    assert loaded.forecast.at(3000) == diagnosis.forecast.at(3000)
    assert loaded.remedies[0].change == diagnosis.remedies[0].change
    assert diagnosis.headline in loaded.to_html()
    with pytest.raises(fd.InputError, match="format 2"):
        fd.load(summary | {"format": 2})
    with pytest.raises(fd.InputError, match="damaged"):
        fd.load({"format": 1, "kind": "diagnosis"})


@pytest.mark.parametrize(
    "path", sorted((HERE / "stored").glob("*.json")), ids=lambda path: path.stem
)
def test_stored_results_open_whole(path):
    def is_within(old, new):
        if isinstance(old, dict):
            return all(is_within(value, new[key]) for key, value in old.items())
        if isinstance(old, list):
            return len(old) == len(new) and all(map(is_within, old, new))
        return new == (pytest.approx(old) if isinstance(old, float) else old)

    assert is_within(json.loads(path.read_text()), fd.load(path).to_dict())


def test_a_range_is_followed_to_its_best_value():
    diagnosis = diagnose(Ridge(alpha=1e9), *plane(5).sample(520))
    assert of_kind(diagnosis, "less_regularization").estimator.alpha <= 10
    diagnosis = diagnose(DecisionTreeRegressor(max_depth=1), *WAVES.sample(2000))
    assert of_kind(diagnosis, "more_complex").estimator.max_depth >= 4


def test_a_difference_between_columns_is_found():
    rng = np.random.default_rng(0)
    brightness, colour = rng.normal(20, 1, 520), rng.normal(0, 0.2, 520)
    table = pd.DataFrame({"g": brightness + colour, "r": brightness})
    remedy = of_kind(
        diagnose(DecisionTreeRegressor(max_depth=4), table, colour + rng.normal(0, 0.05, 520)),
        "more_features",
    )
    assert remedy.recommended
    assert "g - r" in remedy.words


@pytest.mark.parametrize(
    ("model", "rows_help"),
    [(Ridge(1000), True), (Lasso(0.6), False), (SVR(C=0.003), None)],
    ids=["on the summed loss", "on the mean loss", "of a kernel"],
)
def test_too_strong_a_penalty_is_no_overfitting(model, rows_help):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 4))
    found = fd.diagnose(model, X, X[:, 0] + rng.normal(0, 0.4, 500), n_jobs=1)
    rows = next(r for r in found.remedies if r.kind == "more_rows" and r.estimator is None)
    assert found.verdict == "high_bias"
    assert rows_help in (rows.recommended, None)


def test_useless_columns_are_dropped():
    X, y = HOUSES.sample(520)
    remedy = of_kind(
        diagnose(KNeighborsRegressor(), np.c_[np.random.default_rng(1).random((520, 9)), X], y),
        "fewer_features",
    )
    assert remedy.recommended
    assert remedy.words.endswith("1 of 10 columns: x9")


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB(var_smoothing=1)])
def test_a_model_that_never_calls_the_rare_class_is_rebalanced(model):
    def sample(rows, seed):
        rng = np.random.default_rng(seed)
        rare = rng.random(rows) < 0.1
        return rng.normal(size=(rows, 2)) + 0.7 * rare[:, None], np.where(rare, "ill", "well")

    (X, y), new = sample(1200, 0), sample(20_000, 1)
    diagnosis = diagnose(model, X, y, scoring="balanced_accuracy")
    remedy = next(remedy for remedy in diagnosis.remedies if remedy.brief)
    assert (diagnosis.verdict, diagnosis.baseline, remedy.recommended) == ("high_bias", 0.5, True)
    assert "predicting the rare class more readily" in diagnosis.headline
    pasted = {"model": model}
    exec(remedy.code, pasted)
    best = norm.cdf(0.7 * np.sqrt(2) / 2)
    reached = balanced_accuracy_score(new[1], pasted["improved"].fit(X, y).predict(new[0]))
    assert reached == pytest.approx(best, abs=0.03)


def test_recall_finds_a_signal_although_a_constant_has_all_of_it():
    X, y = plane(2).sample(520)
    diagnosis = diagnose(LogisticRegression(), X, y > np.quantile(y, 0.9), scoring="recall")
    assert (diagnosis.baseline, diagnosis.remedies[0].recommended) == (0, True)
    assert "one_sided_metric" in [finding.kind for finding in diagnosis.findings]


def test_a_drifting_series_is_told_to_forget_its_past():
    rng = np.random.default_rng(0)
    day, X = np.arange(1200), rng.normal(size=(1200, 1))
    y = np.where(day < 400, -1, 2) * X[:, 0] + rng.normal(0, 0.3, 1200)
    diagnosis = diagnose(LinearRegression(), X, y, time=day)
    fewer, more = of_kind(diagnosis, "fewer_rows"), of_kind(diagnosis, "more_rows")
    assert fewer.recommended
    assert fewer.rows < 400
    assert diagnosis.error.value - fewer.gain.value < 0.6
    assert more.advice == "no"
    assert "drifts" in diagnosis.headline


def test_drift_does_not_pass_for_variance():
    rng = np.random.default_rng(0)
    day, X = np.arange(1200), rng.normal(size=(1200, 1))
    y = (1 + day / 200) * X[:, 0] + rng.normal(0, 0.3, 1200)
    parts = diagnose(LinearRegression(), X, y, time=day).decomposition
    assert parts.variance.value < 0.02 * parts.total.value  # two coefficients from 1,200 rows


@pytest.mark.parametrize("rows", [40, 520])
def test_a_series_gets_its_intervals_with_any_scorer(rows):
    X, y = plane(1).sample(rows)
    scorer = make_scorer(root_mean_squared_error, greater_is_better=False)
    named, made = (
        diagnose(LinearRegression(), X, y, time=np.arange(rows), scoring=one)
        for one in ("rmse", scorer)
    )
    assert vars(made.error) == pytest.approx(vars(named.error))
    assert np.isfinite(named.decomposition.total.high)


def test_a_memorising_model_that_a_line_beats_does_not_underfit():
    def verdict(seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1000, 20))
        y = rng.random(1000) < 1 / (1 + np.exp(1.5 - X[:, :12].sum(axis=1) / 4))
        model = HistGradientBoostingClassifier(max_iter=30, learning_rate=0.3)
        return diagnose(model, X, y, scoring="auc").verdict

    assert [verdict(seed) for seed in (1, 2, 3)].count("high_variance") >= 2


def test_a_handful_of_groups_cannot_show_that_there_is_no_signal():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(10), 20)
    X = rng.normal(size=(10, 1))[groups] + rng.normal(0, 0.1, (200, 1))
    y = 0.6 * X[:, 0] + rng.normal(size=10)[groups]
    diagnosis = diagnose(LinearRegression(), X, y, groups=groups)
    assert diagnosis.verdict == "inconclusive"
    assert "groups would settle it" in diagnosis.headline


def test_columns_keep_their_names_through_steps_that_name_nothing():
    X, y = plane(1).sample(520)
    table = pd.DataFrame(np.random.default_rng(1).random((520, 4))).add_prefix("luck")
    logs = ColumnTransformer(
        [("log", FunctionTransformer(np.log1p), ["size"])], remainder="passthrough"
    )
    diagnosis = diagnose(make_pipeline(logs, KNeighborsRegressor()), table.assign(size=X), y)
    assert of_kind(diagnosis, "fewer_features").words.endswith("columns: size")


def test_columns_keep_their_names_where_the_model_fills_gaps():
    X, y = plane(1).sample(520)
    table = pd.DataFrame(np.random.default_rng(1).random((520, 4))).add_prefix("luck")
    table = table.mask(table > 0.95).assign(size=X)
    diagnosis = diagnose(make_pipeline(SimpleImputer(), KNeighborsRegressor()), table, y)
    assert of_kind(diagnosis, "fewer_features").words.endswith("columns: size")


def test_each_candidate_gets_its_own_gain():
    rng = np.random.default_rng(0)
    X, y = plane(2).sample(520)
    candidates = pd.DataFrame({"town": rng.choice(["a", "b"], 520), "luck": rng.random(520)})
    diagnosis = diagnose(
        LinearRegression(), X, y + 2 * (candidates["town"] == "a"), candidates=candidates
    )
    town, luck = (
        next(r for r in diagnosis.remedies if r.words == f"Use the column {n!r}")
        for n in candidates
    )
    assert (town.recommended, luck.recommended) == (True, False)
    assert all(remedy.basis != "inferred" for remedy in diagnosis.remedies)
    assert town.gain.low < np.sqrt(2) - 1 < town.gain.high


def test_a_candidate_that_gives_the_target_away_is_a_finding():
    X, y = plane(2).sample(520)
    candidates = pd.DataFrame({"invoice": 3 * y, "luck": np.random.default_rng(1).random(520)})
    findings = diagnose(LinearRegression(), X, y, candidates=candidates).findings
    assert [(finding.kind, finding.columns) for finding in findings] == [("leak", ("invoice",))]


def test_the_stated_call_reproduces_the_result():
    X, y = HOUSES.sample(520)
    names = {"model": Ridge(), "X": X, "y": y, "groups": np.arange(520) // 4, "fitdoctor": fd}
    first = diagnose(Ridge(), X, y, groups=names["groups"], cv=3, scoring="mae", random_state=5)
    assert eval(first.reproduce, names).to_dict() == first.to_dict()


def test_the_estimated_noise_is_drawn_as_a_floor(tree):
    diagnosis = tree[1]
    assert diagnosis.noise_floor == pytest.approx(WAVES.noise_sd, rel=0.1)
    lines = {line.get_label(): line for line in diagnosis.plot(Figure().add_subplot()).lines}
    assert lines["Noise (at most)"].get_ydata()[0] == diagnosis.noise_floor


def test_an_unknown_estimator_gets_all_but_its_knobs():
    X, y = plane(3).sample(520)
    unknown = diagnose(Line(alpha=300), X, y)
    assert unknown.validation_curve is None
    assert of_kind(unknown, "other_model").recommended
    assert any("param_name" in finding.message for finding in unknown.findings)
    named = diagnose(Line(alpha=300), X, y, param_name="alpha", param_range=[0.1, 30, 3000])
    assert named.validation_curve.best == 0.1
    assert of_kind(named, "more_complex").estimator.alpha == 0.1


def test_a_tuner_works_as_the_estimator():
    diagnosis = diagnose(GridSearchCV(Ridge(), {"alpha": [0.1, 10]}, cv=2), *HOUSES.sample(520))
    assert diagnosis.verdict == "high_bias"
    assert diagnosis.model == "GridSearchCV(Ridge, cv=2)"
    assert not diagnosis.run.failures


@pytest.mark.parametrize(
    "scorer",
    [
        make_scorer(median_absolute_error, greater_is_better=False),
        lambda model, X, y: -np.median(np.abs(model.predict(X) - y)),
    ],
)
def test_custom_scorers(scorer):
    diagnosis = diagnose(fd.PolynomialRegressor(6), *HOUSES.sample(520), scoring=scorer)
    assert diagnosis.error.low < 0.6745 < diagnosis.error.high < 0.9  # the median of |normal noise|
    assert diagnosis.test.low < diagnosis.test.value < diagnosis.test.high


def test_a_scorer_that_refuses_one_fold_costs_only_that_fold():
    X, y = HOUSES.sample(520)
    y[0] = -1

    def positive_only(truth, predicted):
        if truth.min() < 0:
            raise ValueError("negative")
        return root_mean_squared_error(truth, predicted)

    scorer = make_scorer(positive_only, greater_is_better=False)
    diagnosis = diagnose(LinearRegression(), X, y, scoring=scorer, test=np.arange(420, 520))
    assert diagnosis.verdict == "high_bias"
    assert {failure.message for failure in diagnosis.run.failures} == {"ValueError: negative"}


def reviews():
    rng = np.random.default_rng(0)
    liked = rng.random(520) < 0.5
    filler = [f"word{number}" for number in range(400)]
    moods = np.where(liked ^ (rng.random(520) < 0.1), "great", "awful")
    return [" ".join([mood, *rng.choice(filler, 8)]) for mood in moods], np.where(
        liked, "yes", "no"
    )


@pytest.mark.parametrize("form", ["texts", "pipeline", "sparse"])
def test_texts_and_sparse_matrices(form):
    X, y = reviews()
    model = {"texts": "linear", "pipeline": make_pipeline(CountVectorizer(), MultinomialNB())}.get(
        form
    )
    if form == "sparse":
        X, model = sparse.coo_array(CountVectorizer().fit_transform(X)), LogisticRegression()
    diagnosis = diagnose(model, X, y, scoring="accuracy")
    assert not diagnosis.run.failures
    assert diagnosis.test.low < 0.12 < 0.3 < diagnosis.baseline
    assert len(clone(of_kind(diagnosis, "other_model").estimator).fit(X, y).predict(X)) == 520


def test_a_polars_frame_gives_the_pandas_result():
    table = fd.datasets.houses(520).assign(town=np.tile(["a", "b"], 260))
    frames = table, pl.from_pandas(table)
    theirs, ours = (diagnose("tree", frame[["size", "town"]], frame["price"]) for frame in frames)
    assert (ours.error, ours.remedies, ours.data.features) == (
        theirs.error,
        theirs.remedies,
        ("size", "town"),
    )
