"""What a family tells the starts and the burn-in's search. It cannot change the posterior."""

from typing import Any

import numpy as np


class SearchOptions:
    """These defaults suit rows of measurements in comparable units."""

    # If the rows are codes, the number of symbols.
    n_symbols = 0
    # The rows that start in one state together.
    start_stretch = 1
    # What may tell the halves of a state apart: their rows, stretches of rows, or neighbours.
    splits: tuple[str, ...] = ("value", "stretch", "neighbour")

    def __init__(self, family: Any) -> None:
        self.family = family

    def points(self, rng: np.random.Generator) -> np.ndarray:
        """Return floats for each row, such that the rows of one state tend to lie close."""
        return np.nan_to_num(self.family.rows.values).astype(np.float32)

    def variant(self, latents: Any) -> Any:
        """Return latents that stand for another form of the family, if there is one to try."""
        return None

    def simplify(self, latents: Any) -> None:
        """Give up a form that no row needs any longer. The counts stay as they are."""
