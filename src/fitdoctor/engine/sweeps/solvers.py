"""Many related least-squares problems from one matrix, solved only where the answer is sure."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack

from fitdoctor.arrays import Floats

WORST_CONDITION = 1e9  # of normal equations; beyond it rounding shows in the sixth digit


def penalised(
    gram: Floats, right: Floats, penalties: dict[int, float]
) -> Iterator[tuple[int, Floats]]:
    """Solutions of (gram + penalty I) x = right, by a Cholesky factorisation each.

    One eigendecomposition would serve all penalties, but loses digits on unscaled columns.
    """
    size = len(gram)
    gram, work = np.asfortranarray(gram), np.empty((size, size), order="F")
    diagonal, sure = work.reshape(-1, order="F")[:: size + 1], False
    for key in sorted(penalties, key=penalties.__getitem__):
        work[...] = gram
        diagonal += penalties[key]
        factor, solution, failed = lapack.dposv(work, right, lower=True, overwrite_a=True)
        # A larger penalty only improves the conditioning, so one good check covers the rest.
        sure = sure or (not failed and _is_well_conditioned(gram, penalties[key], factor))
        if sure and not failed:
            yield key, solution


def _is_well_conditioned(gram: Floats, penalty: float, factor: Floats) -> bool:
    """Judged with a unit diagonal, because Cholesky's accuracy does not depend on scale."""
    if gram.trace() < penalty * WORST_CONDITION:
        return True
    inverse_root = 1 / np.sqrt(gram.diagonal() + penalty)
    norm = (np.abs(gram) @ inverse_root * inverse_root).max() + 1
    reciprocal, _ = lapack.dpocon(factor * inverse_root[:, None], norm, uplo="L")
    return bool(reciprocal * WORST_CONDITION > 1)


def truncated(
    X: Floats, targets: Floats, offsets: Floats, widths: dict[int, int], cutoff: float
) -> Iterator[tuple[int, Floats, int]]:
    """Least squares on leading columns of X, without singular values below the relative cutoff.

    Yields each solution with its rank. One QR factorisation serves all widths. `offsets` are the
    means that were taken off the columns: far from zero, they leave their rounding behind.
    """
    features, removed = X.shape[1], np.sqrt(len(X) * (offsets**2).cumsum())
    packed = lapack.dgeqrf(np.concatenate([X, targets], axis=1), overwrite_a=True)[0]
    X, targets = np.triu(packed[:features, :features]), packed[:features, features:]
    for key, width in widths.items():
        rows = min(width, len(X))
        right = np.zeros((width, targets.shape[1]))
        right[:rows] = targets[:rows]
        _, solution, values, rank, _, failed = lapack.dgelss(X[:rows, :width], right, cond=cutoff)
        if failed:
            continue
        limit = cutoff * values[0]
        rounding = max(1e-7 * values[0], 1e-8 * removed[width - 1])
        near_cutoff = rank and values[rank - 1] < max(limit * 1.0001, rounding)
        if not near_cutoff and (rank == rows or values[rank] <= limit / 1.0001):
            yield key, solution, rank
