"""The density of each step given the earlier ones, with the states summed out.

A state keeps only its likeliest age, and a gap is carried on by its mean and deviation. Both
approximate the model, but each depends only on earlier steps, so the result is a true density.
"""

import math
from typing import NamedTuple

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._ihmm.fitted.readings.density import FARTHEST, Density, count_terms, term_at
from skstruct._numba.jit import kernel, subkernel

# How much a wandering channel's level says of the next state, as a share of one step's evidence.
_LEVEL_WEIGHT = 0.1
# In standard deviations. Beyond this, the doubt about the pull to a level begins to count.
_USUAL_DISTANCE = 1.5
TRUSTED_LAGS = 5
_CELLS_PER_CALL = 2**20


class Memory(NamedTuple):
    """What the filter knows after some steps of a sequence."""

    # The probabilities of the states, and last that of the start.
    beliefs: np.ndarray
    ages: np.ndarray
    # The steps so far, the likeliest state, how long it has been so, and the last that lasted.
    counters: np.ndarray
    # The latest steps, of shape (2, reach, n_channels): their means, and their deviations.
    past: np.ndarray

    @classmethod
    def empty(cls, density: Density) -> "Memory":
        n_states, past = density.moves.shape[1], np.zeros((2, density.reach, len(density.scales)))
        return cls(
            np.eye(n_states + 1)[-1], np.zeros(n_states, np.int64), np.zeros(4, np.int64), past
        )


class Filtered(NamedTuple):
    """A row for each step, in those that were asked for.

    `errors` has for each channel normal scores: of its error, of what its parents leave of that,
    and of its distance from the state's level. They come for the last state that lasted, and then
    for the state that suits the step best. `states` has that last state, and the likeliest one.
    """

    scores: np.ndarray
    probabilities: np.ndarray
    errors: np.ndarray
    states: np.ndarray


