"""Counts: an independent Poisson distribution per state and channel, under a Gamma prior."""

import math
from typing import Any

import numpy as np
from scipy.special import betaln, gammaln

from skstruct._core.stored import check_array
from skstruct._ihmm.chain.arrays import draw_log_gammas, pad_states
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.latents import Latents
from skstruct._ihmm.emissions.search_options import SearchOptions
from skstruct._ihmm.emissions.steps import StepFamily
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._numba.jit import kernel

_LOWEST_LOG_RATE = -500.0


class Peaks(Latents):
    """There are no unknowns, but the marginals hold the peaks that `log_constants` holds too."""

    def __init__(self, family: Any, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        super().__init__(family, rng, saved)
        self.log_peaks = float(_log_peak(np.nan_to_num(family.rows.values)).sum())

    def redraw_shared(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        return super().redraw_shared(counts, rng) - self.log_peaks


class CountSearch(SearchOptions):
    """The square root of a Poisson count has about the same spread at any rate."""

    def points(self, rng: np.random.Generator) -> np.ndarray:
        (shapes, rates), values = self.family.setup["prior"], self.family.rows.values
        readings = np.where(np.isnan(values), shapes / rates, values)
        return (np.sqrt(readings) - np.sqrt(shapes / rates)).astype(np.float32)


class Poisson(StepFamily):
    """Counts have shape (n_states, 2, n_channels): the sum of the readings, and their number.

    Parameters are the log rates, of shape (n_channels, n_states).
    """

    reads = "counts"
    attribute_names = ("lambdas_",)
    latents_type, search_type = Peaks, CountSearch

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        shape = options.prior or TUNING.prior_events
        n_readings = np.isfinite(steps.values).sum(axis=0)
        means = (np.nansum(steps.values, axis=0) + TUNING.prior_events) / (
            n_readings + TUNING.prior_events
        )
        return {"prior": np.stack((np.full(len(means), shape), shape / means))}

    def count(self, labels: np.ndarray, width: int, latents: Any) -> np.ndarray:
        counts = np.zeros((width, *self.setup["prior"].shape))
        _count(self.rows.values, labels, counts)
        return counts

    def _posterior(self, counts: np.ndarray) -> np.ndarray:
        """Return the shapes and the rates, each of shape (n_channels, n_states)."""
        return np.ascontiguousarray((counts + self.setup["prior"]).transpose(1, 2, 0))

    def draw(self, counts: np.ndarray, latents: Any, rng: np.random.Generator) -> np.ndarray:
        shapes, rates = self._posterior(counts)
        return np.maximum(draw_log_gammas(rng, shapes) - np.log(rates), _LOWEST_LOG_RATE)

    def estimate(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        shapes, rates = self._posterior(counts)
        return np.log(shapes / rates)

    def log_likelihoods(self, parameters: np.ndarray, start: int, out: np.ndarray) -> None:
        readings = self.rows.values[start : start + len(out)]
        _log_likelihoods(readings, parameters, np.exp(parameters), np.empty(out.shape[1]), out)

    def log_constants(self, parameters: Any = None) -> np.ndarray:
        readings = np.nan_to_num(self.rows.values)
        return (_log_peak(readings) - gammaln(readings + 1)).sum(axis=1)

    def _log_normalizers(self, counts: np.ndarray) -> np.ndarray:
        shapes, rates = self._posterior(counts)
        return (gammaln(shapes) - shapes * np.log(rates)).sum(axis=0)

    def log_marginals(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        return self._log_normalizers(counts) - self._log_normalizers(np.zeros_like(counts[:1]))

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        return {"lambdas_": np.ascontiguousarray(np.exp(self.estimate(counts, None)).T)}

    def adopt(self, attributes: dict[str, Any], width: int) -> np.ndarray:
        log_rates = np.log(np.maximum(attributes["lambdas_"], 1e-300), dtype=np.float64)
        return np.ascontiguousarray(pad_states(log_rates, width).T)

    def log_novel(self, parameters: Any) -> np.ndarray:
        return log_prior_predictive(self.steps.values, self.setup["prior"])

    def state_means(self, attributes: dict[str, Any]) -> np.ndarray:
        return attributes["lambdas_"]

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        return rng.poisson(attributes["lambdas_"][states])

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        check_array("the prior", setup["prior"], "float", (2, n_columns), lowest=0)
        shape = len(attributes["transmat_"]), n_columns
        check_array("lambdas_", attributes["lambdas_"], "float", shape, lowest=0)


def log_prior_predictive(values: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Return each step's log probability if its rates are drawn from the prior."""
    shapes, rates = prior
    logs = -betaln(shapes, values + 1) - np.log(values + shapes)
    return np.nansum(logs - shapes * np.log1p(1 / rates) - values * np.log1p(rates), axis=1)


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
