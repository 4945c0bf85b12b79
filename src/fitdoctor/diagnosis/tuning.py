"""Remedies that turn one knob: simpler or more complex, more or less regularisation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fitdoctor.curves.parameter import Parameter
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.diagnosis.bench import Bench, Trial
from fitdoctor.diagnosis.result import Kind
from fitdoctor.diagnosis.search import Order, Patient, Proposal, Search, is_within_noise
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.recipes import choose_recipe
from fitdoctor.engine.sweeps.ensembles import Ensembles
from fitdoctor.engine.sweeps.least_squares import LeastSquares
from fitdoctor.engine.sweeps.neighbours import Neighbours
from fitdoctor.engine.sweeps.polynomial import Polynomial
from fitdoctor.models.code import describe_model
from fitdoctor.models.families import magnitude
from fitdoctor.models.knobs import find_knobs, with_penalty
from fitdoctor.models.preparation import input_width
from fitdoctor.problem.metrics import fit_scale

KINDS: dict[tuple[str, bool], Kind] = {
    ("complexity", False): "simpler",
    ("complexity", True): "more_complex",
    ("regularization", False): "more_regularization",
    ("regularization", True): "less_regularization",
}
NEARLY_FREE = (LeastSquares, Polynomial, Neighbours)  # a further value costs no further fit
WORTH_A_STEP = 0.005  # of the error, gained by the last step outwards


class Turning(Search):
    """One knob: a few values, then the neighbours of the best, which also extends the range."""

    def __init__(
        self,
        patient: Patient,
        given: Trial,
        base: Any,
        parameter: Parameter,
        current: Any,
        kind: str,
        *,
        shown: bool,
        whole: bool = False,
    ) -> None:
        super().__init__(patient, given)
        self.base = base
        self.parameter = parameter
        self.current = current
        self.kind = kind
        self.shown = shown
        self.short = parameter.name.rpartition("__")[2]
        self.trials = [
            Trial(f"trying {self.short}", base, given.size, setting, train_scores=shown)
            for setting in parameter.settings
        ]
        self.place = next(
            (at for at, value in enumerate(parameter.values) if _same(value, current)), None
        )
        if self.place is not None:
            self.trials[self.place] = given
        grid = Grid(base, (), self.bench.metrics, parameter.settings)
        sweep = choose_recipe(grid, self.bench.problem).sweep
        self.whole = whole or isinstance(sweep, NEARLY_FREE)
        self.has_prefixes = isinstance(sweep, Ensembles)  # smaller values cost no further fit

    def orders(self, round_: int) -> list[Order]:
        bench, others = self.bench, [trial for trial in self.trials if trial is not self.given]
        if self.whole or self.place is None:
            return [(others, self.folds)] if round_ == 0 else []
        if round_ == 0:
            # Simpler settings are the cheap ones, so that side is spanned at once.
            simpler = np.linspace(0, self.place, 6 if self.shown else 4)[int(not self.shown) : -1]
            below = range(self.place) if self.has_prefixes else simpler.astype(int)
            places = {*below, self.place + 1, self.place + 2} - {self.place}
            first = [self.trials[at] for at in sorted(places) if at < len(self.trials)]
            return [(first, self.folds if self.shown else bench.first_folds)]
        if round_ == 1 and not self.shown:
            return self.screened(others, round_, most=1)
        best = next(iter(bench.ranked(others)), self.given)
        if not (bench.error(self.given) - bench.error(best)).value > 0:
            return []
        at = self.trials.index(best)
        if self.has_prefixes and at > self.place:  # each step outwards costs more than all before
            step = bench.error(self.trials[at - 1]) - bench.error(best)
            if step.value < WORTH_A_STEP * abs(bench.error(best).value):
                return []
        return [(self.trials[max(at - 1, 0) : at + 2], self.folds)]

    def proposals(self) -> list[Proposal]:
        bench, found = self.bench, []
        flexibility = dict(zip(self.trials, self._flexibility(), strict=True))
        own = flexibility.get(self.given, self._flexibility_of_given())
        for richer in (False, True):
            side = [
                t for t in self.trials if t is not self.given and (flexibility[t] > own) == richer
            ]
            if not (ranked := bench.ranked(side)):
                continue
            # Only a setting that improves on the given one is worth simplifying further.
            close = [
                t
                for t in ranked
                if t is ranked[0] or (is_within_noise(bench, t, ranked[0]) and self._gains(t))
            ]
            trial = min(close, key=flexibility.__getitem__)
            (value,) = trial.setting.values()
            words = f"Set {self.short} to {_text(value)} (now {_text(self.current)})"
            if self.base is not self.patient.model:
                words = f"Use Ridge with alpha {_text(value)}"
            found.append(Proposal(KINDS[self.kind, richer], trial, words, ranked))
        return found

    def _gains(self, trial: Trial) -> bool:
        return (self.bench.error(self.given) - self.bench.error(trial)).estimate().low > 0

    def _flexibility(self) -> Sequence[float]:
        """Where the direction is unknown, the model that fits its rows better is the richer."""
        return self.parameter.flexibility or [self._training_score(trial) for trial in self.trials]

    def _flexibility_of_given(self) -> float:
        known = Parameter.given(self.base, self.parameter.name, [self.current], 0).flexibility
        return (
            known[0] if known and self.parameter.flexibility else self._training_score(self.given)
        )

    def _training_score(self, trial: Trial) -> float:
        scores = self.bench.scores(trial, "train")[self.folds]
        return float(np.nanmean(scores)) if np.isfinite(scores).any() else -np.inf

    def curve(self, floor: float | None) -> ValidationCurve | None:
        places = [at for at, trial in enumerate(self.trials) if trial.cells]
        parameter, known = self.parameter, self.parameter.flexibility
        if known:
            places = sorted(places, key=lambda at: magnitude(parameter.values[at]))
        values = tuple(parameter.values[at] for at in places)
        tried = Parameter(parameter.name, values, known and tuple(known[at] for at in places))
        return curve_over(
            self.bench, tried, [self.trials[at] for at in places], self.given, floor, self.folds
        )


def curve_over(
    bench: Bench,
    parameter: Parameter,
    trials: list[Trial],
    given: Trial,
    floor: float | None,
    folds: Sequence[int],
) -> ValidationCurve | None:
    train, validation = (
        np.array([bench.scores(trial, side)[folds] for trial in trials])
        for side in ("train", "validation")
    )
    if len(trials) < 2 or not np.isfinite(validation).any():
        return None
    return ValidationCurve(
        train_scores=train,
        validation_scores=validation,
        scale=fit_scale(bench.scale, validation),
        floor=floor,
        model=describe_model(given.base),
        current=trials.index(given) if given in trials else None,
        rows=given.size,
        **parameter.as_fields(),
    )


def turnings(patient: Patient, given: Trial, named: Parameter | None) -> list[Turning]:
    """A search for each knob. The first is the one that the validation curve shows."""
    model, base = patient.model, with_penalty(patient.model)
    knobs = find_knobs(base, given.size, input_width(model, patient.bench.problem.X))
    searches = []
    if named is not None:
        kind = next((knob.kind for knob in knobs if knob.name == named.name), "complexity")
        current = model.get_params().get(named.name)
        searches.append(
            Turning(patient, given, model, named, current, kind, shown=True, whole=True)
        )
    for knob in knobs:
        if len(knob.values) > 1 and (named is None or knob.name != named.name):
            parameter = Parameter(knob.name, knob.values, tuple(map(knob.flexibility, knob.values)))
            owner = base if knob.name not in model.get_params() and base is not model else model
            searches.append(
                Turning(
                    patient, given, owner, parameter, knob.current, knob.kind, shown=not searches
                )
            )
    return searches


def _same(first: Any, second: Any) -> bool:
    return bool(np.array_equal(np.asarray(first, dtype=object), np.asarray(second, dtype=object)))


def _text(value: Any) -> str:
    """A float stays one: max_features=1.0 is every column, and 1 is one."""
    return repr(float(f"{value:g}") if isinstance(value, float) else value)
