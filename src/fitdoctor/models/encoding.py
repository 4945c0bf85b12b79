"""Mixed columns with gaps to a numeric matrix."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.validation import check_is_fitted

from fitdoctor.models.frames import as_pandas
from fitdoctor.models.means import TargetMeans
from fitdoctor.models.words import WordWeights

Role = Literal["number", "category", "many-valued", "date", "text"]

MOST_LEVELS = 30  # indicator columns for one category; rarer levels share the last
FREE_TEXT_WORDS = 4


def find_roles(X: Any) -> dict[Hashable, Role]:
    """Each column's role. Decide it once: a role that followed the row count would bend curves."""
    return {name: _role(column) for name, column in as_pandas(X).items()}


def _stored_role(column: "pd.Series[Any]") -> Role:
    if pd.api.types.is_numeric_dtype(column) or column.dtype.kind == "m":
        return "number"
    kind = pd.api.types.infer_dtype(column)
    if kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        return "number"
    return "date" if kind in ("datetime64", "datetime", "date") else "category"


def is_free_text(column: "pd.Series[Any]") -> bool:
    return bool(column.head(1000).astype(str).str.count(r"\S+").mean() >= FREE_TEXT_WORDS)


def _role(column: "pd.Series[Any]") -> Role:
    if (role := _stored_role(column)) != "category":
        return role
    levels = pd.Series(column.dropna().astype(str).unique())
    if len(levels) <= MOST_LEVELS:
        return "category"
    return "text" if is_free_text(levels) and column.dtype != "category" else "many-valued"


class TableEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Numbers with gaps filled, indicators for categories, calendar parts for dates.

    Columns named in `many` also get cross-fitted target means, those in `texts` get TF-IDF
    weights, and those in `drop` are ignored. The others' roles follow from their types.
    With `compact`, every category gets target means instead of indicators.
    """

    def __init__(
        self,
        drop: Sequence[Hashable] = (),
        many: Sequence[Hashable] = (),
        texts: Sequence[Hashable] = (),
        classify: bool = False,
        compact: bool = False,
    ) -> None:
        self.drop = drop
        self.many = many
        self.texts = texts
        self.classify = classify
        self.compact = compact

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> NDArray[np.float64]:
        frame = as_pandas(X)
        self.roles_ = {
            name: "text" if name in self.texts else _stored_role(column)
            for name, column in frame.items()
            if name not in self.drop
        }
        plain = self._plain(frame)
        place = {name: at for at, name in enumerate(plain)}
        words = [place[name] for name, role in self.roles_.items() if role == "category"]
        texts = [place[name] for name, role in self.roles_.items() if role == "text"]
        numbers = sorted(set(place.values()) - {*words, *texts})
        many = [place[name] for name in self.many if name in place]
        few = [at for at in words if at not in many]
        indicators = OneHotEncoder(
            handle_unknown="infrequent_if_exist", max_categories=MOST_LEVELS, sparse_output=False
        )
        gaps = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        self.names_ = [f"x{name}" if isinstance(name, int) else str(name) for name in plain]
        self.columns_ = ColumnTransformer(
            [
                ("numbers", gaps, numbers),
                ("levels", indicators, [] if self.compact else words),
                ("few", TargetMeans(self.classify, cross_fit=False), few if self.compact else []),
                ("many", TargetMeans(self.classify, cross_fit=True), many),
                *((f"words{text}", WordWeights(), text) for text in texts),
            ]
        ).set_output(transform="default")
        return np.asarray(self.columns_.fit_transform(_side_by_side(plain), y), dtype=np.float64)

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        encoded = self.columns_.transform(_side_by_side(self._plain(as_pandas(X))))
        return np.asarray(encoded, dtype=np.float64)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        names: list[str] = []
        for _, encoder, columns in self.columns_.transformers_:
            if sources := [self.names_[place] for place in np.atleast_1d(columns)]:
                names.extend(encoder.get_feature_names_out(sources))
        return np.array(names, dtype=object)

    def _plain(self, frame: pd.DataFrame) -> dict[Hashable, NDArray[Any]]:
        """Every used column as floats or as strings."""
        plain: dict[Hashable, NDArray[Any]] = {}
        for name, role in self.roles_.items():
            column = frame[name]
            if role == "number":
                column = column.dt.total_seconds() if column.dtype.kind == "m" else column
                values = column.to_numpy(dtype=np.float64, na_value=np.nan)
                plain[name] = np.where(np.isinf(values), np.nan, values)
            elif role == "date":
                plain |= {f"{name} ({part})": values for part, values in _calendar(column).items()}
            else:
                plain[name] = column.astype("str").to_numpy(dtype=object, na_value="")
        return plain


def _side_by_side(plain: dict[Hashable, NDArray[Any]]) -> NDArray[Any]:
    return np.column_stack(list(plain.values()))


def _calendar(column: "pd.Series[Any]") -> dict[str, NDArray[Any]]:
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
