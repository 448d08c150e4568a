"""The hyperparameters' priors, and their moves."""

import functools
import math
from collections.abc import Callable

import numpy as np

from skstruct._core.random import slice_sample
from skstruct._mallows._orders.inversions import mean_inversions

PRIOR_RANGE = (1e-10, 1e6)
# The conjugate prior of a dispersion is worth this many documents, and has its mode at 1.
DISPERSION_PRIOR_WEIGHT = 1.0


@functools.cache
def _prior_inversions(n_values: int) -> float:
    return DISPERSION_PRIOR_WEIGHT * float(mean_inversions(1.0, np.array(n_values)))


def log_dispersion_density(inversions: int, n_documents: int, n_values: int, value: float) -> float:
    """Return the log of a dispersion's prior times the probability of its inversion counts."""
    log_normalizer = math.log(math.expm1(-value * n_values) / math.expm1(-value))
    total = inversions + _prior_inversions(n_values)
    return -value * total - (n_documents + DISPERSION_PRIOR_WEIGHT) * log_normalizer


def resample_dispersion(
    rng: np.random.Generator, dispersion: np.ndarray, inversions: np.ndarray, n_documents: int
) -> None:
    """Update each dispersion in place, given its inversion count over all documents."""
    for topic, count in enumerate(inversions[:-1].tolist()):
        n_values = len(dispersion) - topic
        log_density = functools.partial(log_dispersion_density, count, n_documents, n_values)
        dispersion[topic] = slice_sample(rng, log_density, float(dispersion[topic]), lower=0.0)


def resample_prior(
    rng: np.random.Generator, likelihood: Callable[[float], float], prior: float
) -> float:
    """Update a symmetric Dirichlet parameter, whose own prior is exponential with mean 1."""

    def log_density(log_prior: float) -> float:
        return likelihood(math.exp(log_prior)) - math.exp(log_prior) + log_prior

    lower, upper = map(math.log, PRIOR_RANGE)
    return math.exp(slice_sample(rng, log_density, math.log(prior), lower=lower, upper=upper))


def draw_log_weights(rng: np.random.Generator, shape: np.ndarray) -> np.ndarray:
    """Draw the log of a Dirichlet variate per column, which itself could underflow."""
    logs = np.log(rng.standard_gamma(shape + 1)) - rng.standard_exponential(shape.shape) / shape
    return logs - np.logaddexp.reduce(logs)
