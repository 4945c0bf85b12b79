"""Learn how far the forecast for more rows should follow each other opinion.

    python -m training.more_rows TABLES WORK [--count 200]

It prints the constants of `fitdoctor/diagnosis/more_rows.py`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize, minimize_scalar

from fitdoctor.diagnosis.gains import Gains
from fitdoctor.diagnosis.more_rows import MORE_ROWS
from fitdoctor.diagnosis.opinions import departures, improved_fall
from fitdoctor.stats.estimate import MATERIAL, Z90
from training.diagnoses import Followed, followed


def lesson(one: Followed) -> dict:
    gains, rows = Gains(one.evidence), one.evidence.rows

    def fall(errors) -> float:
        return np.nan if errors is None else -np.diff(np.log(errors[1:] - gains.floor))[0]

    return {
        "table": one.table,
        "forecast": gains.fall(rows, MORE_ROWS * rows),
        "fall": fall(one.given),
        "improved fall": fall(one.improved),
        "pace": improved_fall(gains, rows, MORE_ROWS * rows),
        **departures(gains, rows, MORE_ROWS * rows),
    }


def misfit(misses, forecasts) -> float:
    """Nearly absolute, and on the scale of the forecast, so that no exploding fit decides."""
    return np.sqrt(0.1 + (misses / (MATERIAL + np.abs(forecasts) / 2)) ** 2).sum()


def weights(lessons: pd.DataFrame) -> pd.Series:
    moves, left = lessons.iloc[:, 5:], lessons["fall"] - lessons["forecast"]
    best = minimize(
        lambda w: misfit(left - moves @ w, lessons["forecast"]) + ((w - 0.5) ** 2).sum(),
        np.full(moves.shape[1], 0.5),
    )
    return pd.Series(best.x, moves.columns)


def report(found: list[Followed]) -> None:
    lessons = pd.DataFrame(lesson(one) for one in found if one.evidence.curve.forecast)
    lessons = lessons.dropna(subset="fall")
    print(f"{len(lessons)} diagnoses. WEIGHTS:", weights(lessons).round(2).to_dict())
    moved = pd.concat(
        own["forecast"] + own.iloc[:, 5:] @ weights(lessons[lessons["table"] != table])
        for table, own in lessons.groupby("table")
    ).sort_index()
    truth = -np.expm1(-lessons["fall"])
    for name, said in (("The curve alone", lessons["forecast"]), ("With opinions", moved)):
        said = -np.expm1(-said)
        miss, wrong = (
            (said - truth).abs().mean(),
            ((said >= MATERIAL) != (truth >= MATERIAL)).mean(),
        )
        print(f"{name}: mean miss {miss:.3f}, wrong calls {wrong:.3f}")
    pace, fall = lessons[["pace", "improved fall"]].dropna().to_numpy().T
    factor = minimize_scalar(lambda by: misfit(fall - by * pace, pace)).x
    doubt = np.quantile(np.abs(fall - factor * pace) / (factor * pace + MATERIAL), 0.9) / Z90
    print(f"{len(pace)} improved models. IMPROVED_PACE {factor:.2f}, IMPROVED_DOUBT {doubt:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    report(list(followed(arguments.tables, arguments.work, arguments.count)))


if __name__ == "__main__":
    main()
