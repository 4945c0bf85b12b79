"""`diagnose`: from a model and a table to a verdict, ranked remedies and an honest test error."""

import os
from typing import Any

import numpy as np

from fitdoctor.curves import record
from fitdoctor.curves.audit import Audit
from fitdoctor.curves.checkup import Checkup
from fitdoctor.curves.choice import preparation_for, resolve_model
from fitdoctor.curves.compatibility import as_seed
from fitdoctor.curves.parameter import choose_parameter
from fitdoctor.diagnosis.advising import advise
from fitdoctor.diagnosis.assumed import about_the_model, describe_data
from fitdoctor.diagnosis.call import describe_call
from fitdoctor.diagnosis.candidates import check_candidates, leaking_candidates
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.holdout import append_test_table, set_aside
from fitdoctor.diagnosis.layout import lay_out
from fitdoctor.diagnosis.parts import noise_floor
from fitdoctor.diagnosis.result import Diagnosis
from fitdoctor.diagnosis.search import Patient
from fitdoctor.diagnosis.slider import SurfaceSource
from fitdoctor.diagnosis.testing import expected_seconds, score_once
from fitdoctor.diagnosis.trying import try_remedies
from fitdoctor.engine.runner import Engine
from fitdoctor.models.code import describe_model
from fitdoctor.problem.metrics import check_noise, resolve_metrics, with_familiar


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
    once on the test rows, beside the given one. `candidates` is a frame of further columns to try.

    >>> from fitdoctor import PolynomialRegressor, datasets
    >>> diagnose(PolynomialRegressor(1), *datasets.HOUSES.sample(200)).verdict
    'high_bias'
    """
    reproduce = describe_call(diagnose, locals())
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
        extra = check_candidates(candidates, checkup.problem, len(test) if own_table else 0)
        problem, held = set_aside(engine, checkup, test_size, test, seed)
        model = resolve_model(engine, estimator, checkup, problem, scoring, seed)
        metrics = with_familiar(resolve_metrics(scoring, model, problem), model, problem)
        bench, named = lay_out(engine, problem, metrics, cv, seed), None
        if param_name is not None or param_range is not None:
            largest = bench.folds.largest
            named = choose_parameter(model, problem.X, largest, param_name, param_range, seed)

        growth = Growth.of_given(bench, model, noise)
        bench.scale = growth.curve.scale
        findings = Audit(checkup, problem, model, metrics[0], engine).findings()
        is_ours = checkup.request is not None
        patient = Patient(bench, model, preparation_for(model, problem), seed, is_ours)
        rows = len(problem.rows) + (len(held) if test is None else 0)
        with engine.keeping_back(min(expected_seconds(bench, growth.top, held), engine.budget / 2)):
            leaks = [] if extra is None else leaking_candidates(patient, extra)
            tried = try_remedies(patient, growth, named, extra, leaks)
            advice = advise(patient, growth, tried, rows)
        tested = score_once(bench, advice.chosen, growth.top, held, seed)

        source = None
        if tried.main_knob and tried.validation_curve and not engine.interrupted:
            budget = None if time_budget is None else max(engine.seconds_left, 0.05 * time_budget)
            options = {"n_jobs": n_jobs, "cache": cache, "time_budget": budget}
            source = SurfaceSource(tried.main_knob, tried.validation_curve, growth, options)
        findings = [*leaks, *findings, *tested.findings]
        diagnosis = Diagnosis(
            **vars(advice.reading),
            metric=bench.scale.name,
            scale=bench.scale,
            model=describe_model(model),
            error=advice.error,
            baseline=advice.baseline,
            noise_floor=noise_floor(bench, advice.parts),
            remedies=advice.remedies,
            test=tested.error,
            test_gain=tested.gain,
            optimism=tested.optimism,
            findings=(*findings, *about_the_model(growth, tried, advice.parts)),
            data=describe_data(checkup, bench, model, len(held), cv),
            chosen=advice.chosen_words,
            chosen_validation=bench.error(advice.chosen).value,
            familiar=growth.familiar(),
            test_familiar=tested.familiar,
            reproduce=reproduce,
            run=record.record(bench.results),
            learning_curve=growth.curve,
            validation_curve=tried.validation_curve,
            feature_curve=tried.feature_curve,
            decomposition=advice.parts,
            estimator=advice.chosen.estimator,
            test_rows=held,
            source=source,
        )
        return engine.finish(diagnosis)
