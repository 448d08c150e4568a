"""Generated grammars, corpora and parameters give a valid result or a clear error."""

import warnings
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, event, given
from hypothesis import strategies as st

from skstruct import AdaptorGrammarSegmenter
from skstruct._adaptor._engines.chart import LINEAR
from skstruct._adaptor._franchise.derivations import table_references
from skstruct._adaptor._franchise.packing import pack
from skstruct._adaptor._predictive import Parser, freeze
from tests.adaptor.chains import new_sampler

NAMES = ["S", "A", "B", "C"]
weights = st.sampled_from([1.0, 1.0, 0.01, 50.0, 1e-30, 1e29])
discounts = st.sampled_from(["auto", 0.0, 1e-300, 0.5, 1 - 1e-16])
concentrations = st.sampled_from(["auto", 1e-30, 1.0, 1e30])


@st.composite
def grammars(draw):
    """Any recursion may occur; a lexical rule each keeps the nonterminals productive."""
    names, lines = NAMES[: draw(st.integers(1, 4))], []
    for place, name in enumerate(names):
        later = st.sampled_from([*names[place + 1 :], "'a'", "."])
        anything = st.sampled_from([*names, "'a'", "'b'", "."])
        body = st.one_of(
            st.tuples(later, st.sampled_from(["", "+"])).map("".join),
            st.tuples(later, anything, st.sampled_from(["", "+", "?"])).map(
                lambda parts: "{} {}{}".format(*parts)
            ),
            st.lists(anything, min_size=2, max_size=3).map(" ".join),
        )
        bodies = {draw(st.sampled_from([".", ".+", "'b'"])), *draw(st.lists(body, max_size=3))}
        alternatives = " | ".join(f"{body} [{draw(weights)}]" for body in sorted(bodies))
        lines.append(f"{'@' * draw(st.booleans())}{name} -> {alternatives}")
    return "\n".join(lines)


corpora = st.lists(st.text("ab", min_size=1, max_size=7), min_size=1, max_size=4)


def derivable_sampler(grammar, sentences, **options):
    try:
        return new_sampler(grammar, sentences, **options)
    except ValueError as error:
        assume("cannot derive" not in str(error))
        raise


@pytest.mark.filterwarnings("ignore:unit S covers each whole sentence")
@given(
    grammar=grammars(),
    X=corpora,
    discount=discounts,
    concentration=concentrations,
    exact=st.booleans(),
    init=st.sampled_from(["batch", "incremental"]),
    temperature=st.sampled_from([1.0, 1000.0]),
)
def test_any_grammar_gives_a_structure_or_names_the_sentence(grammar, X, **options):
    model = AdaptorGrammarSegmenter(grammar, unit="S", n_iter=8, burn_in=6, random_state=0)
    try:
        model.set_params(**options).fit(X)
    except ValueError as error:
        assert "The grammar cannot derive" in str(error)  # noqa: PT017
        event("underivable")
        return
    event(model.engine_)
    assert all(np.isfinite(values).all() for values in model.trace_.values())
    assert ["".join(segments) for segments in model.labels_] == X
    assert ["".join(tree.leaves()) for tree in model.parse(X)] == X
    assert (model.score_samples(X) < 1e-9).all()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The grammar cannot derive")
        new = ["abc", "b" * 12]
        assert ["".join(segments) for segments in model.predict(new)] == new
        assert np.isfinite(model.score_samples(new)).all()


@given(
    X=st.lists(st.text(max_size=8), min_size=1, max_size=4),
    whitespace=st.sampled_from(["split", "drop"]),
    analyzer=st.sampled_from(["char", "word"]),
)
def test_segments_spell_any_text(X, whitespace, analyzer):
    def spell(parts):
        return "".join("".join(parts).split())

    expected = [spell(text.removeprefix("\ufeff")) for text in X]
    assume(any(expected))
    model = AdaptorGrammarSegmenter(
        "collocation", n_iter=2, whitespace=whitespace, analyzer=analyzer
    )
    model.set_params(random_state=0).fit(X)
    assert [*map(spell, model.labels_)] == [*map(spell, model.predict(X))] == expected
    assert np.isfinite(model.score_samples(X)).all()


@given(grammar=grammars(), sentences=corpora, exact=st.booleans())
def test_running_counts_equal_those_rebuilt_from_the_trees(grammar, sentences, exact):
    sampler = derivable_sampler(grammar, sentences, exact=exact)
    for sweep in range(6):
        sampler.state.sentences["cut_rate"] = 0.3
        sampler.sweep((sweep + 1) / 6)
    running, before = sampler.state.franchise, sampler.statistics()["log_joint"]
    packed, _ = pack(running, sampler.state.sentences)
    customers = np.bincount(table_references(packed.tokens)[1], minlength=len(packed.lengths) + 1)
    np.testing.assert_array_equal(packed.customers, customers[1:])

    saved = sampler.state.franchise.nonterminals[running.nonterminals["rank"] > 0]
    sampler.state.load(packed, saved["discount"], saved["concentration"])
    rebuilt = sampler.state.franchise
    np.testing.assert_array_equal(running.rules, rebuilt.rules)
    np.testing.assert_array_equal(running.nonterminals, rebuilt.nonterminals)

    def dishes(franchise):
        rows = franchise.dishes[["nonterminal", "customers", "occupied", "kept"]].tolist()
        return Counter(row for row in rows if any(row[1:]))

    assert dishes(running) == dishes(rebuilt)
    assert sampler.statistics()["log_joint"] == pytest.approx(before)


@given(grammar=grammars(), sentences=corpora)
def test_engines_give_the_same_inside_probabilities(grammar, sentences):
    sampler = derivable_sampler(grammar, sentences)
    program = sampler.settings.program
    assume(program.automaton is not None)
    sampler.sweep(None)
    sampler.record()
    franchise = freeze(program, sampler.summary()["average"])
    cky = new_sampler(grammar, sentences, engine="cky").settings.program
    totals = [
        Parser(engine, franchise, sampler.state.corpus).derive(
            0, len(sentences), LINEAR, 0, np.random.default_rng(0)
        )[0]
        for engine in (program, cky)
    ]
    np.testing.assert_allclose(*totals, rtol=1e-9, atol=1e-9)
