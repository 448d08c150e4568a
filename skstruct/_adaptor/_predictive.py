"""The fitted model, a frozen PCFG: its scores, parses and boundary probabilities."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from skstruct._adaptor._corpus import Corpus
from skstruct._adaptor._doubt import are_lost
from skstruct._adaptor._engines.chart import BEST, LINEAR
from skstruct._adaptor._engines.inside import TOO_LARGE, parse_sentences
from skstruct._adaptor._engines.program import Program, new_engines
from skstruct._adaptor._franchise.derivations import (
    TOKENS_PER_NODE,
    are_outermost,
    flatten,
    list_nodes,
    segment_ends,
)
from skstruct._adaptor._franchise.packing import Packed, unpack
from skstruct._adaptor._franchise.records import Franchise, Room
from skstruct._adaptor._tree import Tree
from skstruct._core.ragged import batches, offsets_of

# Parses drawn to estimate the boundary probabilities of a sentence.
N_BOUNDARY_DRAWS = 400
_SYMBOLS_PER_CALL = 100_000

# A symbol, or the characters that it was composed of.
Leaves = str | tuple[str, ...]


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
    return unpack(packed, rules, lexical_starts, nonterminals, corpus, len(corpus), Room(0, 0, 0))


class Parser:
    """Parse the sentences of a corpus. `is_derivable` is kept up for those done so far."""

    def __init__(self, program: Program, franchise: Franchise, corpus: Corpus) -> None:
        self.program, self.franchise, self.corpus = program, franchise, corpus
        self.lengths = np.diff(corpus.offsets)
        self.is_derivable = np.ones(len(self.lengths), bool)
        longest = int(self.lengths.max(initial=1))
        self._engines = new_engines(program, franchise.lexical_starts, longest)
        self._slice = min(program.slice_length(longest), _SYMBOLS_PER_CALL)
        self._terminals = np.array(corpus.terminals, np.int32)

    def score(self) -> np.ndarray:
        """Return each sentence's log probability.

        An underivable one gets that of uniform symbols, with an even chance to stop after each.
        """
        scores = -self.lengths * math.log(2 * (len(self.program.rule_set.terminals) + 1))
        for first, stop in batches(self.corpus.offsets, self._slice):
            totals, _ = self.derive(first, stop, LINEAR, 0, np.random.default_rng(0))
            np.copyto(scores[first:stop], totals, where=self.is_derivable[first:stop])
        return scores

    def segment(self, is_unit: np.ndarray) -> np.ndarray:
        """Tell for each symbol whether a segment of the best parse ends with it."""
        return self.label(is_unit)[0]

    def label(self, is_unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return what `segment` does, and the unit of each segment, or -1."""
        offsets, is_end = self.corpus.offsets, np.zeros(len(self._terminals), bool)
        owners = np.full(len(is_end), -1, np.int32)
        for first, stop, flat in self._best_parses():
            places = self._parsed_places(first, stop)
            units = list_nodes(self.franchise, flat, is_unit)
            units = units.compress(are_outermost(units))
            is_end[places] = segment_ends(units, len(places))
            owners[places[units["stop"] - 1]] = units["nonterminal"]
        is_end[offsets[1:] - 1] = True
        moved = self.corpus.postpone_ends(is_end)
        firsts = np.append(0, np.flatnonzero(moved) + 1)[:-1]
        return moved, owners[is_end][offsets_of(is_end)[firsts]]

    def boundary_probabilities(self, is_unit: np.ndarray) -> np.ndarray:
        """Estimate for each symbol the probability that a segment ends with it."""
        counts = np.zeros(len(self._terminals))
        for span, drawn in self._draw_ends(is_unit):
            counts[span] += drawn.sum(axis=0)
        return counts / N_BOUNDARY_DRAWS

    def weigh_segments(self, is_unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return what `label` does, and for each segment the probability that it is one."""
        (is_end, owners), counts = self.label(is_unit), np.zeros(len(self._terminals))
        for span, drawn in self._draw_ends(is_unit):
            ends = np.flatnonzero(is_end[span])
            counts[span.start + ends] += (~are_lost(is_end[span], drawn)).sum(axis=0)
        return is_end, owners, counts[is_end] / N_BOUNDARY_DRAWS

    def trees(self, sentences: list[Sequence[Leaves]], is_unit: np.ndarray) -> list[Tree]:
        """Return each sentence's best parse; an underivable one hangs from the start symbol."""
        rule_set, trees = self.program.rule_set, []
        is_shown = np.zeros(len(self.program.nonterminals), bool)
        is_shown[: len(rule_set.names)] = np.logical_not(rule_set.is_helper)
        for first, stop, flat in self._best_parses():
            chosen = list(zip(sentences[first:stop], self.is_derivable[first:stop]))
            symbols = [symbol for sentence, is_parsed in chosen if is_parsed for symbol in sentence]
            nodes = list_nodes(self.franchise, flat, is_shown)
            if self.corpus.may_end is not None:
                units = list_nodes(self.franchise, flat, is_unit)
                may_end = self.corpus.may_end[self._parsed_places(first, stop)]
                nodes = _postpone_edges(nodes, segment_ends(units, len(symbols)), may_end)
            roots = iter(_assemble(nodes, rule_set.names, symbols))
            trees += [
                next(roots) if is_parsed else _node(rule_set.names[0], sentence)
                for sentence, is_parsed in chosen
            ]
        return trees

    def derive(
        self, first: int, stop: int, mode: int, n_draws: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the log totals of some sentences, and derivations of each in rules alone."""
        offsets = np.array(self.corpus.offsets[first : stop + 1], np.int64)
        bound = n_draws * int(offsets[-1] - offsets[0]) * self.program.nodes_per_symbol
        tokens, totals = np.empty(TOKENS_PER_NODE * bound, np.int32), np.empty(stop - first)
        size = parse_sentences(
            rng,
            self._engines,
            self.franchise,
            self._terminals,
            offsets,
            mode,
            n_draws,
            tokens,
            totals,
        )
        if totals.max() == TOO_LARGE:
            index = first + totals.argmax()
            raise self.program.too_long(self.corpus.samples[index], self.lengths[index])
        self.is_derivable[first:stop] = totals > -np.inf
        if n_draws > 0:
            tokens, _ = flatten(self.franchise, tokens, np.array([0]), np.array([size]), bound)
        return totals, tokens

    def _draw_ends(self, is_unit: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield a sentence's place, and where segments end in each of some of its drawn parses."""
        for index, (start, length) in enumerate(zip(self.corpus.offsets, self.lengths.tolist())):
            # A stream of its own makes the result independent of the other sentences.
            rng, at_once = np.random.default_rng(0), max(1, _SYMBOLS_PER_CALL // length)
            for done in range(0, N_BOUNDARY_DRAWS, at_once):
                n_draws = min(at_once, N_BOUNDARY_DRAWS - done)
                _, flat = self.derive(index, index + 1, LINEAR, n_draws, rng)
                is_end = segment_ends(list_nodes(self.franchise, flat, is_unit), n_draws * length)
                is_end = is_end.reshape(n_draws, length)
                is_end[:, -1] = True
                span = slice(start, start + length)
                yield span, self.corpus.postpone_ends(is_end, span)

    def _parsed_places(self, first: int, stop: int) -> np.ndarray:
        is_parsed = np.repeat(self.is_derivable[first:stop], self.lengths[first:stop])
        return self.corpus.offsets[first] + np.flatnonzero(is_parsed)

    def _best_parses(self) -> Iterator[tuple[int, int, np.ndarray]]:
        for first, stop in batches(self.corpus.offsets, self._slice):
            yield first, stop, self.derive(first, stop, BEST, 1, np.random.default_rng(0))[1]


def _postpone_edges(nodes: np.ndarray, is_end: np.ndarray, may_end: np.ndarray) -> np.ndarray:
    """Where a segment would end too early, stretch the nodes to where it may end."""
    stretches = offsets_of(may_end)[:-1]
    is_cut = np.isin(stretches, stretches[is_end & ~may_end])
    edges = np.append(0, np.flatnonzero(may_end | ~is_cut) + 1)
    for side in ("start", "stop"):
        nodes[side] = edges[np.searchsorted(edges, nodes[side])]
    return nodes[nodes["start"] < nodes["stop"]]


def _node(label: str, children: Sequence[Tree | Leaves]) -> Tree:
    parts = (child if isinstance(child, tuple) else (child,) for child in children)
    return Tree(label, itertools.chain.from_iterable(parts))


def _assemble(nodes: np.ndarray, names: list[str], symbols: list[Leaves]) -> list[Tree]:
    """Build the trees whose nodes these are, children first."""
    built: list = []
    starts: list[int] = []
    n_read = 0
    for nonterminal, start, stop in nodes[["nonterminal", "start", "stop"]].tolist():
        built += symbols[n_read:stop]
        starts += range(n_read, stop)
        n_read = stop
        first = len(starts) - 1
        while starts[first] > start:
            first -= 1
        built[first:] = [_node(names[nonterminal], built[first:])]
        starts[first:] = [start]
    return built
