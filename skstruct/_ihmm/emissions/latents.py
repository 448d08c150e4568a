"""What one chain holds of its emissions, apart from the states' counts."""

from typing import Any, Self

import numpy as np


class Latents:
    """The unknowns given which a family is conjugate. This base has none.

    Some belong to a row, as an imputed reading does, and some to all states, as a hyperparameter
    does. None belongs to a state, since the search renumbers those. Methods replace arrays and
    never change them in place, so that a shallow copy is independent.
    """

    # If the rows are codes under a symmetric Dirichlet prior, its parameter. Gibbs sweeps then sum
    # the probabilities out, given int32 counts in which the states of a symbol are adjacent.
    dirichlet: float | None = None
    # The threads among which the chain may share out its rows.
    n_threads = 1

    def __init__(self, family: Any, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        self.family = family

    def redraw_rows(self, labels: np.ndarray, parameters: Any, rng: np.random.Generator) -> None:
        """Draw the unknowns of each row, right after states were drawn with those summed out."""

    def redraw_shared(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        """Draw the shared unknowns. Return the log density of all rows, less `log_constants`."""
        return float(self.family.log_marginals(counts, self).sum())

    def variant(self) -> Self | None:
        """Return latents that stand for another form of the family, for the search to try."""
        return None

    def simplify(self) -> None:
        """Give up, in the burn-in, a form that no row needs any longer. The counts stay."""

    def traced(self) -> dict[str, float]:
        """Return the shared unknowns that are resampled."""
        return {}

    def save(self) -> dict[str, Any]:
        """Return builtins and arrays, from which the constructor resumes and which it checks."""
        return {}
