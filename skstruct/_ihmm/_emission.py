"""What the samplers and the frozen model need to know about a kind of observation."""

import copy
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np


class Corpus(NamedTuple):
    """All sequences end to end.

    `values` holds int32 codes of shape (n_steps,), -1 where missing, or float64 readings of shape
    (n_steps, n_channels), NaN where missing. `is_start` marks the first step of each sequence, and
    has one more entry, which is true.
    """

    values: np.ndarray
    offsets: np.ndarray
    is_start: np.ndarray


def make_corpus(values: np.ndarray, offsets: np.ndarray) -> Corpus:
    """Mark where the sequences start."""
    is_start = np.zeros(len(values) + 1, dtype=np.bool_)
    is_start[offsets] = True
    return Corpus(values, offsets, is_start)


class EmissionOptions(NamedTuple):
    """The estimator's parameters that concern emissions. None stands for "auto"."""

    prior: float | None = None
    diagonal: bool = False
    outlier_rate: float | None = None


def draw_log_gammas(rng: np.random.Generator, shapes: np.ndarray) -> np.ndarray:
    """Draw the logs of Gamma variates, which themselves underflow for small shapes."""
    boosted = np.log(rng.standard_gamma(shapes + 1.0))
    return boosted - rng.standard_exponential(shapes.shape) / np.maximum(shapes, 1e-200)


class Emission(ABC):
    """A family of distributions with a conjugate prior, bound to one corpus.

    Four forms of data pass through it. `setup` is what `learn` takes from the training data, and
    `attributes` are the estimator's; both are stored, so they hold builtins and arrays. `counts`
    are sufficient statistics, with states on the first axis, and add up when states merge.
    `parameters` are whatever `log_likelihoods` reads: float32 when drawn, and float64 otherwise.

    Methods replace arrays and never change them in place, so that a shallow copy is independent.
    """

    attribute_names: ClassVar[tuple[str, ...]]

    def __init__(self, corpus: Corpus, setup: dict[str, Any]) -> None:
        self.corpus = corpus
        self.setup = setup

    @classmethod
    @abstractmethod
    def learn(cls, corpus: Corpus, options: EmissionOptions) -> dict[str, Any]:
        """Return the setup: the prior, scaled to the training data."""

    @abstractmethod
    def count(self, labels: np.ndarray, width: int) -> np.ndarray:
        """Return the counts of `width` states."""

    @abstractmethod
    def draw(self, counts: np.ndarray, rng: np.random.Generator) -> Any:
        """Draw parameters from the posterior."""

    @abstractmethod
    def estimate(self, counts: np.ndarray) -> Any:
        """Return parameters at the centre of the posterior."""

    @abstractmethod
    def log_likelihoods(self, parameters: Any, start: int, out: np.ndarray) -> None:
        """Fill `out[i, k]` with the log density of step `start + i` in state k."""

    @abstractmethod
    def log_marginals(self, counts: np.ndarray) -> np.ndarray:
        """Return the log density of each state's observations, with parameters summed out."""

    @abstractmethod
    def log_fit(self, counts: np.ndarray) -> float:
        """Return the log density of the counted observations under `estimate(counts)`."""

    @abstractmethod
    def points(self, rng: np.random.Generator) -> np.ndarray:
        """Return a row of floats per step, such that steps of one state tend to lie close."""

    @abstractmethod
    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        """Return the attributes, given the posterior means of the counts and of `traced`."""

    @abstractmethod
    def adopt(self, attributes: dict[str, Any], width: int) -> Any:
        """Return the parameters that the attributes stand for, padded to `width` states."""

    @staticmethod
    @abstractmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Draw the values of one sequence."""

    def log_constants(self) -> np.ndarray | float:
        """Return the part of each step's log density that all methods above leave out."""
        return 0.0

    def begin(self, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:  # noqa: B027
        """Set up the emission's own latent variables, afresh or from `save`."""

    def impute(self, labels: np.ndarray, parameters: Any, rng: np.random.Generator) -> None:  # noqa: B027
        """Draw the latent variables of each step, right after its state."""

    def refresh(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        """Draw the hyperparameters, and return the log density of all observations."""
        return float(self.log_marginals(counts).sum())

    def log_penalty(self) -> float:
        """Return the log odds with which the burn-in's search should regard this variant."""
        return 0.0

    def variant(self) -> Self | None:
        """Return another form of this emission for the burn-in to try, if there is one."""
        return None

    def simplify(self) -> None:  # noqa: B027
        """Give up a variant that no step needs any longer. The counts stay as they are."""

    def traced(self) -> dict[str, float]:
        """Return the resampled hyperparameters."""
        return {}

    def save(self) -> dict[str, Any]:
        """Return the emission's own latent variables."""
        return {}

    def copy(self) -> Self:
        """Return an emission that moves independently of this one."""
        return copy.copy(self)


def pad_states(array: np.ndarray, width: int, fill: float = 0.0) -> np.ndarray:
    """Return a copy with `width` entries on the first axis, in the same memory order."""
    result = np.full_like(array, fill, shape=(width, *array.shape[1:]))
    result[: len(array)] = array[:width]
    return result
