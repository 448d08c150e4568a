"""Units as vectors: each topic has a Gaussian mean, and all share one covariance.

The covariance has an inverse Wishart prior with mean I, and a mean has the weight of one unit at 0.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.utils.extmath import randomized_svd

from skstruct._mallows._settings import TUNING

MAX_VECTOR_SIZE = 8192
_LARGEST_EXACT = 1024  # all the axes of 3,072 numbers take seconds, and of 8,192 minutes
_PRODUCTS_PER_CALL = 2**34


class Gaussians(NamedTuple):
    """The topics' means, and a matrix that takes vectors to where their covariance is I."""

    means: np.ndarray  # (topics, components)
    whitener: np.ndarray

    def log_densities(self, vectors: np.ndarray) -> np.ndarray:
        """Return the log density of each unit under each topic, or 0 if it has no vector."""
        points, means = vectors @ self.whitener, self.means @ self.whitener
        constant = np.linalg.slogdet(self.whitener)[1] - points.shape[1] * math.log(math.tau) / 2
        squares = (points**2).sum(axis=1)[:, None] - 2 * points @ means.T + (means**2).sum(axis=1)
        return np.nan_to_num(constant - squares / 2)


def check_vector_size(size: int, subject: str) -> None:
    """Refuse vectors whose covariance would take gigabytes."""
    if size > MAX_VECTOR_SIZE:
        raise ValueError(
            f"{subject} vectors of size {size:,}, and the limit is {MAX_VECTOR_SIZE:,}. Reduce "
            "them, as with TruncatedSVD; or, if they weigh words, pass the texts or counts."
        )


def remove_subject(vectors: np.ndarray) -> np.ndarray:
    """Subtract a document's mean, which says what it is about. A row of NaN is no vector."""
    present = vectors[~np.isnan(vectors).any(axis=1)]
    return vectors - present.mean(axis=0) if len(present) else vectors


def learn_projection(vectors: np.ndarray) -> np.ndarray:
    """Return the matrix that gives the whitened principal components of centred vectors."""
    vectors = vectors[~np.isnan(vectors).any(axis=1)]
    scale = np.abs(vectors).max(initial=0.0) or 1.0
    variances, axes = _principal_axes(vectors / scale)
    rank = int((variances > 1e-10 * variances[0]).sum())  # the rest is rounding
    # The covariance has about a parameter per pair of components, and needs a unit for each.
    rank = min(rank, TUNING.vector_components, math.isqrt(len(vectors)))
    return axes[:, :rank] / np.sqrt(variances[:rank]) / scale


def _principal_axes(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the largest variances, in falling order, and their axes. No call holds up Ctrl-C."""
    size = vectors.shape[1]
    moments, step = np.zeros((size, size)), _PRODUCTS_PER_CALL // size**2
    for start in range(0, len(vectors), step):
        block = vectors[start : start + step]
        moments += block.T @ block
    moments /= max(len(vectors), 1)
    if size > _LARGEST_EXACT:
        n_axes = TUNING.vector_components
        axes, variances, _ = randomized_svd(moments, n_axes, n_oversamples=n_axes, random_state=0)
        return variances, axes
    variances, axes = np.linalg.eigh(moments)
    return variances[::-1], axes[:, ::-1]


def weigh_components(n_components: int) -> float:
    """Return the power to which the density of a vector is raised."""
    return min(1.0, TUNING.independent_components / max(n_components, 1))


class Posterior(NamedTuple):
    """The normal inverse Wishart posterior, given the units' topics."""

    means: np.ndarray
    strengths: np.ndarray  # the units behind each mean
    scatter_root: np.ndarray  # lower triangular
    degrees: float

    def draw(self, rng: np.random.Generator) -> Gaussians:
        """Draw the precision by Bartlett's decomposition, and then the means."""
        size = len(self.scatter_root)
        factor = np.tril(rng.standard_normal((size, size)), -1)
        factor += np.diag(np.sqrt(rng.chisquare(self.degrees - np.arange(size))))
        whitener = solve_triangular(self.scatter_root.T, factor)
        noise = np.linalg.solve(whitener.T, rng.standard_normal(self.means.shape).T).T
        return Gaussians(self.means + noise / np.sqrt(self.strengths)[:, None], whitener)

    def mean(self) -> Gaussians:
        """Return the posterior means of the means and of the covariance."""
        root = self.scatter_root / math.sqrt(self.degrees - len(self.scatter_root) - 1)
        return Gaussians(self.means, np.linalg.inv(root.T))

    def log_evidence(self) -> float:
        """Return the log density of the vectors, but for a term that no topic changes."""
        spread = self.degrees * np.log(np.diag(self.scatter_root)).sum()
        return float(-spread - len(self.scatter_root) / 2 * np.log(self.strengths).sum())


class VectorLikelihood:
    """The training units' vectors, each of which counts for its weight."""

    def __init__(self, vectors: np.ndarray, weights: np.ndarray) -> None:
        self.vectors = vectors
        self.weights = np.where(np.isnan(vectors).any(axis=1), 0.0, weights)
        self.weighted = np.nan_to_num(vectors) * self.weights[:, None]
        self.scatter = np.eye(vectors.shape[1]) + self.weighted.T @ np.nan_to_num(vectors)

    def posterior(self, shares: np.ndarray) -> Posterior:
        """Condition on each topic's share of each unit, as a (units, topics) array."""
        sums, strengths = shares.T @ self.weighted, 1 + shares.T @ self.weights
        means = sums / strengths[:, None]
        degrees = len(self.scatter) + 2 + self.weights.sum()
        return Posterior(
            means, strengths, np.linalg.cholesky(self.scatter - sums.T @ means), degrees
        )


def log_mean_evidence(sizes: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Return what each column of summed vectors, of covariance I, gains by a mean of its own."""
    return ((sums**2).sum(axis=0) / (1 + sizes) - len(sums) * np.log1p(sizes)) / 2
