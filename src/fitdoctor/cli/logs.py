"""A learning curve from a table of logged errors."""

from collections.abc import Sequence
from math import inf

import pandas as pd

from fitdoctor.curves.forecast import Forecast, forecast
from fitdoctor.errors import InputError
from fitdoctor.tables import find_column

SIZE_WORDS = ("size", "rows", "samples", "examples")
ERROR_WORDS = ("val", "test", "dev", "error", "loss")
SCORE_WORDS = ("acc", "auc", "f1", "r2", "score")
LOSS_WORDS = ("err", "loss", "brier")


def forecast_log(
    log: pd.DataFrame,
    size: str | None,
    error: str | None,
    score: str | None,
    train: str | None,
    bounds: tuple[float, float],
) -> Forecast:
    """A row per run; rows of one size are its repeats. With `score`, `train` is a score too."""
    if error and score:
        raise InputError("Give --error or --score, not both.")
    names = list(log.columns)
    size = _column(names, size, "--size", SIZE_WORDS, also="n")
    names.remove(size)
    alike = [name for name in names if not _is_score(name)]
    trained = [name for name in alike if "train" in name.lower()]
    if train is not None:
        train = find_column(names, train)
    elif not (error or score) and len(trained) == 1:
        train = trained[0]
    if error or score:
        error = find_column(names, error or score or "")
    elif len(alike) > len(trained) or len(alike) == len(names):
        error = _column(
            [name for name in alike if name not in trained], None, "--error", ERROR_WORDS
        )
    if error is None or (_is_score(error) and not score):
        raise InputError(
            "The log seems to hold scores, where higher is better. Name one with --score."
        )
    for name in filter(None, (size, error, train)):
        if log[name].dtype.kind not in "iuf":
            raise InputError(f"The column {name!r} must hold numbers.")
    log = log.dropna(subset=[size])
    wide = log.set_index([log[size], log.groupby(size).cumcount()])
    errors, train_errors = (
        None if name is None else wide[name].unstack() for name in (error, train)
    )
    assert errors is not None
    if score:
        perfect = 100 if errors.max(axis=None) > 1 else 1  # type: ignore[operator]
        errors, error = perfect - errors, f"{perfect} - {error}"
        train_errors = None if train_errors is None else perfect - train_errors
    return forecast(errors.index, train_errors, errors, bounds=bounds, label=error)


def _is_score(name: str) -> bool:
    words = name.lower()
    return any(word in words for word in SCORE_WORDS) and not any(
        word in words for word in LOSS_WORDS
    )


def _column(
    names: list[str], given: str | None, flag: str, words: Sequence[str], also: str = ""
) -> str:
    if given is not None:
        return find_column(names, given)
    for word in words:
        if len(matches := [n for n in names if word in n.lower() or n.lower() == also]) == 1:
            return matches[0]
    if len(names) == 1:
        return names[0]
    raise InputError(f"Name the column with {flag}. The file has {', '.join(map(repr, names))}.")


def answers(ahead: Forecast, rows: Sequence[int], goal: float | None) -> list[str]:
    said = [
        f"At {count:,} rows: {ahead.at(count)}, a gain of {ahead.gain(count)}." for count in rows
    ]
    if goal is not None and (needed := ahead.rows_for(goal)) is None:
        said.append(f"An error of {goal:g} is not reachable with this model.")
    elif goal is not None and needed is not None:
        most = "perhaps never" if needed.high == inf else f"{needed.high:,.0f}"
        far = (
            " That is beyond where forecasts were validated."
            if needed.value > ahead.validated_rows
            else ""
        )
        said.append(
            f"An error of {goal:g} takes about {needed.value:,.0f} rows "
            f"({needed.low:,.0f} to {most}).{far}"
        )
    return said
