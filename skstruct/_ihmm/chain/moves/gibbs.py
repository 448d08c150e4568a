"""The Gibbs sampler: one step at a time, with the transition rows summed out.

Categorical emissions are summed out too. Other emissions have their parameters drawn first.

A step is taken out of the counts only in registers. Memory is written when its state changes, so
most steps do not wait for the one before.
"""

from typing import NamedTuple

import numpy as np

from skstruct._ihmm.chain.arrays import WORD, aligned, draw_words
from skstruct._ihmm.chain.constraint import Naming
from skstruct._ihmm.chain.messages import redraw
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.chain.transitions import ALPHA, STICKINESS
from skstruct._input.known import UNKNOWN
from skstruct._numba.jit import kernel, subkernel
from skstruct._numba.lanes import LANES, Lanes, fill, load, spike, store

_WEIGHTS_PER_CALL = 2**22


class Path(NamedTuple):
    """The states, and their transitions' counts and prior. `masses` is alpha times the weights."""

    labels: np.ndarray
    is_start: np.ndarray
    is_open: np.ndarray
    masses: np.ndarray
    alpha: float
    stickiness: float
    transitions: np.ndarray
    incoming: np.ndarray
    leaving: np.ndarray


class Symbols(NamedTuple):
    """The steps' codes, their counts by symbol and state, those by state, and the prior."""

    codes: np.ndarray
    counts: np.ndarray
    sizes: np.ndarray
    prior: float


def open_path(chain: Chain) -> Path:
    """Instantiate the states that a sweep may use, and return a view of the chain."""
    is_open = chain.open_window()
    masses = chain.concentrations[ALPHA] * chain.weights
    masses[masses < 1e-20] = 0.0  # would be denormal in the products
    return Path(
        chain.labels,
        chain.is_start,
        is_open.astype(np.float32),
        masses.astype(np.float32),
        chain.concentrations[ALPHA],
        chain.concentrations[STICKINESS],
        chain.transitions,
        incoming=np.ascontiguousarray(chain.transitions[:-1].T),
        leaving=chain.transitions.sum(axis=1, dtype=np.int32),
    )


