"""Stretches in which a sign of trouble stays above its usual size."""

import numpy as np

from skstruct._numba.jit import kernel

BLOCK = 32


def usual_highs(signs: np.ndarray) -> np.ndarray:
    """Return for each column the mean that one block of steps in ten passes."""
    blocks = signs[: len(signs) // BLOCK * BLOCK].reshape(-1, BLOCK, signs.shape[1])
    means = np.nansum(blocks, axis=1) / np.maximum((~np.isnan(blocks)).sum(axis=1), BLOCK // 4)
    return (
        np.quantile(means, 0.9, axis=0, method="lower") if len(means) else np.zeros(means.shape[1])
    )


def stretch_sums(excess: np.ndarray, is_start: np.ndarray, drop: float) -> np.ndarray:
    """Return for each cell the sum over its column's stretch that holds it, or 0.

    A stretch ends where its sum is highest, once that has fallen to 0 or by `drop`. NaN adds 0.
    """
    sums = np.zeros(excess.shape[::-1], np.float32)
    _sum_stretches(np.ascontiguousarray(excess.T, np.float32), is_start, float(drop), sums)
    return sums.T


@kernel
def _sum_stretches(excess: np.ndarray, is_start: np.ndarray, drop: float, sums: np.ndarray) -> None:
    for column in range(len(excess)):
        first, stop, total, peak = 0, 0, 0.0, 0.0
        for step in range(excess.shape[1]):
            if not np.isnan(excess[column, step]):
                total += excess[column, step]
            if total > peak:
                stop, peak = step + 1, total
            if total <= max(peak - drop, 0.0) or is_start[step + 1]:
                for inside in range(first, stop):
                    sums[column, inside] = peak
                first, total, peak = step + 1, 0.0, 0.0
