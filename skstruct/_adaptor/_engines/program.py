"""Number the rules of a grammar for one vocabulary, choose its engine, and work out its limits."""

from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skstruct._adaptor._corpus import LEXICON
from skstruct._adaptor._engines.automaton import (
    Automaton,
    Branch,
    build_automaton,
    find_awaited,
    unary_order,
)
from skstruct._adaptor._engines.chart import HIT, Chart
from skstruct._adaptor._engines.cky import Cky, binarize, new_cky
from skstruct._adaptor._engines.finite_state import PRUNE_ABOVE, new_finite_state
from skstruct._adaptor._engines.inside import Engines
from skstruct._adaptor._franchise.derivations import TOKENS_PER_NODE
from skstruct._adaptor._franchise.records import NONTERMINAL, RULE
from skstruct._adaptor._grammar.rules import RuleSet
from skstruct._numba.lanes import LANES

MAX_LENGTH = 1_000_000
# The nested yields of an adapted nonterminal that derives itself take quadratic memory.
MAX_RECURSIVE_LENGTH = 5_000
MAX_CKY_LENGTH = 1_000
# Products that CKY may sum for one sentence: about a second's worth.
MAX_CKY_WORK = 4e9
MAX_CELLS = 2**27
MAX_HITS = 2**25
# About a tenth of a second.
_WORK_PER_CALL = 30_000_000


