"""A search heuristic for the burn-in: parse afresh all the sentences that hold one yield.

One sentence at a time, a chain cannot rejoin a frequent word that it has learnt in two pieces,
since each sentence is drawn to the pieces by all the others. This is no valid MCMC move.
"""

import numpy as np

from skstruct._adaptor._franchise.records import DISHES
from skstruct._adaptor._hyperparameters import log_joint
from skstruct._adaptor._settings import TUNING
from skstruct._adaptor._state import State


class Search:
    """Try yields at random, and keep a new parse if the log joint has risen."""

    def __init__(self, state: State, rng: np.random.Generator) -> None:
        self._state, self._rng = state, rng
        self._credit = 0.0

    def step(self, is_exact: bool) -> None:
        """Do one sweep's share of the search."""
        state = self._state
        n_symbols = np.diff(state.corpus.offsets) @ state.is_active
        self._credit = min(self._credit, 0.0) + TUNING.search_effort * n_symbols
        for _ in range(TUNING.search_attempts):
            chosen = self._choose_sentences() if self._credit > 0.0 else None
            if chosen is None or len(chosen) == 0:
                return
            rows, before = state.sentences.take(chosen), log_joint(state.franchise)
            self._credit -= rows["length"].sum()
            state.unseat(chosen)
            # The second pass revises the first parses, which were made with little to go on.
            fits = state.try_sentences(chosen, False) and state.try_sentences(chosen, is_exact)
            if not fits or log_joint(state.franchise) < before:
                state.unseat(chosen)
                state.reseat(chosen, rows)
            if not fits:
                state.repack()

    def _choose_sentences(self) -> np.ndarray | None:
        """Return, in random order, the sentences in which some repeated yield occurs."""
        franchise, corpus = self._state.franchise, self._state.corpus
        dishes = franchise.dishes[: franchise.used[DISHES]]
        repeated = np.flatnonzero(dishes["customers"] > 1)
        if len(repeated) == 0:
            return None
        dish = dishes[self._rng.choice(repeated)]
        start, length = (int(franchise.tables[dish["root"]][f]) for f in ("text_start", "length"))
        text = corpus.terminals
        matches = np.flatnonzero(text[: len(text) - length + 1] == text[start])
        for step in range(1, length):
            matches = matches[text[matches + step] == text[start + step]]
        sentences = np.searchsorted(corpus.offsets, matches, "right") - 1
        return self._rng.permutation(np.unique(sentences[self._state.choose_due()[sentences]]))
