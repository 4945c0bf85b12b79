"""The findings about a table, each with its measured effect on the error."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fitdoctor.curves.checkup import LEAST_ROWS, Checkup
from fitdoctor.curves.measured import Measured
from fitdoctor.curves.probe import FOLDS, Probe
from fitdoctor.engine.runner import Engine
from fitdoctor.models.settings import weight_parameter
from fitdoctor.phrases import count, listing
from fitdoctor.problem.audit import target
from fitdoctor.problem.data import Problem
from fitdoctor.problem.estimate import MATERIAL
from fitdoctor.problem.finding import Finding
from fitdoctor.problem.metrics import BRIER, OWN_SCORE, Metric
from fitdoctor.problem.splits import Folds, Split, make_folds

BY_ROWS = (BRIER, OWN_SCORE, "accuracy", "neg_log_loss", "f1_weighted")  # each row counts alike


@dataclass
class Audit:
    """Only the targets of `problem.rows` are read."""

    checkup: Checkup
    problem: Problem
    estimator: Any
    metric: Metric | None = None
    engine: Engine = field(default_factory=lambda: Engine(n_jobs=1))

    def findings(self) -> list[Finding]:
        """Everything found, the gravest first."""
        if self.problem.task == "other" or self.problem.unit_count < 2 * FOLDS:
            return []
        return [
            *self.leaks(),
            *self.checkup.structure,
            *self.copies(),
            *self.identifiers(),
            *self.order(),
            *self.rare_classes(),
            *self.constants(),
            *_unused_weights(self.problem, self.estimator, self.metric),
        ]

    @cached_property
    def probe(self) -> Probe:
        return Probe(self.engine, self.problem, self.checkup.unused_by_probe())

    @cached_property
    def error(self) -> Measured:
        return self.probe.error(self.probe.folds())

    def _finding(self, kind: str, columns: Sequence[Hashable], message: str) -> Finding:
        """`message` follows the columns' names."""
        names = tuple(map(self.checkup.name, columns))
        return Finding(kind, names, f"{listing(map(repr, names))} {message}")

    def leaks(self) -> Iterator[Finding]:
        frame, unused = self.checkup.frame, self.checkup.unused_by_probe()
        leaks = [] if frame.empty else target.find_leaks(frame.drop(columns=unused), self.problem)
        leaking = [name for leak in leaks for name in leak.columns]
        if not leaks:
            return
        effect = ""
        if len(leaking) + len(unused) < frame.shape[1]:
            without = self.probe.error(self.probe.folds(), [*unused, *leaking])
            effect = self.probe.say(self.error, "with", without, "without")
        for leak in leaks:
            verb = "together give" if len(leak.columns) > 1 else "gives"
            yield self._finding(
                "leak",
                leak.columns,
                f"{verb} the target away ({leak.explained:.1%} of it). {effect}"
                "What is not known when predicting must be left out (--drop).",
            )

    def copies(self) -> Iterator[Finding]:
        codes, problem = self.checkup.copies, self.problem
        if codes is None:
            return
        rows = np.flatnonzero(np.isin(codes, codes[problem.rows]))
        copied, effect = len(codes) - codes.max() - 1, ""
        if copied > 0.01 * len(codes):
            whole = replace(problem, rows=rows, copies=codes, groups=None, time=None)
            probe = Probe(self.engine, whole, self.checkup.unused_by_probe())
            mixed = make_folds(replace(whole, copies=None), FOLDS, seed=0).splits
            effect = probe.say(
                probe.error(probe.folds()), "kept apart", probe.error(mixed), "if not"
            )
        if problem.copies is not None:
            done = "stay on one side of every split"
        elif len(rows) > len(problem.rows) or len(problem.rows) < len(codes):
            done = "count once"
        else:
            done = "can fall on both sides of your splits; the default folds keep them together"
        yield Finding(
            "copies",
            (),
            f"{copied:,} of {len(codes):,} rows are copies of others. {effect}Copies {done}.",
        )

    def identifiers(self) -> Iterator[Finding]:
        names = self.checkup.unused_by_probe()
        if not names:
            return
        effect = self.probe.say(
            self.probe.error(self.probe.folds(), []), "with", self.error, "without"
        )
        done = (
            "Left out; --keep overrules." if self.checkup.request else "Keep it out of the model."
        )
        verb = "identify" if len(names) > 1 else "identifies"
        yield self._finding("identifier", names, f"only {verb} the rows. {effect}{done}")

    def order(self) -> Iterator[Finding]:
        problem = self.problem
        unexplained = problem.time is None and problem.groups is None
        if not unexplained or len(problem.rows) < LEAST_ROWS:
            return
        if (likeness := target.order_likeness(problem)) is None:
            return
        stretches = np.array_split(problem.rows, FOLDS)
        splits = [
            Split(np.setdiff1d(problem.rows, part), part, at) for at, part in enumerate(stretches)
        ]
        apart, mixed = self.probe.apart_and_mixed(Folds(splits))
        effect = self.probe.say(mixed, "with shuffled folds", apart, "with unshuffled ones")
        matters = not apart.value <= (1 + MATERIAL) * mixed.value
        advice = (
            "Shuffled ones are used. If the order is time or subjects, name it (--time, --group)."
            if matters
            else "That is harmless."
        )
        yield Finding(
            "row_order",
            (),
            f"The row order means something: neighbouring targets are alike ({likeness:.2f}). "
            f"{effect}{advice}",
            harmless=not matters,
        )

    def rare_classes(self) -> Iterator[Finding]:
        if self.problem.task == "classification" and (rare := target.rare_classes(self.problem)):
            listed = listing(f"{label!r} ({count(rows, 'row')})" for label, rows in rare.items())
            share = sum(rare.values()) / len(self.problem.rows)
            effect = (
                "the error hardly shows them. If they matter, use the metric 'balanced_accuracy' "
                "or 'f1_macro'"
                if self.metric is None or self.metric.scale.name in BY_ROWS
                else "what is measured about them is rough"
            )
            message = f"Rare classes: {listed}. They are {share:.1%} of the rows, so {effect}."
            yield Finding("rare_class", (), message)

    def constants(self) -> Iterator[Finding]:
        if names := self.checkup.constants:
            done = " Left out." if set(names) <= set(self.checkup.left_out) else ""
            verb = "never change" if len(names) > 1 else "never changes"
            yield self._finding(
                "constant", names, f"{verb}, which has no effect on the error.{done}"
            )


def _unused_weights(problem: Problem, estimator: Any, metric: Metric | None) -> Iterator[Finding]:
    if problem.weights is not None and weight_parameter(estimator) is None:
        yield Finding(
            "weights", (), "This model takes no weights, so they count in its scores only."
        )
    if problem.weights is not None and metric is not None and not metric.takes_weights:
        yield Finding(
            "weights", (), "This scorer takes no sample_weight, so only the fits are weighted."
        )