def run_filter(
    density: Density,
    readings: np.ndarray,
    is_start: np.ndarray,
    memory: Memory | None = None,
    *,
    keeps_probabilities: bool = False,
    lasting: int = 0,
    is_doubted: np.ndarray | None = None,
) -> tuple[Filtered, Memory]:
    """Filter standardised steps. With `lasting`, the steps that a run needs, also give errors.

    Lags beyond `TRUSTED_LAGS` take a doubted step for a vague guess.
    """
    (n_steps, width), n_states = readings.shape, density.moves.shape[1]
    memory = Memory(*map(np.copy, memory or Memory.empty(density)))
    is_due = np.zeros(n_steps, bool)
    if is_doubted is not None and density.reach > TRUSTED_LAGS:
        is_due[TRUSTED_LAGS + 1 :] = is_doubted[: max(n_steps - TRUSTED_LAGS - 1, 0)]
    result = Filtered(
        np.empty(n_steps),
        np.empty((n_steps * keeps_probabilities, n_states)),
        np.empty((n_steps * (lasting > 0), 2, 3, width), np.float32),
        np.empty((n_steps, 2), np.int64),
    )
    size = max(_CELLS_PER_CALL // (width * n_states), 64)
    for start in range(0, n_steps, size):
        checkpoint()
        rows = slice(start, min(start + size, n_steps))
        past = np.concatenate((memory.past, np.zeros((2, *readings[rows].shape))), axis=1)
        given = np.ascontiguousarray(readings[rows]), is_start[rows], is_due[rows]
        _filter(density, *given, lasting, *memory[:3], past, *(part[rows] for part in result))
        memory = memory._replace(past=past[:, rows.stop - start :].copy())
    return result, memory


@kernel
def _filter(
    density: Density,
    readings: np.ndarray,
    is_start: np.ndarray,
    is_due: np.ndarray,
    lasting: int,
    beliefs: np.ndarray,
    ages: np.ndarray,
    counters: np.ndarray,
    past: np.ndarray,
    scores: np.ndarray,
    probabilities: np.ndarray,
    errors: np.ndarray,
    states: np.ndarray,
) -> None:
    """Each state has two cases: case 2k stays in state k, and case 2k + 1 enters it."""
    moves, terms, coefs, deviations = (
        density.moves,
        density.terms,
        density.coefs,
        density.deviations,
    )
    forgets, wanders, leeways, tails = (
        density.forgets,
        density.wanders,
        density.leeways,
        density.tails,
    )
    parents, links, ranges = density.parents, density.links, density.ranges
    offsets, label_logs = density.label_offsets, density.label_logs
    pull_doubts, growths = density.pull_doubts, density.growths
    n_states, width = len(ages), readings.shape[1]
    n_cases, reach = 2 * n_states, past.shape[1] - len(readings)
    means, doubts = past[0], past[1]
    inputs = np.zeros((2, width, terms.shape[1]))
    # By case and channel: the mean, the deviation, the error, and what the parents leave of it.
    found = np.zeros((n_cases, width, 4))
    is_plain, priors, logs = np.zeros(width, np.bool_), np.zeros(n_cases), np.zeros(n_cases)
    for step in range(len(readings)):
        if is_start[step]:
            for state in range(n_states + 1):
                beliefs[state] = state == n_states
            counters[0] = 0
        place, now = counters[0], reach + step
        for channel in range(width):
            if is_due[step]:
                then = now - TRUSTED_LAGS - 1
                before = means[max(then - 1, 0), channel]
                means[then, channel] = min(max(means[then, channel], before - 1), before + 1)
                doubts[then, channel] = 1.0
            for term in range(count_terms(terms, channel, place)):
                inputs[0, channel, term] = term_at(means, now, terms, channel, term)
                inputs[1, channel, term] = term_at(doubts, now, terms, channel, term)
        for state in range(n_states):
            priors[2 * state], priors[2 * state + 1] = beliefs[state] * moves[state, state], 0.0
        for source in range(n_states + 1):
            if beliefs[source] > 1e-12:
                for state in range(n_states):
                    if state != source:
                        priors[2 * state + 1] += beliefs[source] * moves[source, state]

        best, peak = -1, -np.inf
        for case in range(n_cases):
            state, age, log = case // 2, 0 if case % 2 else min(ages[case // 2], place), 0.0
            volume = 1.0
            for channel in range(width):
                reading, size = readings[step, channel], offsets[channel + 1] - offsets[channel]
                if size:
                    if not math.isnan(reading):
                        own = label_logs[state, offsets[channel] + min(int(reading), size - 1)]
                        found[case, channel, 2] = found[case, channel, 3] = math.sqrt(-2 * own)
                        log += own
                    continue
                count = count_terms(terms, channel, age if forgets[channel] else place)
                mean, doubt = coefs[state, channel, count, 0], 0.0
                for term in range(count):
                    coef = coefs[state, channel, count, term + 1]
                    mean += coef * inputs[0, channel, term]
                    doubt += (coef * inputs[1, channel, term]) ** 2
                low, high = ranges[state, channel, 0], ranges[state, channel, 1]
                slack = (high - low) * growths[channel] * place
                mean = min(max(mean, low - slack), high + slack)
                usual, widest = deviations[state, channel, count], deviations[state, channel, 0]
                stray = abs(mean - coefs[state, channel, 0, 0]) - _USUAL_DISTANCE * widest
                stray = pull_doubts[channel] * max(stray, 0.0)
                widest = max(widest * leeways[channel], usual)
                deviation = min(math.sqrt(usual**2 + doubt + stray**2), widest) if place else widest
                error = (reading - mean) / deviation
                # The links are those of errors whose past is known.
                is_known = (count > 0 or terms.shape[1] == 0) and doubt < 0.1 * usual**2
                is_plain[channel] = is_known and not math.isnan(reading)
                left, variance = error, 1.0
                if is_plain[channel] and parents.shape[1] and parents[channel, 0] >= 0:
                    variance = links[state, channel, -1] ** 2
                    for link in range(parents.shape[1]):
                        parent, weight = parents[channel, link], links[state, channel, link]
                        if parent >= 0 and is_plain[parent]:
                            left -= weight * found[case, parent, 2]
                        else:
                            variance += weight**2
                    left /= math.sqrt(variance)
                found[case, channel, 0], found[case, channel, 1] = mean, deviation
                found[case, channel, 2], found[case, channel, 3] = error, left
                if not math.isnan(reading):
                    log, volume = (
                        log + _log_t(left, tails, channel),
                        volume * deviation**2 * variance,
                    )
                    if not 1e-100 < volume < 1e100:
                        log, volume = log - math.log(volume) / 2, 1.0
            logs[case] = log = log - math.log(volume) / 2
            if moves[n_states, state] > 0 and (best < 0 or log > logs[best]):
                best = case
            if priors[case] > 0:
                peak = max(peak, log)

        total = 0.0
        for case in range(n_cases):
            logs[case] = priors[case] * math.exp(min(logs[case] - peak, 0.0))
            total += logs[case]
        scores[step] = math.log(total) + peak
        if len(errors):
            settled = 2 * counters[3] if place >= lasting else best
            for side, case in enumerate((settled, best)):
                for channel in range(width):
                    reading, state = readings[step, channel], case // 2
                    distance = (reading - coefs[state, channel, 0, 0]) / (
                        leeways[channel] * (1 + growths[channel] * place)
                    )
                    errors[step, side, 2, channel] = min(
                        abs(distance) / deviations[state, channel, 0], FARTHEST
                    )
                    error, score = np.nan, np.nan
                    for kind in range(0 if side and best == settled else 2):
                        if found[case, channel, 2 + kind] != error and not math.isnan(reading):
                            score = error = found[case, channel, 2 + kind]
                            if offsets[channel + 1] == offsets[channel]:
                                score = _normal_score(error, tails, channel)
                        errors[step, side, kind, channel] = errors[step, 1, kind, channel] = score

        for channel in range(width):
            mean, square = readings[step, channel], 0.0
            if math.isnan(mean):
                mean = 0.0
                for case in range(n_cases):
                    mean += logs[case] / total * found[case, channel, 0]
                    square += logs[case] / total * found[case, channel, 1] ** 2
            means[now, channel] = min(max(mean, -FARTHEST), FARTHEST)
            doubts[now, channel] = math.sqrt(square)
        mass, likeliest, beliefs[n_states] = 0.0, 0, 0.0
        for state in range(n_states):
            stays, enters = logs[2 * state], logs[2 * state + 1]
            ages[state] = ages[state] + 1 if stays > enters else 1
            log = 0.0
            for channel in range(width if n_states > 1 else 0):
                if wanders[channel] and not math.isnan(readings[step, channel]):
                    spread = deviations[state, channel, 0]
                    distance = (means[now, channel] - coefs[state, channel, 0, 0]) / spread
                    log -= _LEVEL_WEIGHT * (math.log(spread) + 2.5 * math.log1p(distance**2 / 4))
            beliefs[state] = (stays + enters) / total * math.exp(min(max(log, -200.0), 200.0))
            mass += beliefs[state]
            if beliefs[state] > beliefs[likeliest]:
                likeliest = state
        for state in range(n_states):
            beliefs[state] /= mass
            if len(probabilities):
                probabilities[step, state] = beliefs[state]
        counters[2] = counters[2] + 1 if place and likeliest == counters[1] else 1
        counters[0], counters[1] = place + 1, likeliest
        if counters[2] >= lasting or place < lasting:
            counters[3] = likeliest
        states[step, 0], states[step, 1] = counters[3], likeliest


@subkernel(inline=True)
def _log_t(error: float, tails: np.ndarray, channel: int) -> float:
    degrees, scale = tails[channel, 0], tails[channel, 1]
    return tails[channel, 2] - (degrees + 1) / 2 * math.log(1 + error**2 / (scale**2 * degrees))


@subkernel(inline=True)
def _normal_score(error: float, tails: np.ndarray, channel: int) -> float:
    """Return about the standard normal variate that is as far out, by Wallace's formula."""
    degrees, scale = tails[channel, 0], tails[channel, 1]
    size = math.sqrt((degrees - 0.5) * math.log(1 + error**2 / (scale**2 * degrees)))
    return size if error > 0 else -size
