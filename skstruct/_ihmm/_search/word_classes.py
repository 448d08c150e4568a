"""A start for large vocabularies: one class per symbol, by Gibbs sampling of a class-bigram model.

Moving one token at a time, a sampler can hardly carry a frequent word to another state.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from skstruct._chains import checkpoint
from skstruct._ihmm._corpus import Corpus
from skstruct._numba.jit import kernel, subkernel
from skstruct._random import draw_index

_PSEUDO_COUNT = 0.3
_FIRST_TEMPERATURE = 2.0
_PASSES = (8, 1000)
_SETTLED_SHARE = 0.002
_WORK_PER_CALL = 2**24
# A symbol this many times as frequent is visited this many times less often: it rarely moves.
_FREQUENT, _RAREST_VISIT = 8, 6


class Neighbours(NamedTuple):
    """Rows 2w and 2w + 1 of a sparse matrix count the other symbols before and after w."""

    offsets: np.ndarray
    symbols: np.ndarray
    counts: np.ndarray
    repeats: np.ndarray
    frequencies: np.ndarray


def cluster_symbols(
    corpus: Corpus, n_symbols: int, n_classes: int, budget: float, rng: np.random.Generator
) -> np.ndarray:
    """Return the class of each step's symbol. Gaps and the edges of sequences are a class apart.

    The number of passes keeps to a `budget` of table look-ups, within limits.
    """
    codes = np.where(corpus.values < 0, n_symbols, corpus.values)
    stream = np.insert(codes, corpus.offsets, n_symbols)
    before, after = stream[:-1], stream[1:]
    neighbours = _count_neighbours(before, after, n_symbols + 1)
    classes = np.append(rng.integers(n_classes, size=n_symbols), n_classes)
    side = n_classes + 1
    bigrams = np.bincount(classes[before] * side + classes[after], minlength=side**2)
    bigrams = bigrams.reshape(side, side)
    tables = np.stack((bigrams, bigrams.T)).astype(np.uint32)
    sizes = bigrams.sum(axis=1)

    counts = np.arange(len(stream) + 1)
    log_gammas = gammaln(counts + _PSEUDO_COUNT)
    size_costs = gammaln(counts + _PSEUDO_COUNT * side)
    size_costs += gammaln(counts + _PSEUDO_COUNT * n_symbols / n_classes)
    periods = np.clip(neighbours.frequencies[:-1] // _FREQUENT, 1, _RAREST_VISIT)
    work = (np.minimum(np.diff(neighbours.offsets[:-1:2]), 2 * side) + 10) * n_classes
    n_passes = int(np.clip(budget / (work / periods).sum(), *_PASSES))
    for number, temperature in enumerate(np.linspace(_FIRST_TEMPERATURE, 1.0, n_passes)):
        symbols = np.flatnonzero((number % periods == 0) | (number < _PASSES[0]))
        earlier = classes.copy()
        for part in np.array_split(symbols, work[symbols].sum() // _WORK_PER_CALL + 1):
            checkpoint()
            state = classes, tables, sizes
            _reassign(part, neighbours, *state, log_gammas, size_costs, temperature, rng)
        if np.count_nonzero(classes != earlier) < _SETTLED_SHARE * len(symbols):
            break
    labels = classes[codes].astype(np.int32)
    labels[codes == n_symbols] = classes[0]
    return labels


def _count_neighbours(before: np.ndarray, after: np.ndarray, size: int) -> Neighbours:
    differ = before != after
    first, second = before[differ], after[differ]
    rows, columns = np.append(2 * second, 2 * first + 1), np.append(first, second)
    matrix = sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)), (2 * size, size))
    return Neighbours(
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int32),
        matrix.data,
        np.bincount(before[~differ], minlength=size),
        np.bincount(before, minlength=size),
    )


@subkernel
def _shift(tables: np.ndarray, contexts: np.ndarray, repeats: int, chosen: int, sign: int) -> None:
    """Add a symbol's bigrams to a class, or take them away."""
    for side in range(2):
        for other in range(contexts.shape[1]):
            if contexts[side, other]:
                tables[side, other, chosen] += sign * contexts[side, other]
                tables[1 - side, chosen, other] += sign * contexts[side, other]
        tables[side, chosen, chosen] += sign * repeats


@kernel
def _reassign(
    symbols: np.ndarray,
    neighbours: Neighbours,
    classes: np.ndarray,
    tables: np.ndarray,
    sizes: np.ndarray,
    log_gammas: np.ndarray,
    size_costs: np.ndarray,
    temperature: float,
    rng: np.random.Generator,
) -> None:
    """Draw each symbol's class. `tables` holds the class bigram counts and their transpose."""
    n_classes = len(sizes) - 1
    contexts, scores = np.empty((2, n_classes + 1), np.int64), np.empty(n_classes)
    for symbol in symbols:
        for side in range(2):
            for other in range(n_classes + 1):
                contexts[side, other] = 0
            row = 2 * symbol + side
            for entry in range(neighbours.offsets[row], neighbours.offsets[row + 1]):
                contexts[side, classes[neighbours.symbols[entry]]] += neighbours.counts[entry]
        frequency, repeats = neighbours.frequencies[symbol], neighbours.repeats[symbol]
        _shift(tables, contexts, repeats, classes[symbol], -1)
        sizes[classes[symbol]] -= frequency

        for own in range(n_classes):
            scores[own] = size_costs[sizes[own]] - size_costs[sizes[own] + frequency]
            # Both sides meet on the diagonal, where the loop below takes them one at a time.
            loop, left, right = tables[0, own, own], contexts[0, own], contexts[1, own]
            if repeats or (left and right):
                scores[own] += log_gammas[loop + left + right + repeats] + log_gammas[loop]
                scores[own] -= log_gammas[loop + left] + log_gammas[loop + right]
        for side in range(2):
            for other in range(n_classes + 1):
                added = np.uint64(contexts[side, other])
                for own in range(np.uint64(n_classes if added else 0)):
                    count = tables[side, other, own]
                    scores[own] += log_gammas[count + added] - log_gammas[count]
        peak, mass = -np.inf, 0.0
        for own in range(n_classes):
            peak = max(peak, scores[own])
        for own in range(n_classes):
            gap = (scores[own] - peak) / temperature
            scores[own] = math.exp(gap) if gap > -12.0 else 0.0
            mass += scores[own]

        classes[symbol] = draw_index(rng, scores, n_classes, mass)
        _shift(tables, contexts, repeats, classes[symbol], 1)
        sizes[classes[symbol]] += frequency
