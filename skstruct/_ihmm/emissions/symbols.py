"""What the families of symbols share."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from skstruct._ihmm.emissions.steps import Ahead, StepFamily


class Symbols(StepFamily):
    """Parameters are log probabilities: a row per seen code, then unseen ones, and one of zeros.

    The code -1 of a missing symbol selects that last row.
    """

    reads = "symbols"

    def points(self, rng: np.random.Generator) -> np.ndarray:
        """Each symbol stands at a random point."""
        places = rng.standard_normal((self.n_symbols + 1, 1), dtype=np.float32)
        places[-1] = 0.0
        return places[self.rows.values]

    def log_likelihoods(self, parameters: np.ndarray, start: int, out: np.ndarray) -> None:
        parameters.take(self.rows.values[start : start + len(out)], axis=0, out=out, mode="wrap")

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        codes = np.empty(len(states), dtype=np.int32)
        for state in np.unique(states):
            seen, steps = attributes["emissionprob_"][state, :-1], states == state
            codes[steps] = rng.choice(len(seen), steps.sum(), p=seen / seen.sum())
        return codes

    def log_novel(self, parameters: Any) -> np.ndarray:
        """Half is shared evenly among the seen codes, and half among the unseen."""
        codes, n_seen = self.rows.values, self.n_symbols
        sizes = np.where(codes < n_seen, n_seen, len(parameters) - 1 - n_seen)
        return self.log_constants(parameters) - np.log(2 * sizes) * (codes >= 0)

    def fill(self, attributes: dict[str, Any], probabilities: np.ndarray) -> np.ndarray:
        codes, seen = self.steps.values.copy(), attributes["emissionprob_"][:, :-1]
        codes[codes < 0] = [(row @ seen).argmax() for row in probabilities[codes < 0]]
        return codes

    def futures(
        self,
        attributes: dict[str, Any],
        history: np.ndarray,
        aheads: Iterator[Ahead],
        quantiles: np.ndarray,
        rng: np.random.Generator,
    ) -> Iterator[Sequence[np.ndarray]]:
        for probabilities, _ in aheads:
            yield [probabilities @ attributes["emissionprob_"]]
