"""Dynamics: in each state, a reading is a linear function of the one before, plus noise."""

from collections.abc import Iterator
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
from skstruct._ihmm._emissions.linear.regression import (
    LOG_2PI,
    Parameters,
)
from skstruct._ihmm._emissions.linear.scaling import (
    describe_channels,
    regression_prior,
    spread,
    thin,
)
from skstruct._stored import check_array

# A state that is only visited briefly may be explosive. In standard deviations:
_GENERATED_RANGE = 1e6


class Autoregressive(LinearGaussian):
    """A reading with none before it, at a start or after a gap, says nothing about the state.

    It is scored under its channel's overall Gaussian. While a channel is missing, the others are
    regressed on its last reading.
    """

    attribute_names = ("means_", "covars_", "coefs_")

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        channels = describe_channels(steps.values)
        scale = channels["scale"]
        later = thin(np.flatnonzero(~steps.is_start))
        changes = (steps.values[later] - steps.values[later - 1]) / scale
        covariance, jitter = spread(changes, options.diagonal)
        prior = regression_prior(covariance, len(scale), options)
        return prior | channels | {"jitter": jitter}

    def _add_inputs(self) -> None:
        is_start = self.steps.is_start[:-1]
        self._log_openings = np.zeros(len(self.design))
        for channel in range(self.n_channels):
            readings, lags = self.design[:, self.n_inputs + channel], self.design[:, 1 + channel]
            lags[1:] = readings[:-1]
            lags[is_start] = np.nan
            has_no_lag = np.isnan(lags)
            self._log_openings[has_no_lag] -= np.nan_to_num(readings[has_no_lag] ** 2 + LOG_2PI) / 2
            readings[has_no_lag] = np.nan
            lags[is_start] = 0.0
            lags[:] = lags[np.maximum.accumulate(np.arange(len(lags)) * ~np.isnan(lags))]

    def log_constants(self, parameters: Any = None) -> np.ndarray:
        return super().log_constants(parameters) + self._log_openings

    def doubts(self) -> Iterator[str]:
        values, offsets, is_start = self.steps
        if len(values) <= len(offsets):  # single steps have a warning of their own
            return
        is_present = ~np.isnan(values)
        has_pair = (is_present[1:] & is_present[:-1])[~is_start[1:-1]].any(axis=0)
        for channel in np.flatnonzero(is_present.any(axis=0) & ~has_pair)[:1]:
            yield (
                f"Channel {channel} never has two readings in a row, so emission='autoregressive' "
                "learns nothing of it. Use fewer steps, or emission='gaussian'."
            )

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        center, scale = self.setup["center"], self.setup["scale"]
        weights, covariances = regress(self.setup, counts)
        coefs = weights[:, :, 1:] * ~self.setup["is_idle"] * scale[:, None] / scale
        intercepts = center + scale * weights[:, :, 0] - coefs @ center
        return {"means_": intercepts, "covars_": covariances, "coefs_": coefs}

    def adopt(self, attributes: dict[str, Any], width: int) -> Parameters:
        center, scale, coefs = self.setup["center"], self.setup["scale"], attributes["coefs_"]
        intercepts = (attributes["means_"] + coefs @ center - center) / scale
        weights = np.concatenate((intercepts[:, :, None], coefs * scale / scale[:, None]), axis=2)
        return whiten(self.setup, weights, attributes["covars_"], width)

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        center, scale = setup["center"], setup["scale"]
        lowest, highest = center - _GENERATED_RANGE * scale, center + _GENERATED_RANGE * scale
        values = attributes["means_"][states] + draw_noise(attributes["covars_"], states, rng)
        values[:1] = rng.normal(center, scale)
        for step in range(1, len(states)):
            value = values[step] + attributes["coefs_"][states[step]] @ values[step - 1]
            values[step] = np.minimum(np.maximum(value, lowest), highest)
        return values

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        check_regression(setup, attributes, n_columns, 1 + n_columns)
        check_array("coefs_", attributes["coefs_"], "float", attributes["covars_"].shape)
