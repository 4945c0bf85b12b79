"""Why a segment is bad: a stronger model does better there, or more rows would, or neither."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitdoctor.arrays import Floats, Index, thin
from fitdoctor.decomposition.parts import Loss
from fitdoctor.errormap.result import Cause
from fitdoctor.models.encoding import TableEncoder
from fitdoctor.models.gaussian import GaussianClassifier, GaussianRegressor
from fitdoctor.stats.estimate import Estimate
from fitdoctor.stats.jackknife import interval, luck

MORE_ROWS = 4  # times the segment's rows
SPECIALIST_ROWS, FOLDS = 400, 4
MOST_NAMED = 3
MOSTLY = 0.5  # of a segment's excess loss
FALLS = 0.15  # of a segment's loss, with `MORE_ROWS` times the rows
SLOWING = 0.8  # a curve's next stretch falls by this much of its last, on log axes


@dataclass(frozen=True)
class Losses:
    """Jackknives of mean squared distances, inside a segment."""

    given: Floats
    elsewhere: Floats  # of the given model, outside it
    stronger: Floats
    slope: Floats  # of the given model's log loss, per factor of e in fewer rows


def cause_of(losses: Losses) -> Cause:
    mended = (losses.given - losses.stronger) / np.abs(losses.given - losses.elsewhere)
    by_model, by_rows = interval(mended), gain_from(losses.slope, MORE_ROWS)
    if by_model.value >= MOSTLY and by_model.low > 0:
        return "missed_pattern"
    if by_rows.value >= FALLS and by_rows.low > 0:
        return "few_rows"
    return "noise" if by_model.high < 1.5 * MOSTLY and by_rows.high < 3 * FALLS else "unclear"


def gain_from(slope: Floats, times: float) -> Estimate:
    """The share of the loss that this many times the rows would remove."""
    gains = 1 - times ** (-SLOWING * np.r_[slope[0], slope[0] + luck(slope)].clip(-1, 1))
    return Estimate.of_draws(gains[0], gains[1:])


def specialist(
    frame: pd.DataFrame, given: Floats, truth: Floats, blocks: Index, loss: Loss
) -> tuple[Index, Floats, list[int]]:
    """A Gaussian process on a segment alone, which also sees the given model's predictions.

    Returns the rows that it predicted, those predictions, and the columns that it leans on.
    """
    rows = thin(np.arange(len(frame)), SPECIALIST_ROWS)
    frame, given, truth = frame.iloc[rows], given[rows], truth[rows]
    fold = np.unique(blocks[rows], return_inverse=True)[1] % FOLDS
    encoder = TableEncoder()
    own = encoder.fit_transform(frame, np.zeros(len(frame)))
    X, predicted, scales = np.column_stack([own, given]), given.copy(), np.zeros(own.shape[1])
    y = truth.argmax(axis=1) if loss.classes else truth[:, 0]
    for held in (fold == one for one in range(FOLDS)):
        if not held.any() or len(np.unique(y[~held])) < 2:
            continue
        model = (GaussianClassifier if loss.classes else GaussianRegressor)().fit(
            X[~held], y[~held]
        )
        if loss.classes:
            predicted[held] = model.predict_proba(X[held]) @ np.eye(loss.classes)[model.classes_]
        else:
            predicted[held, 0] = model.predict(X[held])
        scales += model.scales_[: len(scales)] * own.std(axis=0).astype(bool)
    weight = pd.Series(scales).groupby(frame.columns.get_indexer(pd.Index(encoder.sources()))).max()
    used = weight.nlargest(MOST_NAMED)
    return rows, predicted, used.index[used > used.max() / 2].tolist()
