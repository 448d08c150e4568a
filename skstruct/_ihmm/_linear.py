"""What the Gaussian and autoregressive emissions share: regression under a conjugate prior."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from skstruct._chains import checkpoint
from skstruct._ihmm._emission import Corpus, Emission, pad_states
from skstruct._ihmm._regression import (
    LOG_2PI,
    add_products,
    factor_posteriors,
    impute_channels,
    log_densities,
    log_normalizers,
    marginal_log_densities,
    solve_whitening,
)
from skstruct._numba.lanes import LANES

# In standard deviations. Beyond it, a reading's square would swamp the other readings' sums.
_TRAINING_RANGE = 1e6
_SCORING_RANGE = 1e50
_PRODUCTS_PER_CALL = 2**27
# Not a seed that users choose, or the jitter would equal the noise of their simulated data.
_JITTER_SEED = 0x6C3F_91D2_A7E4_508B_1F9A_D364_E2C7_B805


class Parameters(NamedTuple):
    """Each state's whitening matrix (see `_regression`) and highest log density."""

    whitening: np.ndarray
    peaks: np.ndarray


class LinearGaussian(Emission):
    """Standardised readings, regressed on inputs under a matrix-normal inverse-Wishart prior.

    Missing channels are integrated out when states are drawn, and imputed for the counts.

    A state could shrink onto one value of a rounded channel, at an unbounded density. So in
    training each log density is averaged over added noise, whose variance is the channel's blur.
    That stays conjugate: it adds to the counts' diagonal, and lowers the peaks of narrow states.
    """

    def __init__(self, corpus: Corpus, setup: dict[str, Any]) -> None:
        super().__init__(corpus, setup)
        self.n_channels = len(setup["scale"])
        self.n_inputs = len(setup["prior"]) - self.n_channels
        self.n_full = self.n_inputs if setup["diagonal"] else len(setup["prior"])
        self.design = np.empty((len(corpus.values), len(setup["prior"])))
        self.design[:, 0] = 1.0
        readings = self.design[:, self.n_inputs :]
        np.subtract(corpus.values, setup["center"], out=readings)
        readings /= setup["scale"]
        np.clip(readings, -_SCORING_RANGE, _SCORING_RANGE, out=readings)
        readings[:, setup["is_absent"]] = np.nan
        self._add_inputs()
        self.is_missing = np.ascontiguousarray(np.isnan(readings))
        readings[self.is_missing] = 0.0
        n_missing = self.is_missing @ np.ones(self.n_channels, np.int32)
        self.is_counted = n_missing < self.n_channels
        self.blank_steps = np.flatnonzero(~self.is_counted)
        self.partial_steps = np.flatnonzero(self.is_counted & (n_missing > 0))
        self.completed = self.design
        self._idle_squares: np.ndarray | float = 0.0

    @abstractmethod
    def _add_inputs(self) -> None:
        """Fill the design's columns between the first and the readings."""

    def begin(self, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        np.clip(self.design, -_TRAINING_RANGE, _TRAINING_RANGE, out=self.design)
        jitter = self.setup["jitter"]
        if len(jitter):
            shape = len(self.design), len(jitter)
            noise = np.random.default_rng(_JITTER_SEED).standard_normal(shape)
            self.design[:, self.n_inputs :] += np.where(self.is_missing, 0.0, noise @ jitter)
        # The blur is charged at every counted step, so a channel with gaps gets its share.
        self._blur = self.setup["blur"] * (~self.is_missing).sum(axis=0)
        self._blur /= max(1, len(self.design) - len(self.blank_steps))
        prior = self.setup["prior"]
        factor = np.zeros((1, *prior.shape))
        factor_posteriors(np.zeros_like(factor), prior, np.zeros(len(prior)), self.n_full, factor)
        self._floors = factor[0].diagonal() ** 2
        self._prior_normalizer = self._log_normalizers(np.zeros_like(factor))[0]
        if len(self.partial_steps):
            self.completed = self.design.copy()
            n_gaps = self.is_missing.sum()
            gaps = rng.standard_normal(n_gaps) if saved is None else saved["imputed"]
            self.completed[:, self.n_inputs :][self.is_missing] = gaps

    def save(self) -> dict[str, Any]:
        return {"imputed": self.completed[:, self.n_inputs :][self.is_missing]}

    def count(self, labels: np.ndarray, width: int) -> np.ndarray:
        counts = np.zeros((width, *self.setup["prior"].shape))
        size = _PRODUCTS_PER_CALL // counts[0].size + 1
        for start in range(0, len(labels), size):
            checkpoint()
            steps = slice(start, start + size)
            rows = self.completed[steps], labels[steps], self.is_counted[steps]
            add_products(*rows, self.n_inputs, self.setup["diagonal"], counts)
        readings = np.arange(self.n_inputs, counts.shape[1])
        counts[:, readings, readings] += counts[:, 0, :1] * self._blur
        return counts

    def _factors(self, counts: np.ndarray) -> np.ndarray:
        factors = np.empty(counts.shape)
        factor_posteriors(counts, self.setup["prior"], self._floors, self.n_full, factors)
        return factors

    def _solve(self, counts: np.ndarray, squares: np.ndarray, normals: np.ndarray) -> Parameters:
        peaks = np.empty(len(counts))
        solve_whitening(self._factors(counts), squares, self.n_full, normals, peaks)
        return Parameters(normals, peaks - self._blur_costs(normals))

    def _blur_costs(self, whitening: np.ndarray) -> np.ndarray | float:
        if not self._blur.any():
            return 0.0
        return self._blur @ (whitening[:, self.n_inputs :] ** 2).sum(axis=0) / 2

    def draw(self, counts: np.ndarray, rng: np.random.Generator) -> Parameters:
        squares = rng.chisquare(counts[:, 0, :1] + self.setup["degrees"])
        normals = rng.standard_normal((self.n_channels, counts.shape[1], len(counts)))
        whitening, peaks = self._solve(counts, squares, normals)
        return Parameters(whitening.astype(np.float32), peaks.astype(np.float32))

    def estimate(self, counts: np.ndarray) -> Parameters:
        normals = np.zeros((self.n_channels, counts.shape[1], len(counts)))
        return self._solve(counts, counts[:, 0, :1] + self.setup["degrees"], normals)

    def log_likelihoods(self, parameters: Parameters, start: int, out: np.ndarray) -> None:
        stop = start + len(out)
        design = self.design[start:stop].astype(out.dtype, copy=False)
        log_densities(design, *parameters, self.n_full, out)
        if len(self.blank_steps):
            out[_within(self.blank_steps, start, stop)] = 0.0
        if len(self.partial_steps):
            scratch = np.empty((self.n_channels + 1, self.n_channels, LANES), out.dtype)
            for steps in self._batches(_within(self.partial_steps, start, stop), out.shape[1]):
                gaps = self.is_missing[start:stop], steps
                marginal_log_densities(design, *gaps, *parameters, self.n_full, scratch, out)

    def _batches(self, steps: np.ndarray, width: int) -> Any:
        size = _PRODUCTS_PER_CALL // (self.n_channels**3 * width // LANES + 100) + 1
        for first in range(0, len(steps), size):
            checkpoint()
            yield steps[first : first + size]

    def impute(self, labels: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> None:
        if len(self.partial_steps):
            self.completed = self.design.copy()
            for steps in self._batches(self.partial_steps, LANES):
                gaps = self.is_missing, steps, labels
                impute_channels(self.completed, *gaps, parameters.whitening, rng)

    def _log_normalizers(self, counts: np.ndarray) -> np.ndarray:
        result, sizes = np.empty(len(counts)), counts[:, 0, 0].copy()
        log_normalizers(self._factors(counts), sizes, self.setup["degrees"], self.n_full, result)
        return result

    def log_marginals(self, counts: np.ndarray) -> np.ndarray:
        return self._log_normalizers(counts) - self._prior_normalizer

    def log_fit(self, counts: np.ndarray) -> float:
        whitening, peaks = self.estimate(counts)
        peaks = peaks + self._blur_costs(whitening)  # the counts hold them too
        whitening = whitening.transpose(2, 0, 1)
        squares = ((whitening @ _symmetric(counts)) * whitening).sum()
        return float(peaks @ counts[:, 0, 0] - squares / 2)

    def log_constants(self) -> np.ndarray:
        log_scales = np.where(np.isnan(self.corpus.values), 0.0, np.log(self.setup["scale"]))
        return -log_scales.sum(axis=1) - self._idle_squares / 2

    def points(self, rng: np.random.Generator) -> np.ndarray:
        return self.design[:, self.n_inputs :].astype(np.float32)

    def _regress(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each state's weights on the inputs, and its covariance in the data's units.

        The prior's scale is wide on purpose, and would inflate the covariances. So they are
        shrunk towards their pooled value instead.
        """
        inputs, readings = slice(self.n_inputs), slice(self.n_inputs, None)
        prior, counts = self.setup["prior"], _symmetric(counts)
        posterior = counts + prior
        inverses = np.linalg.pinv(posterior[:, inputs, inputs], 1e-15, hermitian=True)
        weights = posterior[:, readings, inputs] @ inverses
        identity = np.broadcast_to(np.eye(self.n_channels), counts[:, readings, readings].shape)
        to_residual = np.concatenate((-weights, identity), axis=2)
        scatters = to_residual @ counts @ to_residual.transpose(0, 2, 1)
        if self.setup["diagonal"]:
            scatters *= identity
        sizes, scale = counts[:, :1, :1], self.setup["prior_covariance"]
        variances = scatters.diagonal(axis1=1, axis2=2) / np.maximum(sizes[:, 0], 1.0)
        # A state of outliers must not set the pool, so it is clipped to the prior's size.
        ratios = np.maximum((variances / scale.diagonal()).max(axis=1), 1.0)[:, None, None]
        pooled = ((scatters / ratios).sum(axis=0) + 0.1 * scale) / (sizes.sum() + 0.1)
        strength = self.n_channels + 2.0
        covariances = (scatters + strength * pooled) / (sizes + strength)
        covariances = (covariances + covariances.transpose(0, 2, 1)) / 2
        # What the states learnt of an idle channel is jitter, which must not tell them apart.
        is_idle = self.setup["is_idle"]
        weights[:, is_idle] = covariances[:, is_idle] = covariances[:, :, is_idle] = 0.0
        covariances += identity * pooled * is_idle
        covariances += identity * covariances * 1e-9  # keeps them positive definite
        return weights, covariances * np.outer(self.setup["scale"], self.setup["scale"])

    def _set_idle_aside(self, deviations: np.ndarray) -> None:
        """Score idle channels on their own. One that has woken would swamp all the others."""
        idle = np.flatnonzero(self.setup["is_idle"])
        if len(idle):
            squares = (self.design[:, self.n_inputs + idle] / deviations[idle]) ** 2
            self._idle_squares = squares.sum(axis=1)
            self.design = self.design.copy()
            self.design[:, self.n_inputs + idle] = 0.0

    def _whiten(self, weights: np.ndarray, covariances: np.ndarray, width: int) -> Parameters:
        """Undo `_regress`."""
        factors = np.linalg.cholesky(covariances) / self.setup["scale"][:, None]
        self._set_idle_aside(factors[0].diagonal())
        to_residuals = (np.hstack((-rows, np.eye(self.n_channels))) for rows in weights)
        whitening = [solve_triangular(*pair, lower=True) for pair in zip(factors, to_residuals)]
        log_volumes = np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return Parameters(
            np.ascontiguousarray(pad_states(np.array(whitening), width).transpose(1, 2, 0)),
            pad_states(-log_volumes - self.n_channels * LOG_2PI / 2, width),
        )


def draw_noise(covariances: np.ndarray, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw centred Gaussian noise for each step."""
    noise = rng.standard_normal((len(states), covariances.shape[1]))
    for state in np.unique(states):
        noise[states == state] = noise[states == state] @ np.linalg.cholesky(covariances[state]).T
    return noise


def _within(steps: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Return the sorted steps that lie in a range, counted from its start."""
    return steps[steps.searchsorted(start) : steps.searchsorted(stop)] - start


def _symmetric(lower: np.ndarray) -> np.ndarray:
    return lower + np.tril(lower, -1).transpose(0, 2, 1)
