"""The Gibbs sampler: one step at a time, with the transition rows summed out.

Categorical emissions are summed out too. Other emissions have their parameters drawn first.
"""

import numpy as np

from skstruct._ihmm._messages import redraw
from skstruct._ihmm._state import Chain
from skstruct._ihmm._transitions import ALPHA, STICKINESS
from skstruct._numba.jit import kernel, subkernel
from skstruct._numba.lanes import LANES, fill, load, spike, store

_WEIGHTS_PER_CALL = 2**22
_NO_CODES = np.empty(0, np.int32)
_NO_COUNTS = np.empty((0, 0), np.int32)
_NO_BLOCK = np.empty((0, 0), np.float32)


def sweep_gibbs(chain: Chain) -> None:
    """Draw each step's state given all the others."""
    is_open = chain.open_window()
    prior, alpha = chain.latents.dirichlet, chain.concentrations[ALPHA]
    masses = alpha * chain.weights
    masses[masses < 1e-20] = 0.0  # would be denormal in the products
    incoming = np.ascontiguousarray(chain.transitions[:-1].T)
    leaving = chain.transitions.sum(axis=1, dtype=np.int32)
    shared = (
        *(chain.labels, chain.is_start, is_open.astype(np.float32), masses.astype(np.float32)),
        *(alpha, chain.concentrations[STICKINESS], chain.transitions, incoming, leaving),
        np.empty(chain.width, np.float32),
    )
    if prior is not None:
        sizes = chain.counts.sum(axis=1, dtype=np.int32)
        symbols = chain.family.rows.values, chain.counts.T, sizes, prior
        for start, stop in chain.spans(_WEIGHTS_PER_CALL // chain.width):
            _draw_steps(start, chain.rng.random(stop - start), *shared, *symbols, _NO_BLOCK)
        chain.resample_top_level()
    else:
        parameters = chain.draw_parameters()
        no_symbols = _NO_CODES, _NO_COUNTS, _NO_CODES, 0.0
        for start, block in chain.likelihood_blocks(parameters, is_open):
            _draw_steps(start, chain.rng.random(len(block)), *shared, *no_symbols, block)
        chain.finish_sweep(parameters)


@kernel
def _draw_steps(
    start: int,
    uniforms: np.ndarray,
    labels: np.ndarray,
    is_start: np.ndarray,
    is_open: np.ndarray,
    masses: np.ndarray,
    alpha: float,
    stickiness: float,
    transitions: np.ndarray,
    incoming: np.ndarray,
    leaving: np.ndarray,
    weights: np.ndarray,
    codes: np.ndarray,
    symbol_counts: np.ndarray,
    sizes: np.ndarray,
    prior: float,
    block: np.ndarray,
) -> None:
    """Redraw the steps from `start` on, with likelihoods from `block` or else from the counts.

    A step is taken out of the counts only in registers. Memory is written when its state changes,
    so most steps do not wait for the one before.
    """
    width, prior_mass = len(masses), prior * len(symbol_counts)
    for row in range(len(uniforms)):
        step = np.uint64(start + row)
        old = int(labels[step])
        if is_open[np.uint64(old)] == 0:
            continue
        before = width if is_start[step] else int(labels[step - np.uint64(1)])
        after = -1 if is_start[step + np.uint64(1)] else int(labels[step + np.uint64(1)])
        code = int(codes[step]) if len(codes) else -1
        sums = fill(weights, 0)
        for lane in range(0, width, LANES):
            own = spike(sums, old - lane, 1)
            at_before, at_after = spike(sums, before - lane, 1), spike(sums, after - lane, 1)
            entering = load(transitions, (before, lane)) - own - at_after * (before == old)
            entering = entering + load(masses, lane) + at_before * stickiness
            numerator, denominator = load(is_open, lane), fill(weights, 1)
            if after >= 0:
                loop = int(before == after) - int(old == after)
                exiting = load(incoming, (after, lane)) - own + at_before * loop
                numerator *= exiting + masses[np.uint64(after)] + at_after * stickiness
                denominator = load(leaving, lane) - own + (alpha + stickiness)
            if code >= 0:
                numerator *= load(symbol_counts, (code, lane)) - own + prior
                denominator *= load(sizes, lane) - own + prior_mass
            elif len(block):
                numerator *= load(block, (row, lane))
            lanes = entering * (numerator / denominator)
            store(weights, lane, lanes)
            sums += lanes
        new = redraw(weights, sums, old, uniforms[row])
        if new != old:
            labels[step] = new
            _move(transitions, incoming, leaving, before, old, after, -1)
            _move(transitions, incoming, leaving, before, new, after, 1)
            if code >= 0:
                symbol_counts[code, old] -= 1
                symbol_counts[code, new] += 1
                sizes[old] -= 1
                sizes[new] += 1


@subkernel(inline=True)
def _move(
    transitions: np.ndarray,
    incoming: np.ndarray,
    leaving: np.ndarray,
    before: int,
    state: int,
    after: int,
    change: int,
) -> None:
    transitions[before, state] += change
    if before < len(incoming):
        incoming[state, before] += change
    if after >= 0:
        transitions[state, after] += change
        incoming[after, state] += change
        leaving[state] += change
