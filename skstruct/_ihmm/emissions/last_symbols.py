"""Symbols for `end_state=True`, whose states also tell where a sequence ends."""

from typing import Any

import numpy as np

from skstruct._ihmm.emissions.categorical import Categorical
from skstruct._ihmm.reading.corpus import Corpus


class MarkedCategorical(Categorical):
    """It serves in training only, where a symbol that ends its sequence has a code of its own."""

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        self.plain, codes = Categorical(steps, setup), steps.values.copy()
        is_last = steps.is_start[1:] & (codes >= 0)
        self.last_symbols, numbers = np.unique(codes[is_last], return_inverse=True)
        codes[is_last] = self.n_symbols + numbers
        self.rows = steps._replace(values=codes)
        self.n_symbols += len(self.last_symbols)

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        unmarked = counts[:, : self.plain.n_symbols].copy()
        unmarked[:, self.last_symbols] += counts[:, self.plain.n_symbols :]
        return self.plain.describe(unmarked, traced)

    def adopt(self, attributes: dict[str, Any], width: int) -> np.ndarray:
        table = self.plain.adopt(attributes, width)
        return np.vstack((table[:-2], table[self.last_symbols], table[-2:]))