def sweep_gibbs(chain: Chain) -> None:
    """Draw each step's state given all the others."""
    path, naming = open_path(chain), chain.naming()
    weights, odds = aligned((2, chain.width), np.float32)
    if chain.latents.dirichlet is None:
        parameters = chain.draw_parameters()
        for start, block in chain.likelihood_blocks(parameters, path.is_open > 0):
            _draw_steps(start, chain.rng.random(len(block)), path, block, naming, weights)
        chain.finish_sweep(parameters)
        return
    sizes = chain.counts.sum(axis=1, dtype=np.int32)
    symbols = Symbols(chain.family.rows.values, chain.counts.T, sizes, chain.latents.dirichlet)
    for start, stop in chain.spans(_WEIGHTS_PER_CALL // chain.width):
        words = draw_words(chain.rng, stop - start)[: stop - start]
        _draw_symbol_steps(start, words, path, symbols, naming, weights, odds)
    chain.resample_top_level()


@kernel
def _draw_steps(
    start: int,
    uniforms: np.ndarray,
    path: Path,
    block: np.ndarray,
    naming: Naming | None,
    weights: np.ndarray,
) -> None:
    """Redraw the steps from `start` on, given their likelihoods."""
    for row in range(len(uniforms)):
        step = start + row
        before, old, after = neighbours(path, step)
        if not _is_open(path, old):
            continue
        sums = fill(weights, 0)
        for lane in range(0, len(weights), LANES):
            numerator, denominator = transition_odds(path, before, old, after, lane)
            lanes = numerator * (load(block, (row, lane)) / denominator)
            store(weights, lane, lanes)
            sums += lanes
        if naming is not None:
            sums = keep_to_name(naming, step, old, weights)
        new = redraw(weights, sums, old, uniforms[row])
        if new != old:
            move_step(path, naming, step, new)


@kernel
def _draw_symbol_steps(
    start: int,
    words: np.ndarray,
    path: Path,
    symbols: Symbols,
    naming: Naming | None,
    weights: np.ndarray,
    odds: np.ndarray,
) -> None:
    """Redraw the steps from `start` on, given the other steps' symbols."""
    codes, counts, sizes, prior = symbols
    prior_mass = prior * len(counts)
    # All but the symbol's count is the same for the steps inside a run, until one of them moves.
    run_state = -1
    for row in range(len(words)):
        step = start + row
        before, old, after = neighbours(path, step)
        if not _is_open(path, old):
            continue
        code, sums = int(codes[np.uint64(step)]), fill(weights, 0)
        is_inside = (before == old) & (after == old) & (code >= 0)
        is_ready, run_state = is_inside & (run_state == old), old if is_inside else -1
        for lane in range(0, len(weights), LANES):
            own = spike(sums, old - lane, 1)
            if not is_ready:
                numerator, denominator = transition_odds(path, before, old, after, lane)
                if code >= 0:
                    denominator *= load(sizes, lane) - own + prior_mass
                store(odds, lane, numerator / denominator)
            lanes = load(odds, lane)
            if code >= 0:
                lanes *= load(counts, (code, lane)) - own + prior
            store(weights, lane, lanes)
            sums += lanes
        if naming is not None:
            sums = keep_to_name(naming, step, old, weights)
        new = redraw(weights, sums, old, words[np.uint64(row)] * WORD)
        if new != old:
            move_step(path, naming, step, new)
            run_state = -1
            if code >= 0:
                counts[code, old] -= 1
                counts[code, new] += 1
                sizes[old] -= 1
                sizes[new] += 1


@subkernel(inline=True)
def _is_open(path: Path, state: int) -> bool:
    return path.is_open[np.uint64(state)] > 0


@subkernel(inline=True)
def neighbours(path: Path, step: int) -> tuple[int, int, int]:
    """Return the states before, at and after a step: the last row at a start, and -1 at an end."""
    here, one = np.uint64(step), np.uint64(1)
    before = len(path.masses) if path.is_start[here] else int(path.labels[here - one])
    after = -1 if path.is_start[here + one] else int(path.labels[here + one])
    return before, int(path.labels[here]), after


@subkernel(inline=True)
def transition_odds(
    path: Path, before: int, old: int, after: int, lane: int
) -> tuple[Lanes, Lanes]:
    """Return, as a fraction, the probability of passing through each of these lanes' states."""
    masses, stickiness = path.masses, path.stickiness
    own = spike(masses, old - lane, 1)
    at_before, at_after = spike(masses, before - lane, 1), spike(masses, after - lane, 1)
    entering = load(path.transitions, (before, lane)) - own - at_after * (before == old)
    entering = (entering + load(masses, lane) + at_before * stickiness) * load(path.is_open, lane)
    if after < 0:
        return entering, fill(masses, 1)
    loop = int(before == after) - int(old == after)
    exiting = load(path.incoming, (after, lane)) - own + at_before * loop
    exiting = exiting + masses[np.uint64(after)] + at_after * stickiness
    return entering * exiting, load(path.leaving, lane) - own + (path.alpha + stickiness)


@subkernel(inline=True)
def keep_to_name(naming: Naming, step: int, old: int, weights: np.ndarray) -> Lanes:
    """Zero the weights of states that hold another name than the step's. Return the new sums."""
    name = naming.of_rows[step]
    if name != UNKNOWN:
        for state in range(len(weights)):
            if state != old and naming.counts[state] > 0 and naming.of_states[state] != name:
                weights[state] = 0.0
    sums = fill(weights, 0)
    for lane in range(0, len(weights), LANES):
        sums += load(weights, lane)
    return sums


@subkernel(inline=True)
def move_step(path: Path, naming: Naming | None, step: int, new: int) -> None:
    """Give a step another state, in the labels and in all counts but the emission's."""
    before, old, after = neighbours(path, step)
    path.labels[step] = new
    _count_step(path, before, old, after, -1)
    _count_step(path, before, new, after, 1)
    if naming is not None:
        move_name(naming, step, old, new)


@subkernel(inline=True)
def move_name(naming: Naming, step: int, old: int, new: int) -> None:
    """Count a step, if its name is known, in another state."""
    if naming.of_rows[step] != UNKNOWN:
        naming.counts[old] -= 1
        naming.counts[new] += 1
        naming.of_states[new] = naming.of_rows[step]


@subkernel(inline=True)
def _count_step(path: Path, before: int, state: int, after: int, change: int) -> None:
    path.transitions[before, state] += change
    if before < len(path.incoming):
        path.incoming[state, before] += change
    if after >= 0:
        path.transitions[state, after] += change
        path.incoming[after, state] += change
        path.leaving[state] += change
