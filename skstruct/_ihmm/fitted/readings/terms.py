"""Choosing what a channel regresses on: recent lags, means of longer ago, and seasonal lags."""

import numpy as np
from scipy import fft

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
    sums = np.append(0.0, series.cumsum())
    stops, starts = (np.maximum(rows[:, None] - lags, 0) for lags in (terms[:, 0] - 1, terms[:, 1]))
    return (sums[stops] - sums[starts]) / (terms[:, 1] + 1 - terms[:, 0])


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
        if reach > 1 and len(rows) >= _FEWEST_ROWS:
            _add_terms(terms, series, rows, reach, min(most_terms, len(rows) // _FEWEST_ROWS))
        if reach < longest:
            break
    return np.array(sorted(terms, key=lambda term: term[::-1]), np.int64).reshape(-1, 2)


def _add_terms(
    terms: list[tuple[int, int]], series: np.ndarray, rows: np.ndarray, reach: int, most: int
) -> None:
    """Add the best lag, pair of lags or span while one gains.

    A season often shows in the difference of two neighbouring lags, and in neither alone. The
    products of all lags with a vector are one correlation, so a round costs a Fourier transform.
    """
    size = fft.next_fast_len(len(series), real=True)
    spectrum, padded = fft.rfft(series, size).conj(), np.zeros(size)

    def by_lag(vector: np.ndarray, spectrum: np.ndarray = spectrum) -> np.ndarray:
        padded[rows] = vector
        return fft.irfft(fft.rfft(padded) * spectrum, size)[1 : reach + 1]

    def column(term: tuple[int, int]) -> np.ndarray:
        return term_values(series, np.array([term]), rows)[:, 0]

    ones, errors = np.ones(len(rows)), series[rows]
    squares = by_lag(ones, fft.rfft(series**2, size).conj())
    overlaps = by_lag(ones, fft.rfft(series * np.roll(series, 1), size).conj())[:-1]
    spans = [span for span in _SPANS if span[1] <= reach]
    means = term_values(series, np.array(spans, int).reshape(-1, 2), rows)
    basis, tiny = np.empty((0, len(rows))), 1e-9 * (errors @ errors) + 1e-20
    entering, cost = [ones, *map(column, terms)], np.log(len(rows))
    while True:
        for vector in entering:
            vector = vector - (basis @ vector) @ basis
            vector /= np.sqrt(vector @ vector + 1e-6 * tiny)
            basis, along = np.vstack((basis, vector)), by_lag(vector)
            errors, means = (
                errors - (errors @ vector) * vector,
                means - np.outer(vector, vector @ means),
            )
            squares, overlaps = squares - along**2, overlaps - along[:-1] * along[1:]
        if len(terms) >= most or errors @ errors < 10 * tiny:
            return
        products, sizes = by_lag(errors), np.maximum(squares, tiny)
        singles, slopes = products**2 / sizes, overlaps / sizes[:-1]
        seconds = (products[1:] - slopes * products[:-1]) ** 2
        pairs = singles[:-1] + seconds / np.maximum(sizes[1:] - slopes * overlaps, tiny)
        explained = singles, pairs, (errors @ means) ** 2 / ((means**2).sum(axis=0) + tiny)
        # A span lets the mean follow a fault, so only a smooth channel has one, for much gain.
        is_smooth = errors @ errors < SMOOTH_SHARE * len(rows) * series[rows].var()
        charges = (
            cost + 2 * np.log(reach),
            2 * cost + 2 * np.log(reach),
            4 * cost if is_smooth else np.inf,
        )
        gains = [
            -len(rows) * np.log(np.maximum(1 - part / (errors @ errors), 1e-12)) - charge
            for part, charge in zip(explained, charges)
        ]
        kind = int(np.argmax([gain.max(initial=0.0) for gain in gains]))
        lag = int(gains[kind].argmax()) + 1
        new = [spans[lag - 1]] if kind == 2 else [(n, n) for n in range(lag, lag + kind + 1)]
        new = [term for term in new if term not in terms]
        if gains[kind].max() <= 0 or not new:
            return
        terms += new
        entering = list(map(column, new))
