"""Trees in the form in which they are stored, which depends on the grammar and on nothing else.

A canonical tree lists its nodes children first. A node >= 0 is a rule, by its place among all
rules in the order of their spelling; a node < 0 is a customer at table ~node, counted from 0. The
tokens of an engine differ in how rules are numbered, in their order, and in marking states.

What was loaded is not to be trusted until it has been read, so no kernel gets it unchecked.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._engines.program import Program
from skstruct._adaptor._franchise.derivations import order_nodes
from skstruct._adaptor._franchise.records import TABLE
from skstruct._core.ragged import batches, offsets_of
from skstruct._core.stored import require

# Nodes that are converted at once.
_BATCH = 2**20
_NO_TABLES = np.zeros(0, np.int64)


class Forest(NamedTuple):
    """Trees end to end, as canonical nodes or as an engine's tokens."""

    nodes: np.ndarray
    sizes: np.ndarray

    def parts(self) -> Iterator["Forest"]:
        """Yield the trees a batch at a time."""
        offsets = offsets_of(self.sizes)
        for first, stop in batches(offsets, _BATCH):
            yield Forest(self.nodes[offsets[first] : offsets[stop]], self.sizes[first:stop])

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Add up a value per node within each tree."""
        return np.diff(offsets_of(values)[offsets_of(self.sizes)])


class Codec:
    """Convert between canonical trees and the tokens of one program.

    `tables` is always the nonterminal of each table that the trees may refer to.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.rule_numbers = _in_order_of_spelling(program)
        self._places = np.argsort(self.rule_numbers).astype(np.int32)
        self.rules = program.rules[self.rule_numbers]
        self._first_children = offsets_of(program.rules["n_children"])[self.rule_numbers]
        self._children = np.array(
            [child for _, _, children in program.branches for child in children], np.int64
        )

    def encode(self, forest: Forest, tables: np.ndarray = _NO_TABLES) -> Forest:
        """Return the canonical form of an engine's trees."""
        is_node = (forest.nodes >= 0) | (forest.nodes & 1 == 1)
        forest = Forest(forest.nodes[is_node], forest.sums(is_node))
        parts = [np.zeros(0, np.int32)]
        for tokens, _ in forest.parts():
            tokens = self._children_first(tokens.astype(np.int32), tables)
            nodes = np.where(tokens >= 0, self._places[tokens.clip(0)], ~((~tokens >> 1) - 1))
            parts.append(nodes)
        return Forest(np.concatenate(parts), forest.sizes.astype(np.int32))

    def decode(self, forest: Forest) -> np.ndarray:
        """Return the engine's tokens for canonical trees, with no states marked."""
        parts = [np.zeros(0, np.int32)]
        for nodes, _ in forest.parts():
            nodes = nodes.astype(np.int64)
            places, stack = np.arange(len(nodes)), _Stack(self._of(nodes, "n_children", 0))
            # A rule that awaits its last child goes before it, and before those within it.
            early = np.flatnonzero(self._of(nodes, "awaited", -1) >= 0)
            places[early] = stack.top_before(early - 1, stack.heights[early - 1] - 1) + 1
            order = np.lexsort((-np.arange(len(nodes)), places))
            tokens = np.where(nodes >= 0, self.rule_numbers[nodes.clip(0)], ~(2 * (~nodes + 1)))
            parts.append(tokens[order].astype(np.int32))
        return np.concatenate(parts)

    def roots(self, forest: Forest, tables: np.ndarray = _NO_TABLES) -> np.ndarray:
        """Return the nonterminal at the top of each canonical tree."""
        return self._labels(forest.nodes[offsets_of(forest.sizes)[1:] - 1], tables)

    def are_trees(self, forest: Forest, tables: np.ndarray = _NO_TABLES) -> bool:
        """Tell whether nodes, all within range, are whole trees of the grammar."""
        for nodes, sizes in forest.parts():
            nodes = nodes.astype(np.int64)
            n_children = self._of(nodes, "n_children", 0)
            stack, trees = _Stack(n_children), np.arange(1, len(sizes) + 1)
            if (stack.heights < np.repeat(trees, sizes)).any():
                return False
            if (stack.heights[offsets_of(sizes)[1:] - 1] != trees).any():
                return False
            parents = np.repeat(np.arange(len(nodes)), n_children)
            places = np.arange(len(parents)) - offsets_of(n_children)[parents]
            children = stack.top_before(parents, stack.heights[parents] + places)
            expected = self._children[self._first_children[nodes[parents]] + places]
            if (self._labels(nodes[children], tables) != expected).any():
                return False
        return True

    def lengths(self, nodes: np.ndarray, table_lengths: np.ndarray) -> np.ndarray:
        """Return how many symbols each canonical node reads by itself."""
        lengths = (self._of(nodes, "terminal", -1) >= 0).astype(np.int64)
        lengths[nodes < 0] = table_lengths[~nodes[nodes < 0]]
        return lengths

    def _of(self, nodes: np.ndarray, field: str, for_customers: int) -> np.ndarray:
        return np.where(nodes >= 0, self.rules[field][nodes.clip(0)], for_customers)

    def _labels(self, nodes: np.ndarray, tables: np.ndarray) -> np.ndarray:
        labels = self._of(nodes, "parent", 0)
        labels[nodes < 0] = tables[~nodes[nodes < 0]]
        return labels

    def _children_first(self, tokens: np.ndarray, tables: np.ndarray) -> np.ndarray:
        """Move each rule that came before its last child to after it."""
        rules, rows = np.array(self.program.rules), np.zeros(len(tables) + 1, TABLE)
        is_wanted = np.ones(len(self.program.nonterminals), bool)
        rows["nonterminal"][1:] = tables
        require(
            tokens.max(initial=0) < len(rules)
            and ~tokens.min(initial=-1) >> 1 < len(rows)
            and np.isin(rows["nonterminal"], np.flatnonzero(is_wanted)).all(),
            "a tree refers to what does not exist",
        )
        return tokens[order_nodes(rules, rows, tokens, is_wanted)["token"]]


