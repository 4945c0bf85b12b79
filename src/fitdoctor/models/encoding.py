"""Mixed columns with gaps to a numeric matrix."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fitdoctor.arrays import as_pandas
from fitdoctor.models.levels import Codes, Indicators, Levels, TargetMeans
from fitdoctor.models.roles import stored_role
from fitdoctor.models.scaling import Floats, TableStep, table_input
from fitdoctor.models.words import Words

Columns = dict[Hashable, "pd.Series[Any]"]


class TableEncoder(TransformerMixin, TableStep):  # type: ignore[misc]
    """Numbers with gaps filled, indicators for categories, calendar parts for dates.

    Columns named in `many` also get cross-fitted target means, those in `texts` get word weights
    and a cross-fitted guess, and those in `drop` are ignored. Those in `mixed` are categories even
    on rows where they hold only numbers. `dates` gives the format of dates held as text. The
    others' roles follow from their types.
    With `compact`, every category gets target means instead of indicators.

    It is fitted anew on every subset, where a ColumnTransformer would take longer than the model.
    """

    def __init__(
        self,
        drop: Sequence[Hashable] = (),
        many: Sequence[Hashable] = (),
        texts: Sequence[Hashable] = (),
        classify: bool = False,
        compact: bool = False,
        mixed: Sequence[Hashable] = (),
        dates: dict[Hashable, str] | None = None,
    ) -> None:
        self.drop = drop
        self.many = many
        self.texts = texts
        self.classify = classify
        self.compact = compact
        self.mixed = mixed
        self.dates = dates

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Floats:
        frame = as_pandas(table_input(self, X, reset=True))
        self.columns_ = list(frame)
        columns = {name: column for name, column in frame.items() if name not in self.drop}
        given = dict.fromkeys(self.mixed, "category") | dict.fromkeys(self.texts, "text")
        given |= dict.fromkeys(self.dates or (), "date")
        self.roles_ = {name: given.get(name) or stored_role(one) for name, one in columns.items()}
        numbers = self._numbers(columns)
        self.numbers_, values = list(numbers), np.array(list(numbers.values()))
        self.medians_ = _medians(values)
        self.gapped_ = np.flatnonzero(np.isnan(values).any(axis=-1)).tolist()
        self.words_ = {name: Words() for name in self._of("text")}
        words = [
            one.fit(_texts(columns[name]), y, classify=self.classify)
            for name, one in self.words_.items()
        ]
        self.levels_, codes = {}, {}
        for name in self._of("category"):
            read = Levels.read(columns[name])
            self.levels_[name] = Levels(*read)
            codes[name] = self.levels_[name].encode(*read)
        self.indicators_ = {
            name: Indicators(self.levels_[name], codes[name]) for name in codes if not self.compact
        }
        return self._joined(values, codes, [*self._fit_means(codes, y), *words])

    def transform(self, X: Any) -> Floats:
        """A frame's columns are looked up by name, so it may have others besides."""
        check_is_fitted(self)
        frame = as_pandas(table_input(self, X, reset=False))
        columns = {name: frame[name] for name in self.roles_}
        codes = {
            name: levels.encode(*Levels.read(columns[name]))
            for name, levels in self.levels_.items()
        }
        means = [table[codes[name]] for name, table in self.means_.items()]
        words = [one.transform(_texts(columns[name])) for name, one in self.words_.items()]
        return self._joined(np.array(list(self._numbers(columns).values())), codes, means + words)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        given = self.columns_ if input_features is None else input_features
        labels = dict(zip(self.columns_, map(_label, given), strict=True))
        names = [labels[name] + part for name, part in self.numbers_]
        names += [f"{names[at]} (is a gap)" for at in self.gapped_]
        for name, indicators in self.indicators_.items():
            names += [f"{labels[name]} = {level or '(gap)'}" for level in indicators.names]
        names += [labels[name] for name, table in self.means_.items() for _ in table.T]
        for name, words in self.words_.items():
            names += words.names(labels[name])
        return np.array(names, dtype=object)

    def sources(self) -> list[Hashable]:
        """The input column behind each column of the output."""
        found = [name for name, _ in self.numbers_]
        found += [found[at] for at in self.gapped_]
        found += [name for name, indicators in self.indicators_.items() for _ in indicators.names]
        found += [name for name, table in self.means_.items() for _ in table.T]
        return found + [name for name, words in self.words_.items() for _ in words.names("")]

    def _of(self, role: str) -> list[Hashable]:
        return [name for name, own in self.roles_.items() if own == role]

    def _numbers(self, columns: Columns) -> dict[tuple[Hashable, str], Floats]:
        """By the column, and the part of it."""
        numbers = {}
        for name, role in self.roles_.items():
            column = columns[name]
            if role == "number":
                column = column.dt.total_seconds() if column.dtype.kind == "m" else column
                values = column.to_numpy(dtype=np.float64, na_value=np.nan)
                numbers[name, ""] = np.where(np.isinf(values), np.nan, values)
            elif role == "date":
                if written := (self.dates or {}).get(name):
                    texts = column.astype("string")
                    column = pd.to_datetime(texts, format=written, errors="coerce", utc=True)
                numbers |= {(name, f" ({part})"): one for part, one in _calendar(column).items()}
        return numbers

    def _fit_means(self, codes: dict[Hashable, Codes], y: Any) -> list[Floats]:
        few = [name for name in codes if self.compact and name not in self.many]
        many = [name for name in self.many if name in codes]
        self.means_: dict[Hashable, Floats] = {}
        if not few and not many:
            return []
        means, values = TargetMeans(y, classify=self.classify), []
        for name in few + many:
            self.means_[name], own = means.fit(codes[name], cross_fit=name in many)
            values.append(own)
        return values

    def _joined(self, values: Floats, codes: dict[Hashable, Codes], others: list[Floats]) -> Floats:
        """`values` are the numbers, [column, row]."""
        gaps = np.isnan(values)
        numbers = [np.where(gaps, self.medians_, values).T, gaps[self.gapped_].T]
        parts = [
            *(numbers if self.numbers_ else []),
            *(indicators(codes[name]) for name, indicators in self.indicators_.items()),
            *others,
        ]
        return np.concatenate(parts, axis=1, dtype=np.float64)


