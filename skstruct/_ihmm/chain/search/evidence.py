"""How the burn-in compares sets of states, and merges those that the data do not tell apart.

The joint density of one draw would be a poor judge: it favours few, sharply separated states,
whose labels are certain. So both measures here sum the labels out, under point estimates of the
parameters, and charge for those parameters what the joint density does (Cheeseman and Stutz).
"""

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._core.threads import cut, run_pieces
from skstruct._ihmm.chain.arrays import pad_states
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.chain.transitions import GAMMA, add_merge_gains
from skstruct._ihmm.fitted.predictive import FrozenModel
from skstruct._numba.jit import kernel
from skstruct._numba.lanes import LANES, fill, load, log, padded, spike, store


def freeze(chain: Chain) -> FrozenModel:
    """Return the point estimate of a chain whose states fill the lowest slots."""
    n_states = chain.n_states
    rows = chain.expected_rows()[[*range(n_states), -1], :n_states]
    parameters = chain.family.estimate(pad_states(chain.counts, padded(n_states)), chain.latents)
    model = FrozenModel(chain.family, rows / rows.sum(axis=1, keepdims=True), parameters)
    if chain.family.known is not None:
        model.naming = chain.family.known.naming(chain.labels, model.width)
    return model


def log_evidence(chain: Chain) -> float:
    """Estimate the log density of the data given the chain's set of states."""
    chain.compact()
    model, n_states = freeze(chain), chain.n_states
    family, latents = chain.family, chain.latents
    rows = [*range(n_states), -1]
    path = (chain.transitions[rows, :n_states] * np.log(model.matrix[rows, :n_states])).sum()
    charge = chain.log_states() - path + family.log_marginals(chain.counts, latents).sum()
    charge -= family.log_fit(chain.labels, chain.counts, latents)
    return charge + model.filter().sum()


def merge_gains(chain: Chain) -> np.ndarray:
    """Return at [a, b], for b < a, what merging the two states adds to the log evidence."""
    chain.compact()
    n_states, family, latents = chain.n_states, chain.family, chain.latents
    counts = np.ascontiguousarray(chain.counts[:n_states])
    alone = family.log_marginals(counts, latents)
    gains = np.full((n_states, n_states), -np.inf)
    for a in range(1, n_states):
        checkpoint()
        gains[a, :a] = family.log_marginals(counts[:a] + counts[a], latents) - alone[:a] - alone[a]
        add_merge_gains(chain.transitions, chain.weights, chain.concentrations, a, gains[a])
    if (naming := chain.naming()) is not None:
        names, is_named = naming.of_states[:n_states], naming.counts[:n_states] > 0
        gains[(names[:, None] != names) & np.outer(is_named, is_named)] = -np.inf
    entropies = pair_entropies(chain)[:n_states, :n_states]
    return gains - np.log(chain.concentrations[GAMMA]) - entropies


def merge_pairs(chain: Chain, gains: np.ndarray) -> int:
    """Merge disjoint pairs that gain, best first. Return how many."""
    targets = np.arange(len(gains))
    is_taken = np.zeros(len(gains), dtype=bool)
    for index in np.argsort(-gains, axis=None)[: np.count_nonzero(gains > 0)]:
        a, b = divmod(index, len(gains))
        if not (is_taken[a] or is_taken[b]):
            is_taken[a] = is_taken[b] = True
            targets[a] = b
    if is_taken.any():
        _merge(chain, targets)
    return int(is_taken.sum()) // 2


def _merge(chain: Chain, targets: np.ndarray) -> None:
    """Give the steps of each state to its target."""
    weights = np.bincount(targets, chain.weights[: len(targets)])
    chain.relabel(targets.astype(np.int32)[chain.labels], weights[weights > 0])


def pair_entropies(chain: Chain) -> np.ndarray:
    """Return for each pair -log p(labels | data, and the labels with that pair confounded).

    Long data is weighed in up to eight pieces, each of which takes the step before it as given.
    """
    model = freeze(chain)
    inner = model.matrix[:-1]
    arrays = model.matrix, np.ascontiguousarray(inner.T), inner.diagonal().copy()

    def weigh(rows: slice) -> np.ndarray:
        entropies, doubts = np.zeros_like(inner), np.zeros(model.width)
        for start, block, _ in model.likelihood_blocks(rows.start, rows.stop):
            path = start, block[1:], chain.labels, chain.is_start
            _add_entropies(*path, *arrays, doubts, entropies)
        return entropies

    size = model.block_steps * (1 + len(chain.labels) // (8 * model.block_steps))
    entropies = np.sum(run_pieces(weigh, cut(model.n_steps, size), chain.latents.n_threads), axis=0)
    return entropies + entropies.T


@kernel
def _add_entropies(
    start: int,
    block: np.ndarray,
    labels: np.ndarray,
    is_start: np.ndarray,
    matrix: np.ndarray,
    reverse: np.ndarray,
    loops: np.ndarray,
    doubts: np.ndarray,
    entropies: np.ndarray,
) -> None:
    """Run a two-state forward filter for every pair along the path.

    `doubts[b]` is the probability that the last step was in b, not in its own state, if those
    two states are confounded. Each filter's log density is taken relative to the path's.
    """
    width = len(doubts)
    for row in range(len(block)):
        step = start + row
        state, before = labels[step], width if is_start[step] else labels[step - 1]
        taken, likelihood = matrix[before, state], max(block[row, state], 1e-100)
        carried = doubts[state] if before != state and before < width else 0.0
        doubts[state] = 0.0
        for lane in range(0, width, LANES):
            doubt = load(doubts, lane)
            from_other, other_to_other = load(reverse, (state, lane)), load(loops, lane)
            if before != state:
                if before < width:  # the run of every other pair with `before` ends here
                    leaving = fill(doubt, 1) - doubt + doubt * from_other / taken
                    store(entropies, (before, lane), load(entropies, (before, lane)) + log(leaving))
                doubt = spike(doubt, before - lane, carried)
                from_other, other_to_other = fill(doubt, loops[state]), load(matrix, (state, lane))
            trust = fill(doubt, 1) - doubt
            other = trust * load(matrix, (before, lane)) + doubt * other_to_other
            other *= load(block, (row, lane)) / likelihood
            both = trust * taken + doubt * from_other + other
            store(entropies, (state, lane), load(entropies, (state, lane)) + log(both / taken))
            store(doubts, lane, other / both)
