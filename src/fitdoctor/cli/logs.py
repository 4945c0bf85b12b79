"""A learning curve from a table of logged errors."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import inf

import pandas as pd

from fitdoctor.errors import InputError
from fitdoctor.forecasting.result import Forecast, forecast
from fitdoctor.tables import find_column

SIZE_WORDS = ("size", "rows", "samples", "examples")
ERROR_WORDS = ("val", "test", "dev", "error", "loss")
SCORE_WORDS = ("acc", "auc", "f1", "r2", "score")
LOSS_WORDS = ("err", "loss", "brier")
STEP_WORDS = ("epoch", "step", "iter", "iteration", "round", "batch", "update", "seen")
HOLDS_SCORES = "The log seems to hold scores, where higher is better. Name one with --score."


@dataclass(frozen=True)
class LoggedCurve:
    errors: pd.DataFrame  # [size, repeat]
    train_errors: pd.DataFrame | None
    label: str
    perfect: float | None = None  # the best score, where the log holds scores

    def forecast(self, bounds: tuple[float, float]) -> Forecast:
        sizes = self.errors.index
        return forecast(sizes, self.train_errors, self.errors, bounds=bounds, label=self.label)


def read_log(
    log: pd.DataFrame, size: str | None, error: str | None, score: str | None, train: str | None
) -> LoggedCurve:
    """A row per run; rows of one size are its repeats. With `score`, `train` is a score too."""
    if error and score:
        raise InputError("Give --error or --score, not both.")
    names = list(log.columns)
    if steps := _steps(log, size):
        raise InputError(
            f"The column {steps!r} counts steps of training, and these are not rows: it cannot "
            f"show what more data would bring.{_best_step(log, steps, error, score)} For a "
            "forecast, train on several numbers of rows, and log each in a column named 'rows'."
        )
    size = _column(names, size, "--size", SIZE_WORDS, also="n")
    names.remove(size)
    train = train and find_column(names, train)
    if named := error or score:
        measured = find_column(names, named)
    else:
        measured, train = _guess_errors(names, train)
    if _is_score(measured) and not score:
        raise InputError(HOLDS_SCORES)
    for name in filter(None, (size, measured, train)):
        if log[name].dtype.kind not in "iuf":
            raise InputError(f"The column {name!r} must hold numbers.")
    log = log.dropna(subset=[size])
    wide = log.set_index([log[size], log.groupby(size).cumcount()])
    values, trained = wide[measured].unstack(), wide[train].unstack() if train else None
    if not score:
        return LoggedCurve(values, trained, measured)
    perfect = 100 if log[measured].max() > 1 else 1
    train_errors = None if trained is None else perfect - trained
    return LoggedCurve(perfect - values, train_errors, f"{perfect} - {measured}", perfect)


def _steps(log: pd.DataFrame, size: str | None) -> str | None:
    """The column of epochs or steps, if the log runs along that and not along training sizes."""
    names = [find_column(list(log.columns), size)] if size else list(log.columns)
    names = [name for name in names if log[name].nunique() > 1]
    words = {name: re.findall("[a-z]+|[A-Z][a-z]+|[A-Z]+", name) for name in names}
    # By the last word, since "epoch_loss" is a loss.
    last = {name: "".join(words[name][-1:]).lower().removesuffix("s") for name in names}
    steps = [name for word in STEP_WORDS for name in names if last[name] == word]
    others = [name.lower() for name in names if name not in steps]
    has_sizes = any(name == "n" or any(word in name for word in SIZE_WORDS) for name in others)
    return steps[0] if steps and not has_sizes else None


def _best_step(log: pd.DataFrame, steps: str, error: str | None, score: str | None) -> str:
    names = [name for name in log.select_dtypes("number").columns if name != steps]
    held_out = [name for name in names if re.search("val|test|dev", name.lower())] or names
    likely = [name for name in held_out if not _is_score(name)] or held_out
    with suppress(InputError):
        named = error or score
        measured = _column(names if named else likely, named, "", (*LOSS_WORDS, *SCORE_WORDS))
        if means := log.groupby(steps)[measured].mean().dropna().to_dict():
            best = (max if score or _is_score(measured) else min)(means, key=means.__getitem__)
            at = f"{best:.10g}" if isinstance(best, float) else best
            return f" The best is {steps} {at}, where {measured} is {means[best]:.4g}."
    return " To see the best one, name a column with --error or --score."


def _guess_errors(names: list[str], train: str | None) -> tuple[str, str | None]:
    """The columns of validation errors and of training errors."""
    errors = [name for name in names if not _is_score(name)]
    trained = [name for name in errors if "train" in name.lower()]
    others = [name for name in errors if name not in trained]
    if not others and errors != names:
        raise InputError(HOLDS_SCORES)
    guess = trained[0] if len(trained) == 1 else None
    return _column(others, None, "--error", ERROR_WORDS), train or guess


def goal_of(curve: LoggedCurve, error: float | None, score: float | None) -> float | None:
    if score is None:
        return error
    if error is not None or curve.perfect is None:
        raise InputError("--target-score goes with --score, and instead of --target-error.")
    if score > curve.perfect:
        raise InputError(
            f"--target-score is {score:g}, but the log's scores end at {curve.perfect}."
        )
    return curve.perfect - score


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
    return said if goal is None else [*said, f"An error of {goal:g} {_way_to(ahead, goal)}"]


def _way_to(ahead: Forecast, goal: float) -> str:
    if (needed := ahead.rows_for(goal)) is None:
        with_luck = ahead.band(ahead.validated_rows)[1] <= goal
        return "is " + "probably " * bool(with_luck) + "not reachable with this model."
    if needed.value < ahead.sizes[0]:
        return (
            f"is reached even with {ahead.sizes[0]:,.0f} rows, the fewest in the log. "
            "If you meant a score, use --target-score."
        )
    most = "perhaps never" if needed.high == inf else f"{needed.high:,.0f}"
    far = " That is beyond where forecasts were validated." * (needed.value > ahead.validated_rows)
    return f"takes about {needed.value:,.0f} rows ({needed.low:,.0f} to {most}).{far}"
