"""The beam sampler: a slice variable per step leaves finitely many transitions to filter over."""

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._ihmm.chain.arrays import draw_dirichlets
from skstruct._ihmm.chain.messages import redraw
from skstruct._ihmm.chain.moves.blocked import MESSAGE_SCALE
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.chain.transitions import ALPHA, GAMMA, LOWEST_PROBABILITY, STICKINESS, TINY
from skstruct._numba.jit import kernel
from skstruct._numba.lanes import LANES, fill, if_at_least, load, maximum, store, total

# A state that can be reached keeps a message, so that the present path is never lost.
_LOWEST_MESSAGE = 1e-19


def sweep_beam(chain: Chain) -> None:
    """Draw slices, the states that they let in, and then each block's states jointly."""
    chain.add_states(np.empty(0))
    rows = chain.draw_rows()
    labels = chain.labels
    before = np.where(chain.is_start[:-1], chain.width, np.roll(labels, 1))
    taken = np.maximum(rows[before, labels], LOWEST_PROBABILITY).astype(np.float32)
    slices = np.append(taken * (1 - chain.rng.random(len(labels), np.float32)), np.float32(0))
    lowest = slices[:-1].min()
    while rows[:, -1].max() >= lowest:
        checkpoint()
        rows = _extend(chain, rows)
    matrix = np.maximum(rows[:, :-1], LOWEST_PROBABILITY).astype(np.float32)
    is_open = chain.weights > 0
    matrix *= is_open
    reverse = np.ascontiguousarray(matrix[:-1].T)
    parameters = chain.draw_parameters()
    weights = np.empty(chain.width, np.float32)
    for start, block in chain.likelihood_blocks(parameters, is_open, chain.draw_naming()):
        steps = start, block, labels, chain.is_start, slices
        _filter(*steps, matrix, weights)
        _sample_back(*steps, reverse, chain.rng.random(len(block)), weights)
    chain.finish_sweep(parameters)


def _extend(chain: Chain, rows: np.ndarray) -> np.ndarray:
    """Break a few more sticks, and return the rows with a row and a column for each."""
    rng, alpha = chain.rng, chain.concentrations[ALPHA]
    old = chain.weights.nonzero()[0]
    log_kept = -rng.standard_exponential(TUNING.spare_states) / chain.concentrations[GAMMA]
    rests = chain.rest * np.exp(np.append(0.0, log_kept.cumsum()))
    chain.rest = max(rests[-1], TINY)
    chain.add_states(np.maximum(-rests[:-1] * np.expm1(log_kept), TINY))
    new = np.setdiff1d(chain.weights.nonzero()[0], old, assume_unique=True)
    masses = alpha * np.append(chain.weights, chain.rest)

    extended = np.zeros((chain.width + 1, chain.width + 1))
    sources, unseen = np.append(old, -1), np.append(new, -1)
    extended[sources[:, None], old] = rows[sources[:, None], old]
    shares = draw_dirichlets(rng, np.tile(masses[unseen], (len(sources), 1)))
    extended[sources[:, None], unseen] = rows[sources, -1:] * shares
    shapes = np.tile(masses, (len(new), 1))
    shapes[np.arange(len(new)), new] += chain.concentrations[STICKINESS]
    extended[new] = draw_dirichlets(rng, shapes)
    return extended


@kernel
def _filter(
    start: int,
    block: np.ndarray,
    labels: np.ndarray,
    is_start: np.ndarray,
    slices: np.ndarray,
    matrix: np.ndarray,
    reach: np.ndarray,
) -> None:
    """Replace likelihoods by forward messages, over the transitions that clear each slice."""
    width, scale = len(reach), MESSAGE_SCALE
    for row in range(len(block)):
        step = start + row
        level = slices[step]
        if row == 0 or is_start[step]:
            before = width if is_start[step] else labels[step - 1]
            for lane in range(0, width, LANES):
                store(
                    reach, lane, if_at_least(load(matrix, (before, lane)), level, MESSAGE_SCALE, 0)
                )
        else:
            for lane in range(0, width, LANES):
                store(reach, lane, fill(reach, 0))
            for source in range(width):
                if block[row - 1, source] > 0:
                    message = block[row - 1, source] * scale
                    for lane in range(0, width, LANES):
                        allowed = if_at_least(load(matrix, (source, lane)), level, message, 0)
                        store(reach, lane, load(reach, lane) + allowed)
        sums = fill(block, 0)
        for lane in range(0, width, LANES):
            arriving = load(reach, lane)
            messages = maximum(arriving * load(block, (row, lane)), _LOWEST_MESSAGE)
            messages = if_at_least(arriving, _LOWEST_MESSAGE**1.5, messages, 0)
            store(block, (row, lane), messages)
            sums += messages
        scale = MESSAGE_SCALE / total(sums)


@kernel
def _sample_back(
    start: int,
    block: np.ndarray,
    labels: np.ndarray,
    is_start: np.ndarray,
    slices: np.ndarray,
    reverse: np.ndarray,
    uniforms: np.ndarray,
    weights: np.ndarray,
) -> None:
    for row in range(len(block) - 1, -1, -1):
        step = start + row
        sums = fill(block, 0)
        for lane in range(0, len(weights), LANES):
            lanes = load(block, (row, lane))
            if not is_start[step + 1]:
                entering = load(reverse, (labels[step + 1], lane))
                lanes = if_at_least(entering, slices[step + 1], lanes, 0)
            store(weights, lane, lanes)
            sums += lanes
        labels[step] = redraw(weights, sums, int(labels[step]), uniforms[row])
