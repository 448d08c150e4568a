"""The bold changes that the search tries. Each takes a copy of the chain, and may decline."""

import math

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._ihmm.chain.search.evidence import merge_gains, merge_pairs
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.emissions.search_options import SearchOptions


def merge(chain: Chain, options: SearchOptions) -> Chain | None:
    """Merge the pairs that gain by it or else the best one, in case sweeps make up for its loss."""
    gains = merge_gains(chain)
    if not np.isfinite(best := gains.max()):
        return None
    merge_pairs(chain, gains if best > 0 else 1.0 * (gains == best))
    return chain


def merge_if_it_gains(chain: Chain, options: SearchOptions) -> Chain | None:
    """Merge the pairs that gain by it."""
    return chain if merge_pairs(chain, merge_gains(chain)) else None


def split(chain: Chain, options: SearchOptions) -> Chain:
    """Cut about half of the states in two, each in one of the family's ways."""
    rng, labels, n_slots = chain.rng, chain.labels.copy(), chain.n_slots
    points, sizes = options.points(rng), chain.transitions.sum(axis=0)
    states = rng.choice(len(sizes), (chain.n_states + 1) // 2, replace=False, p=sizes / sizes.sum())
    for new, state in enumerate(states, n_slots):
        checkpoint()
        rows = np.flatnonzero(chain.labels == state)
        values = points[rows] @ rng.standard_normal(points.shape[1])
        kind = rng.choice(options.splits)
        if kind == "stretch":
            starts = np.arange(0, len(rows), size := math.isqrt(len(rows)))
            values = np.add.reduceat(values - values.mean(), starts).repeat(size)[: len(rows)]
        elif kind == "neighbour":
            neighbours = chain.labels.take(rows + rng.choice([-1, 1]), mode="wrap")
            values = rng.standard_normal(n_slots)[neighbours]
        labels[rows[values > values.mean()]] = new
    chain.relabel(labels)
    return chain


def vary_emission(chain: Chain, options: SearchOptions) -> Chain | None:
    """Try the emission's other form."""
    variant = options.variant(chain.latents)
    if variant is None:
        return None
    chain.latents = variant
    chain.recount()
    return chain
