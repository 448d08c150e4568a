"""Heavy tails: a Student t distribution per state, with degrees of freedom that all share.

A step is Gaussian given its weight, a Gamma variate that divides the state's covariance. So the
Gaussian's mathematics hold for rows that are multiplied by the roots of their weights.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from scipy.special import gammaln

from skstruct._core.random import slice_sample
from skstruct._core.stored import check_array, require
from skstruct._ihmm.chain.arrays import along_path
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.gaussian import learn_levels
from skstruct._ihmm.emissions.linear.attributes import (
    check_regression,
    draw_noise,
    regress,
    whiten,
)
from skstruct._ihmm.emissions.linear.family import LinearGaussian
from skstruct._ihmm.emissions.linear.gaps import Imputed
from skstruct._ihmm.emissions.linear.regression import Parameters
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._numba.jit import kernel
from skstruct._numba.lanes import LANES, load, log, maximum, store


class Weights(Imputed):
    """Each step's weight, and the degrees of freedom, whose inverse is uniform on (0, 1)."""

    def __init__(self, family: Any, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        super().__init__(family, rng, saved)
        self.dof, self.weights = 2.0, np.ones(len(family.design))
        if saved is not None:
            self.dof, self.weights = float(saved["dof"]), saved["weights"]
            require(1 <= self.dof < math.inf, "a chain's degrees of freedom are out of range")
            check_array("a chain's step weights", self.weights, "float", (len(family.design),), 0)
            self.completed = self._weighted_design()
            if len(family.gaps.partial_steps):
                self.completed[:, 1:][family.gaps.is_missing] = saved["imputed"]

    def _weighted_design(self) -> np.ndarray:
        return self.family.design * np.sqrt(self.weights)[:, None]

    def redraw_rows(self, labels: np.ndarray, parameters: Any, rng: np.random.Generator) -> None:
        """Draw the degrees of freedom with the weights summed out, then those, then the gaps."""
        fill, sizes = partial(self.family.fill_squares, parameters), self.family.n_present
        halves = along_path(fill, labels, len(parameters.peaks), n_threads=self.n_threads)
        squares = np.clip(-2 * halves, 0, np.finfo(np.float32).max)
        repeats, powers = np.bincount(sizes), sizes / 2

        def log_density(inverse: float) -> float:
            peaks = repeats @ _log_peaks(1 / inverse, np.arange(len(repeats)))
            return peaks - (powers + 0.5 / inverse) @ np.log1p(squares * inverse)

        width = min(0.1, 4 / math.sqrt(len(sizes)))
        self.dof = 1 / slice_sample(rng, log_density, 1 / self.dof, width, lower=1e-6, upper=1.0)
        self.weights = rng.chisquare(self.dof + sizes) / (self.dof + squares)
        self.completed = self._weighted_design()
        self.impute(labels, parameters, rng)

    def redraw_shared(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        weights, half = self.weights[self.is_counted], self.dof / 2
        # The density of the logs of the weights, and the volume by which they shrink the rows.
        logs = (half + self.family.n_channels / 2) * np.log(weights).sum() - half * weights.sum()
        logs += len(weights) * (half * math.log(half) - math.lgamma(half))
        return super().redraw_shared(counts, rng) + logs

    def traced(self) -> dict[str, float]:
        return {"inverse_dof": 1 / self.dof}

    def save(self) -> dict[str, Any]:
        return super().save() | {"dof": self.dof, "weights": self.weights}


class Student(LinearGaussian):
    """The counts are weighted. The number of rows stands in their unused upper triangle."""

    attribute_names = ("means_", "covars_", "dof_")
    latents_type = Weights

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        self.is_training = is_training
        self.n_present = (~self.gaps.is_missing).sum(axis=1)

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        return learn_levels(steps, options)

    def count(self, labels: np.ndarray, width: int, latents: Imputed) -> np.ndarray:
        counts = super().count(labels, width, latents)
        counts[:, 0, 1] = np.bincount(labels, latents.is_counted, width)
        return counts

    def sizes(self, counts: np.ndarray) -> np.ndarray:
        return counts[:, 0, 1]

    def _costs(self, whitening: np.ndarray) -> np.ndarray | float:
        return self.blur.costs(whitening) if self.is_training else 0.0

    def fill_squares(
        self, parameters: Parameters, start: int, out: np.ndarray
    ) -> np.ndarray | None:
        """Fill in minus half the squared distances. Return what any gaps add to the peaks."""
        whitening, zeros = parameters.whitening, np.zeros_like(parameters.peaks)
        blurred = (zeros - self._costs(whitening)).astype(out.dtype)
        super().log_likelihoods(Parameters(whitening, blurred), start, out)
        if not len(self.gaps.partial_steps):
            return None
        volumes, centers = np.zeros_like(out), np.zeros((len(out), whitening.shape[1]), out.dtype)
        self.gaps.integrate_out(centers, Parameters(whitening, zeros), self.n_full, start, volumes)
        out -= volumes
        return volumes

    def log_likelihoods(self, parameters: Parameters, start: int, out: np.ndarray) -> None:
        volumes, dof = self.fill_squares(parameters, start, out), parameters.dof
        peaks = (parameters.peaks + self._costs(parameters.whitening)).astype(out.dtype)
        rises, sizes = _log_peaks(dof, np.arange(self.n_channels + 1)), self.n_present[start:]
        _widen_tails(peaks, rises, sizes, dof, float(np.finfo(out.dtype).min) / 1e6, out)
        if volumes is not None:
            out += volumes

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        weights, covariances = regress(self.setup, counts)
        means = self.setup["center"] + self.setup["scale"] * weights[:, :, 0]
        return {"means_": means, "covars_": covariances, "dof_": 1 / traced["inverse_dof"]}

    def adopt(self, attributes: dict[str, Any], width: int) -> Parameters:
        means = (attributes["means_"] - self.setup["center"]) / self.setup["scale"]
        whitening, peaks, *_ = whiten(self.setup, means[:, :, None], attributes["covars_"], width)
        # In training the peaks come less the cost of the blur, which `log_likelihoods` adds again.
        return Parameters(whitening, peaks - self._costs(whitening), dof=float(attributes["dof_"]))

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        weights = rng.chisquare(attributes["dof_"], (len(states), 1)) / attributes["dof_"]
        noise = draw_noise(attributes["covars_"], states, rng)
        return attributes["means_"][states] + noise / np.sqrt(weights)

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        check_regression(setup, attributes, n_columns, 1)
        require(0 < attributes["dof_"] < math.inf, "dof_ is not a positive number")


def _log_peaks(dof: float, sizes: np.ndarray) -> np.ndarray:
    """Return how far the log density of a t at its centre lies above a Gaussian's."""
    return gammaln((dof + sizes) / 2) - math.lgamma(dof / 2) - sizes / 2 * math.log(dof / 2)


@kernel
def _widen_tails(
    peaks: np.ndarray,
    rises: np.ndarray,
    sizes: np.ndarray,
    dof: float,
    lowest: float,
    out: np.ndarray,
) -> None:
    """Turn minus half the squared distances into log densities. A blank step has 0."""
    for step in range(len(out)):
        size = sizes[step]
        for lane in range(0, len(peaks), LANES):
            ratios = maximum(load(out, (step, lane)), lowest) * (-2 / dof)
            sums = ratios + 1
            logs = log(sums) + (ratios - (sums - 1)) / sums  # as exact as log1p
            densities = load(peaks, lane) + rises[size] - logs * ((dof + size) / 2)
            store(out, (step, lane), densities * (size > 0))
