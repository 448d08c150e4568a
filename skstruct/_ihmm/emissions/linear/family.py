"""Standardised readings, regressed on inputs under a matrix-normal inverse-Wishart prior."""

from typing import Any

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._core.threads import STEPS_PER_PIECE, cut, run_pieces
from skstruct._ihmm.chain.arrays import aligned_copy
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.latents import Latents
from skstruct._ihmm.emissions.linear import many_channels, regression
from skstruct._ihmm.emissions.linear.degenerate import Blur, IdleChannels, add_jitter
from skstruct._ihmm.emissions.linear.filling import fill_channels
from skstruct._ihmm.emissions.linear.gaps import Gaps, Imputed
from skstruct._ihmm.emissions.linear.regression import (
    PRODUCTS_PER_CALL,
    Parameters,
    add_products,
    log_normalizers,
    symmetric,
)
from skstruct._ihmm.emissions.steps import StepFamily
from skstruct._ihmm.reading.corpus import Corpus

# In standard deviations. Beyond it, a reading's square would swamp the other readings' sums.
_TRAINING_RANGE = 1e6
_SCORING_RANGE = 1e50


class LinearGaussian(StepFamily):
    """`regression` describes the design, the counts and the parameters."""

    latents_type: type[Latents] = Imputed

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        prior = setup["prior"]
        self.n_channels = len(setup["scale"])
        self.n_inputs = len(prior) - self.n_channels
        self.n_full = self.n_inputs if setup["diagonal"] else len(prior)
        self.design = np.empty((len(steps.values), len(prior)))
        self.design[:, 0] = 1.0
        readings = self.design[:, self.n_inputs :]
        np.subtract(steps.values, setup["center"], out=readings)
        readings /= setup["scale"]
        np.clip(readings, -_SCORING_RANGE, _SCORING_RANGE, out=readings)
        readings[:, setup["is_absent"]] = np.nan
        self._add_inputs()
        self.gaps = Gaps(readings)
        if not is_training:
            self.idle = IdleChannels(readings, setup["is_idle"])
            return
        np.clip(self.design, -_TRAINING_RANGE, _TRAINING_RANGE, out=self.design)
        add_jitter(readings, self.gaps, setup["jitter"])
        self.blur = Blur(setup["blur"], self.gaps)
        factor = np.zeros((1, *prior.shape))
        self._algebra.factor_posteriors(
            np.zeros_like(factor), prior, np.zeros(len(prior)), self.n_full, factor
        )
        self._floors = factor[0].diagonal() ** 2
        self._prior_normalizer = self._log_normalizers(np.zeros_like(factor))[0]

    @property
    def _algebra(self) -> Any:
        has_many = max(self.n_channels, self.n_inputs - 1) >= many_channels.FEWEST_CHANNELS
        return many_channels if has_many and not self.setup["diagonal"] else regression

    def _add_inputs(self) -> None:
        """Fill the design's columns between the first and the readings, if there are any."""

    def count(self, labels: np.ndarray, width: int, latents: Imputed) -> np.ndarray:
        counts = np.zeros((width, *self.setup["prior"].shape))
        size = min(PRODUCTS_PER_CALL // counts[0].size + 1, STEPS_PER_PIECE)

        def add_piece(steps: slice, sums: np.ndarray) -> np.ndarray:
            rows = latents.completed[steps], labels[steps], latents.is_counted[steps]
            add_products(*rows, self.n_inputs, self.setup["diagonal"], sums)
            return sums

        pieces, shape = cut(len(labels), size), counts.shape
        if size == STEPS_PER_PIECE < len(labels):  # the counts are small beside a piece
            n_threads = latents.n_threads
            counts += sum(run_pieces(lambda s: add_piece(s, np.zeros(shape)), pieces, n_threads))
        else:
            run_pieces(lambda steps: add_piece(steps, counts), pieces, 1)
        self.blur.add_to(counts)
        return counts

    def points(self, rng: np.random.Generator) -> np.ndarray:
        return self.design[:, self.n_inputs :].astype(np.float32)

    def are_possible(self, counts: np.ndarray, latents: Imputed) -> bool:
        return bool((counts.diagonal(axis1=1, axis2=2) >= 0).all())  # sums of squares

    def sizes(self, counts: np.ndarray) -> np.ndarray:
        """Return each state's number of rows."""
        return counts[:, 0, 0]

    def _factors(self, counts: np.ndarray) -> np.ndarray:
        factors, prior = np.empty(counts.shape), self.setup["prior"]
        for states in cut(len(counts), PRODUCTS_PER_CALL // (len(prior) * self.n_full**2) + 1):
            checkpoint()
            self._algebra.factor_posteriors(
                counts[states], prior, self._floors, self.n_full, factors[states]
            )
        return factors

    def _solve(self, counts: np.ndarray, latents: Any, rng: Any = None) -> Parameters:
        """Return a draw from the posterior or, with no generator, its centre."""
        squares, peaks = self.sizes(counts)[:, None] + self.setup["degrees"], np.empty(len(counts))
        normals = np.zeros((self.n_channels, counts.shape[1], len(counts)))
        if rng is not None:
            squares, normals = rng.chisquare(squares), rng.standard_normal(normals.shape)
        self._algebra.solve_whitening(self._factors(counts), squares, self.n_full, normals, peaks)
        return Parameters(normals, peaks - self.blur.costs(normals), latents.rate, latents.dof)

    def draw(self, counts: np.ndarray, latents: Any, rng: np.random.Generator) -> Parameters:
        whitening, peaks, *shared = self._solve(counts, latents, rng)
        return Parameters(aligned_copy(whitening, np.float32), peaks.astype(np.float32), *shared)

    def estimate(self, counts: np.ndarray, latents: Any) -> Parameters:
        return self._solve(counts, latents)

    def log_likelihoods(self, parameters: Any, start: int, out: np.ndarray) -> None:
        design = self.design[start : start + len(out)].astype(out.dtype, copy=False)
        self._algebra.log_densities(
            design, parameters.whitening, parameters.peaks, self.n_full, out
        )
        self.gaps.integrate_out(design, parameters, self.n_full, start, out)

    def _log_normalizers(self, counts: np.ndarray) -> np.ndarray:
        result, sizes = np.empty(len(counts)), self.sizes(counts).copy()
        log_normalizers(self._factors(counts), sizes, self.setup["degrees"], self.n_full, result)
        return result

    def log_marginals(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        return self._log_normalizers(counts) - self._prior_normalizer

    def log_fit(self, labels: np.ndarray, counts: np.ndarray, latents: Any) -> float:
        whitening, peaks, *_ = self._solve(counts, latents)
        peaks = peaks + self.blur.costs(whitening)  # the counts hold them too
        whitening = whitening.transpose(2, 0, 1)
        squares = ((whitening @ symmetric(counts)) * whitening).sum()
        return float(peaks @ self.sizes(counts) - squares / 2)

    def log_constants(self, parameters: Any = None) -> np.ndarray:
        log_scales = np.where(np.isnan(self.steps.values), 0.0, np.log(self.setup["scale"]))
        squares = 0.0 if parameters is None else self.idle.squares(parameters.whitening)
        return -log_scales.sum(axis=1) - squares / 2

    def log_novel(self, parameters: Any) -> np.ndarray:
        scale = self.setup["scale"]
        readings = (self.steps.values - self.setup["center"]) / scale
        logs = log_wide(np.clip(readings, -_SCORING_RANGE, _SCORING_RANGE))
        logs[:, self.setup["is_absent"]] = 0.0
        return np.where(np.isnan(readings), 0.0, logs - np.log(scale)).sum(axis=1)

    def fill(self, attributes: dict[str, Any], probabilities: np.ndarray) -> np.ndarray:
        values = self.steps.values
        expected = fill_channels(values, attributes["means_"], attributes["covars_"], probabilities)
        return np.where(np.isnan(values), expected, values)


def log_wide(readings: np.ndarray) -> np.ndarray:
    """Return the log density of standardised readings under a Cauchy wider than the data."""
    scale = TUNING.outlier_scale
    return -np.log1p((readings / scale) ** 2) - np.log(np.pi * scale)
