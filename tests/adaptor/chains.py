"""Tiny models, and chains on them whose states can be compared with the oracle's."""

import functools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from skstruct import AdaptorGrammarSegmenter, Grammar
from skstruct._adaptor import _preparation
from skstruct._adaptor._corpus import Corpus
from skstruct._adaptor._engines.program import compile_program
from skstruct._adaptor._franchise.packing import occupied_tables
from skstruct._adaptor._grammar.rules import expand
from skstruct._adaptor._sampler import Sampler, Settings
from skstruct._core.given import Given
from skstruct._input.symbols import distinct_symbols, encode_symbols
from tests.adaptor.oracle import grammar_text


def rules_of(**alternatives):
    """Read `S="W | W S:2"`, where 2 is a pseudo-count."""
    return {
        parent: [
            (tuple(body.split()), float(prior or 1))
            for body, _, prior in (part.partition(":") for part in text.split("|"))
        ]
        for parent, text in alternatives.items()
    }


LIMIT = 4.5  # standard errors
FAULT = 1.3

# Each is (rules, adapted, sentences).
MODELS = {
    "one level": (
        rules_of(S="W | W S", W="Cs", Cs="C | C Cs:2", C="a | b:0.5"),
        {"W": (0.3, 20.0)},
        ["abab", "ab"],
    ),
    "two levels": (
        rules_of(S="P | P S", P="Ws", Ws="W | W Ws", W="Cs", Cs="C | C Cs", C="a | b"),
        {"P": (0.2, 6.0), "W": (0.1, 4.0)},
        ["abab"],
    ),
    "two levels, one symbol": (
        rules_of(S="P | P S", P="W | W W", W="a | a a"),
        {"P": (0.5, 0.6), "W": (0.4, 0.3)},
        ["aaa", "aa"],
    ),
    "left recursion": (
        rules_of(S="W | T W", T="S | S b", W="a | b | a b:2"),
        {"W": (0.4, 1.0)},
        ["ababa"],
    ),
    "adapted right recursion": (
        rules_of(S="W | W S", W="a | b | a W | b W"),
        {"W": (0.3, 1.0)},
        ["abab"],
    ),
    "adapted left recursion": (
        rules_of(S="W | W S", W="a | V b | V a", V="W | b"),
        {"W": (0.3, 1.0)},
        ["aba", "ba"],
    ),
    "adapted start": (
        rules_of(S="W | W W | W W W", W="a | b | a b | b a"),
        {"S": (0.2, 0.5), "W": (0.5, 1.0)},
        ["aba", "aba", "ba"],
    ),
    "topics": (
        rules_of(
            S="H | G",
            H="x | H D",
            G="y | G E",
            D="T:0.4 | U:0.4",
            E="T:0.4 | U:0.4",
            T="a:0.3 | b:0.3",
            U="a:0.3 | b:0.6",
        ),
        {},
        ["xaab", "yb"],
    ),
    "binary recursion": (rules_of(W="W W | a | b"), {"W": (0.3, 15.0)}, ["abab", "ab"]),
    "centre embedding": (
        rules_of(S="W | W S W | S a", W="a | b | a b | a S a"),
        {"W": (0.2, 0.8)},
        ["ababa"],
    ),
}
NEED_CKY = ("binary recursion", "centre embedding")
ENGINES = [(name, "cky") for name in MODELS]
ENGINES += [(name, "finite-state") for name in MODELS if name not in NEED_CKY]


def new_sampler(text, sentences, *, engine="auto", seed=0, **options):
    rule_set = expand(Grammar.from_string(text), distinct_symbols(sentences))
    program = compile_program(rule_set, force_cky=engine == "cky")
    assert engine == "auto" or (program.cky is None) == (engine == "finite-state")
    codes = {name: code for code, name in enumerate(rule_set.terminals)}
    corpus = Corpus(*encode_symbols(sentences, codes, -1), np.arange(len(sentences)))
    settings = Settings(
        program=program,
        is_unit=program.nonterminals["rank"] == 1,
        discounts={number: given[0] for number, given in rule_set.adapted.items()},
        concentrations={number: given[1] for number, given in rule_set.adapted.items()},
        exact=True,
        init="batch",
        temperature=1.0,
    )
    return Sampler(corpus, settings._replace(**options), np.random.default_rng(seed))


