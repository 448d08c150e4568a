"""Counts: an independent Poisson distribution per state and channel, under a Gamma prior."""

import math
from typing import Any

import numpy as np
from scipy.special import gammaln

from skstruct._ihmm._emission import Corpus, Emission, EmissionOptions, draw_log_gammas, pad_states
from skstruct._numba.jit import kernel

_DEFAULT_SHAPE = 0.5
_LOWEST_LOG_RATE = -500.0


class Poisson(Emission):
    """Counts have shape (n_states, 2, n_channels): the sum of the readings, and their number.

    Parameters are the log rates, of shape (n_channels, n_states).
    """

    attribute_names = ("lambdas_",)

    @classmethod
    def learn(cls, corpus: Corpus, options: EmissionOptions) -> dict[str, Any]:
        shape = options.prior or _DEFAULT_SHAPE
        n_readings = np.isfinite(corpus.values).sum(axis=0)
        means = (np.nansum(corpus.values, axis=0) + 0.5) / (n_readings + 0.5)
        return {"prior": np.stack((np.full(len(means), shape), shape / means))}

    def count(self, labels: np.ndarray, width: int) -> np.ndarray:
        counts = np.zeros((width, *self.setup["prior"].shape))
        _count(self.corpus.values, labels, counts)
        return counts

    def _posterior(self, counts: np.ndarray) -> np.ndarray:
        """Return the shapes and the rates, each of shape (n_channels, n_states)."""
        return np.ascontiguousarray((counts + self.setup["prior"]).transpose(1, 2, 0))

    def draw(self, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        shapes, rates = self._posterior(counts)
        return np.maximum(draw_log_gammas(rng, shapes) - np.log(rates), _LOWEST_LOG_RATE)

    def estimate(self, counts: np.ndarray) -> np.ndarray:
        shapes, rates = self._posterior(counts)
        return np.log(shapes / rates)

    def log_likelihoods(self, parameters: np.ndarray, start: int, out: np.ndarray) -> None:
        readings = self.corpus.values[start : start + len(out)]
        _log_likelihoods(readings, parameters, np.exp(parameters), np.empty(out.shape[1]), out)

    def log_constants(self) -> np.ndarray:
        readings = np.nan_to_num(self.corpus.values)
        return (_log_peak(readings) - gammaln(readings + 1)).sum(axis=1)

    def _log_normalizers(self, counts: np.ndarray) -> np.ndarray:
        shapes, rates = self._posterior(counts)
        return (gammaln(shapes) - shapes * np.log(rates)).sum(axis=0)

    def log_marginals(self, counts: np.ndarray) -> np.ndarray:
        return self._log_normalizers(counts) - self._log_normalizers(np.zeros_like(counts[:1]))

    def begin(self, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        self._log_peaks = float(_log_peak(np.nan_to_num(self.corpus.values)).sum())

    def refresh(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        return super().refresh(counts, rng) - self._log_peaks

    def log_fit(self, counts: np.ndarray) -> float:
        log_rates = self.estimate(counts).T
        return float((counts[:, 0] * log_rates - counts[:, 1] * np.exp(log_rates)).sum())

    def points(self, rng: np.random.Generator) -> np.ndarray:
        shapes, rates = self.setup["prior"]
        readings = np.where(np.isnan(self.corpus.values), shapes / rates, self.corpus.values)
        return (np.sqrt(readings) - np.sqrt(shapes / rates)).astype(np.float32)

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        return {"lambdas_": np.ascontiguousarray(np.exp(self.estimate(counts)).T)}

    def adopt(self, attributes: dict[str, Any], width: int) -> np.ndarray:
        log_rates = np.log(np.maximum(attributes["lambdas_"], 1e-300), dtype=np.float64)
        return np.ascontiguousarray(pad_states(log_rates, width).T)

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        return rng.poisson(attributes["lambdas_"][states])


def _log_peak(readings: np.ndarray) -> np.ndarray:
    """Return the largest value of `y log(rate) - rate`, which `_log_likelihoods` subtracts."""
    return readings * (np.log(np.maximum(readings, 1.0)) - 1.0)


@kernel
def _count(readings: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> None:
    for step in range(len(readings)):
        for channel in range(readings.shape[1]):
            if not math.isnan(readings[step, channel]):
                counts[labels[step], 0, channel] += readings[step, channel]
                counts[labels[step], 1, channel] += 1.0


@kernel
def _log_likelihoods(
    readings: np.ndarray,
    log_rates: np.ndarray,
    rates: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Sum in float64 and subtract the peak, so that large counts survive a float32 `out`."""
    for step in range(len(readings)):
        for state in range(len(sums)):
            sums[state] = 0.0
        for channel in range(readings.shape[1]):
            reading = readings[step, channel]
            if not math.isnan(reading):
                peak = reading * (math.log(max(reading, 1.0)) - 1.0)
                for state in range(len(sums)):
                    sums[state] += (
                        reading * log_rates[channel, state] - rates[channel, state] - peak
                    )
        for state in range(len(sums)):
            out[step, state] = sums[state]
