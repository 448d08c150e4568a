"""Measurements: a Gaussian per state and, where the data have them, outliers."""

import functools
import math
from typing import Any

import numpy as np

from skstruct._ihmm._corpus import Corpus
from skstruct._ihmm._emissions.family import EmissionOptions
from skstruct._ihmm._emissions.linear.attributes import (
    check_regression,
    draw_noise,
    regress,
    whiten,
)
from skstruct._ihmm._emissions.linear.family import LinearGaussian
from skstruct._ihmm._emissions.linear.outliers import (
    OUTLIER_SCALE,
    Mixture,
    Outliers,
    OutlierSearch,
    mix_in,
)
from skstruct._ihmm._emissions.linear.scaling import (
    describe_channels,
    regression_prior,
    spread,
    thin,
)
from skstruct._stored import require

# The prior's standard deviation is at most this many times the change over a few steps.
_MAX_SPREAD_OVER_NOISE = 3.0
_NOISE_LAGS = (1, 10)


class Gaussian(LinearGaussian):
    """With probability `outlier_rate`, a step comes from a wide Cauchy whatever its state."""

    attribute_names = ("means_", "covars_", "outlier_rate_")
    latents_type, search_type = Outliers, OutlierSearch

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        channels = describe_channels(steps.values)
        center, scale = channels["center"], channels["scale"]
        covariance, jitter = spread((thin(steps.values) - center) / scale, options.diagonal)
        shrinkage = _noise_shares(steps.values, scale)
        covariance *= np.outer(shrinkage, shrinkage)
        extras = {"jitter": jitter * shrinkage, "outlier_rate": options.outlier_rate}
        return regression_prior(covariance, 0, options) | channels | extras

    @functools.cached_property
    def log_backgrounds(self) -> np.ndarray:
        """The log density of each step if it is an outlier."""
        logs = -np.log1p((self.design[:, 1:] / OUTLIER_SCALE) ** 2)
        logs -= math.log(math.pi * OUTLIER_SCALE)
        return np.where(self.gaps.is_missing, 0.0, logs).sum(axis=1)

    def draw(self, counts: np.ndarray, latents: Outliers, rng: np.random.Generator) -> Mixture:
        whitening, peaks = super().draw(counts, latents, rng)
        return Mixture(whitening, peaks, latents.rate)

    def estimate(self, counts: np.ndarray, latents: Outliers) -> Mixture:
        whitening, peaks = super().estimate(counts, latents)
        return Mixture(whitening, peaks, latents.rate)

    def log_likelihoods(self, parameters: Mixture, start: int, out: np.ndarray) -> None:
        super().log_likelihoods(parameters, start, out)
        if rate := parameters.outlier_rate:
            backgrounds = self.log_backgrounds[start : start + len(out)]
            mix_in(backgrounds + math.log(rate), math.log1p(-rate), out)

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        weights, covariances = regress(self.setup, counts)
        return {
            "means_": self.setup["center"] + self.setup["scale"] * weights[:, :, 0],
            "covars_": covariances,
            "outlier_rate_": traced.get("outlier_rate", self.setup["outlier_rate"]),
        }

    def adopt(self, attributes: dict[str, Any], width: int) -> Mixture:
        means = (attributes["means_"] - self.setup["center"]) / self.setup["scale"]
        states = whiten(self.setup, means[:, :, None], attributes["covars_"], width)
        return Mixture(*states, attributes["outlier_rate_"])

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        values = attributes["means_"][states] + draw_noise(attributes["covars_"], states, rng)
        is_outlier = rng.random(len(states)) < attributes["outlier_rate_"]
        wild = OUTLIER_SCALE * rng.standard_cauchy(values[is_outlier].shape)
        values[is_outlier] = setup["center"] + setup["scale"] * wild
        return values

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        check_regression(setup, attributes, n_columns, 1)
        require(0 <= attributes["outlier_rate_"] < 1, "outlier_rate_ is not a probability")


def _noise_shares(values: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return the share of each channel's standard deviation that the prior expects of a state.

    It is 1 unless levels lie so far apart that a prior this wide would merge the closer ones.
    """
    noise = np.array(
        [max(_typical_change(column, lag) for lag in _NOISE_LAGS) for column in values.T]
    )
    return np.clip(_MAX_SPREAD_OVER_NOISE * noise / scale, 1e-3, 1.0)


def _typical_change(column: np.ndarray, lag: int) -> float:
    """Return the median size of the changes over `lag` steps, about the noise's deviation."""
    changes = thin(np.abs(column[lag:] - column[:-lag]))
    changes = changes[changes > 0]
    return float(np.median(changes)) if len(changes) else math.inf
