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
from fitdoctor.diagnosis.hold_out import is_table
from fitdoctor.diagnosis.infer import infer
from fitdoctor.diagnosis.measure import Asked, measure
from fitdoctor.diagnosis.result import Diagnosis, Remedy
from fitdoctor.diagnosis.script import script_for
from fitdoctor.diagnosis.slider import SurfaceSource
from fitdoctor.engine.record import record
from fitdoctor.engine.trials import Trial
from fitdoctor.errors import ArgumentError
from fitdoctor.models.catalogue import AUTO, Request, build
from fitdoctor.models.given.knobs import choose_knob
from fitdoctor.models.given.preparation import without_columns
from fitdoctor.models.given.structure import is_estimator
from fitdoctor.models.given.traits import describe_model
from fitdoctor.phrases import joined, one_line
from fitdoctor.problem.holdout import LEAST_ROWS, Holdout, append_test_table
from fitdoctor.problem.metric import check_noise
from fitdoctor.remedies.candidates import check_candidates
from fitdoctor.report.formats import Units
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

    Parameters
    ----------
    estimator : estimator, str or Request
        A scikit-learn estimator or pipeline, which is cloned; or a catalogue name such as "auto".
    X, y : array-like
        The features (an array, a frame, a sparse matrix or a list of texts) and one target.
    scoring : str or scorer, optional
        By default the model's own loss, else RMSE; for classes the Brier score, else accuracy.
    cv : int, splitter or list of splits, optional
        The folds on which changes are compared.
    groups, time : array-like or False, optional
        A group stays on one side of every split, and validation runs forward in time. Such columns
        are also looked for in `X`, unless the argument is False.
    sample_weight : array-like, optional
        Weights for fitting and scoring.
    params : dict, optional
        Further arguments of the estimator's `fit`.
    rivals : list of estimators, optional
        Further models to race and blend, beside fitdoctor's. Each takes `X` as it is, unless it is
        a catalogue name or wrapped in `Request`.
    param_name, param_range : str and sequence, optional
        A parameter to try and to draw, and its values.
    candidates : frame, optional
        Further columns, aligned with `X`, whose gain is measured.
    noise : float, optional
        The variance of the target's noise, if it is known.
    keep : collection of column names, optional
        Columns to use as they are, although they look like identifiers, leaks or slips.
    test_size : float or int, default 0.2
        The share, or the number, of rows set aside for the test.
    test : tuple or array-like, optional
        Instead, `(X_test, y_test)` with any weights as a third item, or places of rows in `X`.
    time_budget : float, optional
        Seconds after which the best answer so far is given.
    cache : path, optional
        A folder for finished fits, so that a rerun computes only what is missing.
    n_jobs : int, default -1
        The most worker processes; -1 for one per core.
    random_state : int, default 0
        Seeds the splits, and every model that has no seed.

    Returns
    -------
    Diagnosis
        The `verdict`, the `treatment` and its `estimator`, all `remedies`, and the `test` error.

    Notes
    -----
    The test rows are set aside first. On the rest, changes of the model are raced on the same
    folds, chained, and blended with strong rivals. A gain is the paired fall in error, less what
    picking the best has flattered it, with a 90% jackknife interval; that from more rows is
    forecast. The best chain is the treatment, which is scored once on the test rows, beside the
    given model. If a column gives the target away, all this is done without it: `without_leaks`.

    Examples
    --------
    >>> from fitdoctor import PolynomialRegressor, datasets
    >>> diagnose(PolynomialRegressor(1), *datasets.HOUSES.sample(200)).verdict
    'high_bias'
    """
    arguments = dict(locals())
    check_noise(noise)
    rivals = [rivals] if is_estimator(rivals) or Request.of(rivals) else list(rivals or ())
    if wrong := [one for one in rivals if not (is_estimator(one) or _is_named(one))]:
        raise ArgumentError(f"`rivals` must be estimators or catalogue names; got {wrong[0]!r}.")
    own_table = is_table(test)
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
        findings = [replace(one, voids=True) if one.kind == "leak" else one for one in findings]
        used = [name for name in study.table.frame if name not in study.unused]
        leaks = [name for name in used if study.table.name(name) in leaking]
        if 0 < len(leaks) < len(used) and not params:
            found = _with_leaks(study, steps, findings, leaks, asked, running)
        else:
            found = _diagnose(study, steps, findings, asked, running)
        origin = script_for(found, diagnose, arguments)
        found = replace(found, reproduce=describe_call(diagnose, arguments), origin=origin)
        return study.engine.finish(found)


def _diagnose(
    study: Study,
    steps: list[Trial],
    findings: Sequence[Finding],
    asked: Asked,
    running: dict[str, Any],
) -> Diagnosis:
    engine, trials = study.engine, study.trials
    rivals = [_rival(one, study) for one in asked.rivals]
    for_test = expected_seconds(study, 3 * trials.seconds(steps[-1]).sum())
    with engine.keeping_back(min(for_test, engine.budget / 3)):
        measured = measure(study, steps, replace(asked, rivals=rivals))
    evidence = measured.evidence
    inferred = infer(evidence)
    if not any(finding.voids for finding in findings):
        engine.progress.say(one_line(inferred.headline))
    chosen, reading = inferred.chosen, inferred.reading
    estimator = measured.start.model if chosen is None else chosen.estimator
    tested = run_final_test(study, steps[-1], estimator, chosen)
    source = None
    if evidence.knob_curve and not engine.interrupted:
        budget = running["time_budget"] and max(engine.seconds_left, 0.05 * running["time_budget"])
        source = SurfaceSource(
            trials, evidence.knob_curve, measured.drawn, steps, running | {"time_budget": budget}
        )
    voiding = [finding.message for finding in (*findings, *tested.findings) if finding.voids]
    familiar = {
        metric.scale.familiar: float(metric.scale.quoted(metric.scale.error(typical(errors))))
        for at, metric in enumerate(trials.metrics[1:], start=1)
        if (errors := metric.scale.error(trials.scores(steps[-1], metric=at))).size
    }
    noise = evidence.parts.noise.value if evidence.parts else None
    ahead, trained = inferred.growth.forecast, len(tested.split.train) if tested.split else None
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
        remedies=tuple(_with_widening(remedy, study) for remedy in inferred.remedies),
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
        learning_curve=evidence.curve.with_forecast(ahead and replace(ahead, in_hand=asked.rows)),
        validation_curve=evidence.knob_curve,
        feature_curve=measured.feature_curve,
        decomposition=evidence.parts,
        estimator=estimator,
        test_rows=study.held,
        train_size=None if trained == len(study.problem.rows) else trained,
        source=source,
    )


def _is_named(rival: Any) -> bool:
    request = Request.of(rival)
    return request is not None and request.model != AUTO


def _rival(rival: Any, study: Study) -> Any:
    """A name or a `Request` sees the given model's columns, prepared. No rival sees a leak."""
    if (request := Request.of(rival)) is None:
        return without_columns(rival, study.problem.X, study.dropped) if study.dropped else rival
    if isinstance(request.model, str):
        return build(request.model, study.preparation, len(study.problem.classes))
    return study.preparation.before(request.model)


