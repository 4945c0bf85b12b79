"""`diagnose`: from a model and a table to a verdict, ranked remedies and an honest test error."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from fitdoctor.curves import record
from fitdoctor.curves.audit import Audit
from fitdoctor.curves.checkup import Checkup
from fitdoctor.curves.choice import preparation_for, resolve_model
from fitdoctor.curves.compatibility import as_seed
from fitdoctor.curves.curve import typical
from fitdoctor.curves.measured import Measured
from fitdoctor.curves.parameter import choose_parameter
from fitdoctor.diagnosis.advising import advise
from fitdoctor.diagnosis.assumed import describe_data, describe_folds
from fitdoctor.diagnosis.bench import Bench
from fitdoctor.diagnosis.candidates import check_candidates
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.holdout import append_test_table, expected_seconds, score_once, set_aside
from fitdoctor.diagnosis.parts import decomposition_of
from fitdoctor.diagnosis.result import Diagnosis
from fitdoctor.diagnosis.search import Patient
from fitdoctor.diagnosis.slider import SurfaceSource
from fitdoctor.diagnosis.trying import try_remedies
from fitdoctor.engine.runner import Engine
from fitdoctor.models.code import describe_model
from fitdoctor.problem.data import Problem
from fitdoctor.problem.estimate import Estimate
from fitdoctor.problem.finding import Finding
from fitdoctor.problem.metrics import check_noise, resolve_metrics, with_familiar
from fitdoctor.problem.splits import Folds, in_unrelated_orders, is_fold_count, make_folds

FOLDS = 4
REPEATS = 3
FEW_ROWS = 3000  # up to here, folds are repeated
MANY_ROWS = 60_000  # from here on, two of the folds are precise enough
MOST_VALIDATION_ROWS = 25_000
VALIDATED_PER_SECOND = 200  # of a time budget


def diagnose(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    param_name: str | None = None,
    param_range: Any = None,
    candidates: Any = None,
    noise: float | None = None,
    test_size: float = 0.2,
    test: Any = None,
    time_budget: float | None = None,
    cache: str | os.PathLike[str] | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Diagnosis:
    """Find out why a model underperforms, and what each remedy would gain.

    The test rows are set aside first: a share `test_size`, or `test`, which is `(X_test, y_test)`
    or places of rows in X. On the rest, every remedy that can be tried is tried on the same
    folds, and the gain from more rows is forecast. The best recommended model is then scored
    once on the test rows. `candidates` is a frame of further columns to try.

    >>> from fitdoctor import PolynomialRegressor, datasets
    >>> diagnose(PolynomialRegressor(1), *datasets.HOUSES.sample(200)).verdict
    'high_bias'
    """
    check_noise(noise)
    own_table = isinstance(test, tuple) and len(test) in (2, 3) and not np.isscalar(test[0])
    if own_table:
        X, y, test, per_row = append_test_table(
            X, y, test, groups=groups, time=time, sample_weight=sample_weight
        )
        groups, time, sample_weight = per_row.values()
    seed = as_seed(random_state)
    with Engine(n_jobs=n_jobs, time_budget=time_budget, cache=cache) as engine:
        checkup = Checkup.start(estimator, X, y, groups, time, sample_weight, cv)
        extra = check_candidates(
            candidates, checkup.problem, appended=len(test) if own_table else 0
        )
        problem, held = set_aside(engine, checkup, test_size, test, seed)
        model = resolve_model(engine, estimator, checkup, problem, scoring, seed)
        metrics = with_familiar(resolve_metrics(scoring, model, problem), model, problem)
        folds, per_repeat, repeats = _folds(problem, cv, seed, engine.budget)
        named = None
        if param_name is not None or param_range is not None:
            named = choose_parameter(model, problem.X, folds.largest, param_name, param_range, seed)

        bench = Bench(engine, problem, folds, metrics, per_repeat, repeats)
        growth = Growth.of_given(bench, model, noise)
        bench.scale = growth.curve.scale
        findings = Audit(checkup, problem, model, metrics[0], engine).findings()
        patient = Patient(
            bench, model, preparation_for(model, problem), seed, checkup.request is not None
        )
        rows = len(problem.rows) + (len(held) if test is None else 0)
        with engine.keeping_back(min(expected_seconds(bench, growth.top, held), engine.budget / 2)):
            tried = try_remedies(patient, growth, named, extra)
            advice = advise(growth, tried, rows)
            parts = decomposition_of(patient, growth, advice.flexible, rows, noise)
        tested = score_once(bench, advice.chosen, held, seed)

        validation = bench.error(advice.chosen)
        how = describe_folds(
            problem, len(bench.first_repeat), repeats, own=cv is None or is_fold_count(cv)
        )
        findings += [*tested.findings, *record.notes(bench.results[: len(growth.trials)])]
        findings += _about_the_model(tried.main_knob is None, bench, growth)
        source = None
        if tried.main_knob and tried.validation_curve and not engine.interrupted:
            budget = None if time_budget is None else max(engine.seconds_left, 0.05 * time_budget)
            options = {"n_jobs": n_jobs, "cache": cache, "time_budget": budget}
            source = SurfaceSource(tried.main_knob, tried.validation_curve, growth, options)
        diagnosis = Diagnosis(
            **vars(advice.reading),
            metric=bench.scale.name,
            scale=bench.scale,
            model=describe_model(model),
            error=advice.error,
            baseline=advice.baseline,
            remedies=advice.remedies,
            test=tested.error,
            optimism=tested.error and _optimism(tested.error, validation),
            findings=tuple(findings),
            data=describe_data(checkup, problem, model, len(held), how),
            chosen=advice.chosen_words,
            chosen_validation=validation.value,
            familiar=_familiar(bench, growth),
            test_familiar=tested.familiar or {},
            reproduce=_call(estimator, scoring=scoring, test_size=test_size, random_state=seed),
            run=record.record(bench.results),
            learning_curve=growth.curve,
            validation_curve=tried.validation_curve,
            feature_curve=tried.feature_curve,
            decomposition=parts,
            estimator=advice.chosen.estimator,
            test_rows=held,
            source=source,
        )
        engine.finish(diagnosis)
        return diagnosis


def _folds(problem: Problem, cv: Any, seed: int, budget: float) -> tuple[Folds, int, int]:
    """The folds, how many make one repeat, and how many repeats the remedies get.

    Small tables get repeated folds; large ones get fewer, with fewer validation rows.
    """
    count, rows = FOLDS if cv is None else cv, len(problem.rows)
    repeatable = is_fold_count(count) and problem.time is None and rows <= FEW_ROWS
    made = REPEATS if repeatable else 1
    folds = make_folds(problem, count, seed, repeats=made)
    if cv is None and rows > MANY_ROWS:
        folds = replace(
            folds, splits=[replace(s, fold=at) for at, s in enumerate(folds.splits[-2:])]
        )
    validated = int(np.clip(VALIDATED_PER_SECOND * budget, FEW_ROWS, MOST_VALIDATION_ROWS))
    folds = in_unrelated_orders(problem, folds, seed).thinned(folds.largest, validated)
    repeats = 1 if problem.unit_count > 400 else 2 if rows > 130 else 3
    return folds, len(folds) // made, min(repeats, made)


def _optimism(test: Estimate, validation: Measured) -> Estimate:
    """The two errors are measured on different rows, so their doubts add up."""
    below, above = np.hypot(
        [test.value - test.low, test.high - test.value], validation.margins[::-1]
    )
    gap = test.value - validation.value
    return Estimate(gap, float(gap - below), float(gap + above))


def _familiar(bench: Bench, growth: Growth) -> dict[str, float]:
    scales = [metric.scale for metric in bench.metrics]
    errors = [typical(s.error(bench.scores(growth.top, metric=at))) for at, s in enumerate(scales)]
    return {
        s.familiar: float(s.quoted(s.perfect - error))
        for s, error in zip(scales[1:], errors[1:], strict=True)
    }


def _about_the_model(has_no_knobs: bool, bench: Bench, growth: Growth) -> list[Finding]:
    findings = []
    if has_no_knobs:
        message = (
            "No setting of this model was tried, because fitdoctor knows none. "
            "To try one, give param_name and param_range."
        )
        findings.append(Finding("unknown_knobs", (), message))
    cells = {cell[0] for cell in growth.top.cells.values()}
    heard = {
        t.message.strip().splitlines()[0]: None
        for c in cells
        for t, _, _ in c.troubles
        if t.stage == "warning" and t.message.strip()
    }
    return findings + [
        Finding("model_warning", (), f"The model warned: {message}") for message in list(heard)[:2]
    ]


def _call(estimator: Any, **arguments: Any) -> str:
    simple = {
        name: value for name, value in arguments.items() if isinstance(value, str | int | float)
    }
    listed = "".join(f", {name}={value!r}" for name, value in simple.items())
    model = repr(estimator) if isinstance(estimator, str) else "model"
    return f"fitdoctor.diagnose({model}, X, y{listed})"
