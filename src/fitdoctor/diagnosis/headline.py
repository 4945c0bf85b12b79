"""The verdict in a sentence. Its cures are read off the remedies, so the two cannot disagree."""

from collections.abc import Sequence

import numpy as np

from fitdoctor.diagnosis.evidence import Evidence
from fitdoctor.diagnosis.result import Remedy, Verdict
from fitdoctor.diagnosis.verdict import Reading
from fitdoctor.phrases import joined
from fitdoctor.remedies.change import CUT_BIAS, CUT_VARIANCE
from fitdoctor.stats.estimate import MATERIAL

FAULTS: dict[Verdict, str] = {
    "high_bias": "underfits",
    "high_variance": "overfits",
    "both": "both underfits and overfits",
}
OTHER_MODELS: dict[Verdict, str] = {
    "high_bias": "a richer model",
    "high_variance": "a steadier model",
}
CURES = {
    "more_rows": "more rows",
    "simpler": "a simpler setting",
    "more_complex": "a more complex setting",
    "more_regularization": "more regularisation",
    "less_regularization": "less regularisation",
    "more_features": "further columns",
    "fewer_features": "fewer columns",
    "tuning": "retuning it",
    "other_loss": "training on the loss that it is judged by",
    "target_scale": "another scale for the target",
    "differencing": "predicting the change from an earlier value",
    "scaling": "putting the columns on one scale",
    "rebalancing": "predicting the rare class more readily",
    "cleaning": "training without the doubtful rows",
}
AT_FLOOR = (
    "The model is near the best that these columns allow: a large gain would take new measurements."
)
NO_SIGNAL = "No signal: none found. Nothing tried predicts the target better than a constant."
CUT_SHORT = "Too little was finished to tell why the model errs. A longer run would settle it."
MOST_OF_THE_GAIN = 2 / 3  # a plain change that has this much of the best gain is named first


def headline_for(
    reading: Reading, remedies: Sequence[Remedy], evidence: Evidence, *, drifts: bool
) -> str:
    verdict, cures = reading.verdict, _cures(reading.verdict, remedies)
    if verdict in FAULTS:
        sure = any(remedy.recommended for remedy in remedies)
        useless = all(r.advice == "no" for r in remedies if r.kind == "more_rows")
        ending = ", and more rows would not" * (verdict == "high_bias" and useless)
        fault = f"The model {'probably ' * (not sure)}{FAULTS[verdict]}"
        said = f"{fault}: {cures}{ending}." if cures else f"{fault}."
    elif verdict == "at_floor":
        said = AT_FLOOR
    elif verdict == "no_signal":
        worse = remedies[0].recommended and remedies[0].estimator is not None
        said = NO_SIGNAL + " This model does worse than one, and the treatment mends that." * worse
    elif evidence.cut_short:
        said = CUT_SHORT
    else:
        said = _open(reading, evidence, cures)
    return said + " The series drifts, so old rows mislead it." * drifts


def _cures(verdict: Verdict, remedies: Sequence[Remedy]) -> str:
    """The recommended ones would help; failing any, the hopeful ones might."""
    against = {"high_bias": (*CUT_VARIANCE, "more_rows"), "high_variance": CUT_BIAS}.get(
        verdict, ()
    )
    for advice, verb in (("do", "would"), ("maybe", "might")):
        found = [
            r for r in remedies if r.advice == advice and r.kind not in (*against, "fewer_rows")
        ]
        if found:
            enough = MOST_OF_THE_GAIN * max(remedy.gain.value for remedy in found)
            found.sort(key=lambda r: r.kind in ("other_model", "tuning") or r.gain.value < enough)
            other = OTHER_MODELS.get(verdict, "a better model")
            named = list(dict.fromkeys(CURES.get(remedy.kind, other) for remedy in found))
            return f"{joined(named[:2], 'or')} {verb} help"
    return ""


def _open(reading: Reading, evidence: Evidence, cures: str) -> str:
    if reading.sure_fault and reading.has_signal:
        other = "overfits" if reading.sure_fault == "high_bias" else "underfits"
        fault = f"The model {FAULTS[reading.sure_fault]}" + f": {cures}" * bool(cures)
        return f"{fault}. The data cannot tell whether it also {other}."
    question = "the model underfits or overfits"
    if not reading.has_signal:
        question = "these columns predict the target at all"
    elif reading.likeliest == "at_floor":
        question = "much is left to gain"
    if " would " in cures:
        return f"{cures[0].upper()}{cures[1:]}, though the data cannot tell whether {question}."
    needed = (
        evidence.units
        * np.clip((reading.doubt / MATERIAL) ** 2, 2, 25)
        * evidence.rows
        / evidence.size
        * 0.75
    )
    unit = "groups" if evidence.unit == "groups" else "rows"
    about = float(f"{needed:.1g}")
    return f"The data cannot tell whether {question}. About {about:,.0f} {unit} would settle it."
