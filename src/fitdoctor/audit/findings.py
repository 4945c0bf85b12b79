"""The findings about a table, each with its measured effect on the error."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fitdoctor.audit.leaks import Leak, find_leaks
from fitdoctor.audit.probe import FOLDS, LEAST_ROWS, Probe
from fitdoctor.audit.table import Table
from fitdoctor.audit.wild import Wild, find_wild
from fitdoctor.engine.runner import Engine
from fitdoctor.phrases import count, listing
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import Metric
from fitdoctor.problem.splits import Folds, Split, make_folds
from fitdoctor.results.finding import Finding
from fitdoctor.stats.estimate import MATERIAL
from fitdoctor.stats.folds import Measured

RARE_ROWS, RARE_SHARE = 10, 0.03
LEAK_EFFECT = 1.5  # times the error, without the columns
MOST_WILD = 5  # columns that get a finding


@dataclass(frozen=True)
class Audit:
    """Only the targets of `problem.rows`, and of the rows in `wild`, are read."""

    engine: Engine
    table: Table
    problem: Problem
    metric: Metric
    unused: Collection[Hashable] = ()  # by the model
    wild: Sequence[Wild] | None = None  # if they were sought before, and their rows set aside

    def findings(self) -> list[Finding]:
        """Everything found, the gravest first."""
        if self.problem.task == "other" or self.problem.unit_count < 2 * FOLDS:
            return []
        checks = [self.wild_cells, self.copies, self.made_up, self.identifiers, self.order]
        checks += [self.rare_classes, self.constants]
        return [*self.leaks().values(), *(finding for check in checks for finding in check())]

    @cached_property
    def probe(self) -> Probe:
        return Probe(self.engine, self.problem, self._left_out(self.table.identifiers))

    @cached_property
    def error(self) -> Measured:
        return self.probe.error()

    @cached_property
    def _wild(self) -> Sequence[Wild]:
        return find_wild(self._frame, self.problem) if self.wild is None else self.wild

    @property
    def _frame(self) -> pd.DataFrame:
        return self.table.frame.drop(columns=self._left_out(self.table.identifiers))

    def _left_out(self, more: Collection[Hashable]) -> list[Hashable]:
        return list(dict.fromkeys([*self.unused, *more]))

    def _finding(self, kind: str, columns: Sequence[Hashable], message: str) -> Finding:
        """`message` follows the columns' names."""
        names = tuple(map(self.table.name, columns))
        return Finding(kind, names, f"{listing(map(repr, names))} {message}")

    def leaks(self) -> dict[Leak, Finding]:
        if self._frame.empty or self.problem.unit_count < 2 * FOLDS:
            return {}
        spoiled = [one.rows for one in self._wild if one.spoils_rows(self.problem)]
        rows = np.setdiff1d(self.problem.rows, np.concatenate([self.problem.rows[:0], *spoiled]))
        probe = replace(self.probe, problem=self.problem.only(rows))
        leaks = [
            one for one in find_leaks(self._frame, probe.problem) if self.table.unkept(one.columns)
        ]
        leaking, effect = {name for leak in leaks for name in leak.columns}, ""
        if 0 < len(leaking) < self._frame.shape[1]:
            errors = probe.error(), replace(probe, left_out=[*probe.left_out, *leaking]).error()
            if errors[1].value < LEAK_EFFECT * errors[0].value:  # other columns say as much
                return {}
            effect = probe.say(errors[0], "with", errors[1], "without")
        return {
            leak: self._finding(
                "leak",
                leak.columns,
                f"{'together give' if len(leak.columns) > 1 else 'gives'} the target away "
                f"({leak.explained:.1%} of it). {effect}What is not known when predicting must be "
                "left out.",
            )
            for leak in leaks
        }

    def wild_cells(self) -> Iterator[Finding]:
        rows = self.problem.rows
        for wild in self._wild[:MOST_WILD]:
            both = np.union1d(rows, wild.rows), np.setdiff1d(rows, wild.rows)
            effect = ""
            if len(both[1]) >= LEAST_ROWS:
                errors = [
                    replace(self.probe, problem=self.problem.only(one)).error() for one in both
                ]
                effect = self.probe.say(errors[0], "with these rows", errors[1], "without")
            yield wild_finding(self.table, wild, effect, not np.isin(wild.rows, rows).any())

    def copies(self) -> Iterator[Finding]:
        codes, problem = self.table.copies, self.problem
        if codes is None:
            return
        rows = np.flatnonzero(np.isin(codes, codes[problem.rows]))
        copied, effect = len(codes) - codes.max() - 1, ""
        if copied > 0.01 * len(codes):
            whole = replace(problem, rows=rows, copies=codes, groups=None, time=None)
            probe = replace(self.probe, problem=whole)
            mixed = make_folds(replace(whole, copies=None), FOLDS, seed=0).splits
            effect = probe.say(probe.error(), "kept apart", probe.error(mixed), "if not")
        if problem.copies is not None:
            done = "stay on one side of every split"
        elif len(rows) > len(problem.rows) or len(problem.rows) < len(codes):
            done = "count once"
        else:
            done = "can fall on both sides of your splits; the default folds keep them together"
        message = f"{copied:,} of {len(codes):,} rows are copies of others. {effect}Copies {done}."
        yield Finding("copies", (), message)

    def made_up(self) -> Iterator[Finding]:
        if len(rows := self.table.made_up):
            used = np.isin(rows, self.problem.rows).any()
            yield Finding(
                "oversampled",
                (),
                f"{len(rows):,} of {len(self.problem.truth):,} rows lie exactly between two rows "
                "of "
                "their class, as oversampling makes them. Validating on them flatters a model, "
                + ("and your splits do. " if used else "so they take no part. ")
                + "Oversample inside the model's pipeline instead.",
            )

    def identifiers(self) -> Iterator[Finding]:
        if names := self.table.identifiers:
            everything = [name for name in self.unused if name not in names]
            errors = replace(self.probe, left_out=everything).error(), self.error
            effect = self.probe.say(errors[0], "with", errors[1], "without")
            unused = set(names) <= set(self.unused)
            done = "Left out; `keep` overrules." if unused else "Keep it out of the model."
            verb = "identify" if len(names) > 1 else "identifies"
            yield self._finding("identifier", names, f"only {verb} the rows. {effect}{done}")

    def order(self) -> Iterator[Finding]:
        problem = self.problem
        unexplained = problem.time is None and problem.groups is None
        if not unexplained or len(problem.rows) < LEAST_ROWS:
            return
        if (likeness := _order_likeness(problem)) <= max(0.25, 4 / np.sqrt(len(problem.rows))):
            return
        stretches = enumerate(np.array_split(problem.rows, FOLDS))
        splits = [Split(np.setdiff1d(problem.rows, part), part, at) for at, part in stretches]
        apart, mixed = self.probe.apart_and_mixed(Folds(splits))
        effect = self.probe.say(mixed, "with shuffled folds", apart, "with unshuffled ones")
        harmless = apart.value <= (1 + MATERIAL) * mixed.value
        advice = (
            "Shuffled ones are used. If the order is time or subjects, give `time` or `groups`."
        )
        yield Finding(
            "row_order",
            (),
            f"The row order means something: neighbouring targets are alike ({likeness:.2f}). "
            f"{effect}{'That is harmless.' if harmless else advice}",
            harmless=harmless,
        )

    def rare_classes(self) -> Iterator[Finding]:
        if not self.problem.classifies:
            return
        counts = self.problem.class_counts
        rare = counts < max(RARE_ROWS, min(RARE_SHARE, 0.2 / len(counts)) * counts.sum())
        if rare.any():
            labels = zip(self.problem.classes[rare], counts[rare], strict=True)
            listed = listing(f"{str(label)!r} ({count(rows, 'row')})" for label, rows in labels)
            effect = (
                "the error hardly shows them. If they matter, use the metric 'balanced_accuracy' "
                "or 'f1_macro'"
                if self.metric.by_rows
                else "what is measured about them is rough"
            )
            share = counts[rare].sum() / counts.sum()
            message = f"Rare classes: {listed}. They are {share:.1%} of the rows, so {effect}."
            yield Finding("rare_class", (), message)

    def constants(self) -> Iterator[Finding]:
        if names := self.table.constants:
            done = " Left out." if set(names) <= set(self.unused) else ""
            verb = "never change" if len(names) > 1 else "never changes"
            yield self._finding(
                "constant", names, f"{verb}, which has no effect on the error.{done}"
            )


