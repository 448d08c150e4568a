"""The blocked sampler: forward filtering and backward sampling over thousands of steps at once."""

import numpy as np

from skstruct._core.threads import run_pieces
from skstruct._ihmm.chain.arrays import WORD, aligned, aligned_copy, draw_words
from skstruct._ihmm.chain.messages import propagate, redraw
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.chain.transitions import LOWEST_PROBABILITY
from skstruct._numba.jit import kernel
from skstruct._numba.lanes import LANES, fill, load, spike, store, total

# Messages are kept near the top of float32's range, so that no product is denormal.
MESSAGE_SCALE = np.float32(1e18)
# Fewer blocks than this would not pay for threads.
FEWEST_SHARED_BLOCKS = 4
# A step's message waits for the last one's. Filtering several parts in turn keeps the CPU busy.
_N_PARTS = 4


def sweep_blocked(chain: Chain) -> None:
    """Draw the parameters, then each block's states jointly, given the steps on either side."""
    is_open = chain.open_window()
    matrix = aligned_copy(np.maximum(chain.draw_rows()[:, :-1], LOWEST_PROBABILITY), np.float32)
    reverse = aligned_copy(matrix[:-1].T, np.float32)
    parameters, n_slots, naming = chain.draw_parameters(), chain.n_slots, chain.draw_naming()
    labels, n_steps = chain.labels, len(chain.labels)

    def draw_block(edges: np.ndarray, block: np.ndarray, words: np.ndarray, holds: bool) -> None:
        _filter(edges, holds, block, labels, chain.is_start, is_open, matrix, n_slots)
        weights = aligned((chain.width,), np.float32)
        _sample_back(edges[0], block, labels, chain.is_start, reverse, words, weights)

    def draw_piece(edges: np.ndarray) -> None:
        start, stop = int(edges[0]), int(edges[-1])
        block = chain.likelihoods(parameters, is_open, start, stop, None)
        draw_block(edges, block, words[start:stop], True)

    words = draw_words(chain.rng, n_steps)
    if naming is None and n_steps >= FEWEST_SHARED_BLOCKS * chain.block_steps:
        # The first step of each part sits the sweep out, which leaves the parts independent.
        # At a power of two, they would compete for the same lines of the cache.
        size = max(chain.block_steps // _N_PARTS - 13, 2)
        edges = np.arange(-chain.rng.integers(size), n_steps + size, size).clip(0, n_steps)
        pieces = [edges[n : n + _N_PARTS + 1] for n in range(0, len(edges) - 1, _N_PARTS)]
        run_pieces(draw_piece, pieces, chain.latents.n_threads)
    else:
        for start, block in chain.likelihood_blocks(parameters, is_open, naming):
            draw_block(np.array([start, start + len(block)]), block, words[start:], False)
    chain.finish_sweep(parameters)


@kernel
def _filter(
    edges: np.ndarray,
    holds: bool,
    block: np.ndarray,
    labels: np.ndarray,
    is_start: np.ndarray,
    is_open: np.ndarray,
    matrix: np.ndarray,
    n_slots: int,
) -> None:
    """Replace likelihoods by forward messages, in the parts between these steps.

    A message is divided by the sum of the one before, not by its own, so that the sum and the
    next product are computed side by side.
    """
    width, scales, longest = block.shape[1], np.empty(len(edges), np.float32), 0
    for part in range(len(edges) - 1):
        longest = max(longest, edges[part + 1] - edges[part])
    for offset in range(longest):
        for part in range(np.uint64(len(edges) - 1)):
            if edges[part] + offset >= edges[part + np.uint64(1)]:
                continue
            step, row = np.uint64(edges[part] + offset), edges[part] + offset - edges[0]
            sums = fill(block, 0)
            if not is_open[np.uint64(labels[step])] or (offset == 0 and holds and step > 0):
                for lane in range(0, width, LANES):
                    store(block, (row, lane), spike(block, labels[step] - lane, MESSAGE_SCALE))
                sums = spike(block, 0, MESSAGE_SCALE)
            elif offset == 0 or is_start[step]:
                before = width if is_start[step] else labels[edges[0] - 1]
                for lane in range(0, width, LANES):
                    entering = load(matrix, (before, lane)) * MESSAGE_SCALE
                    message = entering * load(block, (row, lane))
                    store(block, (row, lane), message)
                    sums += message
            elif width == LANES:  # the compiler unrolls this usual case
                sums = load(block, (row, 0)) * scales[part]
                sums *= propagate(block, row - 1, matrix, LANES, 0)
                store(block, (row, 0), sums)
            else:
                for lane in range(0, width, LANES):
                    likelihood = load(block, (row, lane)) * scales[part]
                    message = propagate(block, row - 1, matrix, n_slots, lane) * likelihood
                    store(block, (row, lane), message)
                    sums += message
            scales[part] = MESSAGE_SCALE / total(sums)


@kernel
def _sample_back(
    start: int,
    block: np.ndarray,
    labels: np.ndarray,
    is_start: np.ndarray,
    reverse: np.ndarray,
    words: np.ndarray,
    weights: np.ndarray,
) -> None:
    stop = start + len(block)
    state = 0 if is_start[stop] else int(labels[stop])
    for row in range(len(block) - 1, -1, -1):
        step = np.uint64(start + row)
        sums = fill(block, 0)
        for lane in range(0, len(weights), LANES):
            lanes = load(block, (row, lane))
            if not is_start[step + np.uint64(1)]:
                lanes *= load(reverse, (state, lane))
            store(weights, lane, lanes)
            sums += lanes
        state = redraw(weights, sums, int(labels[step]), words[np.uint64(row)] * WORD)
        labels[step] = state
