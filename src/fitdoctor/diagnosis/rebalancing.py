"""Where the metric judges called classes, a model that hardly calls the rare one can be mended."""

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import FixedThresholdClassifier

from fitdoctor.diagnosis.bench import Bench, Trial
from fitdoctor.diagnosis.search import Order, Patient, Proposal, Search
from fitdoctor.models.settings import final_step
from fitdoctor.problem.metrics import PROBA

REBALANCINGS = WEIGHTS, THRESHOLD = "balanced classes", "another threshold"
UNEVEN = 1.5  # the commonest class's rows over the rarest's
THRESHOLD_FREE = ("roc_auc", "average_precision", "neg_", "d2_", "top_k")
POWERS = (1 / 3, 2 / 3, 1)  # of the classes' odds; the last is best for balanced accuracy


def balance_matters(bench: Bench) -> bool:
    problem, name = bench.problem, bench.scale.name
    if problem.task != "classification" or name == "accuracy" or name.startswith(THRESHOLD_FREE):
        return False
    return bool(problem.class_counts.max() >= UNEVEN * problem.class_counts.min())


class Rebalancing(Search):
    """The given model with balanced class weights, or with another threshold."""

    def __init__(self, patient: Patient, given: Trial) -> None:
        super().__init__(patient, given)
        model, problem = patient.model, self.bench.problem
        self.words: dict[Trial, str] = {}
        if not balance_matters(self.bench):
            return
        prefix, last = final_step(model)
        if last.get_params().get("class_weight", "absent") is None:
            setting = {f"{prefix}class_weight": "balanced"}
            trial = Trial(WEIGHTS, model, given.size, setting)
            self.words[trial] = "Set class_weight to 'balanced' (now None)"
        # The wrapper would not pass weights on.
        if len(problem.classes) == 2 and hasattr(model, PROBA) and problem.weights is None:
            counts = problem.class_counts
            rare = problem.classes.tolist()[counts.argmin()]
            for odds in (counts.min() / counts.max()) ** np.array(POWERS):
                threshold = float(f"{odds / (1 + odds):.2g}")
                moved = FixedThresholdClassifier(
                    clone(model), threshold=threshold, pos_label=rare, response_method=PROBA
                )
                trial = Trial(THRESHOLD, moved, given.size)
                self.words[trial] = f"Predict {rare!r} from a probability of {threshold} (now 0.5)"

    def orders(self, round_: int) -> list[Order]:
        return self.screened(list(self.words), round_)

    def proposals(self) -> list[Proposal]:
        ranked = self.bench.ranked(self.words)
        return [
            Proposal("other_model", trial, self.words[trial], ranked, brief=trial.label)
            for trial in ranked[:1]
        ]