class _Stack:
    """The stack on which each node in turn takes its children off, and puts itself."""

    def __init__(self, n_children: np.ndarray) -> None:
        self.heights = np.cumsum(1 - n_children.astype(np.int64))
        self._n_nodes = len(n_children)
        # Height 0 is that before the first node.
        keys = self.heights * self._n_nodes + np.arange(self._n_nodes)
        self._keys = np.sort(np.append(keys, -1))

    def top_before(self, nodes: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """Return the last node before each of these that left the stack at a height."""
        floors = heights * self._n_nodes
        return self._keys[np.searchsorted(self._keys, floors + nodes) - 1] - floors


def _in_order_of_spelling(program: Program) -> np.ndarray:
    """List the rules: the lexical ones by parent and terminal, then the others likewise."""
    names, terminals, rules = program.rule_set.names, program.rule_set.terminals, program.rules
    lexical = rules[: len(rules) - len(program.branches)]
    # A nonterminal that stands in for a terminal is spelt as that.
    stand_ins = lexical[lexical["parent"] >= len(names)]
    spellings = [(False, name) for name in names]
    spellings += [
        (True, terminals[t]) for t in stand_ins["terminal"][np.argsort(stand_ins["parent"])]
    ]
    parent_ranks = _ranks(spellings)
    terminal_ranks = np.arange(
        len(program.lexical_starts) - 1
    )  # those for unseen symbols stay last
    terminal_ranks[: len(terminals)] = _ranks(terminals)
    keys = lexical["prior"], terminal_ranks[lexical["terminal"]], parent_ranks[lexical["parent"]]
    ranks = parent_ranks.tolist()
    branches = sorted(
        ([ranks[symbol] for symbol in (parent, *children)], rule)
        for rule, parent, children in program.branches
    )
    return np.concatenate((np.lexsort(keys), np.array([rule for _, rule in branches], np.int64)))


def _ranks(items: list[Any]) -> np.ndarray:
    return np.argsort(sorted(range(len(items)), key=items.__getitem__))