class Program(NamedTuple):
    """A grammar as the kernels run it. Exactly one of `automaton` and `cky` is set.

    A terminal among other children gets a nonterminal of its own, after the grammar's. The
    terminal after the last stands for all unseen symbols.
    """

    rule_set: RuleSet
    rules: np.ndarray
    lexical_starts: np.ndarray
    nonterminals: np.ndarray
    branches: list[Branch]
    automaton: Automaton | None
    cky: Cky | None
    nodes_per_symbol: int  # no tree has more
    nesting: int | None  # the most tables that cover one symbol; None if there is no bound
    max_length: int

    def slice_length(self, max_length: int) -> int:
        """Return how many symbols, in texts up to a length, a kernel may do in one call."""
        if self.automaton is not None:
            work = len(self.automaton.edges) + len(self.automaton.arcs)
        else:
            assert self.cky is not None
            work = len(self.cky.steps) * max_length * (2 + max_length // 20)
        if self.nesting is None:  # a yield may be cached for every span
            work += 10 * max_length
        work += 100 + 5 * int(np.diff(self.lexical_starts).max())
        return max(1, _WORK_PER_CALL // work)

    def too_long(self, sample: int, length: int) -> ValueError:
        """Return the error for a sentence that is past the limits."""
        if length <= self.max_length:
            limit = f"parsing it would take over {MAX_CELLS:,} cells or {MAX_HITS:,} matches"
        elif self.cky is None:
            limit = f"this grammar takes at most {self.max_length:,}"
        else:
            limit = (
                f"this grammar takes at most {self.max_length:,}, because it has centre embedding "
                "or a very large automaton, and is parsed in cubic time (CKY)"
            )
        owner = "The lexicon" if sample == LEXICON else f"Sample {sample}"
        return ValueError(
            f"{owner} has a sentence of {length:,} symbols, but {limit}. Split it into "
            "shorter ones, for example at punctuation."
        )


def compile_program(rule_set: RuleSet, *, force_cky: bool = False) -> Program:
    """Compile a grammar for the finite-state engine if it has a small automaton, else for CKY."""
    rules, branches = _number_rules(rule_set)
    n_nonterminals = int(rules["parent"].max()) + 1
    unseen = len(rule_set.terminals)
    n_lexical = len(rules) - len(branches)
    lexical_starts = np.searchsorted(rules["terminal"][:n_lexical], np.arange(unseen + 2))

    is_adapted = [number in rule_set.adapted for number in range(n_nonterminals)]
    heights, ranks = [0] * n_nonterminals, [0] * n_nonterminals
    for parent, children in unary_order(branches, n_nonterminals):
        heights[parent] = 1 + max((heights[child] for child in children), default=0)
        ranks[parent] = is_adapted[parent] + max((ranks[child] for child in children), default=0)
    nonterminals = np.zeros(n_nonterminals, NONTERMINAL)
    seen_priors = np.where(rules["terminal"] == unseen, 0.0, rules["prior"])
    nonterminals["prior"] = np.bincount(rules["parent"], seen_priors)
    nonterminals["concentration"] = 1.0
    nonterminals["rank"] = np.where(is_adapted, ranks, 0)
    groups = find_groups(branches, n_nonterminals)
    _mark_nesting(nonterminals, branches, groups)
    is_unbounded = nonterminals["is_recursive"][is_adapted].any()
    nesting = None if is_unbounded else int(nonterminals["depth"][0])
    is_lexical = np.isin(np.arange(n_nonterminals), rules["parent"][:n_lexical]).tolist()
    automaton = None if force_cky else build_automaton(branches, groups, is_adapted, is_lexical)
    nodes_per_symbol = 2 * max(heights)
    per_symbol = TOKENS_PER_NODE * nodes_per_symbol
    max_length = min(
        MAX_LENGTH if nesting is not None else MAX_RECURSIVE_LENGTH, MAX_CELLS // per_symbol
    )
    cky = None
    if automaton is None:
        cky = binarize(branches, n_nonterminals)
        n_binary = int(np.count_nonzero(cky.steps["right"] >= 0))
        by_work = (6 * MAX_CKY_WORK / max(1, n_binary)) ** (1 / 3)
        by_memory = (MAX_CELLS / (2 * len(cky.symbols))) ** 0.5 - 1
        max_length = int(min(max_length, MAX_CKY_LENGTH, by_work, by_memory))
    else:
        awaited = find_awaited(branches, groups)
        rules["awaited"][list(awaited)] = list(awaited.values())
        if len(automaton.states) <= PRUNE_ABOVE:
            max_length = min(max_length, MAX_CELLS // len(automaton.states) - 1)
    return Program(
        rule_set,
        rules,
        lexical_starts.astype(np.int64),
        nonterminals,
        branches,
        automaton,
        cky,
        nodes_per_symbol,
        nesting,
        max_length,
    )


def new_engines(program: Program, lexical_starts: np.ndarray, max_length: int) -> Engines:
    """Allocate one thread's working memory for texts up to a length.

    The sizes are worst cases, and pages that are never touched cost nothing.
    """
    finite_state = cky = None
    if program.automaton is not None:
        finite_state = new_finite_state(program.automaton)
        n_cells = min(MAX_CELLS, (max_length + 1) * max(LANES, len(program.automaton.states)))
    else:
        assert program.cky is not None
        cky = new_cky(program.cky, max_length)
        n_cells = 2 * len(cky.symbols) * (max_length + 1) ** 2
    per_start = int(np.diff(lexical_starts).max()) + max_length * len(program.rule_set.adapted)
    chart = Chart(
        cells=np.empty(n_cells),
        log_scales=np.zeros(max_length + 1),
        hits=np.empty(min(MAX_HITS, max_length * per_start + 1), HIT),
        first_hits=np.empty(max_length + 1, np.int64),
        kept=np.zeros(max_length * program.nodes_per_symbol + 1, np.int32),
    )
    return Engines(finite_state, cky, chart)


def _number_rules(rule_set: RuleSet) -> tuple[np.ndarray, list[Branch]]:
    """Return all rules, the lexical ones first and by terminal, and the others' children."""
    lexical, others = [], []
    stand_ins: dict[int, int] = {}
    for parent, children, prior in rule_set.rules:
        if len(children) == 1 and children[0] < 0:
            lexical.append((prior, 0, 0, parent, 0, ~children[0], -1))
            continue
        for child in children:
            if child < 0 and child not in stand_ins:
                stand_ins[child] = len(rule_set.names) + len(stand_ins)
                lexical.append((1.0, 0, 0, stand_ins[child], 0, ~child, -1))
        others.append((parent, tuple(stand_ins.get(child, child) for child in children), prior))

    blocks = [np.array(lexical, RULE)]
    for parent, terminals, prior, is_open in rule_set.classes:
        block = np.zeros(len(terminals) + is_open, RULE)
        block["terminal"] = np.append(terminals, len(rule_set.terminals))[: len(block)]
        block["prior"], block["parent"], block["awaited"] = prior, parent, -1
        blocks.append(block)
    rules = np.concatenate(blocks, dtype=RULE)
    rules = rules[np.argsort(rules["terminal"], kind="stable")]
    branches = [(len(rules) + index, *rule[:2]) for index, rule in enumerate(others)]
    rows = [(prior, 0, 0, parent, len(children), -1, -1) for parent, children, prior in others]
    return np.concatenate([rules, np.array(rows, RULE)], dtype=RULE), branches


def find_groups(branches: list[Branch], n_nonterminals: int) -> list[int]:
    """Give one number to the nonterminals that derive each other."""
    pairs = {(parent, child) for _, parent, children in branches for child in children}
    ends = np.array(sorted(pairs), np.int32).reshape(-1, 2).T
    graph = sparse.csr_matrix((np.ones(len(pairs)), tuple(ends)), shape=(n_nonterminals,) * 2)
    return list(connected_components(graph, connection="strong")[1].tolist())


def _mark_nesting(nonterminals: np.ndarray, branches: list[Branch], groups: list[int]) -> None:
    """Tell each nonterminal how tables can nest below it."""
    below: dict[int, set[int]] = {group: set() for group in groups}
    for _, parent, children in branches:
        below[groups[parent]].update(groups[child] for child in children)
    is_recursive = np.array([group in below[group] for group in range(len(below))])
    is_adapted = np.bincount(groups, nonterminals["rank"]) > 0
    depths = np.zeros(len(below), int)
    for group in TopologicalSorter({g: below[g] - {g} for g in below}).static_order():
        depths[group] = is_adapted[group] + max(map(depths.item, below[group]), default=0)
    nonterminals["depth"], nonterminals["is_recursive"] = depths[groups], is_recursive[groups]
    nonterminals["holds_tables"] = (depths > (is_adapted & ~is_recursive))[groups]
