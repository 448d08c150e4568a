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
        is_seen = counts > imagined
        self.tallies = [np.unique(part[is_seen], return_counts=True) for part in (counts, imagined)]

    def __call__(self, prior: float) -> float:
        mass = self.size * prior
        after, before = (
            n @ (gammaln(values + prior) - math.lgamma(prior)) for values, n in self.tallies
        )
        totals = gammaln(self.totals + mass) - gammaln(self.imagined_totals + mass)
        return float(after - before - totals.sum())


def log_evidence(word_counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Return the log probability of each column's words, under a prior with an entry per word."""
    if len(prior) == 0:
        return np.zeros(word_counts.shape[1])
    words, columns = np.nonzero(word_counts)
    cells = gammaln(word_counts[words, columns] + prior[words]) - gammaln(prior)[words]
    totals = gammaln(word_counts.sum(axis=0) + prior.sum()) - gammaln(prior.sum())
    return np.bincount(columns, cells, word_counts.shape[1]) - totals
