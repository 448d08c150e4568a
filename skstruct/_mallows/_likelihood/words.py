"""The probability of counts whose distributions are integrated out."""

import math

import numpy as np
from scipy.special import gammaln


class DirichletMultinomial:
    """The log probability of counts, one distribution to a column, as a function of the prior.

    `counts` includes the `imagined` ones, which are added to that symmetric prior.
    """

    def __init__(self, counts: np.ndarray, imagined: np.ndarray) -> None:
        self.size = max(len(counts), 1)
        self.totals, self.imagined_totals = counts.sum(axis=0), imagined.sum(axis=0)
        self.tallies = _tally(counts), _tally(imagined)

    def __call__(self, prior: float) -> float:
        mass = self.size * prior
        after, before = (
            n @ (gammaln(values + prior) - math.lgamma(prior)) for values, n in self.tallies
        )
        totals = gammaln(self.totals + mass) - gammaln(self.imagined_totals + mass)
        return float(after - before - totals.sum())


def _tally(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the values that occur, and how often."""
    if counts.dtype.kind == "f" or counts.max(initial=0) > counts.size:
        return np.unique(counts, return_counts=True)
    frequencies = np.bincount(counts.ravel())
    return np.flatnonzero(frequencies), frequencies[frequencies > 0]


def log_evidence(word_counts: np.ndarray, imagined: np.ndarray, prior: float) -> np.ndarray:
    """Return the log probability of each column's words, under a prior of `imagined + prior`."""
    if len(imagined) == 0:
        return np.zeros(word_counts.shape[1])
    counts, mass = word_counts.astype(np.int64), len(imagined) * prior
    counts += imagined[:, None]
    if (largest := counts.max()) < counts.size:  # a table of the distinct values is quicker
        cells = gammaln(np.arange(largest + 1) + prior).take(counts)
    else:
        cells = gammaln(counts + prior)
    before = gammaln(imagined + prior).sum() - gammaln(imagined.sum() + mass)
    return np.einsum("ij->j", cells) - gammaln(np.einsum("ij->j", counts) + mass) - before
