"""The commands. Each imports the library only when it runs, so that --help is instant."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from math import inf
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

import fitdoctor as fd
from fitdoctor.cli import parsing
from fitdoctor.cli.options import File, Log, Output, Reading, Running, Setup, Suspects, Varying
from fitdoctor.errors import InputError, Interrupted
from fitdoctor.phrases import as_flags

app = App(
    name="fitdoctor",
    help="Find out why a model underperforms and what to do next.",
    help_format="plaintext",
    version=fd.__version__,
    default_parameter=Parameter(negative=()),
)
READING, RUNNING, OUTPUT, VARYING = Reading(), Running(), Output(), Varying()


def _command(place: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register a command. Its errors name flags where the library named arguments."""

    def register(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(*values: Any, **flags: Any) -> None:
            try:
                command(*values, **flags)
            except InputError as error:
                raise InputError(as_flags(str(error))) from None

        return app.command(run, sort_key=place)

    return register


def _run(
    analysis: Callable[..., Any],
    source: Any,
    running: Running,
    output: Output,
    *about: Any,
    suspects: str | None = None,
) -> None:
    """`about` is the reader's notes, and any code that reads X and y."""
    from fitdoctor.cli.outputs import write_script, write_suspects
    from fitdoctor.cli.running import run

    def with_outputs(**options: Any) -> Any:
        try:
            result = source.mark(analysis(**options))
        except Interrupted as stop:
            stop.partial = None if stop.partial is None else source.mark(stop.partial)
            raise
        write_script(result, output)
        write_suspects(result, suspects)
        return result

    run(with_outputs, running, output, *about)


def _curve(
    analysis: Callable[..., Any],
    file: str,
    setup: Setup,
    reading: Reading,
    running: Running,
    output: Output,
    arguments: dict[str, Any],
) -> None:
    from fitdoctor.cli.inputs import read_inputs
    from fitdoctor.cli.outputs import check_outputs
    from fitdoctor.results.call import scripted

    check_outputs(output, file, *setup.modules)
    inputs = read_inputs(file, setup, reading)
    _run(inputs.bind(scripted(analysis), arguments), inputs.source, running, output, inputs.notes)


def _parameter(varying: Varying) -> dict[str, Any]:
    return {"param_name": varying.param, "param_range": parsing.values(varying.values)}


@_command(0)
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
    from fitdoctor.cli.outputs import Source, check_outputs
    from fitdoctor.tables import Note

    check_outputs(output)
    if which == "houses":
        table, made = fd.datasets.houses(1000), "houses(1000)"
        model, noise = fd.Request("polynomial", {"degree": 1}), 1.0
        about = "Generated house prices: the price rises with size along a curve, plus noise."
    else:
        table, made, model, noise = fd.datasets.survey(), "survey()", fd.Request("tree"), None
        about = "A simulated five-band survey: these are not real galaxies."
    code = f"import fitdoctor as fd\n\ntable = fd.datasets.{made}\n"
    code += "X, y = table.iloc[:, :-1], table.iloc[:, -1]"
    analysis = partial(fd.diagnose, model, table.iloc[:, :-1], table.iloc[:, -1], noise=noise)
    source = Source(definitions={"X": code, "y": code})
    _run(analysis, source, running, output, [Note("demo", (), about)], code)


@_command(1)
def diagnose(
    file: File,
    /,
    *,
    setup: Setup,
    candidate: list[str] | None = None,
    rival: list[str] | None = None,
    test: str | None = None,
    test_size: float = 0.2,
    folds: int | None = None,
    noise: float | None = None,
    varying: Varying = VARYING,
    reading: Reading = READING,
    running: Running = RUNNING,
    output: Output = OUTPUT,
    suspects: Suspects = None,
) -> None:
    """Say whether a model underfits or overfits, rank the remedies, and test the best.

    Parameters
    ----------
    candidate
        A column that the model does not use yet; its gain is measured.
    rival
        A further model to race and blend, named as for --model.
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
    from fitdoctor.cli.outputs import check_outputs

    modules = [*setup.modules, *map(parsing.file_of, rival or ())]
    check_outputs(output, file, test, *modules, suspects=suspects)
    inputs = read_inputs(file, setup, reading, candidate or (), test, rival or ())
    more = {"test_size": test_size, "cv": folds, "noise": noise, **_parameter(varying)}
    more |= {
        "candidates": inputs.candidates,
        "test": inputs.test_rows,
        "rivals": inputs.rivals or None,
    }
    analysis, about = inputs.bind(fd.diagnose, more), (inputs.notes, inputs.code)
    _run(analysis, inputs.source, running, output, *about, suspects=suspects)


@_command(2)
def error_map(
    file: File,
    /,
    *,
    setup: Setup,
    folds: int | None = None,
    reading: Reading = READING,
    running: Running = RUNNING,
    output: Output = OUTPUT,
    suspects: Suspects = None,
) -> None:
    """Say where the error lives, why, and which rows look wrong.

    Parameters
    ----------
    folds
        The number of folds.
    """
    from fitdoctor.cli.inputs import read_inputs
    from fitdoctor.cli.outputs import check_outputs

    check_outputs(output, file, *setup.modules, suspects=suspects)
    inputs = read_inputs(file, setup, reading)
    analysis, about = inputs.bind(fd.error_map, {"cv": folds}), (inputs.notes, inputs.code)
    _run(analysis, inputs.source, running, output, *about, suspects=suspects)


@_command(3)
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
    sizes
        Numbers of training rows, or shares of them, with commas between.
    folds
        The number of folds.
    noise
        The variance of the target's noise, if it is known.
    """
    more = {"train_sizes": parsing.values(sizes), "cv": folds, "noise": noise}
    _curve(fd.learning_curve, file, setup, reading, running, output, more)


@_command(4)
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
    folds
        The number of folds.
    noise
        The variance of the target's noise, if it is known.
    """
    more = {"cv": folds, "noise": noise, **_parameter(varying)}
    _curve(fd.validation_curve, file, setup, reading, running, output, more)


@_command(5)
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
    rounds
        The least number of refits: by default 200, or 45 above 20,000 rows.
    noise
        The variance of the target's noise, if it is known.
    input_noise
        Refit under normal noise of this standard deviation in the features.
    """
    more = {"rounds": rounds, "noise": noise, "input_noise": input_noise, **_parameter(varying)}
    _curve(fd.bias_variance, file, setup, reading, running, output, more)


@_command(6)
def forecast(
    file: Log,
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
    from fitdoctor.cli.outputs import Source, check_outputs, write_script
    from fitdoctor.cli.running import deliver, read_options
    from fitdoctor.cli.sources import log_code
    from fitdoctor.tables import read_table

    check_outputs(output, file)
    log = read_table(file, **vars(read_options(reading)))
    curve = read_log(log, size, error, score, train_error)
    goal, ahead = goal_of(curve, target_error, target_score), curve.forecast((lowest, highest))
    with warnings.catch_warnings(
        action="ignore", category=fd.BeyondValidated
    ):  # the answer says so
        ahead = replace(ahead, answers=tuple(answers(ahead, rows or (), goal)))
    source = Source(file, log_code(curve.errors, curve.train_errors))
    ahead = source.mark(ahead.asked(rows or (), goal, curve.perfect or 0))
    write_script(ahead, output)
    deliver(ahead, output)


@_command(7)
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

    The table is a pilot, with every column that could be bought.

    Parameters
    ----------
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
    from fitdoctor.cli.outputs import check_outputs

    check_outputs(output, file, *setup.modules)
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
    _run(inputs.bind(fd.plan, more), inputs.source, running, output, inputs.notes, inputs.code)


@_command(8)
def show(file: str, /, *, output: Output = OUTPUT) -> None:
    """Show a result that --json saved, or make a report of it.

    Parameters
    ----------
    file
        The JSON file.
    """
    from fitdoctor.cli.outputs import check_outputs, write_script
    from fitdoctor.cli.running import deliver
    from fitdoctor.loading import blaming

    check_outputs(output, file)
    result = fd.load(file)
    with blaming(file):
        write_script(result, output)
        deliver(result, output)
