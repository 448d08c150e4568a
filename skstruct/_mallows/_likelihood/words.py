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
        seen = np.flatnonzero(counts > imagined)
        self.tallies = [np.unique(p.take(seen), return_counts=True) for p in (counts, imagined)]

    def __call__(self, prior: float) -> float:
        mass = self.size * prior
        after, before = (
            n @ (gammaln(values + prior) - math.lgamma(prior)) for values, n in self.tallies
        )
        totals = gammaln(self.totals + mass) - gammaln(self.imagined_totals + mass)
        return float(after - before - totals.sum())


def log_evidence(word_counts: np.ndarray, imagined: np.ndarray, prior: float) -> np.ndarray:
    """Return the log probability of each column's words, under a prior of `imagined + prior`."""
    if len(imagined) == 0:
        return np.zeros(word_counts.shape[1])
    counts = np.column_stack((word_counts.astype(np.int64), np.zeros_like(imagined)))
    counts += imagined[:, None]
    if (largest := counts.max()) < counts.size:  # a table of the distinct values is quicker
        cells = gammaln(np.arange(largest + 1) + prior).take(counts)
    else:
        cells = gammaln(counts + prior)
    logs = cells.sum(axis=0) - gammaln(counts.sum(axis=0) + len(counts) * prior)
    return logs[:-1] - logs[-1]
