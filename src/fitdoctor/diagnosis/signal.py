"""Whether the columns say anything about the target."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from fitdoctor.diagnosis.bench import Trial
from fitdoctor.diagnosis.gains import Gains
from fitdoctor.diagnosis.rebalancing import balance_matters
from fitdoctor.problem import formulas
from fitdoctor.problem.estimate import Z90

Signal = Literal["found", "unsure", "none"]

SURE = 2.7  # standard errors by which a model must beat a constant; or else
NATS = 3.5  # the log likelihood ratio, for the metrics that have one
LARGE_LEAD = 0.1  # too large a share of the constant's error to call it no signal
# Rows times the fall in error, as a share, over this is about the log likelihood ratio.
PER_NAT: dict[Any, float] = {
    formulas.neg_rmse: 1,
    formulas.neg_mse: 2,
    formulas.r2: 2,
    formulas.neg_brier: 2,
    formulas.neg_log_loss: 1.5,
}
FEW_GROUPS = 20  # among so few, a large lead may well go unproven


def find_signal(gains: Gains, trials: Sequence[Trial]) -> Signal:
    """Whether any model beats a constant by more than the best of many would by chance."""
    bench = gains.bench
    signal: Signal = "none"
    if gains.constant is None:
        return "unsure"
    if balance_matters(bench) and _ranks_the_classes(gains):
        return "found"
    baseline = bench.error(gains.constant)
    per_nat = PER_NAT.get(bench.metrics[0].formula)
    few_groups = bench.problem.groups is not None and bench.problem.unit_count < FEW_GROUPS
    for trial in trials:
        lead = baseline - bench.error(trial)
        share = lead.value / (abs(baseline.value) or 1)
        dropped_early = (baseline.known & ~lead.known)[bench.first_repeat].any()
        if dropped_early and not share > LARGE_LEAD:
            continue
        standard_errors = lead.value / (lead.margins[0] / Z90 + 1e-300)
        if standard_errors > SURE and share > 0.005:
            return "found"
        if per_nat is not None and standard_errors > 0.8:
            if share * bench.problem.unit_count / per_nat > NATS:
                return "found"
            signal = "unsure" if share > LARGE_LEAD else signal
        if share > 3 * LARGE_LEAD and standard_errors > Z90:
            signal = "unsure"
        if few_groups and lead.estimate().high > LARGE_LEAD * abs(baseline.value):
            signal = "unsure"
    return signal


def _ranks_the_classes(gains: Gains) -> bool:
    """By recall and its like, a constant is hard to beat however much the columns say."""
    problem, auc = gains.bench.problem, gains.growth.familiar().get("AUC", 0.5)
    counts = problem.class_counts * problem.unit_count / len(problem.rows)
    return bool(auc - 0.5 > 1.5 * SURE * np.sqrt((1 / counts).sum() / 12))  # Mann and Whitney's
