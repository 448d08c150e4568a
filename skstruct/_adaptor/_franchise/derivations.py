"""Derivations as flat arrays of tokens, and the nodes of the trees that they stand for.

A token >= 0 is the use of a rule. It follows the tokens of its children, or all but the last if
the rule has an `awaited` child: the order in which an automaton learns of them. A negative token
is a customer at a table, or marks an automaton state at which a sentence may be cut.
"""

import numpy as np

from skstruct._adaptor._dtypes import record, widen
from skstruct._adaptor._franchise.records import Franchise
from skstruct._numba.jit import kernel, subkernel

# A node has a token of its own, one more once it is a table, and at most two that mark states.
TOKENS_PER_NODE = 4

# A subtree, and its tokens. `token` is the place of the one that is its root.
NODE = record(
    nonterminal="i4",
    start="i4",
    stop="i4",
    first_token="i4",
    stop_token="i4",
    token="i4",
    awaited="i4",
)


@subkernel(inline=True)
def table_token(table: int) -> int:
    """Return the token of a customer at a table."""
    return ~(2 * table)


@subkernel(inline=True)
def cut_token(state: int) -> int:
    """Return the token that marks a visit to an automaton state."""
    return ~(2 * state + 1)


@subkernel(inline=True)
def is_cut(token: int) -> bool:
    """Tell whether a token marks a state."""
    return token < 0 and token & 1 == 0


@subkernel(inline=True)
def referent(token: int) -> int:
    """Return the table or the state of a negative token."""
    return ~token >> 1


@subkernel(inline=True)
def are_equal(first: np.ndarray, second: np.ndarray) -> bool:
    """Tell whether two derivations have the same tokens."""
    if len(first) != len(second):
        return False
    n_same = 0
    while n_same < len(first) and first[n_same] == second[n_same]:
        n_same += 1
    return n_same == len(first)


def table_references(tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the customers among the tokens, and their tables."""
    positions = np.flatnonzero((tokens < 0) & (tokens & 1 == 1))
    return positions, ~tokens[positions] >> 1


@subkernel
def find_nodes(
    rules: np.ndarray,
    tables: np.ndarray,
    tokens: np.ndarray,
    is_wanted: np.ndarray,
    stack: np.ndarray,
    nodes: np.ndarray,
    lists_customers: bool,
) -> int:
    """List the wanted nodes, children first, and return their number.

    The tokens may be several derivations, or part of one. In a part, only the nodes that lie
    wholly inside it have meaningful extents.
    """
    n_nodes = depth = position = 0
    for index in range(len(tokens)):
        token = tokens[index]
        start, first_token, own, awaited = position, index, index, -1
        if token >= 0:
            rule = rules[token]
            nonterminal, awaited = rule["parent"], rule["awaited"]
            n_done = min(rule["n_children"] - widen(awaited >= 0), depth)
            position += widen(rule["n_children"] == 0)
            if n_done > 0:
                depth -= n_done
                start, first_token = stack[depth]["start"], stack[depth]["first_token"]
        elif is_cut(token):
            continue
        else:
            nonterminal = tables[referent(token)]["nonterminal"]
            position += tables[referent(token)]["length"]

        is_listed = token >= 0 or lists_customers
        while awaited < 0:
            if is_listed and is_wanted[nonterminal]:
                node = nodes[n_nodes]
                node["nonterminal"], node["start"], node["stop"] = nonterminal, start, position
                node["first_token"], node["stop_token"], node["token"] = first_token, index + 1, own
                n_nodes += 1
            if depth == 0 or stack[depth - 1]["awaited"] != nonterminal:
                break
            depth -= 1
            node = stack[depth]
            nonterminal, start = node["nonterminal"], node["start"]
            first_token, own = node["first_token"], node["token"]
            is_listed = True
        node = stack[depth]
        node["nonterminal"], node["awaited"] = nonterminal, awaited
        node["start"], node["first_token"], node["token"] = start, first_token, own
        depth += 1
    return n_nodes


@kernel
def _list_nodes(
    rules: np.ndarray,
    tables: np.ndarray,
    tokens: np.ndarray,
    is_wanted: np.ndarray,
    stack: np.ndarray,
    nodes: np.ndarray,
) -> int:
    return find_nodes(rules, tables, tokens, is_wanted, stack, nodes, True)


@subkernel
def write_out(
    tables: np.ndarray,
    labels: np.ndarray,
    tokens: np.ndarray,
    is_closed: np.ndarray,
    flat: np.ndarray,
) -> int:
    """Replace customers by their tables' labels, and return the size of the result.

    The far end of `flat` is the stack.
    """
    size = 0
    for index in range(len(tokens)):
        top = len(flat) - 1
        flat[top] = tokens[index]
        while top < len(flat):
            token = flat[top]
            top += 1
            if is_cut(token):
                continue
            if token >= 0 or is_closed[tables[referent(token)]["nonterminal"]]:
                flat[size] = token
                size += 1
            else:
                table = tables[referent(token)]
                top -= table["label_size"]
                for step in range(table["label_size"]):
                    flat[top + step] = labels[table["label_start"] + step]
    return size


@kernel
def _flatten(
    tables: np.ndarray,
    labels: np.ndarray,
    tokens: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    is_closed: np.ndarray,
    flat: np.ndarray,
    offsets: np.ndarray,
) -> None:
    for item in range(len(starts)):
        tree, size = tokens[starts[item] : starts[item] + sizes[item]], offsets[item]
        offsets[item + 1] = size + write_out(tables, labels, tree, is_closed, flat[size:])


def flatten(
    franchise: Franchise,
    tokens: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    bound: int,
    is_closed: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return derivations, of `bound` nodes at most, in rules alone, and their offsets.

    Customers of the closed nonterminals are left as they are.
    """
    is_closed = np.zeros(len(franchise.nonterminals), bool) if is_closed is None else is_closed
    flat = np.empty(bound + 1, np.int32)
    offsets = np.zeros(len(starts) + 1, np.int64)
    starts, sizes = np.array(starts, np.int64), np.array(sizes, np.int64)
    _flatten(
        franchise.tables,
        franchise.tokens,
        tokens,
        starts,
        sizes,
        np.array(is_closed),
        flat,
        offsets,
    )
    return flat[: offsets[-1]], offsets


def order_nodes(
    rules: np.ndarray, tables: np.ndarray, flat: np.ndarray, is_wanted: np.ndarray
) -> np.ndarray:
    """Return the wanted nodes of flat derivations, children first."""
    stack, nodes = np.empty(len(flat), NODE), np.empty(len(flat), NODE)
    return nodes[: _list_nodes(rules, tables, flat, is_wanted, stack, nodes)]


def list_nodes(franchise: Franchise, flat: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
    """Do `order_nodes` for trees of a franchise."""
    return order_nodes(franchise.rules, franchise.tables, flat, is_wanted)


def are_outermost(units: np.ndarray) -> np.ndarray:
    """Tell which of the listed nodes lie within no other."""
    earliest = np.minimum.accumulate(units["start"][::-1])[::-1]
    is_outermost = np.ones(len(units), bool)
    is_outermost[:-1] = units["start"][:-1] < earliest[1:]
    return is_outermost


def segment_ends(units: np.ndarray, length: int) -> np.ndarray:
    """Tell for each symbol whether an outermost unit ends with it, or starts after it."""
    is_outermost, is_edge = are_outermost(units), np.zeros(length + 1, bool)
    is_edge[units["start"][is_outermost]] = is_edge[units["stop"][is_outermost]] = True
    return is_edge[1:]
