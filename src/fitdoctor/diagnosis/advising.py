"""Weigh what was tried: the remedies, the verdict and the model to test."""

from dataclasses import dataclass, replace

import numpy as np

from fitdoctor.curves.decomposition import Decomposition
from fitdoctor.diagnosis import remedies
from fitdoctor.diagnosis.bench import Trial
from fitdoctor.diagnosis.gains import Gains
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.parts import decomposition_of
from fitdoctor.diagnosis.result import Remedy
from fitdoctor.diagnosis.search import Patient
from fitdoctor.diagnosis.signal import find_signal
from fitdoctor.diagnosis.trying import Tried
from fitdoctor.diagnosis.verdict import Reading, read
from fitdoctor.problem.estimate import Estimate


@dataclass(frozen=True)
class Advised:
    reading: Reading
    error: Estimate
    baseline: float
    remedies: tuple[Remedy, ...]
    chosen: Trial
    chosen_words: str
    parts: Decomposition | None


def advise(patient: Patient, growth: Growth, tried: Tried, rows: int) -> Advised:
    bench = growth.bench
    least = min((bench.error(proposal.trial).value for proposal in tried.proposals), default=0.0)
    gains = Gains(growth, tried.constant, rows, least)
    pairs = [
        (p.trial, remedies.measured(p, patient, gains, tried.final_size)) for p in tried.proposals
    ]
    pairs = [(trial, remedy) for trial, remedy in pairs if not np.isnan(remedy.gain.value)]
    same_columns = [trial for trial, remedy in pairs if remedy.estimator is not None]
    signal = find_signal(gains, [growth.top, *same_columns, *tried.rivals])
    if signal == "none":  # any gain is then a step towards predicting a constant
        pairs = [(t, replace(r, advice="no") if r.estimator is not None else r) for t, r in pairs]
    usable = [pair for pair in pairs if pair[1].recommended and pair[1].estimator is not None]
    chosen, change = max(usable, key=lambda pair: pair[1].gain.value, default=(growth.top, None))

    rival = next((trial for trial, r in pairs if r.kind == "other_model" and not r.brief), None)
    better = dict.fromkeys(trial for trial in (chosen, rival) if trial and trial is not growth.top)
    curves = {trial: Growth.of_improved(bench, trial) for trial in better}
    flexible = None if rival is None else curves[rival]
    for_given = remedies.more_rows(gains, tried, [remedy for _, remedy in pairs], flexible)
    for_given = replace(for_given, advice="no") if signal == "none" else for_given
    for_improved = remedies.more_rows_after(change, gains, curves[chosen]) if change else None
    parts = decomposition_of(patient, growth, flexible, rows)
    reading = read(gains, pairs, for_given, for_improved, parts, signal=signal)

    fewer = remedies.fewer_rows(gains)
    found = [*(remedy for _, remedy in pairs), for_given, for_improved, fewer]
    if fewer is not None and fewer.recommended and growth.better_history:
        reading = reading.adding("The series drifts, so old rows mislead it.")
    if any(remedy.recommended and remedy.estimator is None for _, remedy in pairs):
        reading = reading.adding("A candidate column would help.")
    elif reading.verdict in ("at_floor", "no_signal"):
        found.append(remedies.new_measurements(gains.error))
    return Advised(
        reading,
        gains.error,
        gains.baseline,
        remedies.ranked([remedy for remedy in found if remedy is not None]),
        chosen,
        "the given model" if change is None else change.words,
        parts,
    )
