"""A family of the steps themselves, which can also draw them, fill gaps and look ahead."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from skstruct._core.threads import cut
from skstruct._ihmm.chain.arrays import BLOCK_BYTES
from skstruct._ihmm.emissions.family import Family

_N_PRIOR_DRAWS = 128


class Ahead(NamedTuple):
    """A step in the future: its state probabilities, and its state on each simulated path."""

    probabilities: np.ndarray
    states: np.ndarray


class StepFamily(Family):
    """Each step is a row. The defaults are for readings that are independent given their states."""

    @staticmethod
    @abstractmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Draw the values of one sequence."""

    def log_novel(self, parameters: Any) -> np.ndarray:
        """Return each step's whole log density in a state that was never seen.

        By default it is averaged over draws from the prior, with a fixed seed.
        """
        rng, n_steps = np.random.default_rng(0), len(self.rows.values)
        counts = self.count(np.zeros(n_steps, np.int32), _N_PRIOR_DRAWS, None)
        drawn, logs = self.draw(np.zeros_like(counts), None, rng), np.empty(n_steps)
        for rows in cut(n_steps, BLOCK_BYTES // (8 * _N_PRIOR_DRAWS)):
            block = np.empty((rows.stop - rows.start, _N_PRIOR_DRAWS))
            self.log_likelihoods(drawn, rows.start, block)
            logs[rows] = np.logaddexp.reduce(block, axis=1) - np.log(_N_PRIOR_DRAWS)
        return logs + self.log_constants(parameters)

    def state_means(self, attributes: dict[str, Any]) -> np.ndarray:
        """Return each state's mean of each channel."""
        return attributes[self.attribute_names[0]]

    def fill(self, attributes: dict[str, Any], probabilities: np.ndarray) -> np.ndarray:
        """Return the steps with their gaps filled, given their smoothed state probabilities."""
        values = self.steps.values
        return np.where(np.isnan(values), probabilities @ self.state_means(attributes), values)

    def futures(
        self,
        attributes: dict[str, Any],
        history: np.ndarray,
        aheads: Iterator[Ahead],
        quantiles: np.ndarray,
        rng: np.random.Generator,
    ) -> Iterator[Sequence[np.ndarray]]:
        """Yield for each step each channel's mean and quantiles, or its symbols' probabilities.

        `history` is the sequence, with the gaps filled on which later steps depend.
        """
        means = self.state_means(attributes)
        for probabilities, states in aheads:
            draws = self.generate(self.setup, attributes, states, rng)
            yield with_quantiles(probabilities @ means, draws, quantiles)


def with_quantiles(means: np.ndarray, draws: np.ndarray, quantiles: np.ndarray) -> list[np.ndarray]:
    """Return for each channel its mean and the quantiles of its draws, each of which is a draw."""
    found = np.quantile(draws.astype(float), quantiles, axis=0, method="inverted_cdf")
    return list(np.vstack((means, found)).T)
