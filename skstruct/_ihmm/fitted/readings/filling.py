"""The likeliest readings in gaps, given both sides and the other channels."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from skstruct._ihmm.fitted.readings.density import FARTHEST, NEVER, Density
from skstruct._ihmm.fitted.readings.filtering import run_filter
from skstruct._ihmm.fitted.readings.seasons import with_earlier_seasons
from skstruct._ihmm.fitted.readings.terms import term_values


def fill_gaps(density: Density, values: np.ndarray) -> np.ndarray:
    """Return one sequence with no gaps. It takes each step's likeliest state as given."""
    is_missing = np.isnan(values)
    if not is_missing.any():
        return values
    readings = np.clip(density.standardize(values), -FARTHEST, FARTHEST)
    density = density.widened_to(readings)
    if is_missing[: density.reach].any():
        readings = with_earlier_seasons(density, readings)
    filtered = run_filter(
        density, readings, np.zeros(len(readings), bool), keeps_probabilities=True
    )
    probabilities = _smooth(filtered[0].probabilities, density.moves[:-1])
    filled = _least_errors(density, readings, probabilities.argmax(axis=1))[-len(values) :]
    filled = density.centres + density.scales * np.clip(filled, *density.bounds.T)
    for channel in np.flatnonzero(~density.are_numbers):
        chances = probabilities[-len(values) :] @ density.label_probabilities(channel)[:, :-1]
        filled[:, channel] = chances.argmax(axis=1)
    return np.where(is_missing, filled, values)


def _smooth(probabilities: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Turn filtered probabilities into those given all steps, as for a plain HMM."""
    expected = probabilities @ moves
    for step in range(len(probabilities) - 2 if len(moves) > 1 else -1, -1, -1):
        row = probabilities[step] * (moves @ (probabilities[step + 1] / expected[step]))
        probabilities[step] = row / row.sum()
    return probabilities


def _least_errors(density: Density, readings: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Return the readings whose gaps minimise the squared errors, which are linear in them."""
    n_steps, width = readings.shape
    places, is_missing = np.arange(n_steps), np.isnan(readings)
    ages = places - np.maximum.accumulate(places * (np.diff(states, prepend=-1) != 0))
    (filled, errors), slopes = np.zeros((2, n_steps, width)), []
    for channel, all_terms in enumerate(density.terms):
        terms, gaps = all_terms[all_terms[:, 0] < NEVER], places[is_missing[:, channel]]
        if len(present := places[~is_missing[:, channel]]):
            filled[:, channel] = np.interp(places, present, readings[present, channel])
        counts = terms[:, 1].searchsorted(ages if density.forgets[channel] else places, "right")
        coefs = density.coefs[states, channel, counts, : len(terms) + 1]
        weights = density.are_numbers[channel] / density.deviations[states, channel, counts]
        weights[0] /= density.leeways[channel]
        expected = (coefs[:, 1:] * term_values(filled[:, channel], terms, places)).sum(axis=1)
        errors[:, channel] = (filled[:, channel] - coefs[:, 0] - expected) * weights
        # A gap bears on its own step's error, and on that of each step whose terms hold it.
        entries = [(weights[gaps], gaps, np.arange(len(gaps)))]
        for number, (first, last) in enumerate(terms, 1):
            later = gaps[:, None] + np.arange(first, last + 1)
            rows, columns = later[later < n_steps], np.nonzero(later < n_steps)[0]
            entries.append((-coefs[rows, number] * weights[rows] / later.shape[1], rows, columns))
        data, rows, columns = map(np.concatenate, zip(*entries))
        slopes.append(sparse.csr_array((data, (rows, columns)), (n_steps, len(gaps))))
    whitening = _whitening(density, states)
    design = whitening @ sparse.block_diag(slopes, "csr")
    precision = LinearOperator((design.shape[1],) * 2, lambda shift: design.T @ (design @ shift))
    scaling = sparse.diags_array(1 / (design.power(2).sum(axis=0) + 1e-30))
    pull = -design.T @ (whitening @ errors.T.ravel())
    filled.T[is_missing.T] += cg(precision, pull, rtol=1e-10, maxiter=5000, M=scaling)[0]
    return filled


def _whitening(density: Density, states: np.ndarray) -> sparse.csr_array:
    """Return the matrix that takes the parents' share out of the errors, channel after channel."""
    links, size = density.links[states].swapaxes(0, 1), len(states) * len(density.scales)
    channels = np.column_stack((np.maximum(density.parents, 0), np.arange(len(links))))
    columns = channels[:, None] * len(states) + np.arange(len(states))[:, None]
    data = (
        np.concatenate((-links[..., :-1], np.ones_like(links[..., -1:])), axis=2) / links[..., -1:]
    )
    rows = np.arange(size).repeat(links.shape[2])
    return sparse.csr_array((data.ravel(), (rows, columns.ravel())), (size, size))
