"""The verdict in a sentence that names only the cures which the remedies bear out."""

from collections.abc import Sequence

from fitdoctor.diagnosis.features import SCALED
from fitdoctor.diagnosis.rebalancing import REBALANCINGS
from fitdoctor.diagnosis.result import Remedy, Verdict

HEADLINES: dict[Verdict, str] = {
    "high_bias": "The model{doubt} underfits: {richer} would help{rows}.",
    "high_variance": "The model{doubt} overfits: {steadier} would help.",
    "both": "The model{doubt} both underfits and overfits: {better} would help, and so would "
    "{steadier}.",
    "at_floor": "The model is near the best that these columns allow: a large gain would take new "
    "measurements.",
    "no_signal": "No signal: none found. Nothing tried predicts the target better than a constant.",
    "inconclusive": "The data cannot tell whether the model underfits or overfits.",
}
CUT_SHORT = "Too little was finished to tell why the model errs. A longer run would settle it."
CURES = {
    "more_rows": "more rows",
    "simpler": "a simpler setting",
    "more_regularization": "more regularisation",
    "fewer_features": "fewer columns",
}
MENDS = dict.fromkeys(REBALANCINGS, "predicting the rare class more readily")
MENDS[SCALED] = "putting the columns on one scale"
MOST_OF_THE_GAIN = 2 / 3


def headline_for(
    verdict: Verdict, more_rows: Remedy, changes: Sequence[Remedy], *, rival_is_steadier: bool
) -> str:
    hopeful = [r for r in (more_rows, *changes) if r.kind in CURES and r.advice != "no"]
    first_two = sorted(hopeful, key=lambda remedy: not remedy.recommended)[:2]
    cures = [cure for kind, cure in CURES.items() if any(r.kind == kind for r in first_two)]
    mend = _small_mend(changes)
    if mend and verdict == "high_variance":
        cures.insert(0, mend)
    elif rival_is_steadier or not cures:
        cures.insert(0, "a steadier model")
    return HEADLINES[verdict].format(
        doubt="" if any(r.recommended for r in (more_rows, *changes)) else " probably",
        rows=", and more rows would not" if more_rows.advice == "no" else "",
        richer=mend or "a richer model",
        better=mend or "a better model",
        steadier=" or ".join(filter(None, (", ".join(cures[:-1]), cures[-1]))),
    )


def _small_mend(changes: Sequence[Remedy]) -> str:
    """One that gains nearly what any other change does, so that no richer model is needed."""
    recommended = [remedy for remedy in changes if remedy.recommended]
    enough = MOST_OF_THE_GAIN * max((remedy.gain.value for remedy in recommended), default=0)
    mends = (MENDS.get(remedy.brief) for remedy in recommended if remedy.gain.value >= enough)
    return next(filter(None, mends), "")
