"""The stored form of the fitted model and of its chains: writing, checking and reading.

Trees are canonical, and all else is named or counted by the grammar and the corpus. So a stored
model outlives any change to the engines, and to the choice between them.
"""

import itertools
from itertools import pairwise
from typing import Any

import numpy as np

from skstruct._adaptor._canonical import Codec, Forest
from skstruct._adaptor._corpus import Corpus
from skstruct._adaptor._engines.automaton import Automaton
from skstruct._adaptor._engines.paths import PathFinder
from skstruct._adaptor._engines.program import MAX_LENGTH, Program
from skstruct._adaptor._engines.roles import GuidedProgram
from skstruct._adaptor._franchise.derivations import table_references
from skstruct._adaptor._franchise.packing import Packed, gather
from skstruct._adaptor._hyperparameters import CUSTOMER_BITS
from skstruct._core.ragged import offsets_of
from skstruct._core.stored import check_array, reported_as_damage, require


def store_average(codec: Codec, average: dict[str, Any]) -> dict[str, Any]:
    """Return the stored form of what `Average.save` gave."""
    nodes, sizes = codec.encode(Forest(average["tokens"], average["sizes"]))
    return {
        "n_terms": average["n_terms"],
        "rule_weights": average["rule_weights"][codec.rule_numbers],
        "nodes": nodes.astype(np.min_scalar_type(len(codec.rules))),
        "sizes": sizes,
        "weights": average["weights"],
    }


def restore_average(codec: Codec, stored: dict[str, Any]) -> dict[str, Any]:
    """Undo `store_average`."""
    forest = Forest(stored["nodes"], stored["sizes"])
    return {
        "n_terms": stored["n_terms"],
        "rule_weights": stored["rule_weights"][np.argsort(codec.rule_numbers)],
        "nonterminals": codec.roots(forest),
        "tokens": codec.decode(forest),
        "sizes": stored["sizes"],
        "weights": stored["weights"],
    }


def check_average(codec: Codec, stored: dict[str, Any]) -> None:
    """Refuse a stored average that is not one of this grammar."""
    require(isinstance(stored["n_terms"], int) and stored["n_terms"] > 0, "it averages no draw")
    check_array("rule_weights", stored["rule_weights"], "float", (len(codec.rules),), lowest=0)
    forest = checked_forest("cached subtrees", stored, 0, len(codec.rules) - 1)
    check_array("the subtrees' weights", stored["weights"], "float", forest.sizes.shape, lowest=0)
    require(codec.are_trees(forest), "the cached subtrees are not trees of its grammar")
    ranks = codec.program.nonterminals["rank"][codec.roots(forest)]
    require(ranks.all(), "a cached subtree is not adapted")


def store_trees(codec: Codec, packed: Packed) -> dict[str, Any]:
    """Return the stored form of a chain's tables and sentences."""
    nodes, sizes = codec.encode(Forest(packed.tokens, packed.label_sizes), packed.nonterminals)
    return {
        "nodes": nodes,
        "sizes": sizes,
        "text_starts": packed.text_starts,
        "lengths": packed.lengths,
        "sentences": packed.sentences,
        "copies": packed.copies,
    }


def restore_trees(
    codec: Codec, stored: dict[str, Any], corpus: Corpus, guided: GuidedProgram | None
) -> Packed:
    """Undo `store_trees`, if the trees are those of this corpus."""
    forest, n_tables = Forest(stored["nodes"], stored["sizes"]), len(stored["lengths"])
    sentences, copies = stored["sentences"].astype(np.int64), stored["copies"].astype(np.int64)
    tables = codec.roots(Forest(forest.nodes, forest.sizes[:n_tables]))
    with reported_as_damage("AdaptorGrammarSegmenter"):
        is_whole = np.array_equal(np.bincount(sentences, copies), corpus.all_copies())
        require(is_whole and _spell_corpus(codec, stored, corpus), "a chain's trees do not spell X")
        roots = corpus.all_roots()[sentences]
        require((codec.roots(forest, tables)[n_tables:] == roots).all(), "a tree has another root")

    tokens, sizes = codec.decode(forest), forest.sizes
    if codec.program.automaton is not None:
        automata = [None, codec.program.automaton, guided and guided.plain_automaton()]
        kinds = (roots == 0) * (1 + corpus.are_guided()[sentences])
        tokens, sizes = _mark_states(codec.program, Forest(tokens, sizes), tables, automata, kinds)
    starts, lengths = stored["text_starts"], stored["lengths"]
    packed = Packed(tokens, sizes, tables, starts, lengths, np.zeros(0), sentences, copies)
    positions, referred = table_references(tokens)
    customers = np.bincount(referred - 1, packed.token_copies()[positions], n_tables)
    return packed._replace(customers=customers)


def check_chain(codec: Codec, saved: dict[str, Any]) -> None:
    """Refuse a saved chain that is not one of this grammar."""
    lengths = _check_trees(codec, saved["trees"])
    check_average(codec, saved["average"])
    require(isinstance(saved["known"], str), "a chain does not say what was known")
    _check_draws(saved, np.cumsum(lengths))
    rule_set = codec.program.rule_set
    for name in (rule_set.names[number] for number in rule_set.adapted):
        is_valid = 0 <= saved["discounts"][name] < 1 and 0 < saved["concentrations"][name] < np.inf
        require(is_valid, f"the discount or concentration of {name} is out of range")


