"""From a file and flags to the library's arguments."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from fitdoctor.cli import parsing
from fitdoctor.cli.options import Reading, Setup
from fitdoctor.cli.running import read_options
from fitdoctor.errors import InputError
from fitdoctor.models.catalogue import Request
from fitdoctor.models.given.preparation import column_steps
from fitdoctor.models.given.structure import resolve_parameter, with_setting
from fitdoctor.phrases import listing
from fitdoctor.tables import Note, find_column, load_table

NONE = "none"


@dataclass(frozen=True)
class Inputs:
    estimator: Any
    X: pd.DataFrame
    y: "pd.Series[Any]"
    shared: dict[str, Any]  # scoring, groups, time and sample_weight
    notes: tuple[Note, ...]
    code: str  # that gives the same X and y
    candidates: pd.DataFrame | None = None
    test_rows: range | None = None

    def bind(self, analysis: Callable[..., Any], arguments: dict[str, Any]) -> Callable[..., Any]:
        return partial(analysis, self.estimator, self.X, self.y, **self.shared, **arguments)

    def bundle(self, key: str) -> tuple[str, ...]:
        """The columns that "a+b" names, spelt as in X."""
        names = list(self.X.columns)
        whole = any(key.casefold() == name.casefold() for name in names)
        if not whole and "," in key and "+" not in key:
            raise InputError(
                f"{key!r} names no column. Write A+B for columns that come together, and repeat "
                "the flag for others."
            )
        return tuple(find_column(names, part) for part in ([key] if whole else key.split("+")))


def read_inputs(
    file: str,
    setup: Setup,
    reading: Reading,
    candidates: Sequence[str] = (),
    test: str | None = None,
) -> Inputs:
    estimator, scoring = _model(setup), setup.metric
    if scoring and ":" in scoring:
        scoring = parsing.imported("--metric", scoring)
    roles = {"groups": setup.group, "time": setup.time, "sample_weight": setup.weight}
    named = {role: name for role, name in roles.items() if name is not None and name != NONE}
    load = partial(
        load_table, options=read_options(reading), target=setup.target, needed=[*named.values()]
    )
    table = load(file, ignored=setup.drop or ())
    frame, notes, test_rows = table.frame, table.notes, None

    def columns(names: Iterable[str] | None) -> list[str]:
        return [find_column(table.frame.columns, name) for name in names or ()]

    (target,), extra, dropped = columns([setup.target]), columns(candidates), columns(setup.drop)
    named = dict(zip(named, columns(named.values()), strict=True))
    if target in [*named.values(), *extra, *dropped]:
        raise InputError(f"{target!r} is the target, so it cannot have another role too.")
    if test is not None:
        try:
            tested = load(test, ignored=setup.drop or ())
        except InputError as error:
            raise InputError(f"In the test file: {error}") from None
        test_rows = range(len(frame), len(frame) + len(tested.frame))
        frame = _with_test_rows(frame, tested.frame, [*dropped, *extra])
        serious = [note for note in tested.notes if note.serious]
        notes += tuple(replace(n, message=f"In the test file: {n.message}") for n in serious)
    # The time stays a feature: a model may well learn from the season or the trend.
    of_rows = [name for role, name in named.items() if role != "time"]
    apart = list(dict.fromkeys([target, *extra, *dropped, *of_rows]))
    X, y = frame.drop(columns=apart), frame[target]
    if dropped:
        notes += (Note("dropped", tuple(dropped), f"Dropped {listing(dropped)}."),)
    if X.columns.empty:
        raise InputError(f"No column is left to predict {target!r} from.")
    if y.dtype.kind == "M":
        raise InputError(f"The target {target!r} is a date. Predict a number or a class.")
    if isinstance(estimator, Request):
        lone_time = [named["time"]] if "time" in named and X.shape[1] == 1 else []
        estimator = replace(estimator, keep=[*columns(setup.keep), *lone_time])
        if isinstance(estimator.model, str) and y.dtype == "category":
            estimator = replace(estimator, task=setup.task or "classification")
    shared: dict[str, Any] = {role: False for role in ("groups", "time") if roles[role] == NONE}
    shared |= {role: frame[name] for role, name in named.items()} | {"scoring": scoring}
    code = _reading_code(file, reading, target, apart)
    if "sample_weight" in named:
        code += f"\nweights = table[{named['sample_weight']!r}]"
    return Inputs(estimator, X, y, shared, notes, code, frame[extra] if extra else None, test_rows)


def _reading_code(file: str, reading: Reading, target: str, apart: list[str]) -> str:
    options = vars(read_options(reading)).items()
    given = "".join(f", {name}={value!r}" for name, value in options if value not in (None, ()))
    return (
        "import fitdoctor as fd\n\n"
        f"table = fd.read_table({file!r}{given}).dropna(subset=[{target!r}])\n"
        f"X, y = table.drop(columns={apart!r}), table[{target!r}]"
    )


def _model(setup: Setup) -> Any:
    settings = parsing.pairs("--set", setup.set_)
    if ":" not in setup.model:
        return Request(setup.model.lower(), settings, setup.task)
    model = _own_model(setup.model, settings)
    # A bare model from the command line has had no chance to prepare its columns.
    return model if column_steps(model) else Request(model)


def _own_model(reference: str, settings: dict[str, Any]) -> Any:
    model = parsing.imported("--model", reference)
    try:
        model = model() if isinstance(model, type) or not hasattr(model, "fit") else model
    except TypeError as error:
        raise InputError(
            f"--model {reference}: cannot make an estimator of it ({error})."
        ) from None
    if not hasattr(model, "get_params"):
        raise InputError(f"--model {reference} is not a scikit-learn estimator.")
    return with_setting(
        model, {resolve_parameter(model, key): value for key, value in settings.items()}
    )


def _with_test_rows(frame: pd.DataFrame, tested: pd.DataFrame, optional: list[str]) -> pd.DataFrame:
    matched = {}
    for name in frame.columns.difference(optional):
        try:
            matched[name] = column = tested[find_column(list(tested.columns), name)]
        except InputError:
            raise InputError(f"The test file lacks the column {name!r}.") from None
        here, there = (values.dtype.kind in "biuf" for values in (frame[name], column))
        if here != there and column.notna().any():
            raise InputError(
                f"{name!r} holds numbers in only one of the two files. "
                "Settle it with --number or --category."
            )
    filled = {name: column for name, column in matched.items() if column.notna().any()}
    joined = pd.concat([frame, pd.DataFrame(filled)], ignore_index=True)
    return joined.astype(dict.fromkeys(frame.select_dtypes("category"), "category"))
