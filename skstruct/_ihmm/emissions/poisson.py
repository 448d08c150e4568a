"""Counts: an independent Poisson distribution per state and channel, under a Gamma prior."""

from typing import Any

import numpy as np
from scipy.special import betaln, gammaln

from skstruct._core.stored import check_array
from skstruct._ihmm.chain.arrays import sum_by_state
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.latents import Latents
from skstruct._ihmm.emissions.steps import StepFamily
from skstruct._ihmm.reading.corpus import Corpus


class Peaks(Latents):
    """There are no unknowns, but the marginals hold the peaks that `log_constants` holds too."""

    def redraw_shared(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        return super().redraw_shared(counts, rng) - float(self.family.peaks.sum())


class Poisson(StepFamily):
    """Counts have shape (n_states, 2, n_channels): the sum of the readings, and their number.

    Parameters are the rates.
    """

    reads = "counts"
    attribute_names = ("lambdas_",)
    latents_type = Peaks

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        readings = np.nan_to_num(steps.values)
        # The largest value of `y log(rate) - rate`. Less it, large counts survive in float32.
        self.peaks = (readings * (np.log(np.maximum(readings, 1.0)) - 1.0)).sum(axis=1)
        self.statistics = np.column_stack((readings, ~np.isnan(steps.values), self.peaks))

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        shape = options.prior or TUNING.prior_events
        n_readings = np.isfinite(steps.values).sum(axis=0)
        means = (np.nansum(steps.values, axis=0) + TUNING.prior_events) / (
            n_readings + TUNING.prior_events
        )
        return {"prior": np.stack((np.full(len(means), shape), shape / means))}

    def points(self, rng: np.random.Generator) -> np.ndarray:
        """The square root of a Poisson count has about the same spread at any rate."""
        (shapes, rates), values = self.setup["prior"], self.rows.values
        return np.nan_to_num(np.sqrt(values) - np.sqrt(shapes / rates)).astype(np.float32)

    def count(self, labels: np.ndarray, width: int, latents: Any) -> np.ndarray:
        return sum_by_state(self.statistics[:, :-1], labels, width).reshape(width, 2, -1)

    def _posterior(self, counts: np.ndarray) -> np.ndarray:
        """Return the shapes and the rates."""
        return (counts + self.setup["prior"]).swapaxes(0, 1)

    def draw(self, counts: np.ndarray, latents: Any, rng: np.random.Generator) -> np.ndarray:
        shapes, rates = self._posterior(counts)
        return rng.standard_gamma(shapes) / rates

    def estimate(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        return np.divide(*self._posterior(counts))

    def log_likelihoods(self, parameters: np.ndarray, start: int, out: np.ndarray) -> None:
        logs = np.log(np.maximum(parameters, 1e-300), dtype=np.float64)
        weights = np.column_stack((logs, -parameters, -np.ones(len(logs))))
        out[:] = self.statistics[start : start + len(out)] @ weights.T

    def log_constants(self, parameters: Any = None) -> np.ndarray:
        return self.peaks - np.nansum(gammaln(self.rows.values + 1), axis=1)

    def log_marginals(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        (shapes, rates), (first_shapes, first_rates) = self._posterior(counts), self.setup["prior"]
        logs = gammaln(shapes) - shapes * np.log(rates)
        return (logs - gammaln(first_shapes) + first_shapes * np.log(first_rates)).sum(axis=1)

    def log_novel(self, parameters: Any) -> np.ndarray:
        return log_prior_predictive(self.steps.values, self.setup["prior"])

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        return rng.poisson(attributes["lambdas_"][states])

    @classmethod
    def check_stored(
        cls, setup: dict[str, Any], attributes: dict[str, Any], n_columns: int
    ) -> None:
        check_array("the prior", setup["prior"], "float", (2, n_columns), lowest=0)
        super().check_stored(setup, attributes, n_columns)


def log_prior_predictive(values: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Return each step's log probability if its rates are drawn from the prior."""
    shapes, rates = prior
    logs = -betaln(shapes, values + 1) - np.log(values + shapes)
    return np.nansum(logs - shapes * np.log1p(1 / rates) - values * np.log1p(rates), axis=1)
