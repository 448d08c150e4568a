"""Measurements: a Gaussian per state and, where the data have them, outliers."""

import math
from typing import Any, Self

import numpy as np

from skstruct._ihmm._emission import Corpus, EmissionOptions
from skstruct._ihmm._linear import LinearGaussian, Parameters, draw_noise
from skstruct._ihmm._regression import mix_in
from skstruct._ihmm._scaling import describe_channels, regression_prior, spread, thin
from skstruct._numba.lanes import LANES

# The prior's standard deviation is at most this many times the change over a few steps.
_MAX_SPREAD_OVER_NOISE = 3.0
_NOISE_LAGS = (1, 10)
_OUTLIER_PRIOR = (1.0, 99.0)
_OUTLIER_SCALE = 2.0
_OUTLIER_LOG_ODDS = -12.0
_STEPS_PER_CALL = 2**14


class Gaussian(LinearGaussian):
    """With probability `outlier_rate`, a step comes from a wide Cauchy whatever its state."""

    attribute_names = ("means_", "covars_", "outlier_rate_")

    def __init__(self, corpus: Corpus, setup: dict[str, Any]) -> None:
        super().__init__(corpus, setup)
        self.outlier_rate: float = setup["outlier_rate"] or 0.0
        self.is_observed = self.is_counted
        self._log_backgrounds: np.ndarray | None = None

    @classmethod
    def learn(cls, corpus: Corpus, options: EmissionOptions) -> dict[str, Any]:
        channels = describe_channels(corpus.values)
        center, scale = channels["center"], channels["scale"]
        covariance, jitter = spread((thin(corpus.values) - center) / scale, options.diagonal)
        shrinkage = _noise_shares(corpus.values, scale)
        covariance *= np.outer(shrinkage, shrinkage)
        extras = {"jitter": jitter * shrinkage, "outlier_rate": options.outlier_rate}
        return regression_prior(covariance, 0, options) | channels | extras

    def _add_inputs(self) -> None:
        pass

    def _backgrounds(self) -> np.ndarray:
        """Return the log density of each step if it is an outlier."""
        if self._log_backgrounds is None:
            logs = -np.log1p((self.design[:, 1:] / _OUTLIER_SCALE) ** 2)
            logs -= math.log(math.pi * _OUTLIER_SCALE)
            self._log_backgrounds = np.where(self.is_missing, 0.0, logs).sum(axis=1)
        return self._log_backgrounds

    def log_likelihoods(self, parameters: Parameters, start: int, out: np.ndarray) -> None:
        super().log_likelihoods(parameters, start, out)
        if self.outlier_rate:
            backgrounds = self._backgrounds()[start : start + len(out)]
            mix_in(backgrounds + math.log(self.outlier_rate), math.log1p(-self.outlier_rate), out)

    def impute(self, labels: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> None:
        if self.outlier_rate:
            log_odds = self._backgrounds() + math.log(self.outlier_rate / (1 - self.outlier_rate))
            size = _STEPS_PER_CALL * LANES // len(parameters.peaks) + 1
            for start in range(0, len(labels), size):
                states = labels[start : start + size]
                block = np.empty((len(states), len(parameters.peaks)), np.float32)
                super().log_likelihoods(parameters, start, block)
                log_odds[start : start + size] -= block[np.arange(len(states)), states]
            self.is_counted = self.is_observed & (log_odds < rng.logistic(size=len(labels)))
        super().impute(labels, parameters, rng)

    def refresh(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        log_density = super().refresh(counts, rng)
        if not self.outlier_rate:
            return log_density
        backgrounds = self._backgrounds()[self.is_observed & ~self.is_counted]
        n_outliers, n_others = len(backgrounds), counts[:, 0, 0].sum()
        if self.setup["outlier_rate"] is None:
            drawn = rng.beta(_OUTLIER_PRIOR[0] + n_outliers, _OUTLIER_PRIOR[1] + n_others)
            self.outlier_rate = max(float(drawn), 1e-300)
        log_density += backgrounds.sum() + n_outliers * math.log(self.outlier_rate)
        return log_density + n_others * math.log1p(-self.outlier_rate)

    def log_penalty(self) -> float:
        return _OUTLIER_LOG_ODDS if self.outlier_rate else 0.0

    def variant(self) -> Self | None:
        if self.setup["outlier_rate"] is not None:
            return None
        other = self.copy()
        other.outlier_rate = 0.0 if self.outlier_rate else _OUTLIER_PRIOR[0] / sum(_OUTLIER_PRIOR)
        other.is_counted = self.is_observed
        return other

    def simplify(self) -> None:
        is_learnt = self.outlier_rate and self.setup["outlier_rate"] is None
        if is_learnt and np.array_equal(self.is_counted, self.is_observed):
            self.outlier_rate = 0.0

    def traced(self) -> dict[str, float]:
        return {"outlier_rate": self.outlier_rate} if self.setup["outlier_rate"] is None else {}

    def begin(self, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        super().begin(rng, saved)
        if saved is not None:
            self.outlier_rate = saved["outlier_rate"]
            self.is_counted = self.is_observed & ~saved["is_outlier"]

    def save(self) -> dict[str, Any]:
        is_outlier = self.is_observed & ~self.is_counted
        return super().save() | {"outlier_rate": self.outlier_rate, "is_outlier": is_outlier}

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        weights, covariances = self._regress(counts)
        return {
            "means_": self.setup["center"] + self.setup["scale"] * weights[:, :, 0],
            "covars_": covariances,
            "outlier_rate_": traced.get("outlier_rate", self.outlier_rate),
        }

    def adopt(self, attributes: dict[str, Any], width: int) -> Parameters:
        self.outlier_rate = attributes["outlier_rate_"]
        means = (attributes["means_"] - self.setup["center"]) / self.setup["scale"]
        return self._whiten(means[:, :, None], attributes["covars_"], width)

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        values = attributes["means_"][states] + draw_noise(attributes["covars_"], states, rng)
        is_outlier = rng.random(len(states)) < attributes["outlier_rate_"]
        wild = _OUTLIER_SCALE * rng.standard_cauchy(values[is_outlier].shape)
        values[is_outlier] = setup["center"] + setup["scale"] * wild
        return values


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