def _label(name: Hashable) -> str:
    return f"x{name}" if isinstance(name, int) else str(name)


def _texts(column: "pd.Series[Any]") -> NDArray[Any]:
    return column.astype("string").to_numpy(dtype=object, na_value="")


def _medians(values: Floats) -> Floats:
    """[column, 1], and 0 for a column of gaps. Sorting is far quicker than `nanmedian`."""
    if not values.size:
        return values
    known = (~np.isnan(values)).sum(axis=1, keepdims=True)
    middle = np.take_along_axis(np.sort(values), np.hstack([known - 1, known]) // 2, axis=1)
    return np.asarray(np.nan_to_num(middle.mean(axis=1, keepdims=True)))


def _calendar(column: "pd.Series[Any]") -> dict[str, NDArray[Any]]:
    column = column.dt.to_timestamp() if isinstance(column.dtype, pd.PeriodDtype) else column
    dates = pd.to_datetime(column).dt.tz_localize(None)
    season = 2 * np.pi * dates.dt.day_of_year / 365.25
    parts = {
        "days": (dates - pd.Timestamp("2000-01-01")) / pd.Timedelta(days=1),
        "season sine": np.sin(season),
        "season cosine": np.cos(season),
        "weekday": dates.dt.day_of_week,
        "weekend": dates.dt.day_of_week // 5,
        "hour": dates.dt.hour,
    }
    return {name: np.asarray(part, dtype=np.float64) for name, part in parts.items()}
