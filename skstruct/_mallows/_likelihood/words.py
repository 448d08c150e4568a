"""The probability of counts whose distributions are integrated out."""

import math

import numpy as np
from scipy.special import gammaln


class DirichletMultinomial:
    """The log probability of counts, one distribution to a column, as a function of the prior."""

    def __init__(self, counts: np.ndarray, totals: np.ndarray) -> None:
        self.size = len(counts)
        self.totals = totals
        self.values, self.repeats = np.unique(counts[counts > 0], return_counts=True)

    def __call__(self, prior: float) -> float:
        mass = self.size * prior
        cells = (self.repeats * (gammaln(self.values + prior) - math.lgamma(prior))).sum()
        return float(cells - (gammaln(self.totals + mass) - math.lgamma(mass)).sum())


def log_evidence(word_counts: np.ndarray, prior: float) -> np.ndarray:
    """Return the log probability of each column's words."""
    words, columns = np.nonzero(word_counts)
    cells = gammaln(word_counts[words, columns] + prior) - gammaln(prior)
    mass = prior * len(word_counts)
    totals = gammaln(word_counts.sum(axis=0) + mass) - gammaln(mass)
    return np.bincount(columns, cells, word_counts.shape[1]) - totals
