"""Measurements: a Gaussian per state and, where the data have them, outliers."""

import functools
import math
from typing import Any

import numpy as np

from skstruct._core.stored import require
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.linear.attributes import (
    check_regression,
    draw_noise,
    regress,
    whiten,
)
from skstruct._ihmm.emissions.linear.family import LinearGaussian, log_wide
from skstruct._ihmm.emissions.linear.filling import fill_channels
from skstruct._ihmm.emissions.linear.outliers import (
    Outliers,
    mix_in,
)
from skstruct._ihmm.emissions.linear.regression import Parameters
from skstruct._ihmm.emissions.linear.scaling import (
    describe_channels,
    regression_prior,
    spread,
    thin,
)
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._numba.lanes import padded

# Sweeps work in single precision, which tells no finer levels apart.
_FINEST_SHARE = 1e-5


class Gaussian(LinearGaussian):
    """With probability `outlier_rate`, a step comes from a wide Cauchy whatever its state."""

    attribute_names = ("means_", "covars_", "outlier_rate_")
    latents_type = Outliers

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        return learn_levels(steps, options) | {"outlier_rate": options.outlier_rate}

    @functools.cached_property
    def log_backgrounds(self) -> np.ndarray:
        """The log density of each step if it is an outlier."""
        return np.where(self.gaps.is_missing, 0.0, log_wide(self.design[:, 1:])).sum(axis=1)

    def log_likelihoods(self, parameters: Parameters, start: int, out: np.ndarray) -> None:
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

    def adopt(self, attributes: dict[str, Any], width: int) -> Parameters:
        means = (attributes["means_"] - self.setup["center"]) / self.setup["scale"]
        states = whiten(self.setup, means[:, :, None], attributes["covars_"], width)
        return states._replace(outlier_rate=attributes["outlier_rate_"])

    def fill(self, attributes: dict[str, Any], probabilities: np.ndarray) -> np.ndarray:
        """A reading that is an outlier says nothing of its step's gaps."""
        if not (attributes["outlier_rate_"] and len(self.gaps.partial_steps)):
            return super().fill(attributes, probabilities)
        values, means, rate = self.steps.values, attributes["means_"], attributes["outlier_rate_"]
        logs = np.empty((len(values), padded(len(means))))
        self.log_likelihoods(self.adopt(attributes, logs.shape[1]), 0, logs)
        wild = probabilities * rate * np.exp(self.log_backgrounds[:, None] - logs[:, : len(means)])
        expected = fill_channels(values, means, attributes["covars_"], probabilities - wild)
        return np.where(np.isnan(values), expected + wild @ means, values)

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        values = attributes["means_"][states] + draw_noise(attributes["covars_"], states, rng)
        is_outlier = rng.random(len(states)) < attributes["outlier_rate_"]
        wild = TUNING.outlier_scale * rng.standard_cauchy(values[is_outlier].shape)
        values[is_outlier] = setup["center"] + setup["scale"] * wild
        return values

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        check_regression(setup, attributes, n_columns, 1)
        require(0 <= attributes["outlier_rate_"] < 1, "outlier_rate_ is not a probability")


def learn_levels(steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
    """Return the setup of a family whose states each have a mean and a covariance."""
    channels = describe_channels(steps.values, options)
    center, scale = channels["center"], channels["scale"]
    covariance, jitter = spread((thin(steps.values) - center) / scale, options.diagonal)
    shrinkage = _noise_shares(steps.values, scale)
    covariance *= np.outer(shrinkage, shrinkage)
    if not (options.prior or options.diagonal):
        covariance, strength = _pool_noise(covariance, steps.values, scale)
        options = options._replace(prior=strength)
    setup = regression_prior(covariance, 0, options)
    # The mean's prior is in units of the state's noise, and must still span the data.
    setup["prior"][0, 0] = min(setup["prior"][0, 0], shrinkage.min() ** 2)
    return setup | channels | {"jitter": jitter * shrinkage}


def _pool_noise(
    covariance: np.ndarray, values: np.ndarray, scale: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the prior's covariance and its strength in steps.

    If the steps are few beside a covariance's entries, no state could pay for one of its own. The
    prior then draws all states towards the noise of the whole series, as its changes show it.
    """
    (n_steps, n_channels), lag = values.shape, TUNING.noise_lag
    strength = (n_channels * (n_channels + 1) / 2) ** 2 / n_steps
    if strength <= TUNING.prior_steps or n_steps <= 2 * lag:
        return covariance, TUNING.prior_steps
    noise = spread(thin(values[lag:] - values[:-lag]) / (math.sqrt(2) * scale), False)[0]
    # Fewer changes than channels would leave directions with no noise at all.
    noise += (np.diag(noise.diagonal()) - noise) * n_channels / (n_channels + n_steps)
    return noise + (covariance - noise) * TUNING.prior_steps / strength, strength


def _noise_shares(values: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return the share of each channel's standard deviation that the prior expects of a state.

    It is 1 unless levels lie so far apart that a prior this wide would merge the closer ones.
    """
    noise = np.array([_typical_change(column, TUNING.noise_lag) for column in values.T])
    return np.clip(TUNING.spread_over_noise * noise / scale, _FINEST_SHARE, 1.0)


def _typical_change(column: np.ndarray, lag: int) -> float:
    """Return the median size of the changes over `lag` steps, about the noise's deviation."""
    changes = thin(np.abs(column[lag:] - column[:-lag]))
    changes = changes[changes > 0]
    return float(np.median(changes)) if len(changes) else math.inf
