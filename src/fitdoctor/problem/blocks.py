"""Rows dealt into blocks, for intervals and for resamples."""

import numpy as np

from fitdoctor.arrays import Index, take
from fitdoctor.errors import InputError
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import Metric
from fitdoctor.stats.jackknife import BLOCKS, Means

STRETCHES = 30  # only the latest are validated, and each window needs two of its own
BLOCKS_FOR_SCORERS = 10  # a black-box scorer is called again for each


def block_count(metric: Metric) -> int:
    return BLOCKS_FOR_SCORERS if metric.formula is None else BLOCKS


def means_over(problem: Problem, rows: Index, blocks: Index) -> Means:
    return Means(blocks[rows], take(problem.weights, rows))


def jackknife_blocks(problem: Problem, count: int, test_rows: Index | None = None) -> Index:
    """A block for each row of X, for intervals: of whole units, or of stretches of time.

    They divide the `test_rows`, or else the rows that the folds share.
    """
    rows = problem.rows if test_rows is None else test_rows
    blocks = np.zeros(len(problem.truth), dtype=np.intp)
    if problem.time is not None and problem.groups is None:
        stretches = STRETCHES if test_rows is None else max(min(count, len(rows) // 10), 2)
        rank = problem.time[rows].argsort(kind="stable").argsort()
        blocks[rows] = rank * stretches // len(rows)
    else:
        units = rows if problem.units is None else problem.units[rows]
        unit_of = np.unique(units, return_inverse=True)[1]
        blocks[rows] = np.random.default_rng(0).permutation(unit_of.max() + 1)[unit_of] % count
    return blocks


def random_blocks(problem: Problem, count: int, rng: np.random.Generator) -> list[Index]:
    """The rows dealt into blocks of whole units, unstratified, as fresh samples would be."""
    rows = problem.rows
    if problem.unit_count < count:
        raise InputError(f"Too few groups: there are {problem.unit_count}, and {count} are needed.")
    if problem.units is None:
        order = rng.permutation(rows)
        return [order[block::count] for block in range(count)]
    unit_of = np.unique(problem.units[rows], return_inverse=True)[1]
    block_of = rng.permutation(problem.unit_count)[unit_of] % count
    return [rows[block_of == block] for block in range(count)]