def wild_finding(table: Table, wild: Wild, effect: str, set_aside: bool) -> Finding:
    name = table.problem.target_name or "target" if wild.column is None else table.name(wild.column)
    holder = "The target" if wild.column is None else repr(name)
    values = listing(f"{value:,.10g}" for value in wild.values)
    where = f"{count(len(wild.rows), 'row')}, " * (len(wild.rows) > 5) + table.name_rows(wild.rows)
    meaning = "a code for a gap" if wild.is_code else "a slip"
    done = f"The answer is without them; `keep` with {name!r} overrules. " * set_aside
    return Finding(
        "gap_code" if wild.is_code else "wild_value",
        (name,),
        f"{holder} is {values} in {where}, and otherwise from {wild.usual[0]:,.4g} to "
        f"{wild.usual[1]:,.4g}. That looks like {meaning}. {effect}{done}"
        + ("Write gaps as gaps." if wild.is_code else "Check the source."),
        rows=tuple(wild.rows.tolist()),
    )


def _order_likeness(problem: Problem) -> float:
    """How much alike the targets of neighbouring rows are, beyond chance."""
    truth = problem.truth[problem.rows]
    if problem.classifies:
        chance = ((problem.class_counts / len(truth)) ** 2).sum()
        return float(((truth[1:] == truth[:-1]).mean() - chance) / (1 - chance))
    ranks = pd.Series(truth).rank().to_numpy()
    return float(np.nan_to_num(np.corrcoef(ranks[1:], ranks[:-1])[0, 1]))
