"""Regressions with Student t noise, and what they cost in nats with their parameters charged.

A gram is the lower triangle of the summed outer products of rows, whose last entry is the target.
"""

import numpy as np

from skstruct._numba.jit import kernel, subkernel

DOF = 4.0
_RIDGE = 1e-12
_MOST_ROUNDS, _TOLERANCE = 20, 1.0


@subkernel(fastmath=True)
def _factorize(gram: np.ndarray, size: int) -> None:
    """Replace a gram by L, with D on its diagonal. The last pivot is the squared error."""
    for row in range(size):
        for column in range(row):
            total = gram[row, column]
            for inner in range(column):
                total -= gram[row, inner] * gram[column, inner]
            gram[row, column] = total
        least = _RIDGE * (1.0 + gram[row, row]) if row < size - 1 else 0.0
        pivot = gram[row, row] + least
        for column in range(row):
            scaled = gram[row, column] / gram[column, column]
            pivot -= scaled * gram[row, column]
            gram[row, column] = scaled
        gram[row, row] = max(pivot, least)


@subkernel(fastmath=True)
def _charge(factor: np.ndarray, order: int, count: float, variance: float) -> float:
    """Return what the variance and the first coefficients cost, at the precision they deserve."""
    product, precision = 10.0 * count, 1 / variance
    for index in range(order):
        narrowing = count + factor[index, index] * precision
        product *= 3.0 + narrowing / 8 if index else narrowing
    return 0.5 * np.log(product)


@subkernel(fastmath=True)
def gaussian_cost(gram: np.ndarray, size: int, count: float, blur: float) -> float:
    """Return the least cost over the leading regressors, with normal noise. It spoils the gram."""
    if count < 0.5:
        return 0.0
    _factorize(gram, size)
    error, least = gram[size - 1, size - 1], np.inf
    for order in range(size - 1, 0, -1):
        if order == 1 or (count > 2 * order and (order < 5 or (size - order) % 4 == 1)):
            variance = error / max(count - order, 1.0) + blur
            cost = 0.5 * (count * np.log(variance) + count - order)
            least = min(least, cost + _charge(gram, order, count, variance))
        error += gram[size - 1, order - 1] ** 2 * gram[order - 1, order - 1]
    return least


@subkernel(inline=True, fastmath=True)
def _residual(rows: np.ndarray, row: int, laws: np.ndarray, kind: int) -> float:
    residual = rows[row, -1]
    for column in range(rows.shape[1] - 1):
        residual -= rows[row, column] * laws[kind, column]
    return residual


@subkernel(fastmath=True)
def _solve(gram: np.ndarray, count: float, blur: float, law: np.ndarray) -> None:
    """Fit a law, whose last entry holds the sum of the weights: that converges sooner."""
    order = len(law) - 1
    _factorize(gram, order + 1)
    for column in range(order - 1, -1, -1):
        law[column] = gram[order, column] if count > order else 0.0
        for later in range(column + 1, order):
            law[column] -= gram[later, column] * law[later]
    spare = law[order] * (1 - order / max(count, 1))
    law[order] = gram[order, order] / spare + blur if count > order else 1.0


@kernel(fastmath=True)
def add_grams(rows: np.ndarray, kinds: np.ndarray, weights: np.ndarray, grams: np.ndarray) -> None:
    """Add each weighted row to the gram of its kind."""
    for row in range(len(rows)):
        kind = kinds[row]
        for first in range(rows.shape[1]):
            weighted = weights[row] * rows[row, first]
            for second in range(first + 1):
                grams[kind, first, second] += weighted * rows[row, second]


@kernel(fastmath=True)
def fit_student(
    rows: np.ndarray,
    kinds: np.ndarray,
    counts: np.ndarray,
    blur: float,
    weights: np.ndarray,
    grams: np.ndarray,
    laws: np.ndarray,
) -> tuple[float, float]:
    """Fit by reweighting. A law is a kind's coefficients, then its squared scale.

    `weights` gives the start and gets the result. Return the cost of the rows, and of the laws.
    """
    order, cost = rows.shape[1] - 1, np.inf
    for _ in range(_MOST_ROUNDS):
        for kind in range(len(laws)):
            laws[kind, order] = 0.0
            for row in range(order + 1):
                for column in range(row + 1):
                    grams[kind, row, column] = 0.0
        add_grams(rows, kinds, weights, grams)
        for row in range(len(rows)):
            laws[kinds[row], order] += weights[row]
        before, cost, product = cost, 0.0, 1.0
        for kind in range(len(laws)):
            _solve(grams[kind], counts[kind], blur, laws[kind])
            cost += 0.5 * counts[kind] * np.log(laws[kind, order])
        for row in range(len(rows)):
            square = _residual(rows, row, laws, kinds[row]) ** 2 + blur
            fall = 1 + square / (DOF * laws[kinds[row], order])
            weights[row], product = (DOF + 1) / (DOF * fall), product * fall
            if product > 1e100 or row == len(rows) - 1:
                cost, product = cost + 0.5 * (DOF + 1) * np.log(product), 1.0
        if before - cost < _TOLERANCE * len(laws):
            break
    charge = 0.0
    for kind in range(len(laws)):
        charge += _charge(grams[kind], order, counts[kind], laws[kind, -1]) if counts[kind] else 0.0
    return cost, charge


@kernel(fastmath={"reassoc", "contract", "arcp"})
def add_log_densities(
    rows: np.ndarray, laws: np.ndarray, blur: float, weight: float, out: np.ndarray
) -> None:
    """Add to `out[i, k]` the weighted log density of row i under law k, less a constant."""
    for kind in range(len(laws)):
        spread, height = DOF * laws[kind, -1], -0.5 * weight * np.log(laws[kind, -1])
        for row in range(len(rows)):
            if not np.isnan(rows[row, -1]):
                square = _residual(rows, row, laws, kind) ** 2 + blur
                fall = np.log(np.float32(1 + square / spread))
                out[row, kind] += height - 0.5 * weight * (DOF + 1) * fall


def restart_cost(laws: np.ndarray) -> np.ndarray:
    """Return the nats that place a reading anywhere in its channel, as precisely as a law does."""
    return 0.5 * np.log(1 + 10 / laws[:, -1])
