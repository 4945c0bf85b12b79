"""Rows dealt into blocks, for intervals and for resamples."""

import numpy as np

from fitdoctor.errors import InputError
from fitdoctor.problem.arrays import Index
from fitdoctor.problem.data import Problem


def jackknife_blocks(problem: Problem, rows: Index, count: int) -> Index:
    """A block for each row of X, for intervals: of whole units, or of stretches of time."""
    blocks = np.zeros(len(problem.truth), dtype=np.intp)
    if problem.time is not None and problem.groups is None:
        stretches = max(min(count, len(rows) // 10), 2)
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
