"""Choosing what a channel regresses on: recent lags, means of longer ago, and seasonal lags."""

import math

import numpy as np
from scipy import fft

from skstruct._numba.jit import kernel

# Lags are chosen in stages, so that a sequence too short for the long ones is still served well:
# each stage's longest lag, and the terms that there may be at its end.
_STAGES = (8, 6), (64, 16), (2100, 32)
_SPANS = (3, 4), (5, 8), (9, 16), (17, 32), (33, 64)

# A channel is smooth, and so may drift, if its past leaves less than this share of its variance.
SMOOTH_SHARE = 0.7
LONGEST_SPAN = _SPANS[-1][1]
_FEWEST_ROWS, _MOST_STEPS = 10, 20_000


def term_values(series: np.ndarray, terms: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return a column for each term. Where it reaches before the series, it means nothing."""
    values = np.empty((len(terms), len(rows)))
    _fill_terms(np.append(0.0, series.cumsum()), terms, rows, values)
    return values.T


@kernel
def _fill_terms(sums: np.ndarray, terms: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for term in range(len(terms)):
        first, last = terms[term, 0], terms[term, 1]
        share = 1 / (last + 1 - first)
        for index in range(len(rows)):
            row = rows[index]
            out[term, index] = (sums[max(row + 1 - first, 0)] - sums[max(row - last, 0)]) * share


def choose_terms(series: np.ndarray, ages: np.ndarray, n_forced: int) -> np.ndarray:
    """Return the first lags, and the terms that forward selection adds by an extended BIC.

    `ages` counts the earlier steps on which each may regress, and is 0 for steps to leave out.
    """
    first = max(int(ages.argmax()) + 1 - _MOST_STEPS, 0)
    series, ages = series[first:][:_MOST_STEPS], ages[first:][:_MOST_STEPS]
    ages = np.minimum(ages, np.arange(len(ages)))
    usual_age = int(np.median(ages[ages > 0])) if ages.any() else 0
    terms = [(lag, lag) for lag in range(1, min(n_forced, usual_age) + 1)]
    for longest, most_terms in _STAGES:
        reach = min(longest, 2 * usual_age // 3)
        rows = np.flatnonzero(ages >= max(reach, n_forced))
        if reach >= max(2, len(terms) and max(map(max, terms))) and len(rows) >= _FEWEST_ROWS:
            _add_terms(terms, series, rows, reach, min(most_terms, len(rows) // _FEWEST_ROWS))
        if reach < longest:
            break
    return np.array(sorted(terms, key=lambda term: term[::-1]), np.int64).reshape(-1, 2)


def _add_terms(
    terms: list[tuple[int, int]], series: np.ndarray, rows: np.ndarray, reach: int, most: int
) -> None:
    """Add the best lag, pair of lags or span while one gains.

    A season often shows in the difference of two neighbouring lags, and in neither alone. The
    candidates are the target, then each lag, and then each span. Their products with a term are
    one correlation, and the rest is a Cholesky factor that grows by a row for each term.
    """
    spans = np.array([span for span in _SPANS if span[1] <= reach], np.int64).reshape(-1, 2)
    series, size = series - series[rows].mean(), fft.next_fast_len(len(series), real=True)
    is_row = np.zeros(size)
    is_row[rows] = 1.0
    squared = series**2, series * np.roll(series, 1)
    spectra = fft.rfft([series, *squared], size).conj()
    sums, squares, overlaps = fft.irfft(fft.rfft(is_row) * spectra, size)[:, : reach + 1]
    means, padded = term_values(series, spans, rows).T, np.zeros(size)
    squares, overlaps = np.append(squares, np.einsum("sr,sr->s", means, means)), overlaps[1:-1]
    factor = np.empty((max(most, len(terms)) + 2, len(squares)))
    candidates = [(lag, lag) for lag in range(reach + 1)] + [(a, b) for a, b in spans.tolist()]

    def products_with(term: tuple[int, int]) -> np.ndarray:
        first, last = term
        column = series[rows - first] if first == last else means[_SPANS.index(term)]
        padded[rows] = column
        by_lag = fft.irfft(fft.rfft(padded) * spectra[0], size)[: reach + 1]
        return np.concatenate((by_lag, means @ column))

    def take_out(along: np.ndarray) -> None:
        squares[:] -= along**2
        overlaps[:] -= along[1:reach] * along[2 : reach + 1]
        products[:] -= along[0] * along

    products, variance, cost = products_with((0, 0)), squares[0], np.log(len(rows))
    factor[0], tiny = (
        np.append(sums, means.sum(axis=1)) / np.sqrt(len(rows)),
        1e-9 * variance + 1e-20,
    )
    take_out(factor[0])
    entering, n_used = list(terms), 1
    while True:
        for term in entering:
            place = term[0] if term[0] == term[1] else candidates.index(term, reach)
            left = products_with(term) - factor[:n_used, place] @ factor[:n_used]
            factor[n_used] = left / np.sqrt(max(left[place], tiny))
            take_out(factor[n_used])
            n_used += 1
        if len(terms) >= most or squares[0] < 10 * tiny:
            return
        sizes = np.maximum(squares, tiny)
        singles, slopes = products**2 / sizes, overlaps / sizes[1:reach]
        seconds = (products[2 : reach + 1] - slopes * products[1:reach]) ** 2
        seconds /= np.maximum(sizes[2 : reach + 1] - slopes * overlaps, tiny)
        explained = singles[1 : reach + 1], singles[1:reach] + seconds, singles[reach + 1 :]
        # A span lets the mean follow a fault, so only a smooth channel has one, for much gain.
        span_charge = 4 * cost if squares[0] < SMOOTH_SHARE * variance else np.inf
        charges = cost + 2 * np.log(reach), 2 * cost + 2 * np.log(reach), span_charge
        gains = [
            -len(rows) * math.log(max(1 - part.max(initial=0.0) / squares[0], 1e-12)) - charge
            for part, charge in zip(explained, charges)
        ]
        kind = gains.index(max(gains))
        first = int(explained[kind].argmax()) + 1 + reach * (kind == 2)
        entering = [t for t in candidates[first : first + 1 + (kind == 1)] if t not in terms]
        if gains[kind] <= 0 or not entering:
            return
        terms += entering
