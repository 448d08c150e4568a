"""Dynamics: in each state, a reading is a linear function of earlier ones, plus noise."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from skstruct._core.stored import check_array, require
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.linear.attributes import (
    check_regression,
    draw_noise,
    regress,
    whiten,
)
from skstruct._ihmm.emissions.linear.family import LinearGaussian
from skstruct._ihmm.emissions.linear.filling import fill_dynamics
from skstruct._ihmm.emissions.linear.lags import choose_lags
from skstruct._ihmm.emissions.linear.regression import (
    LOG_2PI,
    Parameters,
)
from skstruct._ihmm.emissions.linear.scaling import (
    describe_channels,
    regression_prior,
    spread,
    thin,
)
from skstruct._ihmm.emissions.steps import Ahead, with_quantiles
from skstruct._ihmm.reading.corpus import Corpus, places_in_sequences

# A state that is only visited briefly may be explosive. In standard deviations:
_GENERATED_RANGE = 1e6
MAX_REGRESSORS, MAX_LAGGED_READINGS = 1000, 10**9


class Autoregressive(LinearGaussian):
    """A reading that lacks one of its lags, at a start or after a gap, says nothing of the state.

    It is scored under its channel's overall Gaussian. While a channel is missing, the others are
    regressed on its last reading. The inputs are 1, and then all channels at each lag in turn.
    """

    attribute_names = ("means_", "covars_", "coefs_", "lags_")
    start_stretch = TUNING.start_stretch

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        channels = describe_channels(steps.values, options)
        scale = channels["scale"]
        lags = choose_lags(steps) if options.lags is None else np.array(options.lags)
        _check_lags(lags, steps)
        later = thin(np.flatnonzero(places_in_sequences(steps) >= lags[0]))
        changes = (steps.values[later] - steps.values[later - lags[0]]) / scale
        covariance, jitter = spread(changes, options.diagonal)
        prior = regression_prior(covariance, len(lags) * len(scale), options)
        return prior | channels | {"jitter": jitter, "lags": lags}

    @staticmethod
    def n_earlier_steps(setup: dict[str, Any]) -> int:
        return int(setup["lags"][-1])

    def _add_inputs(self) -> None:
        places, steps = places_in_sequences(self.steps), np.arange(len(self.design))
        self._log_openings = np.zeros(len(self.design))
        for channel in range(self.n_channels):
            readings = self.design[:, self.n_inputs + channel]
            is_missing = np.isnan(readings)
            latest = np.maximum.accumulate(steps * (~is_missing | (places == 0)))
            carried, lacks_a_lag = np.nan_to_num(readings)[latest], np.zeros(len(steps), bool)
            for number, lag in enumerate(self.setup["lags"]):
                earlier, is_early = np.maximum(steps - lag, 0), places < lag
                column = 1 + number * self.n_channels + channel
                self.design[:, column] = np.where(is_early, 0.0, carried[earlier])
                lacks_a_lag |= is_early | is_missing[earlier]
            is_opening = lacks_a_lag & ~is_missing
            self._log_openings[is_opening] -= (readings[is_opening] ** 2 + LOG_2PI) / 2
            readings[is_opening] = np.nan

    def log_constants(self, parameters: Any = None) -> np.ndarray:
        return super().log_constants(parameters) + self._log_openings

    def doubts(self) -> Iterator[str]:
        values, lags = self.steps.values, self.setup["lags"].tolist()
        if len(values) <= len(self.steps.offsets):  # single steps have a warning of their own
            return
        n_present, n_used = (~np.isnan(values)).sum(axis=0), (~self.gaps.is_missing).sum(axis=0)
        if lags == [1]:
            for channel in np.flatnonzero((n_present > 0) & (n_used == 0))[:1]:
                yield (
                    f"Channel {channel} never has two readings in a row, so "
                    "emission='autoregressive' learns nothing of it. Use fewer steps, or "
                    "emission='gaussian'."
                )
            return
        for channel in np.flatnonzero(4 * n_used < n_present)[:1]:
            yield (
                f"Only {n_used[channel]:,} of the {n_present[channel]:,} readings of channel "
                f"{channel} have all the lags {lags}, and the others say nothing of the states. "
                "Use fewer or shorter lags, or fill the gaps."
            )

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        center, scale, lags = self.setup["center"], self.setup["scale"], self.setup["lags"]
        weights, covariances = regress(self.setup, counts)
        slopes = weights[:, :, 1:].reshape(len(counts), len(scale), len(lags), -1).swapaxes(1, 2)
        coefs = np.ascontiguousarray(slopes * ~self.setup["is_idle"] * scale[:, None] / scale)
        return {
            "means_": center + scale * weights[:, :, 0] - coefs.sum(axis=1) @ center,
            "covars_": covariances,
            "coefs_": coefs if len(lags) > 1 else coefs[:, 0],
            "lags_": lags.copy(),
        }

    def adopt(self, attributes: dict[str, Any], width: int) -> Parameters:
        center, scale = self.setup["center"], self.setup["scale"]
        slopes, n_lags = _slopes(attributes), len(self.setup["lags"])
        intercepts = (attributes["means_"] + slopes @ np.tile(center, n_lags) - center) / scale
        slopes = slopes * np.tile(scale, n_lags) / scale[:, None]
        weights = np.concatenate((intercepts[:, :, None], slopes), axis=2)
        return whiten(self.setup, weights, attributes["covars_"], width)

    def fill(self, attributes: dict[str, Any], probabilities: np.ndarray) -> np.ndarray:
        values, center, scale = self.steps.values, self.setup["center"], self.setup["scale"]
        steps = self.steps._replace(values=(values - center) / scale)
        parameters = self.adopt(attributes, probabilities.shape[1])
        filled = fill_dynamics(steps, self.setup["lags"], parameters, probabilities)
        return np.where(np.isnan(values), center + scale * filled, values)

    def futures(
        self,
        attributes: dict[str, Any],
        history: np.ndarray,
        aheads: Iterator[Ahead],
        quantiles: np.ndarray,
        rng: np.random.Generator,
    ) -> Iterator[Sequence[np.ndarray]]:
        """Run each path with its noise, for the quantiles, and without, for a steadier mean."""
        lags, slopes, limits = self.setup["lags"], _slopes(attributes), _limits(self.setup)
        recent = deque(history[-lags[-1] :], maxlen=int(lags[-1]))
        for _, states in aheads:
            shape = 2, len(states), self.n_channels
            inputs = np.concatenate([np.broadcast_to(recent[-lag], shape) for lag in lags], axis=2)
            paths = np.tile(attributes["means_"][states], (2, 1, 1))
            for state in np.unique(states):
                paths[:, states == state] += inputs[:, states == state] @ slopes[state].T
            paths[1] += draw_noise(attributes["covars_"], states, rng)
            recent.append(np.clip(paths, *limits))
            yield with_quantiles(recent[-1][0].mean(axis=0), recent[-1][1], quantiles)

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        center, scale = setup["center"], setup["scale"]
        lowest, highest = _limits(setup)
        values = attributes["means_"][states] + draw_noise(attributes["covars_"], states, rng)
        lags, slopes = setup["lags"], _slopes(attributes)
        values[: lags[-1]] = rng.normal(center, scale, values[: lags[-1]].shape)
        for step in range(lags[-1], len(states)):
            value = values[step] + slopes[states[step]] @ values[step - lags].ravel()
            values[step] = np.minimum(np.maximum(value, lowest), highest)
        return values

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        lags = setup["lags"]
        check_array("the lags", lags, "int", (None,), 1, 2**31)
        require(len(lags) and (np.diff(lags) > 0).all(), "the lags do not rise")
        check_regression(setup, attributes, n_columns, 1 + len(lags) * n_columns)
        by_lag = (len(lags),) if len(lags) > 1 else ()
        shape = len(attributes["means_"]), *by_lag, n_columns, n_columns
        check_array("coefs_", attributes["coefs_"], "float", shape)


def _limits(setup: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    reach = _GENERATED_RANGE * setup["scale"]
    return setup["center"] - reach, setup["center"] + reach


def _slopes(attributes: dict[str, Any]) -> np.ndarray:
    """Return for each state and channel its coefficients, for all channels at each lag in turn."""
    n_states, n_channels = attributes["means_"].shape
    coefs = attributes["coefs_"].reshape(n_states, -1, n_channels, n_channels)
    return coefs.swapaxes(1, 2).reshape(n_states, n_channels, -1)


def _check_lags(lags: np.ndarray, steps: Corpus) -> None:
    longest, n_channels = np.diff(steps.offsets).max(), steps.values.shape[1]
    if lags[-1] >= max(longest, 2):
        raise ValueError(
            f"lags reach back {lags[-1]:,} steps, but the longest sequence has only {longest:,}. "
            "Use shorter lags."
        )
    if len(lags) * n_channels > MAX_REGRESSORS:
        raise ValueError(
            f"{len(lags)} lags of {n_channels} channel(s) are more than {MAX_REGRESSORS:,} "
            "regressors, which is the limit. List only the lags that matter, or set lags='auto'."
        )
    if len(lags) > max(1, n_allowed := MAX_LAGGED_READINGS // steps.values.size):
        raise ValueError(
            f"{len(lags)} lags of {steps.values.size:,} readings are more than "
            f"{MAX_LAGGED_READINGS:,} numbers, which is the limit. List at most "
            f"{max(1, n_allowed)} lag(s), or fit fewer steps."
        )