def _check_draws(saved: dict[str, Any], stops: np.ndarray) -> None:
    require(saved["n_recorded"] > 0 and saved["spacing"] > 0, "a chain has recorded nothing")
    draws, n_draws = saved["draws"], -(-saved["n_recorded"] // saved["spacing"])
    check_array("draws", draws, "int", (n_draws, (stops[-1] + 7) // 8), 0, 255)
    require(draws.dtype == np.uint8, "the draws are not bytes")
    in_all, in_any = (np.unpackbits(op.reduce(draws)) for op in (np.bitwise_and, np.bitwise_or))
    require(in_all[stops - 1].all(), "a draw has a segment that runs past its sentence")
    require(not in_any[stops[-1] :].any(), "a draw has a segment beyond the corpus")


def checked_forest(name: str, stored: dict[str, Any], lowest: int, highest: int) -> Forest:
    nodes, sizes = stored["nodes"], stored["sizes"]
    check_array(f"the array of {name}", nodes, "int", (None,), lowest, highest)
    check_array(f"the array of sizes of {name}", sizes, "int", (None,), 1, len(nodes))
    require(sizes.sum() == len(nodes), f"the sizes of {name} do not add up")
    return Forest(nodes, sizes)


def _check_trees(codec: Codec, stored: dict[str, Any]) -> np.ndarray:
    """Check a chain's tables and sentences; return the lengths of the sentences."""
    starts, lengths = stored["text_starts"], stored["lengths"]
    check_array("the tables' lengths", lengths, "int", (None,), 1, MAX_LENGTH)
    n_tables = len(lengths)
    forest = checked_forest("a chain's trees", stored, -n_tables, len(codec.rules) - 1)
    require(len(forest.sizes) > n_tables, "a chain has no sentences")
    tables = codec.roots(Forest(forest.nodes, forest.sizes[:n_tables]))
    require(codec.are_trees(forest, tables), "the trees of a chain are not those of its grammar")

    # An adapted nonterminal expands at the top of each table, and nowhere else.
    is_adapted = codec.program.nonterminals["rank"][codec.rules["parent"]] > 0
    expansions = np.flatnonzero((forest.nodes >= 0) & is_adapted[forest.nodes.clip(0)])
    tops = offsets_of(forest.sizes)[1 : n_tables + 1] - 1
    require(np.array_equal(expansions, tops), "a table is not that of an adapted nonterminal")
    require(len(np.unique(forest.nodes[forest.nodes < 0])) == n_tables, "a table is empty")
    yields = forest.sums(codec.lengths(forest.nodes, lengths))
    require(np.array_equal(yields[:n_tables], lengths), "a table's length is not that of its tree")
    sentences, n_trees = stored["sentences"], len(forest.sizes) - n_tables
    check_array("the trees' sentences", sentences, "int", (n_trees,), 0, n_trees - 1)
    check_array("the trees' copies", stored["copies"], "int", (n_trees,), 1, 2**CUSTOMER_BITS)
    steps = np.diff(sentences.astype(np.int64), prepend=-1)
    require(np.isin(steps, (0, 1)).all(), "the trees are not in the order of their sentences")
    n_symbols = int(yields[n_tables:][steps == 1].sum())
    check_array("the tables' starts", starts, "int", (n_tables,), 0, n_symbols)
    require((starts + lengths <= n_symbols).all(), "a table lies beyond the corpus")
    return yields[n_tables:][steps == 1]


def _spell_corpus(codec: Codec, stored: dict[str, Any], corpus: Corpus) -> bool:
    """Tell whether the leaves of each tree are the symbols of the corpus where it stands."""
    forest, starts, lengths = (
        Forest(stored["nodes"], stored["sizes"]),
        stored["text_starts"],
        stored["lengths"],
    )
    nodes, widths = forest.nodes, codec.lengths(forest.nodes, lengths)
    firsts, stops = corpus.offsets[stored["sentences"]], corpus.offsets[1:][stored["sentences"]]
    spans = np.append(starts, firsts), np.append(lengths, stops - firsts)
    if not np.array_equal(forest.sums(widths), spans[1]):
        return False
    # A customer reads the corpus where its table stands, and a rule its terminal, put after that.
    source = np.append(corpus.terminals, codec.rules["terminal"])
    places = nodes.astype(np.int64) + len(corpus.terminals)
    places[nodes < 0] = starts[~nodes[nodes < 0]]
    return np.array_equal(gather(source, places, widths), gather(corpus.terminals, *spans))


def _mark_states(
    program: Program,
    forest: Forest,
    tables: np.ndarray,
    automata: list[Automaton | None],
    kinds: np.ndarray,
) -> Forest:
    """Mark where the sentences, which follow the tables, may be cut by their kind of automaton."""
    rules, tokens = program.rules, forest.nodes
    symbols = rules["parent"][tokens.clip(0)]
    positions, referred = table_references(tokens)
    symbols[positions] = tables[referred - 1]
    is_edge = (tokens >= 0) & (rules["n_children"][tokens.clip(0)] > 0)
    labels = np.where(is_edge, tokens, len(rules) + symbols)
    finders = [automaton and PathFinder(automaton, len(rules)) for automaton in automata]
    offsets, marked = offsets_of(forest.sizes)[len(tables) :], []
    for kind, (start, stop) in zip(kinds.tolist(), pairwise(offsets.tolist())):
        tree, finder = tokens[start:stop].tolist(), finders[kind]
        marked.append(finder.mark(tree, labels[start:stop].tolist()) if finder else tree)
    return Forest(
        np.append(tokens[: offsets[0]], np.fromiter(itertools.chain(*marked), np.int32)),
        np.append(forest.sizes[: len(tables)], [*map(len, marked)]),
    )
