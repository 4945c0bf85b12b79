"""Examples drawn from formulas, for the clean, long or dense curves that real ones here lack."""

import numpy as np
from numpy.random import Generator

from training.examples import Example
from training.lcdb import GROWTH


def formula_example(rng: Generator, group: str) -> Example:
    """A power law above a floor. Some are flat, some rise, and some have no floor."""
    last = 10 ** rng.uniform(2, 6.5)
    spacing = np.geomspace if rng.random() < 0.6 else np.linspace
    sizes = spacing(max(2, last / 2 ** rng.uniform(2, 8)), last, int(3 * 15 ** rng.random()))
    later = last * GROWTH
    power = rng.uniform(0.15, 1.1)
    excess = rng.choice([0, rng.uniform(0, 0.15), rng.random(), 1], p=[0.15, 0.2, 0.6, 0.05])
    rise = rng.uniform(0.01, 0.15) if rng.random() < 0.06 else 0

    def error(rows: np.ndarray) -> np.ndarray:
        growth = rows / last
        return growth**rise if rise else 1 - excess + excess * growth**-power

    shape = len(sizes), rng.choice([1, 3, 5, 10])
    noise = 10 ** rng.uniform(-3.5, -1.3)
    train = (1 - excess) * np.exp(-rng.uniform(0, 2) * excess * (sizes / last) ** -power)
    train = train * rng.choice([1, 1, rng.random()])
    seen = (e[:, None] * rng.lognormal(0, noise, shape) for e in (train, error(sizes)))
    # No real curve follows its formula for ever.
    wander = np.cumsum(rng.normal(0, 0.003 + 0.03 * excess * power, len(later)) * (later > last))
    return Example(group, sizes, *seen, later, error(later) * np.exp(np.cumsum(wander) / 2))
