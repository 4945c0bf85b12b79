"""The decomposition of a diagnosis, from the fits of its learning curves and a few more."""

from dataclasses import replace

import numpy as np

from fitdoctor.curves.decomposition import Decomposition, Loss, Means, decompose
from fitdoctor.curves.noise import estimate_noise, neighbour_noise
from fitdoctor.diagnosis.bench import Bench
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.search import Patient
from fitdoctor.problem.metrics import intrinsic_error


def decomposition_of(
    patient: Patient, given: Growth, flexible: Growth | None, rows: int
) -> Decomposition | None:
    """`flexible` is the curve of the best rival, whose lasting error bounds the noise."""
    bench, problem, noise = patient.bench, patient.bench.problem, given.noise
    loss = Loss.for_model(patient.model, problem, zero_one=bench.scale.name == "accuracy")
    if problem.task == "regression":
        # One wild extrapolation would otherwise be the whole of the picture.
        low, high = np.quantile(problem.truth[problem.rows], [0, 1])
        loss = replace(loss, limits=(low - (high - low) / 2, high + (high - low) / 2))
    own, theirs = given.partners(2), flexible.partners(1) if flexible and noise is None else []
    bench.run(
        "Splitting the error",
        ([trial for pair in own + theirs for trial in pair], bench.first_repeat),
        share=0.3,
    )
    if (spread := given.spread(loss, own)) is None:
        return None
    if noise is None:
        spreads = [spread, flexible.spread(loss.by_chances(), theirs) if flexible else None]
        neighbours = None
        if bench.engine.seconds_left > 0:
            neighbours = neighbour_noise(problem, patient.preparation, loss, bench.blocks)
        floor = estimate_noise(problem, spreads, bench.blocks, neighbours)
    else:
        floor = loss.known_noise(noise)
    means = Means(problem, spread.rows, bench.blocks)
    return decompose(spread, means, loss, rows, floor, known=noise is not None)


def noise_floor(bench: Bench, parts: Decomposition | None) -> float | None:
    """The noise in the units of the metric, for the metrics that a variance settles."""
    if parts is None:
        return None
    return intrinsic_error(parts.noise.value, bench.metrics[0], bench.problem)
