"""The blocked sampler: forward filtering and backward sampling over thousands of steps at once."""

import numpy as np

from skstruct._core.threads import run_pieces
from skstruct._ihmm.chain.arrays import aligned, aligned_copy
from skstruct._ihmm.chain.messages import propagate, redraw
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.chain.transitions import LOWEST_PROBABILITY
from skstruct._numba.jit import kernel
from skstruct._numba.lanes import LANES, fill, load, spike, store, total

# Messages are kept near the top of float32's range, so that no product is denormal.
MESSAGE_SCALE = np.float32(1e18)
# Fewer blocks than this would not pay for threads.
FEWEST_SHARED_BLOCKS = 8


def sweep_blocked(chain: Chain) -> None:
    """Draw the parameters, then each block's states jointly, given the steps on either side."""
    is_open = chain.open_window()
    matrix = aligned_copy(np.maximum(chain.draw_rows()[:, :-1], LOWEST_PROBABILITY), np.float32)
    reverse = aligned_copy(matrix[:-1].T, np.float32)
    parameters, n_slots, naming = chain.draw_parameters(), chain.n_slots, chain.draw_naming()

    def draw_block(start: int, block: np.ndarray, rng: np.random.Generator) -> None:
        steps = start, block, chain.labels, chain.is_start
        _filter(*steps, is_open, matrix, n_slots)
        _sample_back(*steps, reverse, rng.random(len(block)), aligned((chain.width,), np.float32))

    def draw_piece(piece: tuple[tuple[int, int], int]) -> None:
        (start, stop), seed = piece
        block = chain.likelihoods(parameters, is_open, start, stop, None)
        draw_block(start, block, np.random.default_rng(seed))

    if naming is None and len(chain.labels) >= FEWEST_SHARED_BLOCKS * chain.block_steps:
        # Every other block is independent given the rest, and has random numbers of its own.
        spans = list(chain.spans(chain.block_steps))
        pieces = list(zip(spans, chain.rng.integers(2**63, size=len(spans))))
        for half in (pieces[::2], pieces[1::2]):
            run_pieces(draw_piece, half, chain.latents.n_threads)
    else:
        for start, block in chain.likelihood_blocks(parameters, is_open, naming):
            draw_block(start, block, chain.rng)
    chain.finish_sweep(parameters)


@kernel
def _filter(
    start: int,
    block: np.ndarray,
    labels: np.ndarray,
    is_start: np.ndarray,
    is_open: np.ndarray,
    matrix: np.ndarray,
    n_slots: int,
) -> None:
    """Replace likelihoods by forward messages.

    A message is divided by the sum of the one before, not by its own, so that the sum and the
    next product are computed side by side.
    """
    width, scale = block.shape[1], MESSAGE_SCALE
    for row in range(len(block)):
        step = np.uint64(start + row)
        sums = fill(block, 0)
        if not is_open[np.uint64(labels[step])]:
            for lane in range(0, width, LANES):
                store(block, (row, lane), spike(block, labels[step] - lane, MESSAGE_SCALE))
            sums = spike(block, 0, MESSAGE_SCALE)
        elif row == 0 or is_start[step]:
            before = width if is_start[step] else labels[start - 1]
            for lane in range(0, width, LANES):
                message = load(matrix, (before, lane)) * MESSAGE_SCALE * load(block, (row, lane))
                store(block, (row, lane), message)
                sums += message
        else:
            for lane in range(0, width, LANES):
                likelihood = load(block, (row, lane)) * scale
                message = propagate(block, row - 1, matrix, n_slots, lane) * likelihood
                store(block, (row, lane), message)
                sums += message
        scale = MESSAGE_SCALE / total(sums)


@kernel
def _sample_back(
    start: int,
    block: np.ndarray,
    labels: np.ndarray,
    is_start: np.ndarray,
    reverse: np.ndarray,
    uniforms: np.ndarray,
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
        state = redraw(weights, sums, int(labels[step]), uniforms[np.uint64(row)])
        labels[step] = state
