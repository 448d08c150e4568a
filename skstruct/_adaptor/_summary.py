"""What is recorded of a chain's draws: their segmentations, their vote, and the averaged PCFG.

A segmentation is a bit per symbol, set if a segment ends with it.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from skstruct._adaptor._engines.program import Program
from skstruct._adaptor._franchise.derivations import flatten, table_references
from skstruct._adaptor._franchise.packing import Packed, occupied_tables
from skstruct._adaptor._franchise.records import Franchise
from skstruct._core.chains import checkpoint
from skstruct._core.ragged import batches, offsets_of
from skstruct._numba.jit import kernel

# A chain keeps every draw until they take this much memory, and then thins them evenly.
MAX_HISTORY_BYTES = 2**26
MAX_HISTORY_DRAWS = 2**12
# Symbols times draws that are unpacked at once.
_BLOCK = 2**22


class DrawHistory:
    """Evenly spaced draws of one chain."""

    def __init__(self, n_symbols: int) -> None:
        self._capacity = min(MAX_HISTORY_DRAWS, max(16, 8 * MAX_HISTORY_BYTES // (n_symbols + 1)))
        self.draws: list[np.ndarray] = []
        self.n_recorded, self._spacing = 0, 1

    def load(self, saved: dict[str, Any]) -> None:
        """Go on from what `save` gave."""
        self.draws = list(saved["draws"])
        self.n_recorded, self._spacing = int(saved["n_recorded"]), int(saved["spacing"])

    def offer(self, draw: Callable[[], np.ndarray]) -> None:
        """Take a draw if one is due."""
        if self.n_recorded % self._spacing == 0:
            self.draws.append(draw())
            if len(self.draws) > self._capacity:
                self.draws = self.draws[::2]
                self._spacing *= 2
        self.n_recorded += 1

    def save(self) -> dict[str, Any]:
        """Return what the history resumes from."""
        return {
            "draws": np.stack(self.draws),
            "n_recorded": self.n_recorded,
            "spacing": self._spacing,
        }


class Average:
    """A running sum of frozen PCFGs.

    It has a weight for each rule, and one for each distinct subtree that a table held.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._rule_weights = np.zeros(len(program.rules))
        self._subtrees: dict[tuple[int, bytes], float] = defaultdict(float)
        self._n_terms = 0

    def load(self, saved: dict[str, Any]) -> None:
        """Go on from what `save` gave."""
        self._n_terms = saved["n_terms"]
        self._rule_weights += saved["rule_weights"]
        offsets = offsets_of(saved["sizes"])
        self._add_subtrees(saved["nonterminals"], saved["tokens"], offsets, saved["weights"])

    def save(self) -> dict[str, Any]:
        """Return the sum as arrays, with the heaviest subtrees first."""
        items = sorted(self._subtrees.items(), key=lambda item: -item[1])
        tokens = np.frombuffer(b"".join(label for (_, label), _ in items), np.int32)
        return {
            "n_terms": self._n_terms,
            "rule_weights": self._rule_weights.copy(),
            "nonterminals": np.array([nonterminal for (nonterminal, _), _ in items], np.int32),
            "sizes": np.array([len(label) // 4 for (_, label), _ in items], np.int32),
            "tokens": tokens.astype(np.min_scalar_type(len(self._rule_weights))),
            "weights": np.array([weight for _, weight in items], np.float64),
        }

    def add(self, franchise: Franchise) -> None:
        """Add the PCFG of the present counts."""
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


def find_consensus(draws: list[np.ndarray], offsets: np.ndarray) -> np.ndarray:
    """Tell for each symbol whether a segment of the consensus ends with it."""
    packed = np.stack(draws)
    is_end = np.zeros(offsets[-1], bool)
    for first, stop in batches(offsets, _BLOCK // len(draws)):
        low, high = offsets[first], offsets[stop]
        bits = np.unpackbits(packed[:, low // 8 : (high + 7) // 8], axis=1)
        bits = np.ascontiguousarray(bits[:, low % 8 : low % 8 + high - low])
        starts = offsets[first : stop + 1] - low
        last_ends, work = np.zeros(len(draws), np.int64), np.zeros((3, high - low + 1), np.int64)
        _tile(bits, starts, last_ends, work, is_end[low:high])
    return is_end


@kernel
def _tile(
    bits: np.ndarray,
    offsets: np.ndarray,
    last_ends: np.ndarray,
    work: np.ndarray,
    is_end: np.ndarray,
) -> None:
    """Choose the segments that put most symbols in the right segment, summed over the draws."""
    counts, scores, previous = work[0], work[1], work[2]
    for sentence in range(len(offsets) - 1):
        first, stop = offsets[sentence], offsets[sentence + 1]
        scores[first] = 0
        for draw in range(len(bits)):
            last_ends[draw] = first
        for end in range(first + 1, stop + 1):
            scores[end] = -1
            for draw in range(len(bits)):
                if bits[draw, end - 1]:
                    start = last_ends[draw]
                    counts[start] += 1
                    score = scores[start] + counts[start] * (end - start)
                    if score > scores[end]:
                        scores[end], previous[end] = score, start
            for draw in range(len(bits)):
                if bits[draw, end - 1]:
                    counts[last_ends[draw]], last_ends[draw] = 0, end
        while stop > first:
            is_end[stop - 1] = True
            stop = previous[stop]


def count_occurrences(packed: Packed) -> np.ndarray:
    """Count how often each table's subtree occurs in the corpus, within other tables too."""
    n_tables = len(packed.lengths)
    positions, children = table_references(packed.tokens)
    owners = np.searchsorted(offsets_of(packed.label_sizes), positions, "right")
    # One level down at a time, from the sentences.
    level = np.bincount(
        children, np.append(np.zeros(n_tables + 1), packed.copies)[owners], n_tables + 1
    )
    children, owners = children[owners <= n_tables], owners[owners <= n_tables]
    total = np.zeros(n_tables + 1)
    while level.any():
        total += level
        level = np.bincount(children, level[owners], n_tables + 1)
    return total[1:].astype(np.int64)
