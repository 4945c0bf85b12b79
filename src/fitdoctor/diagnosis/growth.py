"""A model's learning curve on the bench, and what follows from it."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fitdoctor.curves import record
from fitdoctor.curves.curve import typical
from fitdoctor.curves.decomposition import Loss, Spread
from fitdoctor.curves.forecasting import BeyondValidated
from fitdoctor.curves.learning import LearningCurve
from fitdoctor.curves.spread import gather
from fitdoctor.diagnosis.bench import Bench, Trial
from fitdoctor.errors import InputError
from fitdoctor.models.code import describe_model
from fitdoctor.models.settings import is_slow, least_rows
from fitdoctor.problem.estimate import MATERIAL, Estimate
from fitdoctor.problem.metrics import fit_scale, intrinsic_error
from fitdoctor.problem.sizes import geometric_sizes

QUICK_ROWS = 20_000  # up to here, all sizes are run at once
MOST_ROWS = 250_000  # or a quarter of the rows; the forecast does the rest
FLAT = 0.003  # the gain from a doubling, as a share of the error


@dataclass
class Growth:
    bench: Bench
    trials: list[Trial]  # of one model, at rising sizes
    noise: float | None = None

    @classmethod
    def of_given(cls, bench: Bench, model: Any, noise: float | None) -> "Growth":
        trials = [
            Trial("learning curve", model, size, train_scores=True, keep=True)
            for size in _sizes(bench, model)
        ]
        trials[0].essential = True
        reached = [trial for trial in trials if trial.size <= QUICK_ROWS] or trials[:1]
        folds = bench.first_repeat if is_slow(model) else range(len(bench.folds))
        bench.run(
            "Learning curve",
            (reached, folds),
            (reached[-1:], bench.every_fold[len(folds) :]),
            share=0.45,
        )
        for trial in trials[len(reached) :]:
            if not reached[-1].cells or _is_flat(bench, reached):
                break
            bench.run("Learning curve", ([trial], bench.every_fold), share=0.25)
            reached.append(trial)
        reached = [trial for trial in reached if trial.cells]
        while len(reached) > 1 and not bench.error(reached[-1]).known.any():
            reached.pop()
        growth = cls(bench, reached, noise)
        if not bench.error(growth.top).known.any():
            record.require_some(bench.results[0])
            raise InputError(
                f"The {bench.scale.label} is undefined on every fold. Choose another metric."
            )
        return growth

    @classmethod
    def of_improved(cls, bench: Bench, top: Trial) -> "Growth":
        """Few sizes, since it serves one forecast."""
        model, label = top.estimator, f"{top.label}, fewer rows"
        smallest = _smallest(bench, model)
        sizes = sorted(
            {min(max(top.size // part, smallest), top.size) for part in (8, 4, 2)} - {top.size}
        )
        trials = [Trial(label, model, size, keep=size == sizes[-1]) for size in sizes]
        bench.run("Learning curve of the best", (trials, bench.first_repeat), share=0.35)
        return cls(bench, [trial for trial in (*trials, top) if trial.cells])

    @property
    def top(self) -> Trial:
        return self.trials[-1]

    def ends_far_from(self, rows: int) -> bool:
        """Whether time ran out so early that `rows` lies beyond what a forecast can vouch for."""
        forecast = self.curve.forecast
        beyond = forecast is None or rows > forecast.validated_rows
        return beyond and not _is_flat(self.bench, self.trials)

    @cached_property
    def better_history(self) -> Trial | None:
        """In a time series that drifts, the shorter history that clearly beats the longest."""
        bench = self.bench
        if bench.problem.time is None:
            return None
        top, best = bench.error(self.top), next(iter(bench.ranked(self.trials)), self.top)
        gain = top - bench.error(best)
        material = gain.value >= MATERIAL * abs(top.value) and gain.estimate().low > 0
        return best if material and (gain.folds[gain.known] > 0).mean() > 0.7 else None

    def at_most(self, size: float) -> Trial | None:
        return next((trial for trial in reversed(self.trials) if trial.size <= size + 1), None)

    @cached_property
    def curve(self) -> LearningCurve:
        bench, top = self.bench, self.top
        folds = sorted(set.union(*(set(trial.cells) for trial in self.trials[:-1] or [top])))
        train, validation = (
            np.array([bench.scores(trial, side)[folds] for trial in self.trials])
            for side in ("train", "validation")
        )
        return LearningCurve(
            sizes=np.array([trial.size for trial in self.trials]),
            train_scores=train,
            validation_scores=validation,
            scale=fit_scale(bench.metrics[0].scale, validation),
            floor=intrinsic_error(self.noise, bench.metrics[0], bench.problem),
            model=describe_model(top.base),
        )

    def familiar(self) -> dict[str, float]:
        """The further metrics at the top size, as people quote them."""
        quoted = {}
        for at, metric in enumerate(self.bench.metrics[1:], start=1):
            scale = metric.scale
            error = typical(scale.error(self.bench.scores(self.top, metric=at)))
            quoted[scale.familiar] = float(scale.quoted(scale.perfect - error))
        return quoted

    def gain(self, rows: float, start: float) -> Estimate | None:
        forecast = self.curve.forecast
        with warnings.catch_warnings(action="ignore", category=BeyondValidated):
            return None if forecast is None else forecast.gain(rows, start=start)

    def share(self, rows: float, start: float) -> Estimate | None:
        """The gain as a share of the smoothed curve, which differs where folds explode."""
        forecast, gain = self.curve.forecast, self.gain(rows, start)
        if forecast is None or gain is None:
            return None
        share = gain.times(1 / (abs(float(forecast.band(start)[0])) or np.inf))
        # The forecast takes rows to be alike, so it would read such a rise as a passing peak.
        return share.clip(-np.inf, 0.0) if self.better_history else share

    def partners(self, count: int) -> list[tuple[Trial, Trial]]:
        """Pairs of trials on rows apart, at half and a quarter of the top size."""

        def on(sample: int, trial: Trial) -> Trial:
            if sample == 0 and not self.bench.folds.latest_last:
                return trial
            return trial.again(
                sample=sample, train_scores=False, label=f"{trial.label}, other rows"
            )

        smaller = [self.at_most(self.top.size / 2**power) for power in range(1, count + 1)]
        return [(on(0, one), on(1, one)) for one in dict.fromkeys(smaller) if one and one.keep]

    def spread(self, loss: Loss, partners: list[tuple[Trial, Trial]]) -> Spread | None:
        pairs = [(first.fits(loss), second.fits(loss)) for first, second in partners]
        return gather(self.bench.problem, loss, self.top.fits(loss), pairs)


def _sizes(bench: Bench, model: Any) -> list[int]:
    """Halvings of the largest, which the decomposition reuses; on small tables, steps between."""
    folds = bench.folds
    largest = min(folds.largest, max(MOST_ROWS, len(bench.problem.rows) // 4))
    powers = [0, 0.5, 1, 1.5, 2, 3, 4, 5] if largest <= QUICK_ROWS else list(range(9))
    if largest > QUICK_ROWS and bench.engine.budget < np.inf:  # reach counts for more than detail
        powers = [0, 1, 2, 3, 5, 7, 9]
    smallest = _smallest(bench, model)
    sizes = [int(largest / 2**power) for power in powers]
    if len(sizes := [size for size in sizes if size >= smallest]) < 4:
        sizes = np.geomspace(smallest, largest, 4).round().astype(int).tolist()
    return sorted(set(sizes))


def _smallest(bench: Bench, model: Any) -> int:
    return int(
        geometric_sizes(bench.problem, bench.folds, 2, span=2**9, least=least_rows(model))[0]
    )


def _is_flat(bench: Bench, trials: list[Trial]) -> bool:
    errors = np.array([bench.error(trial).value for trial in trials[-3:]])
    return len(errors) == 3 and bool((np.abs(np.diff(errors)) <= FLAT * abs(errors[-1])).all())
