"""One alteration of a model. Changes compose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.structure import with_setting

Kind = Literal[
    "more_rows", "fewer_rows", "more_features", "fewer_features", "more_complex", "simpler",
    "more_regularization", "less_regularization", "tuning", "other_model", "other_loss",
    "target_scale", "differencing", "scaling", "rebalancing", "cleaning",
]  # fmt: skip
# Any other kind of change may cut bias or variance, and is split as the error itself is.
CUT_VARIANCE = ("simpler", "more_regularization", "fewer_features")
CUT_BIAS = ("more_complex", "less_regularization", "other_loss", "differencing", "rebalancing")
# From the innermost to the outermost.
LAYERS = ("scaling", "fewer columns", "more columns", "target", "rows", "output")


@dataclass(frozen=True, eq=False)
class Change:
    """Its parameters are set first, under the given model's names; then `wrap` is put around.

    `wrap(model, in_fold)` may choose from data. With `in_fold` it does so inside each fit, to be
    measured; without, it holds the choice made on all working rows, as plain code.
    """

    kind: Kind
    words: str
    setting: Setting = field(default_factory=dict)
    swept: Setting = field(default_factory=dict)  # what varies along its ladder
    wrap: Callable[[Any, bool], Any] | None = None
    layer: str = ""
    is_plain: bool = True  # its code imports nothing from fitdoctor
    flexibility: float = 0.0  # among the changes of its ladder
    brief: str = ""  # a name for it, where its kind says too little

    def apply(self, model: Any) -> Any:
        return applied(model, [self])

    def excludes(self, other: "Change") -> bool:
        """Whether both set one parameter, or wrap the same thing."""
        own, theirs = (
            [f"{name}__" if name else "" for name in setting_of([one])] for one in (self, other)
        )
        same = any(a.startswith(b) or b.startswith(a) for a in own for b in theirs)
        return same or bool(self.layer and self.layer == other.layer)


def setting_of(changes: Sequence[Change]) -> dict[str, Any]:
    return {name: v for one in changes for name, v in {**one.setting, **one.swept}.items()}


def applied(model: Any, changes: Sequence[Change], *, in_fold: bool = False) -> Any:
    model = with_setting(model, setting_of(changes))
    for change in sorted(
        (one for one in changes if one.wrap), key=lambda one: LAYERS.index(one.layer)
    ):
        model = change.wrap(model, in_fold) if change.wrap else model
    return model
