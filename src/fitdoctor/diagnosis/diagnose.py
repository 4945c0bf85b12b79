"""`diagnose`: measure, infer, and test the outcome once."""

import os
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fitdoctor.assumed import describe_data
from fitdoctor.curves.of_trials import grow
from fitdoctor.diagnosis.caveats import caveats
from fitdoctor.diagnosis.final_test import expected_seconds, run_final_test
from fitdoctor.diagnosis.infer import infer
from fitdoctor.diagnosis.measure import Asked, measure
from fitdoctor.diagnosis.result import Diagnosis
from fitdoctor.diagnosis.slider import SurfaceSource
from fitdoctor.engine.record import record
from fitdoctor.engine.trials import Trial
from fitdoctor.errors import ArgumentError
from fitdoctor.models.given.knobs import choose_knob
from fitdoctor.models.given.preparation import without_columns
from fitdoctor.models.given.structure import is_estimator
from fitdoctor.models.given.traits import describe_model
from fitdoctor.phrases import joined, rough
from fitdoctor.problem.holdout import LEAST_ROWS, Holdout, append_test_table
from fitdoctor.problem.metric import check_noise
from fitdoctor.remedies.candidates import check_candidates
from fitdoctor.results.call import describe_call
from fitdoctor.results.finding import Finding
from fitdoctor.stats.folds import typical
from fitdoctor.study import Study, open_study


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
    params: dict[str, Any] | None = None,
    rivals: Sequence[Any] | None = None,
    param_name: str | None = None,
    param_range: Any = None,
    candidates: Any = None,
    noise: float | None = None,
    keep: Collection[Hashable] = (),
    test_size: float = 0.2,
    test: Any = None,
    time_budget: float | None = None,
    cache: str | os.PathLike[str] | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Diagnosis:
    """Find out why a model underperforms, and what each remedy would gain.

    The test rows are set aside first. On the rest, changes of the model are raced on the same
    folds, chained, and blended with strong rivals; the gain from more rows is forecast. The best
    chain is the treatment, which is scored once on the test rows, beside the given model.

    >>> from fitdoctor import PolynomialRegressor, datasets
    >>> diagnose(PolynomialRegressor(1), *datasets.HOUSES.sample(200)).verdict
    'high_bias'
    """
    reproduce = describe_call(diagnose, locals())
    check_noise(noise)
    rivals = [rivals] if is_estimator(rivals) else list(rivals or ())
    if wrong := [one for one in rivals if not is_estimator(one)]:
        raise ArgumentError(f"rivals must be a list of estimators; got {wrong[0]!r}.")
    own_table = isinstance(test, tuple) and len(test) in (2, 3) and not np.isscalar(test[0])
    if own_table:
        X, y, test, per_row = append_test_table(
            X, y, test, groups=groups, time=time, sample_weight=sample_weight
        )
        groups, time, sample_weight = per_row.values()
    running: dict[str, Any] = {"n_jobs": n_jobs, "cache": cache, "time_budget": time_budget}
    with open_study(
        estimator, X, y, care="clean", least_rows=LEAST_ROWS, test=Holdout(test_size, test),
        scoring=scoring, cv=cv, groups=groups, time=time, sample_weight=sample_weight,
        params=params, keep=keep, random_state=random_state, **running,
    ) as study:  # fmt: skip
        problem, knob = study.problem, None
        if param_name is not None or param_range is not None:
            size = study.trials.layout.size
            knob = choose_knob(
                study.model, problem.X, problem.y, size, param_name, param_range, study.model_seed
            )
        extra = check_candidates(candidates, study, len(test) if own_table else 0)
        asked = Asked(
            len(problem.rows) + len(study.held) * (test is None), noise, knob, extra, rivals
        )
        steps, findings = grow(study), study.findings(study.engine)
        leaking = {
            name for finding in findings if finding.kind == "leak" for name in finding.columns
        }
        used = [name for name in study.table.frame if name not in study.unused]
        leaks = [name for name in used if study.table.name(name) in leaking]
        if 0 < len(leaks) < len(used) and not params:
            found = _with_leaks(study, steps, findings, leaks, asked, running)
        else:
            found = _diagnose(study, steps, findings, asked, running)
        return study.engine.finish(replace(found, reproduce=reproduce))


