import pickle
from itertools import pairwise

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

import fitdoctor as fd
from fitdoctor.datasets import HOUSES, RINGS


def test_default_subsets_are_nested_stratified_and_geometric():
    X = np.random.default_rng(0).normal(size=(1000, 2))
    y = np.repeat([0, 1], [800, 200])
    curve = fd.learning_curve(LogisticRegression(), X, y)
    assert np.diff(np.log(curve.sizes)) == pytest.approx(np.log(50) / 9, abs=0.03)
    for fold in range(5):
        subsets = [split.train for split in curve.source.cells.grid.splits[fold::5]]
        assert all(set(small) < set(large) for small, large in pairwise(subsets))
        assert all(abs(y[rows].sum() - 0.2 * len(rows)) <= 2 for rows in subsets)


def test_a_surface_holds_both_curves():
    X, y = HOUSES.sample(200)
    surface = fd.surface(Ridge(), X, y, param_name="alpha", param_range=[0.1, 10])
    learning = fd.learning_curve(Ridge(10), X, y)
    validation = fd.validation_curve(Ridge(), X, y, param_name="alpha", param_range=[0.1, 10])
    np.testing.assert_allclose(
        surface.learning_curve(10).validation_scores, learning.validation_scores
    )
    np.testing.assert_allclose(surface.validation_curve().train_scores, validation.train_scores)
    row = surface.to_frame().query("size == 160 and value == 10 and fold == 3")
    assert row["validation_error"].item() == pytest.approx(learning.validation_errors[-1, 3])


def test_the_simplest_value_follows_the_knobs_direction():
    X, y = HOUSES.sample(400)
    degree = fd.validation_curve(fd.PolynomialRegressor(), X, y)
    neighbours = fd.validation_curve(KNeighborsRegressor(), X, y)
    assert 3 <= degree.simplest <= degree.best
    assert neighbours.best <= neighbours.simplest < 100


def test_out_of_fold_predictions():
    X, y = RINGS.sample(100)
    labels = np.array(["in", "out"])[y]
    found = fd.learning_curve(LogisticRegression(), X, labels, cv=KFold(4)).predictions()
    expected = cross_val_predict(
        LogisticRegression(), X, labels, cv=KFold(4), method="predict_proba"
    )
    np.testing.assert_allclose(found[["p(in)", "p(out)"]], expected, atol=1e-6)


def test_a_class_missing_from_the_training_rows_counts_against_the_model():
    X, y = np.arange(9.0)[:, None], np.array([0, 0, 0, 1, 1, 1, 2, 2, 2])
    model = DummyClassifier()
    curve = fd.learning_curve(model, X, y, cv=[(np.arange(6), np.arange(6, 9))], train_sizes=[6])
    assert curve.validation_errors.item() == 0.5**2 + 0.5**2 + 1


def test_results_survive_json_and_pickle():
    X, y = HOUSES.sample(100)
    for result in [
        fd.learning_curve(Ridge(), X, y, scoring=["rmse", "r2"], return_times=True),
        fd.validation_curve("tree", X, y, param_range=[2, None], n_jobs=1),
        fd.surface(Ridge(), X, y, param_range=[1, 2]),
        fd.bias_variance(Ridge(), X, y, input_noise=0.1, rounds=3),
        fd.bias_variance(Ridge(), X, y, param_range=[1, 2], noise=1, rounds=45),
        fd.forecast([10, 20, 40, 80], None, [4, 3, 2.5, 2.2]),
    ]:
        for copy in (fd.load(result.to_dict()), pickle.loads(pickle.dumps(result))):
            assert type(copy) is type(result)
            assert copy.to_dict() == result.to_dict()


@pytest.mark.parametrize(
    "arguments", [{"cv": KFold}, {"cv": GroupKFold(3)}, {"scoring": mean_absolute_error}]
)
def test_what_scikit_learn_refuses_is_an_input_error(arguments):
    with pytest.raises(fd.InputError):
        fd.learning_curve("linear", *fd.datasets.HOUSES.sample(50), **arguments)
