"""Regressions with Student t noise, and what they cost in nats with their parameters charged.

A gram is the lower triangle of the summed outer products of rows, whose last entry is the target.
A law is a kind's coefficients, then its squared scale. A missing reading has a weight of 0.
"""

import numpy as np

from skstruct._ihmm.regimes.dynamics.track import PIECE_STEPS, Series, fill_design
from skstruct._numba.jit import kernel, subkernel

DOF = 4.0
_RIDGE, _RESTART_VARIANCE = 1e-12, 10.0
# The rounds end when one gains less than a nat per kind, or than this per step.
_MOST_ROUNDS, _TOLERANCE = 20, 2e-5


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


@subkernel(fastmath=True)
def _fill_errors(columns: np.ndarray, size: int, law: np.ndarray, errors: np.ndarray) -> None:
    targets = columns[len(law) - 1]
    for step in range(size):
        errors[step] = targets[step]
    for column in range(len(law) - 1):
        regressors, coefficient = columns[column], law[column]
        for step in range(size):
            errors[step] -= coefficient * regressors[step]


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
def add_grams(
    series: Series, form: np.ndarray, pieces: np.ndarray, weights: np.ndarray, grams: np.ndarray
) -> np.ndarray:
    """Add each weighted step to its group's gram. Return the groups' counts and summed weights."""
    columns, weighted = np.empty((form[0] + 1, PIECE_STEPS)), np.empty(PIECE_STEPS)
    totals = np.zeros((2, len(grams)))
    for piece in pieces:
        fill_design(series, form, piece[0], piece[1], piece[2], columns)
        size, group, own, count, mass = piece[1] - piece[0], piece[3], weights[piece[0] :], 0, 0.0
        for step in range(size):
            count, mass = count + (own[step] > 0), mass + float(own[step])
        totals[0, group] += count
        totals[1, group] += mass
        for first in range(len(columns)):
            for step in range(size):
                weighted[step] = own[step] * columns[first, step]
            for second in range(first + 1):
                total = 0.0
                for step in range(size):
                    total += weighted[step] * columns[second, step]
                grams[group, first, second] += total
    return totals


@subkernel(fastmath=True)
def _reweigh(errors: np.ndarray, spread: float, blur: float, weights: np.ndarray) -> float:
    """Set the weights that these errors deserve, and return what they cost."""
    total, product, cost, scale = 0.0, 1.0, 0.0, 1 / spread
    for step in range(len(errors)):
        is_seen = weights[step] > 0
        errors[step] = 1 + is_seen * (errors[step] * errors[step] + blur) * scale
        weights[step] = is_seen * (DOF + 1) / (DOF * errors[step])
        total += errors[step]
    if total < 10 * PIECE_STEPS:  # then one logarithm will do, since the product cannot overflow
        for step in range(len(errors)):
            product *= errors[step]
    else:
        for step in range(len(errors)):
            cost += np.log(errors[step])
    return 0.5 * (DOF + 1) * (cost + np.log(product))


@kernel(fastmath=True)
def fit_student(
    series: Series,
    form: np.ndarray,
    pieces: np.ndarray,
    blur: float,
    weights: np.ndarray,
    laws: np.ndarray,
) -> tuple[float, float]:
    """Fit by reweighting: `weights` gives the start and gets the result.

    Return the cost of the steps, and of the laws.
    """
    order, cost = form[0], np.inf
    columns, errors = np.empty((order + 1, PIECE_STEPS)), np.empty(PIECE_STEPS)
    for _ in range(_MOST_ROUNDS):
        grams = np.zeros((len(laws), order + 1, order + 1))
        totals, before, cost = add_grams(series, form, pieces, weights, grams), cost, 0.0
        for kind in range(len(laws)):
            laws[kind, order] = totals[1, kind]
            _solve(grams[kind], totals[0, kind], blur, laws[kind])
            cost += 0.5 * totals[0, kind] * np.log(laws[kind, order])
        for piece in pieces:
            size, law = piece[1] - piece[0], laws[piece[3]]
            fill_design(series, form, piece[0], piece[1], piece[2], columns)
            _fill_errors(columns, size, law, errors)
            cost += _reweigh(errors[:size], DOF * law[order], blur, weights[piece[0] :])
        if before - cost < max(len(laws), _TOLERANCE * totals[0].sum()):
            break
    charge = 0.0
    for kind in range(len(laws)):
        count = totals[0, kind]
        charge += _charge(grams[kind], order, count, laws[kind, order]) if count else 0.0
    for number in range(1, len(pieces) if form[-1] else 0):
        start, kind = pieces[number, 0], pieces[number, 3]
        is_change = pieces[number - 1, 1] == start and pieces[number - 1, 3] != kind
        if is_change and series[1][start] and weights[start] > 0:
            cost += _jump_cost(series, form, start, laws[kind], blur, columns, errors)
            # What a run's further lags tell of it, a forward reading would have had to pay for.
            for lag in range(3, order):
                further = grams[kind, lag, lag] / (totals[0, kind] + 1) / laws[kind, order]
                cost += 0.5 * np.log(max(further / 10, 1.0))
    return cost, charge


@subkernel(fastmath=True)
def _jump_cost(
    series: Series,
    form: np.ndarray,
    step: int,
    law: np.ndarray,
    blur: float,
    columns: np.ndarray,
    errors: np.ndarray,
) -> float:
    """Charge a run's first step by the worse direction, or a change would hide any jump."""
    cost = 0.0
    for side in range(2):
        fill_design(series, form, step, step + 1, side, columns)
        _fill_errors(columns, 1, law, errors)
        cost += (0.5 - side) * (DOF + 1) * np.log1p((errors[0] ** 2 + blur) / (DOF * law[-1]))
    return min(max(cost, 0.0), 0.5 * np.log(1 + _RESTART_VARIANCE / law[-1]))


@kernel(fastmath=True)
def fill_errors(
    series: Series, form: np.ndarray, pieces: np.ndarray, laws: np.ndarray, out: np.ndarray
) -> None:
    """Fill in each law's errors, in its own scale, from the first piece's start on."""
    columns, errors = np.empty((form[0] + 1, PIECE_STEPS)), np.empty(PIECE_STEPS)
    for piece in pieces:
        fill_design(series, form, piece[0], piece[1], piece[2], columns)
        for kind in range(len(laws)):
            _fill_errors(columns, piece[1] - piece[0], laws[kind], errors)
            own, scale = out[kind, piece[0] - pieces[0, 0] :], 1 / np.sqrt(laws[kind, -1])
            for step in range(piece[1] - piece[0]):
                own[step] = errors[step] * scale


def log_densities(errors: np.ndarray, laws: np.ndarray, blur: float) -> np.ndarray:
    """Replace those errors by their log densities, less a constant."""
    squares, scales = np.square(errors, out=errors), laws[:, -1:].astype(np.float32)
    squares += DOF + np.float32(blur) / scales
    squares *= scales ** (1 / (DOF + 1)) / DOF
    return np.multiply(np.log(squares, out=squares), -0.5 * (DOF + 1), out=squares)


def restart_cost(laws: np.ndarray) -> np.ndarray:
    """Return the nats that place a reading anywhere in its channel, as precisely as a law does."""
    return 0.5 * np.log(1 + _RESTART_VARIANCE / laws[:, -1])
