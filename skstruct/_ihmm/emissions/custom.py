"""A user's own emission, as a family. It checks what the user's methods return."""

import functools
from typing import Any

import numpy as np
from sklearn.base import clone

from skstruct._core.stored import check_array, require
from skstruct._ihmm.chain.arrays import sum_by_state
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.steps import StepFamily
from skstruct._ihmm.reading.corpus import Corpus
from skstruct.emissions import Emission

# It stands for minus infinity, which would turn sums and differences into NaN.
_IMPOSSIBLE = -1e30
# A state's mean is that of this many draws, with a fixed seed.
_N_STEP_DRAWS = 10_000


class Custom(StepFamily):
    """Counts are the user's totals, and parameters have a row per state."""

    attribute_names = ("emission_params_",)

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        self.emission: Emission = setup["emission"]
        self.is_present = ~np.isnan(steps.values).any(axis=1)

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        present = steps.values[~np.isnan(steps.values).any(axis=1)]
        emission = clone(options.emission)
        if len(present) == 0:
            raise ValueError(f"Every step lacks a channel, but {emission!r} needs whole steps.")
        emission.fit(present)
        return {
            "emission": emission,
            "n_channels": present.shape[1],
            "first_step": present[:1].copy(),
        }

    @functools.cached_property
    def statistics(self) -> np.ndarray:
        present = self.steps.values[self.is_present]
        found = _call(self.emission, "statistics", (len(present), None), present)
        statistics = np.zeros((len(self.is_present), found.shape[1]))
        statistics[self.is_present] = found
        return statistics

    def points(self, rng: np.random.Generator) -> np.ndarray:
        is_present = self.is_present[:, None]
        deviations = (self.statistics - self.statistics.mean(axis=0, where=is_present)) * is_present
        return (deviations / np.maximum(deviations.std(axis=0), 1e-100)).astype(np.float32)

    def count(self, labels: np.ndarray, width: int, latents: Any) -> np.ndarray:
        return sum_by_state(self.statistics, labels, width)

    def draw(self, counts: np.ndarray, latents: Any, rng: np.random.Generator) -> np.ndarray:
        return _call(self.emission, "draw", (len(counts), None), counts.copy(), rng)

    def estimate(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        return _call(self.emission, "estimate", (len(counts), None), counts.copy())

    def log_likelihoods(self, parameters: np.ndarray, start: int, out: np.ndarray) -> None:
        is_present = self.is_present[start : start + len(out)]
        steps = self.steps.values[start : start + len(out)][is_present]
        out[:] = 0.0
        if len(steps):
            shape = len(steps), len(parameters)
            out[is_present] = _call(self.emission, "log_likelihood", shape, steps, parameters)

    def log_marginals(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        totals = np.vstack((counts, np.zeros(counts.shape[1])))
        logs = _call(self.emission, "log_marginal", (len(totals),), totals)
        return logs[:-1] - logs[-1]

    def state_means(self, attributes: dict[str, Any]) -> np.ndarray:
        n_states, rng = len(attributes["emission_params_"]), np.random.default_rng(0)
        states = (np.full(_N_STEP_DRAWS, state) for state in range(n_states))
        return np.array([self.generate(self.setup, attributes, s, rng).mean(0) for s in states])

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        shape = len(states), setup["n_channels"]
        return _call(
            setup["emission"], "sample", shape, attributes["emission_params_"][states], rng
        )

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        require(isinstance(setup["emission"], Emission), "its emission is no Emission")
        require(setup["n_channels"] == n_columns, "its emission has other channels")
        shape = len(attributes["transmat_"]), None
        check_array("emission_params_", attributes["emission_params_"], "float", shape)
        # Only the user's class knows which parameters are valid.
        check_array("a step", setup["first_step"], "float", (1, n_columns))
        arguments = setup["first_step"], attributes["emission_params_"]
        _call(setup["emission"], "log_likelihood", (1, shape[0]), *arguments)


def _call(emission: Emission, method: str, shape: tuple[int | None, ...], *args: Any) -> np.ndarray:
    result = np.asarray(getattr(emission, method)(*args), dtype=np.float64)
    if method == "log_likelihood":
        result = np.maximum(result, _IMPOSSIBLE)
    check_array(f"The result of {type(emission).__name__}.{method}", result, "float", shape)
    return result