def model_sampler(name, **options):
    rules, adapted, sentences = MODELS[name]
    return new_sampler(grammar_text(rules, adapted), sentences, **options)


def given_sampler(name, X, engine, unit, *, lexicon=None, known=None, weights=None):
    """Return the chain that `fit` would run on one of the grammars."""
    grammar = grammar_text(*MODELS[name][:2])
    model = AdaptorGrammarSegmenter(grammar, unit=unit, lexicon=lexicon, temperature=1)
    with pytest.MonkeyPatch.context() as patch:
        compile_for = functools.partial(compile_program, force_cky=engine == "cky")
        patch.setattr(_preparation, "compile_program", compile_for)
        training = model._training_corpus(Given(X, known, weights), resume=False)
    return model._sampler_factory(training)(np.random.default_rng(0), None)


def named_rules(program):
    """Return (parent, children) by rule number, for the grammar's own rules."""
    names, terminals = list(program.rule_set.names), [*program.rule_set.terminals, None]
    n_own, rules = len(names), program.rules
    stand_ins = rules[rules["parent"] >= n_own]
    names += [terminals[t] for t in stand_ins["terminal"][np.argsort(stand_ins["parent"])]]
    children = {rule: tuple(names[child] for child in body) for rule, _, body in program.branches}
    return {
        number: (names[rule["parent"]], children.get(number) or (terminals[rule["terminal"]],))
        for number, rule in enumerate(rules)
        if rule["parent"] < n_own
    }


def snapshot(sampler):
    """Return the state cheaply, for `describe` to read later."""
    tables = sampler.state.franchise.tables
    occupied = occupied_tables(sampler.state.franchise)
    fields = ("nonterminal", "text_start", "length", "customers")
    rows = zip(*(tables[field][occupied].tolist() for field in fields))
    return tuple(sorted(rows)), tuple(sampler.state.franchise.rules["count"].tolist())


def describe(sampler, state):
    rule_set, (rows, counts) = sampler.settings.program.rule_set, state
    text = "".join(rule_set.terminals[terminal] for terminal in sampler.state.corpus.terminals)
    tables = [(rule_set.names[a], text[start : start + n], int(size)) for a, start, n, size in rows]
    uses = [
        (rule, counts[n]) for n, rule in named_rules(sampler.settings.program).items() if counts[n]
    ]
    return tuple(sorted(tables)), tuple(sorted(uses))


def run_batches(sampler, n_batches, n_sweeps, relabels=True):
    """Return the frequencies of the states in each of some consecutive batches of sweeps."""
    state, is_exact, batches = sampler.state, sampler.settings.exact, []
    described = functools.cache(functools.partial(describe, sampler))
    for _ in range(n_batches):
        batches.append(Counter())
        for _ in range(n_sweeps):
            state.resample_sentences(is_exact)
            state.resample_single_copies(is_exact)
            if relabels:
                state.relabel_tables(is_exact)
            batches[-1][described(snapshot(sampler))] += 1 / n_sweeps
    return batches


def largest_error(batches, posterior):
    """Compare likely states, and the mean number of shared tables, in standard errors."""
    assert set().union(*batches) <= set(posterior)
    measures = [lambda state, key=key: state == key for key, p in posterior.items() if p > 0.02]
    measures.append(lambda state: sum(size > 1 for _, _, size in state[0]))
    errors = []
    for measure in measures:
        means = [sum(p * measure(state) for state, p in batch.items()) for batch in batches]
        expected = sum(p * measure(state) for state, p in posterior.items())
        errors.append(abs(np.mean(means) - expected) / (stats.sem(means) + 1e-9))
    return max(errors)
