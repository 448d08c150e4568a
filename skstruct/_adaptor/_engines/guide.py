"""Keep a chart to the trees that agree with what is known of a text's segments.

A guided engine runs a grammar whose nonterminals are split by role: which outermost unit they lie
in, and whether they start it. Then a hit alone tells whether it agrees, so the engines need only
be given fewer hits. The one exception is the edge of a run of symbols under no unit, which
depends on two hits: a move checks that on the tree that it has drawn.
"""

from typing import NamedTuple

import numpy as np

from skstruct._adaptor._corpus import ANY_UNIT, ANYTHING, NO, UNKNOWN, YES
from skstruct._adaptor._dtypes import record, widen
from skstruct._adaptor._engines.chart import Chart
from skstruct._adaptor._franchise.derivations import find_nodes, is_cut, referent, write_out
from skstruct._adaptor._franchise.records import Franchise
from skstruct._adaptor._franchise.restaurants import KEEP_CHANCE
from skstruct._numba.jit import subkernel

OUTSIDE = -1
# `unit` is OUTSIDE or a nonterminal, and `starts` is YES or NO within a unit.
ROLE = record(nonterminal="i4", unit="i4", starts="i4")


class Guide(NamedTuple):
    """What is known of a corpus, the roles of a guided engine, and working memory."""

    known: np.ndarray  # empty if the texts are free
    roles: np.ndarray
    first_roles: np.ndarray  # the roles of each nonterminal are consecutive
    is_unit: np.ndarray
    has_gaps: bool  # whether a symbol can lie under no unit
    hits: np.ndarray
    first_hits: np.ndarray
    flat: np.ndarray
    stack: np.ndarray
    nodes: np.ndarray


@subkernel
def _fits(known: np.ndarray, unit: int, starts: int) -> bool:
    """Tell whether these symbols may lie in one segment, which the first `starts` or not."""
    for symbol in known:
        wanted = symbol["unit"]
        if wanted != ANYTHING and wanted != unit and (wanted != ANY_UNIT or unit == OUTSIDE):
            return False
        if symbol["starts"] * starts < 0:
            return False
        starts = NO
    return True


@subkernel
def agrees(franchise: Franchise, guide: Guide, tokens: np.ndarray, known: np.ndarray) -> bool:
    """Tell whether a whole derivation, from outside any unit, agrees with what is known."""
    tables, is_unit, nodes = franchise.tables, guide.is_unit, guide.nodes
    flat = guide.flat[: write_out(tables, franchise.tokens, tokens, is_unit, guide.flat)]
    edge = len(known)
    n_nodes = find_nodes(franchise.rules, tables, flat, is_unit, guide.stack, nodes, True)
    for index in range(n_nodes - 1, -1, -1):
        start, stop = widen(nodes[index]["start"]), widen(nodes[index]["stop"])
        if start < edge:  # it is outermost
            if not _fits(known[stop:edge], OUTSIDE, YES):
                return False
            if not _fits(known[start:stop], widen(nodes[index]["nonterminal"]), YES):
                return False
            edge = start
    return _fits(known[:edge], OUTSIDE, UNKNOWN)


@subkernel(inline=True)
def has_wrong_gap(
    franchise: Franchise, guide: Guide | None, tokens: np.ndarray, position: int, length: int
) -> bool:
    """Tell whether a guided draw has a run under no unit that goes against what is known."""
    if guide is None:  # then nothing of this module is compiled
        return False
    known = guide.known[position : position + length]
    return guide.has_gaps and not agrees(franchise, guide, tokens, known)


@subkernel(inline=True)
def _are_alike(
    tables: np.ndarray, is_unit: np.ndarray, first: np.ndarray, second: np.ndarray
) -> bool:
    """Tell whether two labels differ at most in which table of a unit's dish they use."""
    if len(first) != len(second):
        return False
    for index in range(len(first)):
        one, other = first[index], second[index]
        if one != other:
            if one >= 0 or other >= 0 or is_cut(one) or is_cut(other):
                return False
            table = tables[referent(one)]
            if (
                table["dish"] != tables[referent(other)]["dish"]
                or not is_unit[table["nonterminal"]]
            ):
                return False
    return True


@subkernel
def scan_tables(
    franchise: Franchise,
    guide: Guide,
    kept: np.ndarray,
    number: int,
    known: np.ndarray,
    enough: float,
) -> tuple[float, int]:
    """Add up the weights of those tables of a dish that agree, until they pass `enough`.

    Return the sum, and the last such table.
    """
    dish, tables = franchise.dishes[number], franchise.tables
    discount = franchise.nonterminals[dish["nonterminal"]]["discount"]
    n_places, n_kept = 1, 0
    while n_places < dish["size"]:
        n_places = 2 * n_places + 1
    while dish["kept"] > 0 and kept[n_kept] != 0:
        n_kept += 1
    total, found = 0.0, 0
    checked, does_agree = franchise.tokens[:0], False  # most tables of a dish are alike
    for place in range(1, n_places + n_kept + 1):
        if place > n_places:
            table = kept[place - n_places - 1]
            weight = (1.0 - discount) / KEEP_CHANCE if tables[table]["dish"] == number else 0.0
        else:
            table = (
                franchise.subtotals[dish["heap"] + place]["table"] if place > 1 else dish["root"]
            )
            weight = tables[table]["customers"] - discount
        if weight <= 0.0:
            continue
        first = tables[table]["label_start"]
        label = franchise.tokens[first : first + tables[table]["label_size"]]
        if not _are_alike(tables, guide.is_unit, label, checked):
            checked, does_agree = label, agrees(franchise, guide, label, known)
        if does_agree:
            total, found = total + weight, widen(table)
            if total > enough:
                break
    return total, found


@subkernel
def restrict_hits(franchise: Franchise, guide: Guide, chart: Chart, known: np.ndarray) -> int:
    """Give the chart each of the guide's hits in every role that agrees; return their number.

    That is -1 if they do not fit. The tables of a dish outside any unit differ in their segments,
    so only some count, and such a dish is numbered after all the others.
    """
    count = 0
    for start in range(len(known)):
        chart.first_hits[start] = count
        for hit in guide.hits[guide.first_hits[start] : guide.first_hits[start + 1]]:
            nonterminal, span = hit["nonterminal"], known[start : hit["stop"]]
            for number in range(guide.first_roles[nonterminal], guide.first_roles[nonterminal + 1]):
                role, weight, choice = guide.roles[number], hit["weight"], widen(hit["choice"])
                if role["unit"] == OUTSIDE and choice < 0:
                    restaurant = franchise.nonterminals[nonterminal]
                    weight, _ = scan_tables(franchise, guide, chart.kept, ~choice, span, np.inf)
                    weight /= restaurant["concentration"] + restaurant["customers"]
                    choice -= len(franchise.dishes)
                elif not _fits(span, widen(role["unit"]), widen(role["starts"])):
                    continue
                if count == len(chart.hits):
                    return -1
                allowed = chart.hits[count]
                allowed["weight"], allowed["choice"] = weight, choice
                allowed["nonterminal"], allowed["stop"] = number, hit["stop"]
                count += widen(weight > 0.0)
    chart.first_hits[len(known)] = count
    return count
