"""From a file and flags to the library's arguments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from fitdoctor.cli import parsing
from fitdoctor.cli.options import Reading, Setup
from fitdoctor.cli.running import read_options
from fitdoctor.errors import InputError
from fitdoctor.models.catalogue import Request
from fitdoctor.models.preparation import cut_preparation
from fitdoctor.models.settings import resolve_parameter, with_setting
from fitdoctor.tables import Note, find_column, load_table

NONE = "none"


@dataclass(frozen=True)
class Inputs:
    estimator: Any
    X: pd.DataFrame
    y: "pd.Series[Any]"
    shared: dict[str, Any]  # scoring, groups, time and sample_weight
    notes: tuple[Note, ...]
    candidates: pd.DataFrame | None = None
    test_rows: range | None = None

    def with_columns_found(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """A plan's arguments with the columns spelt as in X; "a+b" is a bundle."""
        names = list(self.X.columns)

        def bundle(key: str) -> tuple[str, ...]:
            whole = any(key.casefold() == name.casefold() for name in names)
            return tuple(find_column(names, part) for part in ([key] if whole else key.split("+")))

        return arguments | {
            "feature_costs": {
                bundle(key): cost for key, cost in arguments["feature_costs"].items()
            },
            "features_in_hand": [
                name for key in arguments["features_in_hand"] for name in bundle(key)
            ],
        }


def read_inputs(
    file: str,
    setup: Setup,
    reading: Reading,
    candidates: Sequence[str] = (),
    test: str | None = None,
) -> Inputs:
    settings = parsing.pairs("--set", setup.set_)
    is_ours = ":" not in setup.model
    estimator = (
        Request(setup.model.lower(), settings, setup.task)
        if is_ours
        else _own_model(setup.model, settings)
    )
    roles = {"groups": setup.group, "time": setup.time, "sample_weight": setup.weight}
    named = {role: name for role, name in roles.items() if name is not None and name != NONE}
    options = {"target": setup.target, "needed": list(named.values()), "ignored": setup.drop or ()}
    table = load_table(file, read_options(reading), **options)  # type: ignore[arg-type]
    frame, notes, test_rows = table.frame, table.notes, None

    def columns(names: Sequence[str] | None) -> list[str]:
        return [find_column(list(frame.columns), name) for name in names or ()]

    (target,), extra = columns([setup.target]), columns(candidates)
    named = dict(zip(named, columns(list(named.values())), strict=True))
    if target in [*named.values(), *extra, *columns(setup.drop)]:
        raise InputError(f"{target!r} is the target, so it cannot have another role too.")
    if test is not None:
        tested = load_table(test, read_options(reading), **(options | {"ignored": ()}))  # type: ignore[arg-type]
        test_rows = range(len(frame), len(frame) + len(tested.frame))
        frame = _with_test_rows(frame, tested.frame, [*columns(setup.drop), *extra])
        notes += tuple(
            replace(n, message=f"In the test file: {n.message}") for n in tested.notes if n.serious
        )
    # The time stays a feature: a model may well learn from the season or the trend.
    unused = [
        target,
        *extra,
        *columns(setup.drop),
        *(c for role, c in named.items() if role != "time"),
    ]
    X, y = frame.drop(columns=unused), frame[target]
    if X.columns.empty:
        raise InputError(f"No column is left to predict {target!r} from.")
    if y.dtype.kind == "M":
        raise InputError(f"The target {target!r} is a date. Predict a number or a class.")
    if is_ours:
        task = setup.task or ("classification" if y.dtype == "category" else None)
        keep = [
            *columns(setup.keep),
            *([named["time"]] if "time" in named and X.shape[1] == 1 else []),
        ]
        estimator = replace(estimator, task=task, keep=keep)
    shared: dict[str, Any] = {role: False for role in ("groups", "time") if roles[role] == NONE}
    shared |= {role: frame[name] for role, name in named.items()}
    metric = setup.metric
    shared["scoring"] = parsing.imported("--metric", metric) if metric and ":" in metric else metric
    if not is_ours and not cut_preparation(estimator)[0]:
        # A bare model from the command line has had no chance to prepare its columns.
        estimator = Request(estimator, keep=columns(setup.keep))
    return Inputs(estimator, X, y, shared, notes, frame[extra] if extra else None, test_rows)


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
        if column.notna().any() and (column.dtype.kind in "biuf") != (
            frame[name].dtype.kind in "biuf"
        ):
            raise InputError(
                f"{name!r} holds numbers in only one of the two files. "
                "Settle it with --number or --category."
            )
    filled = {name: column for name, column in matched.items() if column.notna().any()}
    joined = pd.concat([frame, pd.DataFrame(filled)], ignore_index=True)
    return joined.astype(dict.fromkeys(frame.select_dtypes("category"), "category"))