def _diagnose(
    study: Study,
    steps: list[Trial],
    findings: Sequence[Finding],
    asked: Asked,
    running: dict[str, Any],
) -> Diagnosis:
    engine, trials = study.engine, study.trials
    for_test = expected_seconds(study, 3 * trials.seconds(steps[-1]).sum())
    with engine.keeping_back(min(for_test, engine.budget / 3)):
        measured = measure(study, steps, asked)
    evidence = measured.evidence
    inferred = infer(evidence)
    engine.progress.say(inferred.headline)
    chosen, reading = inferred.chosen, inferred.reading
    estimator = measured.start.model if chosen is None else chosen.estimator
    tested = run_final_test(study, steps[-1], estimator, chosen)
    source = None
    if evidence.knob_curve and not engine.interrupted:
        budget = running["time_budget"] and max(engine.seconds_left, 0.05 * running["time_budget"])
        source = SurfaceSource(
            trials, evidence.knob_curve, measured.drawn, steps, running | {"time_budget": budget}
        )
    voiding = [finding.message for finding in tested.findings if finding.voids]
    familiar = {
        metric.scale.familiar: float(metric.scale.quoted(metric.scale.error(typical(errors))))
        for at, metric in enumerate(trials.metrics[1:], start=1)
        if (errors := metric.scale.error(trials.scores(steps[-1], metric=at))).size
    }
    noise = evidence.parts.noise.value if evidence.parts else None
    return Diagnosis(
        verdict=reading.verdict,
        headline=" ".join([*voiding, inferred.headline]),
        reading=inferred.headline,
        verdict_chance=reading.chance,
        bias_side=reading.bias_side,
        variance_side=reading.variance_side,
        metric=trials.scale.name,
        scale=trials.scale,
        model=describe_model(study.model),
        error=inferred.growth.error,
        baseline=evidence.baseline.value if evidence.baseline else np.nan,
        baseline_words=measured.baseline_words,
        noise_floor=trials.metric.intrinsic_error(noise, study.problem),
        remedies=inferred.remedies,
        treatment=inferred.treatment,
        own_treatment=inferred.own_treatment,
        error_map=measured.start.error_map,
        test=tested.error,
        test_gain=tested.gain,
        optimism=tested.optimism,
        findings=(*measured.findings, *findings, *tested.findings, *caveats(measured, steps)),
        data=describe_data(study),
        chosen="the given model" if chosen is None else inferred.remedies[0].words,
        chosen_validation=(chosen.error if chosen else evidence.given).value,
        familiar=familiar,
        test_familiar=tested.familiar,
        run=record(trials.results),
        learning_curve=evidence.curve.with_forecast(inferred.growth.forecast),
        validation_curve=evidence.knob_curve,
        feature_curve=measured.feature_curve,
        decomposition=evidence.parts,
        estimator=estimator,
        test_rows=study.held,
        source=source,
    )


def _with_leaks(
    study: Study, steps: list[Trial], findings: Sequence[Finding], leaks: list[Hashable],
    asked: Asked, running: dict[str, Any],
) -> Diagnosis:  # fmt: skip
    """No remedy builds on a leak. The model is measured as it is, and diagnosed without it."""
    given = _diagnose(
        study, steps, findings, Asked(asked.rows, asked.noise, tries_changes=False), running
    )
    clean = study.without(leaks, without_columns(study.model, study.problem.X, leaks))
    others = [finding for finding in findings if finding.kind != "leak"]
    without = _diagnose(clean, grow(clean), others, replace(asked, knob=None), running)
    names, scale = joined(repr(study.table.name(name)) for name in leaks), given.scale
    now, then = (rough(scale.quoted(scale.error(one.error.value))) for one in (given, without))
    verb, it = ("give", "them") if len(leaks) > 1 else ("gives", "it")
    headline = (
        f"{names} {verb} the target away, like a leak: drop {it}. Without {it}, the model's "
        f"{scale.familiar} is {then}, not {now}. If {'they are' if len(leaks) > 1 else 'it is'} "
        f"known when predicting, `keep` {it}."
    )
    return replace(
        given,
        verdict="inconclusive",
        headline=headline,
        reading=headline,
        remedies=tuple(replace(r, advice="maybe") if r.recommended else r for r in given.remedies),
        findings=tuple(
            replace(one, voids=one.voids or one.kind == "leak") for one in given.findings
        ),
        without_leaks=without,
    )
