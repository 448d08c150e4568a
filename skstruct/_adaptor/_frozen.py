"""The fitted model: the frozen PCFG, averaged over draws.

It has a weight for each rule, and one for each distinct subtree that a table held.
"""

from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np

from skstruct._adaptor._derivations import flatten
from skstruct._adaptor._franchise import Franchise
from skstruct._adaptor._program import Program
from skstruct._adaptor._storage import Packed, Room, occupied_tables, unpack
from skstruct._chains import checkpoint
from skstruct._ragged import batches, offsets_of


class Average:
    """A running sum of frozen PCFGs, taken at growing intervals so that it stays small."""

    def __init__(self, program: Program, saved: dict[str, Any] | None) -> None:
        self._program = program
        self._rule_weights = np.zeros(len(program.rules))
        self._subtrees: dict[tuple[int, bytes], float] = defaultdict(float)
        self._n_terms = self._n_offered = self._next_term = 0
        if saved:
            self._n_terms, self._n_offered = saved["n_terms"], saved["n_offered"]
            self._next_term = saved["next_term"]
            self._rule_weights += saved["rule_weights"]
            offsets = offsets_of(saved["sizes"])
            self._add_subtrees(saved["nonterminals"], saved["tokens"], offsets, saved["weights"])

    def offer(self, franchise: Franchise) -> None:
        """Add the present counts if a term is due."""
        if self._n_offered == self._next_term:
            self._next_term += 5 + self._n_offered // 2
            self._add(franchise)
        self._n_offered += 1

    def save(self) -> dict[str, Any]:
        """Return the sum as arrays, with the heaviest subtrees first."""
        items = sorted(self._subtrees.items(), key=lambda item: -item[1])
        tokens = np.frombuffer(b"".join(label for (_, label), _ in items), np.int32)
        return {
            "n_terms": self._n_terms,
            "n_offered": self._n_offered,
            "next_term": self._next_term,
            "rule_weights": self._rule_weights.copy(),
            "nonterminals": np.array([nonterminal for (nonterminal, _), _ in items], np.int32),
            "sizes": np.array([len(label) // 4 for (_, label), _ in items], np.int32),
            "tokens": tokens.astype(np.min_scalar_type(len(self._rule_weights))),
            "weights": np.array([weight for _, weight in items], np.float64),
        }

    def _add(self, franchise: Franchise) -> None:
        rules, rows = franchise.rules, franchise.nonterminals
        # The rules for an unseen symbol take their share only now, having had none in sampling.
        weights = rules["prior"] + rules["count"]
        totals = rows["concentration"] + rows["customers"]
        opening = (rows["concentration"] + rows["discount"] * rows["uses"]) / totals
        scales = opening / np.bincount(rules["parent"], weights)
        self._rule_weights += weights * scales[rules["parent"]]
        self._n_terms += 1

        occupied, per_symbol = occupied_tables(franchise), self._program.nodes_per_symbol
        offsets = offsets_of(franchise.tables["length"][occupied])
        for first, stop in batches(offsets, 2**22 // per_symbol):
            checkpoint()
            tables = franchise.tables[occupied[first:stop]]
            bound = (offsets[stop] - offsets[first]) * per_symbol
            flat, flat_offsets = flatten(
                franchise, franchise.tokens, tables["label_start"], tables["label_size"], bound
            )
            owners = tables["nonterminal"]
            shares = (tables["customers"] - rows["discount"][owners]) / totals[owners]
            self._add_subtrees(owners, flat, flat_offsets, shares)

    def _add_subtrees(
        self, owners: np.ndarray, tokens: np.ndarray, offsets: np.ndarray, weights: np.ndarray
    ) -> None:
        data, subtrees = tokens.astype(np.int32).tobytes(), self._subtrees
        spans = pairwise((4 * offsets).tolist())
        for owner, (start, stop), weight in zip(owners.tolist(), spans, weights.tolist()):
            subtrees[owner, data[start:stop]] += weight


def freeze(program: Program, average: dict[str, Any], *, is_blind: bool = False) -> Franchise:
    """Return a franchise whose weights are those of a saved average.

    A blind one takes all terminals for terminal 0, so that it weighs strings by length alone.
    """
    rules, nonterminals = np.array(program.rules), np.array(program.nonterminals)
    rules["prior"] = average["rule_weights"] / average["n_terms"]
    nonterminals["prior"] = 1.0
    tokens = np.array(average["tokens"], np.int32)
    terminals = rules["terminal"][tokens]
    is_lexical = terminals >= 0
    text_offsets = offsets_of(is_lexical)[offsets_of(average["sizes"])]
    lengths = np.diff(text_offsets)
    weights = average["weights"] / average["n_terms"]
    packed = Packed(
        tokens, average["sizes"], average["nonterminals"], text_offsets[:-1], lengths, weights
    )
    corpus, lexical_starts = terminals[is_lexical], program.lexical_starts
    if is_blind:
        corpus, lexical_starts = np.zeros_like(corpus), np.array([0, lexical_starts[-2]], np.int64)
    longest = int(lengths.max(initial=0))
    return unpack(
        packed, rules, lexical_starts, nonterminals, corpus, longest, len(corpus), Room(0, 0, 0)
    )
