"""A franchise in its two forms: packed, which is compact, and indexed, which the kernels use.

Packing and unpacking it again also clears out empty tables and makes room for new ones.
"""

from typing import NamedTuple

import numpy as np

from skstruct._adaptor._franchise.derivations import table_references
from skstruct._adaptor._franchise.records import (
    DISH,
    SUBTOTAL,
    SUBTOTALS_PER_TABLE,
    TABLE,
    TABLES,
    TRIE_NODE,
    Franchise,
    Room,
)
from skstruct._adaptor._franchise.trie import index_table
from skstruct._core.chains import checkpoint
from skstruct._core.ragged import batches, offsets_of
from skstruct._numba.jit import kernel

# Symbols of yields that one call indexes.
_SLICE = 1_000_000


class Packed(NamedTuple):
    """Occupied tables, fullest first and numbered from 1, and the trees of the sentences."""

    tokens: np.ndarray  # the tables' labels, then the sentences'
    label_sizes: np.ndarray  # likewise
    nonterminals: np.ndarray
    text_starts: np.ndarray
    lengths: np.ndarray
    customers: np.ndarray
    # For each tree after the tables': its sentence, and how many of that one's copies have it.
    sentences: np.ndarray = np.zeros(0, np.int32)
    copies: np.ndarray = np.zeros(0, np.int64)

    def token_copies(self) -> np.ndarray:
        """Return how often each token counts."""
        return np.repeat(np.append(np.ones(len(self.lengths)), self.copies), self.label_sizes)


def gather(values: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return runs of values, end to end."""
    offsets = offsets_of(sizes)
    return values[np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])]


def occupied_tables(franchise: Franchise) -> np.ndarray:
    """Return the numbers of the tables that have customers."""
    return np.flatnonzero(franchise.tables["customers"][: franchise.used[TABLES]] > 0.0)


def pack(franchise: Franchise, sentences: np.ndarray) -> tuple[Packed, np.ndarray]:
    """Return the packed form, and the new number of each table."""
    tables, order = franchise.tables, occupied_tables(franchise)
    order = order[np.argsort(-tables["customers"][order], kind="stable")]
    numbers = np.zeros(franchise.used[TABLES], np.int32)
    numbers[order] = np.arange(1, len(order) + 1)
    starts, sizes = (
        np.concatenate((tables[field][order], sentences[field]))
        for field in ("label_start", "label_size")
    )
    tokens = gather(franchise.tokens, starts, sizes)
    positions, referred = table_references(tokens)
    tokens[positions] = ~(2 * numbers[referred])
    fields = ("nonterminal", "text_start", "length", "customers")
    columns = [tables[field][order] for field in fields]
    columns += [sentences[field].copy() for field in ("sentence", "copies")]
    return Packed(tokens, sizes, *columns), numbers


def empty_packed(copies: np.ndarray) -> Packed:
    """Return the packed form of sentences that have no trees yet."""
    none = np.zeros(0, np.int32)
    sizes, sentences = np.zeros(len(copies), np.int32), np.arange(len(copies))
    return Packed(none, sizes, none, none, none, np.zeros(0), sentences, copies)


def unpack(
    packed: Packed,
    rules: np.ndarray,
    lexical_starts: np.ndarray,
    nonterminals: np.ndarray,
    corpus: np.ndarray,
    max_nodes: int,
    room: Room,
) -> Franchise:
    """Index the tables, whose yields are in `corpus`, beside these rules and their counts.

    The yields have at most `max_nodes` distinct prefixes.
    """
    n_tables = len(packed.lengths)
    tables = np.zeros(1 + n_tables + room.tables, TABLE)
    rows = tables[1 : 1 + n_tables]
    rows["nonterminal"], rows["text_start"] = packed.nonterminals, packed.text_starts
    rows["length"], rows["label_size"] = packed.lengths, packed.label_sizes[:n_tables]
    rows["label_start"] = offsets_of(packed.label_sizes[:n_tables])[:-1]
    tokens = np.empty(len(packed.tokens) + room.tokens, np.int32)
    tokens[: len(packed.tokens)] = packed.tokens
    offsets = offsets_of(packed.lengths)
    n_slots = 1 << (2 * (max_nodes + room.nodes) + 1).bit_length()
    franchise = Franchise(
        rules=rules,
        lexical_starts=lexical_starts,
        nonterminals=nonterminals,
        tables=tables,
        dishes=np.zeros(len(tables), DISH),
        subtotals=np.zeros(SUBTOTALS_PER_TABLE * len(tables), SUBTOTAL),
        trie=np.zeros(n_slots, TRIE_NODE),
        tokens=tokens,
        used=np.array([1 + n_tables, 1, 0, len(packed.tokens), 0], np.int64),
    )
    customers = np.array(packed.customers, np.float64)
    for first, stop in batches(offsets, _SLICE):
        checkpoint()
        _index_tables(franchise, corpus, customers, first, stop)
    return franchise


@kernel
def _index_tables(
    franchise: Franchise, corpus: np.ndarray, customers: np.ndarray, first: int, stop: int
) -> None:
    for index in range(first, stop):
        table = franchise.tables[index + 1]
        text = corpus[table["text_start"] : table["text_start"] + table["length"]]
        index_table(franchise, text, index + 1, customers[index])
