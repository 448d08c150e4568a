"""An emission as a user would write it."""

import numpy as np
from scipy.special import gammaln

from skstruct.emissions import Emission


class Waits(Emission):
    """Exponential waiting times, under a Gamma prior on their rate."""

    def __init__(self, strength=2.0):
        self.strength = strength

    def fit(self, X):
        self.prior_ = self.strength * np.array([1.0, X.mean()])
        return self

    def statistics(self, X):
        return np.column_stack((np.ones(len(X)), X))

    def log_marginal(self, totals):
        shape, rate = (totals + self.prior_).T
        return gammaln(shape) - shape * np.log(rate)

    def draw(self, totals, rng):
        shape, rate = (totals + self.prior_).T
        return rng.gamma(shape, 1 / rate)[:, None]

    def estimate(self, totals):
        shape, rate = (totals + self.prior_).T
        return (shape / rate)[:, None]

    def log_likelihood(self, X, parameters):
        return np.where(X < 0, -np.inf, np.log(parameters.T) - X * parameters.T)

    def sample(self, parameters, rng):
        return rng.exponential(1 / parameters)
