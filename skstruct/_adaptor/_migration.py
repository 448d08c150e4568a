"""Bring the fitted state of an earlier release to the present format."""

from typing import Any

import numpy as np

from skstruct._adaptor._canonical import Codec
from skstruct._adaptor._engines.automaton import find_awaited
from skstruct._adaptor._engines.program import compile_program, find_groups
from skstruct._adaptor._franchise.packing import Packed
from skstruct._adaptor._grammar import Grammar
from skstruct._adaptor._grammar.rules import expand
from skstruct._adaptor._spelling import is_whole_letter
from skstruct._adaptor._storage import checked_forest, store_average, store_trees
from skstruct._core.stored import check_array


def migrate(state: dict[str, Any], version: int) -> dict[str, Any]:
    """Return the state in the present format. It goes on reading text as it did."""
    if version < 2:
        state = _from_format_1(state)
    if version < 3:
        state = state | {"_skips_invisible_": False, "_keeps_graphemes_": False, "_phrases_": []}
        state |= {"_gaps_": None, "_doubt_": np.zeros(3)}
        state.pop("_acceptance_", None)
    return state


def _from_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """Rewrite a fitted state of format 1, which held the tokens of the engine that it names.

    Its rules were numbered as `compile_program` numbers them, and a test holds the two together.
    """
    grammar = Grammar(state["_grammar_text_"])
    program = compile_program(expand(grammar, list(state["vocabulary_"])), force_cky=True)
    if state["engine_"] == "finite-state":
        groups = find_groups(program.branches, len(program.nonterminals))
        awaited = find_awaited(program.branches, groups)
        program.rules["awaited"][list(awaited)] = list(awaited.values())
    codec = Codec(program)
    state = state | {
        "_average_": _migrate_average(codec, state["_average_"]),
        # It composed no accents. It can, if it has learnt none apart from its letter.
        "_composes_": all(map(is_whole_letter, program.rule_set.terminals)),
        "_spaces_": "",
        "_separator_": None,
    }
    if state["_saved_"] is not None:
        chains = [
            chain | {"sampler": _migrate_chain(codec, chain["sampler"])}
            for chain in state["_saved_"]["chains"]
        ]
        state["_saved_"] = state["_saved_"] | {"chains": chains}
    return state


def _migrate_average(codec: Codec, average: dict[str, Any]) -> dict[str, Any]:
    n_rules = len(codec.rules)
    check_array("rule_weights", average["rule_weights"], "float", (n_rules,))
    checked_forest("cached subtrees", average | {"nodes": average["tokens"]}, 0, n_rules - 1)
    return store_average(codec, average)


def _migrate_chain(codec: Codec, saved: dict[str, Any]) -> dict[str, Any]:
    packed, rule_set = Packed(**saved["packed"]), codec.program.rule_set
    n_sentences = len(packed.label_sizes) - len(packed.lengths)
    packed = packed._replace(sentences=np.arange(n_sentences), copies=np.ones(n_sentences, int))
    tokens = {"nodes": packed.tokens, "sizes": packed.label_sizes}
    checked_forest("a chain's trees", tokens, -(2**31), len(codec.rules) - 1)
    names = [rule_set.names[number] for number in sorted(rule_set.adapted)]
    return {
        "trees": store_trees(codec, packed),
        "discounts": dict(zip(names, saved["discounts"].tolist())),
        "concentrations": dict(zip(names, saved["concentrations"].tolist())),
        "known": "",
        "draws": saved["history"]["draws"],
        "spacing": saved["history"]["spacing"],
        "n_recorded": saved["history"]["n_offered"],
        "average": _migrate_average(codec, saved["average"]),
    }
