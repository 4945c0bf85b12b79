"""The commands. Each imports the library only when it runs, so that --help is instant."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

import fitdoctor as fd
from fitdoctor.cli import parsing
from fitdoctor.cli.options import File, Output, Reading, Running, Setup, Varying

app = App(
    name="fitdoctor",
    help="Find out why a model underperforms and what to do next.",
    help_format="plaintext",
    version=fd.__version__,
    default_parameter=Parameter(negative=()),
)
READING, RUNNING, OUTPUT, VARYING = Reading(), Running(), Output(), Varying()


def _analyse(
    analysis: Callable[..., Any],
    file: str,
    setup: Setup,
    reading: Reading,
    running: Running,
    output: Output,
    arguments: dict[str, Any],
) -> None:
    from fitdoctor.cli.inputs import read_inputs
    from fitdoctor.cli.running import check_outputs, run

    check_outputs(output, file)
    inputs = read_inputs(file, setup, reading)
    run(inputs.bind(analysis, arguments), running, output, inputs.notes)


def _parameter(varying: Varying) -> dict[str, Any]:
    return {"param_name": varying.param, "param_range": parsing.values(varying.values)}


@app.command(sort_key=0)
def demo(
    which: Literal["houses", "redshift"] = "houses",
    /,
    *,
    running: Running = RUNNING,
    output: Output = OUTPUT,
) -> None:
    """Diagnose a model on generated data.

    Parameters
    ----------
    which
        A straight line on curved house prices, or a tree on a simulated survey of galaxies.
    """
    from fitdoctor.cli.running import check_outputs, run
    from fitdoctor.tables import Note

    check_outputs(output)
    model: Any
    if which == "houses":
        table, model, noise = fd.datasets.houses(1000), fd.PolynomialRegressor(degree=1), 1.0
        about = "Generated house prices: the price rises with size along a curve, plus noise."
    else:
        table, model, noise = fd.datasets.survey(), "tree", None
        about = "A simulated five-band survey: these are not real galaxies."
    analysis = partial(fd.diagnose, model, table.iloc[:, :-1], table.iloc[:, -1], noise=noise)
    run(analysis, running, output, [Note("demo", (), about)])


@app.command(sort_key=1)
def diagnose(
    file: File,
    /,
    *,
    setup: Setup,
    candidate: list[str] | None = None,
    test: str | None = None,
    test_size: float = 0.2,
    folds: int | None = None,
    noise: float | None = None,
    varying: Varying = VARYING,
    reading: Reading = READING,
    running: Running = RUNNING,
    output: Output = OUTPUT,
) -> None:
    """Say whether a model underfits or overfits, rank the remedies, and test the best.

    Parameters
    ----------
    file
        A CSV, TSV, Parquet or Excel file; '-' for standard input.
    candidate
        A column that the model does not use yet; its gain is measured.
    test
        A file of test rows, instead of rows set aside.
    test_size
        The share, or the number, of rows set aside for the test.
    folds
        The number of folds.
    noise
        The variance of the target's noise, if it is known.
    """
    from fitdoctor.cli.inputs import read_inputs
    from fitdoctor.cli.running import check_outputs, run

    check_outputs(output, file, test)
    inputs = read_inputs(file, setup, reading, candidate or (), test)
    more = {"test_size": test_size, "cv": folds, "noise": noise, **_parameter(varying)}
    more |= {"candidates": inputs.candidates, "test": inputs.test_rows}
    run(inputs.bind(fd.diagnose, more), running, output, inputs.notes, inputs.code)


@app.command(sort_key=2)
def learning_curve(
    file: File,
    /,
    *,
    setup: Setup,
    sizes: str | None = None,
    folds: int | None = None,
    noise: float | None = None,
    reading: Reading = READING,
    running: Running = RUNNING,
    output: Output = OUTPUT,
) -> None:
    """Show the error against the number of training rows, and forecast it.

    Parameters
    ----------
    file
        A CSV, TSV, Parquet or Excel file; '-' for standard input.
    sizes
        Numbers of training rows, or shares of them, with commas between.
    folds
        The number of folds.
    noise
        The variance of the target's noise, if it is known.
    """
    more = {"train_sizes": parsing.values(sizes), "cv": folds, "noise": noise}
    _analyse(fd.learning_curve, file, setup, reading, running, output, more)


@app.command(sort_key=3)
def validation_curve(
    file: File,
    /,
    *,
    setup: Setup,
    varying: Varying = VARYING,
    folds: int | None = None,
    noise: float | None = None,
    reading: Reading = READING,
    running: Running = RUNNING,
    output: Output = OUTPUT,
) -> None:
    """Show the error against one parameter of the model.

    Parameters
    ----------
    file
        A CSV, TSV, Parquet or Excel file; '-' for standard input.
    folds
        The number of folds.
    noise
        The variance of the target's noise, if it is known.
    """
    more = {"cv": folds, "noise": noise, **_parameter(varying)}
    _analyse(fd.validation_curve, file, setup, reading, running, output, more)


@app.command(sort_key=4)
def bias_variance(
    file: File,
    /,
    *,
    setup: Setup,
    rounds: int | None = None,
    noise: float | None = None,
    input_noise: float | None = None,
    varying: Varying = VARYING,
    reading: Reading = READING,
    running: Running = RUNNING,
    output: Output = OUTPUT,
) -> None:
    """Split the error into squared bias, variance and noise; with --param, at each of its values.

    Parameters
    ----------
    file
        A CSV, TSV, Parquet or Excel file; '-' for standard input.
    rounds
        The least number of refits: by default 200, or 45 above 20,000 rows.
    noise
        The variance of the target's noise, if it is known.
    input_noise
        Refit under normal noise of this standard deviation in the features.
    """
    more = {"rounds": rounds, "noise": noise, "input_noise": input_noise, **_parameter(varying)}
    _analyse(fd.bias_variance, file, setup, reading, running, output, more)


@app.command(sort_key=5)
def forecast(
    file: File,
    /,
    *,
    size: str | None = None,
    error: str | None = None,
    score: str | None = None,
    train_error: str | None = None,
    rows: list[int] | None = None,
    target_error: float | None = None,
    target_score: float | None = None,
    lowest: Annotated[float, Parameter(allow_leading_hyphen=True)] = 0.0,
    highest: float = inf,
    reading: Reading = READING,
    output: Output = OUTPUT,
) -> None:
    """Forecast a learning curve that was measured elsewhere.

    Parameters
    ----------
    file
        A table with a row per run: its training size and its validation error.
    size
        The column of training sizes.
    error
        The column of validation errors, where lower is better.
    score
        Instead, a column of scores such as accuracy; the error is 1 - score, or 100 - score.
    train_error
        The column of training errors, or scores, if there is one.
    rows
        Forecast the error at this many rows.
    target_error
        Forecast the rows that this error takes.
    target_score
        With --score, forecast the rows that this score takes.
    lowest
        The least that the error can be.
    highest
        The most that the error can be.
    """
    from fitdoctor.cli.logs import answers, goal_of, read_log
    from fitdoctor.cli.running import check_outputs, deliver, read_options
    from fitdoctor.tables import read_table

    check_outputs(output, file)
    log = read_table(file, **vars(read_options(reading)))
    curve = read_log(log, size, error, score, train_error)
    goal, ahead = goal_of(curve, target_error, target_score), curve.forecast((lowest, highest))
    deliver(replace(ahead, answers=tuple(answers(ahead, rows or (), goal))), output)


@app.command(sort_key=6)
def plan(
    file: File,
    /,
    *,
    setup: Setup,
    row_cost: float,
    cost: Annotated[list[str] | None, Parameter(alias="--feature-cost")] = None,
    budget: float | None = None,
    target_error: float | None = None,
    rows_in_hand: int = 0,
    feature_in_hand: list[str] | None = None,
    folds: int | None = None,
    reading: Reading = READING,
    running: Running = RUNNING,
    output: Output = OUTPUT,
) -> None:
    """Choose between more rows and more measurements per row, for a budget or a target error.

    Parameters
    ----------
    file
        A pilot table with every column that could be bought.
    row_cost
        The cost of a row, without its priced columns.
    cost
        A column's cost per row, as COLUMN=COST; A+B=COST for columns that come together.
    budget
        What can be spent.
    target_error
        Find the cheapest design that reaches this error.
    rows_in_hand
        Top up this many rows, instead of starting anew.
    feature_in_hand
        A priced column that the rows in hand have already.
    folds
        The number of folds.
    """
    from fitdoctor.cli.inputs import read_inputs
    from fitdoctor.cli.running import check_outputs, run

    check_outputs(output, file)
    costs, inputs = parsing.pairs("--cost", cost), read_inputs(file, setup, reading)
    more = {
        "budget": budget,
        "target_error": target_error,
        "row_cost": row_cost,
        "feature_costs": {inputs.bundle(key): price for key, price in costs.items()},
        "rows_in_hand": rows_in_hand,
        "features_in_hand": [name for key in feature_in_hand or () for name in inputs.bundle(key)],
        "cv": folds,
    }
    run(inputs.bind(fd.plan, more), running, output, inputs.notes)


@app.command(sort_key=7)
def show(file: str, /, *, output: Output = OUTPUT) -> None:
    """Show a result that --json saved, or make a report of it.

    Parameters
    ----------
    file
        The JSON file.
    """
    from fitdoctor.cli.running import check_outputs, deliver

    check_outputs(output, file)
    deliver(fd.load(file), output)
