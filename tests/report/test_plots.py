import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from fitdoctor.errors import InputError
from fitdoctor.report.plots import plot

pytestmark = pytest.mark.filterwarnings("error", "ignore:Glyph")


def drawn(summary):
    figure = Figure()
    ax = plot(summary, figure.add_subplot())
    figure.draw_without_rendering()
    return ax


def line(ax, label):
    (found,) = (one for one in ax.lines if one.get_label() == label)
    return found


def with_errors(curve, errors, **fields):
    band = dict.fromkeys(("value", "low", "high"), errors)
    train = dict.fromkeys(band, [None] * len(errors))
    return curve | {"validation": band, "train": train, "floor": None, "forecast": None} | fields


def test_the_users_axes_are_used_and_no_style_changes(summary):
    style, figures = dict(matplotlib.rcParams), pyplot.get_fignums()
    left, right = Figure().subplots(1, 2)
    assert plot(summary, left) is left
    assert left.has_data() and not right.has_data()
    assert dict(matplotlib.rcParams) == style
    assert pyplot.get_fignums() == figures


def test_without_axes_pyplot_gets_a_figure_with_every_panel(diagnosis):
    axes = plot(diagnosis)
    assert [ax.get_xlabel() for ax in axes] == ["Training rows", "degree", ""]
    assert axes[0].figure is pyplot.gcf()
    pyplot.close(axes[0].figure)


def test_what_is_not_axes_is_refused(diagnosis):
    with pytest.raises(InputError, match="Axes"):
        plot(diagnosis, Figure())


def test_a_learning_curve_has_its_floor_and_forecast(summaries):
    curve = summaries["learning_curve"]
    ax = drawn(curve)
    assert line(ax, "Intrinsic error").get_linestyle() == "--"
    assert line(ax, "Intrinsic error").get_ydata()[0] == 1 > ax.get_ylim()[0]
    assert line(ax, "Forecast (90%)").get_xdata()[-1] > 4 * curve["sizes"][-1]
    assert np.allclose(line(ax, "Validation").get_ydata(), curve["validation"]["value"])


def test_a_few_exploded_fits_leave_the_axis_readable(summaries):
    errors = ["inf", 1e12, 1.5, 1.2, 1.1, 1.0]
    ax = drawn(with_errors(summaries["learning_curve"], errors, sizes=[10, 20, 40, 80, 160, 320]))
    assert ax.get_ylim()[1] < 10
    assert list(line(ax, "Off the scale").get_xdata()) == [10, 20]


def test_a_curve_that_falls_through_decades_is_shown_whole(summaries):
    errors = [200, 50, 12, 3, 1]
    ax = drawn(with_errors(summaries["learning_curve"], errors, sizes=[10, 20, 40, 80, 160]))
    assert ax.get_yscale() == "log"
    assert ax.get_ylim()[0] < 1 and ax.get_ylim()[1] > 200


@pytest.mark.parametrize("errors", [[0, 0, 0], [-3, -2, -1], [0, 0, 5], [None] * 3, [2, None, 2]])
def test_degenerate_errors_are_in_sight(summaries, errors):
    bottom, top = drawn(with_errors(summaries["validation_curve"], errors)).get_ylim()
    assert all(bottom < error < top for error in errors if error is not None)


@pytest.mark.parametrize(
    ("values", "scale"), [([1, 10, 19], "linear"), ([0.001, 0.1, 10], "log"), ([9, 3, 1], "log")]
)
def test_numbers_get_a_number_line(summaries, values, scale):
    ax = drawn(summaries["validation_curve"] | {"param_range": values})
    assert ax.get_xscale() == scale
    assert list(line(ax, "Validation").get_xdata()) == values


@pytest.mark.parametrize("values", [["a", "$x^$", "c"], [2, 5, None], [0, 0.001, 10], [5, 1, 3]])
def test_other_values_get_a_place_each(summaries, values):
    ax = drawn(summaries["validation_curve"] | {"param_range": values})
    labels = [label.get_text().replace(r"\$", "$") for label in ax.get_xticklabels()]
    assert labels == list(map(str, values))


def test_a_decomposition_draws_its_fan(summaries):
    fan = summaries["fan"]
    ax = drawn(summaries["decomposition"] | {"fan": fan})
    assert sum(len(one.get_xdata()) == len(fan["x"]) for one in ax.lines) == 3 * 6


def test_a_plan_marks_where_the_best_features_change(summaries):
    plan = summaries["plan"]
    for place, step in enumerate(plan["frontier"]):
        bought = ["a"] if place < 3 else ["a", "b"]
        step["design"] |= {"features": bought, "bought": bought}
    ax = drawn(plan)
    assert line(ax, "2: add b").get_xdata()[0] == plan["frontier"][3]["budget"]
    assert {"All features", "Cheapest only"} < {one.get_label() for one in ax.lines}


def test_a_run_that_was_cut_short_is_drawn(cut_short):
    assert line(drawn(cut_short), "Validation").get_ydata()[0] == 1.5
