"""Booleans: a probability per state and channel, under Jeffreys' prior."""

from typing import Any

import numpy as np
from scipy.special import betaln

from skstruct._core.stored import check_array
from skstruct._ihmm.chain.arrays import sum_by_state
from skstruct._ihmm.emissions.steps import StepFamily
from skstruct._ihmm.reading.corpus import Corpus

_JEFFREYS = 0.5


class Flags(StepFamily):
    """Counts have shape (n_states, 2, n_channels): how often each was false, and how often true.

    Parameters are the probabilities of true.
    """

    attribute_names = ("means_",)

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        self.outcomes = np.hstack((steps.values == 0, np.abs(steps.values) > 0)).astype(np.float32)

    def count(self, labels: np.ndarray, width: int, latents: Any) -> np.ndarray:
        return sum_by_state(self.outcomes, labels, width).reshape(width, 2, -1)

    def draw(self, counts: np.ndarray, latents: Any, rng: np.random.Generator) -> np.ndarray:
        return rng.beta(counts[:, 1] + _JEFFREYS, counts[:, 0] + _JEFFREYS)

    def estimate(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        return (counts[:, 1] + _JEFFREYS) / (counts + _JEFFREYS).sum(axis=1)

    def log_likelihoods(self, parameters: np.ndarray, start: int, out: np.ndarray) -> None:
        logs = np.log(np.maximum(np.hstack((1 - parameters, parameters)), 1e-300))
        out[:] = self.outcomes[start : start + len(out)] @ logs.T

    def log_marginals(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        posteriors = betaln(counts[:, 0] + _JEFFREYS, counts[:, 1] + _JEFFREYS)
        return (posteriors - betaln(_JEFFREYS, _JEFFREYS)).sum(axis=1)

    def log_novel(self, parameters: Any) -> np.ndarray:
        return -np.log(2) * self.outcomes.sum(axis=1, dtype=float)

    def fill(self, attributes: dict[str, Any], probabilities: np.ndarray) -> np.ndarray:
        values = self.steps.values
        return np.where(np.isnan(values), probabilities @ attributes["means_"] > 0.5, values)

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        probabilities = attributes["means_"][states]
        return rng.random(probabilities.shape) < probabilities

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        shape = len(attributes["transmat_"]), n_columns
        check_array("a boolean column's means_", attributes["means_"], "float", shape, 0, 1)