def _with_widening(remedy: Remedy, study: Study) -> Remedy:
    """A candidate's model has code but no estimator, since it takes more columns than X has."""
    if not remedy.code or remedy.estimator is not None:
        return remedy
    X = "X" if hasattr(study.problem.X, "columns") else "pd.DataFrame(X).add_prefix('x')"
    return replace(
        remedy, widening=f"import pandas as pd\nX = pd.concat([{X}, candidates], axis=1)"
    )


def _with_leaks(
    study: Study, steps: list[Trial], findings: Sequence[Finding], leaks: list[Hashable],
    asked: Asked, running: dict[str, Any],
) -> Diagnosis:  # fmt: skip
    """No remedy builds on a leak. The model is measured as it is, and diagnosed without it."""
    names = joined(repr(study.table.name(name)) for name in leaks)
    verb, it = ("give", "them") if len(leaks) > 1 else ("gives", "it")
    leak = f"{names} {verb} the target away, like a leak: drop {it}."
    study.engine.progress.say(one_line(leak))
    given = _diagnose(
        study, steps, findings, Asked(asked.rows, asked.noise, tries_changes=False), running
    )
    clean = study.without(leaks, without_columns(study.model, study.problem.X, leaks))
    clean = replace(clean, is_ours=True)  # code must not cite the user's model, which has the leak
    others = [finding for finding in findings if finding.kind != "leak"]
    without = _diagnose(clean, grow(clean), others, replace(asked, knob=None), running)
    units = Units.of(vars(given.scale))
    now, then = units.pair(given.error.value, without.error.value)
    headline = f"{leak} Without {it}, the model's {units.name} is {then}, not {now}."
    return replace(
        given,
        verdict="inconclusive",
        headline=headline,
        reading=headline,
        remedies=tuple(replace(r, advice="maybe") if r.recommended else r for r in given.remedies),
        without_leaks=without,
    )
