"""From a file and flags to the library's arguments."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from fitdoctor.cli import parsing, sources
from fitdoctor.cli.options import Reading, Setup
from fitdoctor.cli.outputs import Source
from fitdoctor.cli.running import read_options
from fitdoctor.errors import InputError
from fitdoctor.models.catalogue import AUTO, Request
from fitdoctor.models.given.preparation import column_steps
from fitdoctor.models.given.structure import resolve_parameter, with_setting
from fitdoctor.phrases import listing
from fitdoctor.results.call import NAMES
from fitdoctor.tables import Note, Table, find_column, load_table

NONE = "none"


@dataclass(frozen=True)
class Inputs:
    estimator: Any
    X: pd.DataFrame
    y: "pd.Series[Any]"
    shared: dict[str, Any]  # scoring, groups, time and sample_weight
    notes: tuple[Note, ...]
    code: str  # that gives the same X and y
    source: Source
    keep: list[str]
    rivals: list[Any]
    candidates: pd.DataFrame | None = None
    test_rows: range | None = None

    def bind(self, analysis: Callable[..., Any], arguments: dict[str, Any]) -> Callable[..., Any]:
        """An analysis without `keep` can be told through the model's request."""
        estimator = self.estimator
        if "keep" in inspect.signature(analysis).parameters:
            arguments = arguments | {"keep": self.keep or ()}
        elif isinstance(estimator, Request):
            estimator = replace(estimator, keep=self.keep or ())
        return partial(analysis, estimator, self.X, self.y, **self.shared, **arguments)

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
    rivals: Sequence[str] = (),
) -> Inputs:
    estimator, model_code = _model(
        "--model", setup.model, parsing.pairs("--set", setup.set_), setup.task
    )
    others = [_model("--rival", one, {}, None, f"rival_{at}") for at, one in enumerate(rivals)]
    rivals_code = [code for _, code in others] + [
        f"rivals = [{', '.join(f'rival_{at}' for at in range(len(rivals)))}]"
    ]
    definitions, scoring = {"model": model_code, "rivals": "\n".join(rivals_code)}, setup.metric
    if scoring and ":" in scoring:
        definitions["scoring"] = sources.object_code("scoring", scoring)
        scoring = parsing.imported("--metric", scoring)
    roles = {"groups": setup.group, "time": setup.time, "sample_weight": setup.weight}
    named = {role: name for role, name in roles.items() if name is not None and name != NONE}
    load = partial(
        load_table, options=read_options(reading), target=setup.target, needed=[*named.values()]
    )
    table = load(file, ignored=setup.drop or ())
    frame, notes, test_rows = (
        table.frame.set_axis(pd.Index(table.lines, name="line")),
        table.notes,
        None,
    )

    def columns(names: Iterable[str] | None) -> list[str]:
        return [find_column(table.frame.columns, name) for name in names or ()]

    (target,), extra, dropped = columns([setup.target]), columns(candidates), columns(setup.drop)
    named = dict(zip(named, columns(named.values()), strict=True))
    if target in [*named.values(), *extra, *dropped]:
        raise InputError(f"{target!r} is the target, so it cannot have another role too.")
    code = sources.table_code(file, reading, frame, target, dropped)
    reads = [f"import fitdoctor as fd\n\ntable = {code}"]
    if test is not None:
        try:
            tested = load(test, ignored=setup.drop or ())
        except InputError as error:
            raise InputError(f"In the test file: {error}") from None
        test_rows = range(len(frame), len(frame) + len(tested.frame))
        names = _matched(frame, tested.frame, [*dropped, *extra])
        code = sources.table_code(
            test, reading, tested.frame, find_column(tested.frame.columns, target), ()
        )
        reads.append(sources.with_test_code(code, names, frame))
        frame = _with_test_rows(frame, tested, names)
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
    lone_time = [named["time"]] if "time" in named and X.shape[1] == 1 else []
    if (
        isinstance(estimator, Request)
        and isinstance(estimator.model, str)
        and y.dtype == "category"
    ):
        estimator = replace(estimator, task=setup.task or "classification")
    shared: dict[str, Any] = {role: False for role in ("groups", "time") if roles[role] == NONE}
    shared |= {role: frame[name] for role, name in named.items()} | {"scoring": scoring}

    lines = [f"X, y = table.drop(columns={apart!r}), table[{target!r}]"]
    lines += [f"{NAMES.get(role, role)} = table[{name!r}]" for role, name in named.items()]
    lines += [f"candidates = table[{extra!r}]"] * bool(extra)
    data = ("X", "y", "groups", "time", "weights", "candidates")
    definitions = dict.fromkeys(data, "\n".join([*reads, *lines])) | definitions
    own = [one for one in (setup.model, setup.metric or "", *rivals) if ":" in one]
    return Inputs(
        estimator, X, y, shared, notes,
        code="\n".join([reads[0], *lines]),
        source=Source(file, definitions, [parsing.located(one)[0] for one in own]),
        keep=[*columns(setup.keep), *lone_time],
        rivals=[model for model, _ in others],
        candidates=frame[extra] if extra else None,
        test_rows=test_rows,
    )  # fmt: skip


def _model(
    flag: str, reference: str, settings: dict[str, Any], task: Any, variable: str = "model"
) -> tuple[Any, str]:
    """The model, and code that binds it to the variable."""
    if settings and reference.lower() == AUTO:
        raise InputError("--set gives a parameter of one family, so name it with --model.")
    if ":" not in reference:
        return Request(reference.lower(), settings, task), f"{variable} = {reference.lower()!r}"
    model = parsing.imported(flag, reference)
    try:
        model = model() if sources.is_maker(model) else model
    except TypeError as error:
        raise InputError(f"{flag} {reference}: cannot make an estimator of it ({error}).") from None
    if not hasattr(model, "get_params"):
        raise InputError(f"{flag} {reference} is not a scikit-learn estimator.")
    setting = {resolve_parameter(model, key): value for key, value in settings.items()}
    # A bare model from the command line has had no chance to prepare its columns.
    model, is_bare = with_setting(model, setting), not column_steps(model)
    code = sources.model_code(variable, reference, setting, prepared=is_bare)
    return Request(model) if is_bare else model, code


def _matched(frame: pd.DataFrame, tested: pd.DataFrame, optional: list[str]) -> dict[str, str]:
    """From each needed column's name in the test file to its name in the table."""
    names = {}
    for name in frame.columns.difference(optional):
        try:
            names[theirs := find_column(list(tested.columns), name)] = name
        except InputError:
            raise InputError(f"The test file lacks the column {name!r}.") from None
        here, there = (values.dtype.kind in "biuf" for values in (frame[name], tested[theirs]))
        if here != there and tested[theirs].notna().any():
            raise InputError(
                f"{name!r} holds numbers in only one of the two files. "
                "Settle it with --number or --category."
            )
    return names


def _with_test_rows(frame: pd.DataFrame, tested: Table, names: dict[str, str]) -> pd.DataFrame:
    rows = tested.frame[list(names)].rename(columns=names).dropna(axis="columns", how="all")
    lines = pd.Index([f"{line} of the test file" for line in tested.lines], name="line")
    joined = pd.concat([frame, rows.set_axis(lines)])
    return joined.astype(dict.fromkeys(frame.select_dtypes("category"), "category"))
