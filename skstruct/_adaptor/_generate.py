"""New sentences from the fitted model."""

import bisect
import itertools
from typing import Any

import numpy as np

from skstruct._adaptor._corpus import Corpus
from skstruct._adaptor._engines.chart import LINEAR
from skstruct._adaptor._engines.program import Program
from skstruct._adaptor._franchise.derivations import list_nodes, segment_ends
from skstruct._adaptor._franchise.records import Franchise
from skstruct._adaptor._predictive import Parser, freeze
from skstruct._adaptor._reader import Reader, is_characters
from skstruct._adaptor._spelling import join
from skstruct._core.ragged import offsets_of, to_ragged

# A recursive grammar may never finish a derivation; one with this many rules is started again.
MAX_RULE_USES = 200_000
_MAX_ATTEMPTS = 100


def generate(
    program: Program,
    average: dict[str, Any],
    is_unit: np.ndarray,
    n_samples: int,
    length: int | None,
    rng: np.random.Generator,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return each new sentence's terminals, none of them unseen, and where its segments end."""
    blind = freeze(program, average, is_blind=True)
    if length is None:
        expansions = _Expansions(program, average)
        derivations = [expansions.draw(rng) for _ in range(n_samples)]
    else:
        derivations = _draw_of_length(program, blind, n_samples, length, rng)
    sentences = []
    for tokens in derivations:
        terminals = program.rules["terminal"][tokens]
        terminals = terminals[terminals >= 0]
        is_end = segment_ends(list_nodes(blind, tokens, is_unit), len(terminals))
        is_end[-1:] = True
        sentences.append((terminals, is_end))
    return sentences


def spell_generated(
    sentences: list[tuple[np.ndarray, np.ndarray]],
    names: list[str],
    reader: Reader,
    separator: str | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return what `generate` gave as samples that this reader takes, and as their segments."""
    samples, structures = [], []
    for terminals, is_end in sentences:
        symbols: Any = [names[terminal] for terminal in terminals]
        is_spelt = reader.is_characters and (
            reader.analyzer == "grapheme" or is_characters(symbols)
        )
        symbols = tuple(symbols) if is_spelt else symbols
        edges = [0, *(np.flatnonzero(is_end) + 1).tolist()]
        structures.append([join(symbols[a:b], separator) for a, b in itertools.pairwise(edges)])
        is_text = is_spelt and not callable(reader.analyzer)
        samples.append("".join(symbols) if is_text else list(symbols))
    return to_ragged(samples), to_ragged(structures)


def _draw_of_length(
    program: Program, blind: Franchise, n_samples: int, length: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Condition on the length exactly, by parsing a text whose symbols match every terminal."""
    if length > program.max_length:
        raise ValueError(f"length must be at most {program.max_length:,} with this grammar.")
    if length == 0:
        return [np.zeros(0, np.int32)] * n_samples
    text = Corpus(np.zeros(length, np.int32), np.array([0, length]), np.zeros(1, np.int64))
    parser = Parser(program, blind, text)
    derivations = [parser.derive(0, 1, LINEAR, 1, rng)[1].copy() for _ in range(n_samples)]
    if not parser.is_derivable[0]:
        raise ValueError(f"The grammar derives no sentence of length={length}.")
    return derivations


class _Expansions:
    """The ways to expand each nonterminal: its rules, then its cached subtrees."""

    def __init__(self, program: Program, average: dict[str, Any]) -> None:
        self._children = {rule: children for rule, _, children in program.branches}
        self._awaits = (program.rules["awaited"] >= 0).tolist()
        self._labels, self._offsets = average["tokens"], offsets_of(average["sizes"])
        is_seen = program.rules["terminal"] < len(program.rule_set.terminals)
        weights = np.concatenate((average["rule_weights"] * is_seen, average["weights"]))
        owners = np.concatenate((program.rules["parent"], average["nonterminals"]))
        order = np.argsort(owners, kind="stable")
        groups = np.split(order, offsets_of(np.bincount(owners))[1:-1])
        self._choices = [group.tolist() for group in groups]
        self._totals = [list(itertools.accumulate(weights[group].tolist())) for group in groups]

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Return the tokens of a derivation from the start symbol."""
        for _ in range(_MAX_ATTEMPTS):
            tokens = self._attempt(rng)
            if tokens is not None:
                return np.array(tokens, np.int32)
        raise ValueError(
            f"None of {_MAX_ATTEMPTS} derivations came to an end within {MAX_RULE_USES:,} rules "
            "and the symbols seen in fit. Give length to sample from this grammar."
        )

    def _attempt(self, rng: np.random.Generator) -> list[int] | None:
        tokens: list[int] = []
        pending = [0]  # nonterminals to expand, and the complements of tokens to write
        while pending and len(tokens) + len(pending) < MAX_RULE_USES:
            item = pending.pop()
            if item < 0:
                tokens.append(~item)
                continue
            totals = self._totals[item]
            if totals[-1] == 0.0:
                return None
            place = bisect.bisect_left(totals, (1.0 - rng.random()) * totals[-1])
            choice = self._choices[item][place]
            subtree = choice - len(self._awaits)
            if subtree >= 0:
                tokens += self._labels[self._offsets[subtree] : self._offsets[subtree + 1]].tolist()
            else:
                items = list(self._children.get(choice, ()))
                items.insert(len(items) - self._awaits[choice], ~choice)
                pending += reversed(items)
        return None if pending else tokens
