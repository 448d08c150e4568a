"""Simulated steps: new sequences, and what follows a given one."""

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._ihmm.fitted.readings.density import (
    FARTHEST,
    N_QUANTILES,
    Density,
    count_terms,
    term_at,
)
from skstruct._ihmm.fitted.readings.filtering import Memory, run_filter
from skstruct._ihmm.fitted.readings.seasons import with_earlier_seasons
from skstruct._numba.jit import kernel

# A long forecast has fewer paths, so that all of them hold about this many numbers.
_MOST_PATHS, _FEWEST_PATHS, _CELLS = 4000, 100, 2 * 10**7
# A channel that has a level stays within this many deviations of it, though a state be explosive.
_REACH = 100.0
# The latest errors that set the size of the noise, and the steps that its usual size is worth.
_LATEST_STEPS, _USUAL_STEPS = 200, 50


def generate(density: Density, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw the values of one sequence."""
    memory = Memory.empty(density)
    values = _simulate_paths(density, memory, states[None], np.array([-1]), rng, 1.0)[0]
    values = density.centres + density.scales * values
    for channel in np.flatnonzero(~density.are_numbers):
        seen = density.label_probabilities(channel)[:, :-1].cumsum(axis=1)[states]
        values[:, channel] = (seen < rng.random((len(states), 1)) * seen[:, -1:]).sum(axis=1)
    return np.where(density.are_whole, values.round(), values)


def forecast_readings(
    density: Density,
    values: np.ndarray,
    n_steps: int,
    quantiles: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return a row for each step ahead: a channel's mean and quantiles, or its labels' chances."""
    readings = density.standardize(values)
    # Blank steps at the end are forecast too, so that their doubt carries over.
    n_known = np.flatnonzero(~np.isnan(readings).all(axis=1)).max(initial=-1) + 1
    n_skipped, readings = len(readings) - n_known, readings[:n_known]
    density = density.widened_to(readings)
    if n_known < density.reach:
        readings = with_earlier_seasons(density, readings)
    past, memory = run_filter(density, readings, np.zeros(len(readings), bool), lasting=1)
    # Real noise has calm and rough spells, so its size is that of the latest errors.
    squares = np.minimum(past.errors[len(readings) - min(n_known, _LATEST_STEPS) :, 0, 1] ** 2, 9)
    n_latest = np.isfinite(squares).sum(axis=0)
    noise = np.sqrt((np.nansum(squares, axis=0) + _USUAL_STEPS) / (n_latest + _USUAL_STEPS))
    noise **= 1 + 2 / density.tails[:, 0]  # normal scores shrink by less than heavy-tailed errors
    moves = density.moves / density.moves.sum(axis=1, keepdims=True)
    n_ahead = n_skipped + n_steps
    n_paths = int(np.clip(_CELLS // (n_ahead * values.shape[1]), _FEWEST_PATHS, _MOST_PATHS))
    paths = _draw_states(memory.beliefs, moves, n_paths, n_ahead, rng)
    lasts, paths = paths[:, 0].copy(), paths[:, 1:].copy()
    draws = _simulate_paths(density, memory, paths, lasts, rng, noise)[:, n_skipped:]
    # Paths with no noise give a steadier mean, and one is enough for one state.
    some = slice(None if moves.shape[1] > 1 else 1)
    means = _simulate_paths(density, memory, paths[some], lasts[some], rng, 0.0).mean(axis=0)
    found = np.quantile(draws, quantiles, axis=0, method="inverted_cdf")
    found = density.centres + density.scales * np.vstack((means[None, n_skipped:], found))
    found[np.abs(found) < 1e-12 * np.abs(density.centres)] = 0.0  # a floor of 0, less rounding
    columns = list(found.transpose(2, 1, 0))
    if not density.are_numbers.all():
        chances = [memory.beliefs @ moves]
        while len(chances) < n_ahead:
            chances.append(chances[-1] @ moves[:-1])
        for channel in np.flatnonzero(~density.are_numbers):
            columns[channel] = chances[n_skipped:] @ density.label_probabilities(channel)
    return np.hstack(columns)


def _draw_states(
    beliefs: np.ndarray, moves: np.ndarray, n_paths: int, n_steps: int, rng: np.random.Generator
) -> np.ndarray:
    """Return each path's present state, which may be the start, and its next ones."""
    paths, n_states = np.zeros((n_paths, n_steps + 1), np.int64), moves.shape[1]
    paths[:, 0] = rng.choice(len(beliefs), n_paths, p=beliefs / beliefs.sum())
    thresholds = (moves.cumsum(axis=1) + np.arange(len(moves))[:, None]).ravel()
    for step in range(n_steps if n_states > 1 else 0):
        now = paths[:, step]
        drawn = thresholds.searchsorted(now + rng.random(n_paths)) - n_states * now
        paths[:, step + 1] = np.clip(drawn, 0, n_states - 1)
    return paths


def _simulate_paths(
    density: Density,
    memory: Memory,
    paths: np.ndarray,
    lasts: np.ndarray,
    rng: np.random.Generator,
    noise: float | np.ndarray,
) -> np.ndarray:
    """Return standardised readings by path, step and channel. `lasts` are the states before."""
    result = np.empty((*paths.shape, len(density.scales)))
    reach = np.where(density.wanders, FARTHEST, np.abs(memory.past[0]).max(axis=0) + _REACH)
    bounds = np.clip(density.bounds, -reach[:, None], reach[:, None])
    past = np.vstack((memory.past[0], np.zeros(result.shape[1:])))
    ages = np.append(memory.ages, 0)[lasts]
    size = 2**18 // max(result[0].size, 1) + 1
    for start in range(0, len(paths), size):
        checkpoint()
        some = slice(start, start + size)
        channels, shape = np.arange(result.shape[2]), result[some].shape
        spells = density.noise[1, channels, rng.integers(N_QUANTILES, size=(shape[0], 1, shape[2]))]
        result[some] = density.noise[0, channels, rng.integers(N_QUANTILES, size=shape)]
        # A lone path stands for all spells.
        result[some] *= noise * (
            spells if len(paths) > 1 else np.sqrt(np.mean(density.noise[1] ** 2, axis=1))
        )
        given = paths[some], lasts[some], ages[some], memory.counters[0]
        _simulate(density, bounds, past, *given, result[some])
    return result


@kernel
def _simulate(
    density: Density,
    bounds: np.ndarray,
    past: np.ndarray,
    paths: np.ndarray,
    lasts: np.ndarray,
    ages: np.ndarray,
    place: int,
    out: np.ndarray,
) -> None:
    """Replace the noise in `out` by readings."""
    terms, coefs, parents, links = density.terms, density.coefs, density.parents, density.links
    deviations, is_cut = density.deviations, density.forgets & ~density.wanders
    errors, reach = np.zeros(out.shape[2]), len(past) - out.shape[1]
    for path in range(len(paths)):
        before, age = lasts[path], min(ages[path], place)
        for step in range(out.shape[1]):
            state = paths[path, step]
            age = age if state == before else 0
            for channel in range(out.shape[2]):
                count = count_terms(terms, channel, age if is_cut[channel] else place + step)
                error = links[state, channel, -1] * out[path, step, channel]
                for link in range(parents.shape[1]):
                    error += links[state, channel, link] * errors[parents[channel, link]]
                value = coefs[state, channel, count, 0] + deviations[state, channel, count] * error
                for term in range(count):
                    coef = coefs[state, channel, count, term + 1]
                    value += coef * term_at(past, reach + step, terms, channel, term)
                value = min(max(value, bounds[channel, 0]), bounds[channel, 1])
                errors[channel] = error
                past[reach + step, channel] = out[path, step, channel] = value
            before, age = state, age + 1
