"""Examples from the Learning Curve Database (Mohr, Viering, Loog and van Rijn 2022)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from training.examples import Example

GROWTH = 2.0 ** np.arange(6)
FEWEST_TRUTH_REPEATS = 15


def lcdb_examples(path: Path, rng: Generator) -> Iterator[Example]:
    """Each curve cut at each size. A few repeats are seen; the truth is the mean of them all."""
    table = pd.read_parquet(path)
    datasets = table.groupby("family")["dataset_id"].nunique()
    for (family, *_), curve in table.groupby(["family", "dataset_id", "learner"]):
        sizes, row = np.unique(curve["size"].to_numpy(float), return_inverse=True)
        train, validation = np.full((2, len(sizes), curve["repeat"].max() + 1), np.nan)
        train[row, curve["repeat"]] = curve["train_error"]
        validation[row, curve["repeat"]] = curve["validation_error"]
        reliable = np.isfinite(validation).sum(axis=1) >= FEWEST_TRUTH_REPEATS
        if reliable.sum() < 5:
            continue
        sizes, train, validation = sizes[reliable], train[reliable], validation[reliable]
        means = np.nanmean(validation, axis=1)
        for cut in np.flatnonzero(2 * sizes <= 1.02 * sizes[-1]):
            runs = rng.permutation(np.flatnonzero(np.isfinite(validation[cut])))[
                : rng.choice([4, 5, 5, 5, 10])
            ]
            seen = np.flatnonzero(np.isfinite(validation[: cut + 1, runs]).all(axis=1))
            if len(seen) < 3 or seen[-1] != cut:
                continue
            later = sizes[cut] * GROWTH
            truth = np.interp(np.log(later), np.log(sizes), means)
            truth[later > 1.02 * sizes[-1]] = np.nan
            # Near-copies share their weight, and a tenth off a tiny error matters little.
            weight = datasets[family] ** -0.5 * (0.1 + means[cut])
            observed = train[seen][:, runs], validation[seen][:, runs]
            yield Example(family, sizes[seen], *observed, later, truth, weight)
